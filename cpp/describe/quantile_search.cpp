#include "describe/quantile_search.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "columns/errors.hpp"

namespace gramfit {
namespace {

// Puts the values of these ascending ranks where sorting would.
void place_ranks(std::vector<double>& values, Index first, Index end,
                 std::span<const Index> ranks) {
  if (ranks.empty()) return;
  const std::size_t middle = ranks.size() / 2;
  const auto at = [&](Index rank) { return values.begin() + rank; };
  const Index rank = ranks[middle];
  if (rank == first || rank == end - 1) {
    std::iter_swap(at(rank), rank == first ? std::min_element(at(first), at(end))
                                           : std::max_element(at(first), at(end)));
  } else {
    std::nth_element(at(first), at(rank), at(end));
  }
  place_ranks(values, first, rank, ranks.first(middle));
  place_ranks(values, rank + 1, end, ranks.subspan(middle + 1));
}

template <typename Value>
void sort_distinct(std::vector<Value>& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

}  // namespace

QuantileSearch::QuantileSearch(std::vector<double> probabilities, double low, double high)
    : probabilities_(std::move(probabilities)), bounds_(low, high) {}

std::vector<std::pair<double, double>> QuantileSearch::intervals() const {
  if (!has_started_) return {bounds_};
  std::vector<std::pair<double, double>> open;
  for (const Target& target : targets_) {
    if (target.low < target.high) open.emplace_back(target.low, target.high);
  }
  sort_distinct(open);
  return open;
}

void QuantileSearch::set_ranks(double count, const Histogram& histogram) {
  has_started_ = true;
  if (count == 0) return;
  bounds_ = {histogram.least, histogram.most};
  for (const double probability : probabilities_) {
    const double position = 1 + (std::max(count - 1, 0.0) * probability);
    fractions_.push_back(position - std::floor(position));
    for (const double rank : {std::floor(position), std::ceil(position)}) {
      targets_.push_back({bounds_.first, bounds_.second, rank - 1});
    }
  }
}

void QuantileSearch::select(std::vector<double> values) {
  std::vector<Index> ranks;
  ranks.reserve(targets_.size());
  for (const Target& target : targets_) ranks.push_back(static_cast<Index>(target.rank));
  sort_distinct(ranks);
  place_ranks(values, 0, std::ssize(values), ranks);
  for (Target& target : targets_)
    target.low = target.high = values[static_cast<Index>(target.rank)];
}

void QuantileSearch::narrow(Histogram& histogram) {
  if (const std::vector<double>* values = histogram.single_values();
      values != nullptr && !has_started_) {
    set_ranks(static_cast<double>(values->size()), histogram);
    select(*values);
    return;
  }
  std::vector<Histogram::Bin> bins = histogram.settle();
  std::ranges::sort(bins, {}, &Histogram::Bin::key);
  std::vector<double> before = {0};  // the count before each bin, and after the last
  for (const Histogram::Bin& bin : bins) before.push_back(before.back() + bin.count);
  if (!has_started_) set_ranks(before.back(), histogram);
  const auto count_while = [&](auto holds) {
    const auto of_edges = [&](const Histogram::Bin& bin) { return holds(histogram.edges(bin)); };
    return std::ranges::partition_point(bins, of_edges) - bins.begin();
  };
  for (Target& target : targets_) {
    if (target.low == target.high) continue;
    const Index first = count_while([&](auto edges) { return edges.second < target.low; });
    const Index last = count_while([&](auto edges) { return edges.first <= target.high; }) - 1;
    if (last < first) throw DataError("the data changed between two passes over them");
    const double rank = target.rank + before[first];
    const Index found =
        std::clamp<Index>(std::ranges::upper_bound(before, rank) - before.begin() - 1, first, last);
    std::tie(target.low, target.high) = histogram.edges(bins[found]);
    target.rank = rank - before[found];
  }
}

std::vector<double> QuantileSearch::quantiles() const {
  std::vector<double> result(probabilities_.size(), NAN);
  const auto middle = [](const Target& each) { return each.low + ((each.high - each.low) / 2); };
  for (std::size_t i = 0; i < fractions_.size(); ++i) {
    const double below = middle(targets_[2 * i]);
    const double above = middle(targets_[(2 * i) + 1]);
    result[i] = below == above ? below : ((1 - fractions_[i]) * below) + (fractions_[i] * above);
    if (probabilities_[i] == 0) result[i] = bounds_.first;
    if (probabilities_[i] == 1) result[i] = bounds_.second;
  }
  return result;
}

}  // namespace gramfit
