#include "absorb/approximate_cholesky.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "columns/key_table.hpp"

namespace gramfit {
namespace {

using Neighbour = WeightedGraph::Neighbour;

// In [0, 1). The sequence is fixed, so that results repeat.
double draw(std::uint64_t& draws) {
  return static_cast<double>(mix_bits(++draws * golden_ratio) >> 11U) * 0x1p-53;
}

// Joins each neighbour to a heavier one, drawn by weight, with `add_edge(one, other, weight)`.
// Each neighbour's weight is replaced by the sum of its own and all the lighter ones.
template <typename AddEdge>
void sample_clique(std::span<Neighbour> neighbours, std::uint64_t& draws, AddEdge&& add_edge) {
  if (neighbours.size() < 2) return;
  std::ranges::sort(neighbours, [](const Neighbour& a, const Neighbour& b) {
    return a.weight != b.weight ? a.weight < b.weight : a.vertex < b.vertex;
  });
  double total = 0;
  for (Neighbour& each : neighbours) each.weight = total += each.weight;
  const auto last = neighbours.end() - 1;
  double before = 0;
  for (auto each = neighbours.begin(); each != last; before = each++->weight) {
    const double heavier = total - each->weight;
    const auto chosen = std::ranges::upper_bound(
        each + 1, last, each->weight + (draw(draws) * heavier), {}, &Neighbour::weight);
    add_edge(each->vertex, chosen->vertex, (each->weight - before) * (heavier / total));
  }
}

// `places` is scratch, with an entry for each vertex.
void join_repeats(std::vector<Neighbour>& neighbours, std::vector<std::size_t>& places) {
  std::size_t kept = 0;
  for (const Neighbour each : neighbours) {
    std::size_t& place = places[each.vertex];
    if (place < kept && neighbours[place].vertex == each.vertex) {
      neighbours[place].weight += each.weight;
    } else {
      neighbours[place = kept++] = each;
    }
  }
  neighbours.resize(kept);
}

}  // namespace

void WeightedGraph::add_edge(std::int32_t one, std::int32_t other, double weight) {
  if (one == other || !(weight > 0)) return;
  edges_.push_back({one, other, weight});
  ++degrees_[one];
  ++degrees_[other];
}

void WeightedGraph::add_eliminated(std::span<Neighbour> neighbours) {
  sample_clique(neighbours, draws_, [&](auto... edge) { add_edge(edge...); });
}

// Vertices go by their first degree, and ties at random. Each edge waits with its earlier end.
ApproximateCholesky::ApproximateCholesky(WeightedGraph graph, const Poll& poll)
    : order_(graph.degrees_.size()) {
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::sort(order_, {}, [&](std::int32_t vertex) {
    return std::pair(graph.degrees_[vertex], mix_bits(vertex));
  });
  LevelCodes turns(order_.size());
  for (std::int32_t turn = 0; const std::int32_t vertex : order_) turns[vertex] = turn++;
  std::vector<std::vector<Neighbour>> waiting(order_.size());
  const auto add_edge = [&](std::int32_t one, std::int32_t other, double weight) {
    if (turns[other] < turns[one]) std::swap(one, other);
    if (weight > 0) waiting[one].push_back({other, weight});
  };
  for (const auto& [one, other, weight] : std::exchange(graph.edges_, {})) {
    add_edge(one, other, weight);
  }
  std::vector<std::size_t> places(order_.size());
  for (const std::int32_t vertex : order_) {
    if (poll && starts_.size() % 16384 == 0) poll();
    std::vector<Neighbour> neighbours = std::move(waiting[vertex]);
    join_repeats(neighbours, places);
    double pivot = 0;
    for (const Neighbour& each : neighbours) pivot += each.weight;
    inverse_pivots_.push_back(neighbours.empty() ? 0 : 1 / pivot);
    for (const auto& [other, weight] : neighbours) shares_.push_back({other, weight / pivot});
    starts_.push_back(std::ssize(shares_));
    sample_clique(neighbours, graph.draws_, add_edge);
  }
}

void ApproximateCholesky::solve(double* values) const {
  const auto at = [values](Index vertex) { return values + (vertex * short_lanes); };
  const Neighbour* shares = shares_.data();
  for (Index turn = 0; turn < std::ssize(order_); ++turn) {
    const auto own = load<Short>(at(order_[turn]));
    for (Index i = starts_[turn], end = starts_[turn + 1]; i < end; ++i) {
      double* other = at(shares[i].vertex);
      store(other, multiply_add(broadcast<Short>(shares[i].weight), own, load<Short>(other)));
    }
  }
  for (Index turn = std::ssize(order_) - 1; turn >= 0; --turn) {
    Short own = load<Short>(at(order_[turn])) * inverse_pivots_[turn];
    for (Index i = starts_[turn]; i < starts_[turn + 1]; ++i) {
      own += shares[i].weight * load<Short>(at(shares[i].vertex));
    }
    store(at(order_[turn]), own);
  }
}

}  // namespace gramfit
