#include "describe/histogram.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "describe/extremes.hpp"

namespace gramfit {
namespace {

constexpr Index values_at_once = 256;

// Turns the bits of floats into integers in the same order, and back.
std::int64_t flip(std::int64_t bits) {
  return bits < 0 ? bits ^ std::numeric_limits<std::int64_t>::max() : bits;
}

// Adding 0 turns -0 into 0.
std::int64_t key_of(double value) { return flip(std::bit_cast<std::int64_t>(value + 0.0)); }
double value_of(std::int64_t key) { return std::bit_cast<double>(flip(key)); }

const double* data_or_null(const std::vector<double>& counts) {
  return counts.empty() ? nullptr : counts.data();
}

}  // namespace

void Histogram::add(std::span<const double> values, const double* counts) {
  std::array<double, values_at_once>
      admitted{};  // 0 for a value that is skipped, or else its count
  std::array<double, values_at_once> kept{};
  for (Index start = 0; start < std::ssize(values); start += values_at_once) {
    const Index rows = std::min(values_at_once, std::ssize(values) - start);
    const double* block = values.data() + start;
    // Trying every interval takes no branch, and so is quicker than a search.
    admitted.fill(0);
    for (const auto& interval : options.intervals) {
      const auto [low, high] = interval;
      for (Index i = 0; i < rows; ++i) {
        const double from_low = block[i] >= low ? 1 : admitted[i];
        admitted[i] = block[i] <= high ? from_low : admitted[i];
      }
    }
    for (Index i = 0; counts != nullptr && i < rows; ++i) admitted[i] *= counts[start + i];
    Index size = 0;
    for (Index i = 0; i < rows; ++i) {
      const double times = admitted[i];
      kept[size] = block[i] + 0.0;
      admitted[size] = times;
      size += Index{times > 0};
    }
    if (size == 0) continue;
    std::fill(kept.begin() + size, kept.begin() + round_up(size, lanes), kept[0]);
    const auto [low, high] = extremes(std::span(kept).first(round_up(size, lanes)));
    least = std::min(least, low);
    most = std::max(most, high);
    if (is_listing() && std::ssize(listed_) + size > options.most_listed) count_listed();
    if (is_listing()) {
      list(std::span(kept).first(size), admitted.data());
    } else {
      count(std::span(kept).first(size), admitted.data());
    }
  }
}

void Histogram::merge(const Histogram& other) {
  least = std::min(least, other.least);
  most = std::max(most, other.most);
  if (other.is_listing()) {
    add(other.listed_, data_or_null(other.listed_counts_));
  } else {
    add_bins(other.table_, other.dropped_bits);
  }
}

void Histogram::add_bins(std::span<const Bin> bins, int their_dropped_bits) {
  if (is_listing()) count_listed();
  // Bins come in the order of their hashes, and would crowd a table that is still growing.
  const Index added = std::ranges::count_if(bins, [](const Bin& bin) { return bin.count > 0; });
  rebuild(std::max(0, their_dropped_bits - dropped_bits), size_ + added);
  for (const Bin& bin : bins) {
    if (bin.count > 0) insert({bin.key >> (dropped_bits - their_dropped_bits), bin.count});
  }
  drop_bits();
}

std::vector<Histogram::Bin> Histogram::settle() {
  std::vector<Bin> bins;
  bins.reserve(bins.size() + listed_.size());
  for (std::size_t i = 0; i < listed_.size(); ++i) {
    bins.push_back({key_of(listed_[i]), listed_counts_.empty() ? 1 : listed_counts_[i]});
  }
  drop_bits();
  bins.reserve(size_);
  std::ranges::copy_if(table_, std::back_inserter(bins), [](Bin bin) { return bin.count > 0; });
  return bins;
}

std::pair<double, double> Histogram::edges(const Bin& bin) const {
  const std::int64_t first = bin.key << dropped_bits;
  auto last = first | static_cast<std::int64_t>((std::uint64_t{1} << dropped_bits) - 1);
  if (last == -1) --last;  // That is -0, which would compare equal to the next bin's 0.
  return {value_of(std::max(first, key_of(least))), value_of(std::min(last, key_of(most)))};
}

void Histogram::list(std::span<const double> values, const double* counts) {
  // Growing by steps would touch twice the memory, which costs more than all else here.
  if (listed_.size() > values_at_once) listed_.reserve(options.most_listed);
  const double* end = counts + values.size();
  if (!listed_counts_.empty() || std::count(counts, end, 1.0) < std::ssize(values)) {
    listed_counts_.resize(listed_.size(), 1);
    listed_counts_.insert(listed_counts_.end(), counts, end);
  }
  listed_.insert(listed_.end(), values.begin(), values.end());
}

void Histogram::count(std::span<const double> values, const double* counts) {
  for (Index start = 0; start < std::ssize(values); start += values_at_once) {
    make_room(values_at_once);
    for (Index i = start; i < std::min(start + values_at_once, std::ssize(values)); ++i) {
      insert({key_of(values[i]) >> dropped_bits, counts == nullptr ? 1 : counts[i]});
    }
  }
}

void Histogram::count_listed() {
  const std::vector<double> values = std::exchange(listed_, {});
  const std::vector<double> counts = std::exchange(listed_counts_, {});
  constexpr Index first_room = Index{1} << 15;  // a roomy table has few collisions
  rebuild(options.least_dropped_bits, std::min(options.most_bins, first_room));
  count(values, data_or_null(counts));
}

// Fibonacci hashing, under which consecutive keys hardly ever collide. The keys of round numbers
// differ only in their upper half, so that is folded into the lower.
std::size_t Histogram::home(std::int64_t key) const {
  constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  const auto folded = static_cast<std::uint64_t>(key) + static_cast<std::uint64_t>(key >> 32);
  return (folded * golden_ratio) >> (64 - std::countr_zero(table_.size()));
}

void Histogram::insert(Bin bin) {
  std::size_t at = home(bin.key);
  while (table_[at].key != bin.key && table_[at].count > 0) at = (at + 1) & (table_.size() - 1);
  size_ += table_[at].count > 0 ? 0 : 1;
  table_[at] = {bin.key, table_[at].count + bin.count};
}

void Histogram::make_room(Index added) {
  // The margin spares a table that is just at its limit from dropping bits again at once.
  if (size_ > options.most_bins + (options.most_bins / 4)) drop_bits();
  if (3 * (size_ + added) > 2 * std::ssize(table_)) rebuild(0, size_ + added);
}

void Histogram::rebuild(int more_dropped_bits, Index room) {
  const std::size_t capacity = std::bit_ceil(static_cast<std::size_t>(room + (room / 2) + 2));
  const std::vector<Bin> old = std::exchange(table_, std::vector<Bin>(capacity));
  dropped_bits += more_dropped_bits;
  size_ = 0;
  for (const Bin& bin : old) {
    if (bin.count > 0) insert({bin.key >> more_dropped_bits, bin.count});
  }
}

void Histogram::drop_bits() {
  // Once bins are wide, one bit more is nearly always enough, and takes no sorting.
  if (size_ > options.most_bins && dropped_bits > 0) rebuild(1, size_);
  if (size_ <= options.most_bins) return;
  std::vector<std::int64_t> keys;
  for (const Bin& bin : table_) {
    if (bin.count > 0) keys.push_back(bin.key);
  }
  std::ranges::sort(keys);
  // Two neighbours stay in different bins until their highest differing bit is dropped.
  std::array<Index, 65> joined_by{};
  for (std::size_t i = 1; i < keys.size(); ++i) {
    ++joined_by[std::bit_width(static_cast<std::uint64_t>(keys[i] ^ keys[i - 1]))];
  }
  int bits = 0;
  Index bins = size_;
  while (bins > options.most_bins) bins -= joined_by[++bits];
  rebuild(bits, bins);
}

}  // namespace gramfit
