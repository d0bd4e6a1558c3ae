#include "describe/histogram.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

namespace gramfit {
namespace {

// Bins are fetched from memory for this many values before any is needed.
constexpr Index block_size = 64;

// Turns the bits of floats into integers in the same order, and back.
std::int64_t flip(std::int64_t bits) {
  return bits < 0 ? bits ^ std::numeric_limits<std::int64_t>::max() : bits;
}

// Adding 0 turns -0 into 0.
std::int64_t key_of(double value) { return flip(std::bit_cast<std::int64_t>(value + 0.0)); }
double value_of(std::int64_t key) { return std::bit_cast<double>(flip(key)); }

}  // namespace

void Histogram::add(std::span<const double> values, const double* counts) {
  std::array<Bin, block_size> block;
  for (Index start = 0; start < std::ssize(values); start += block_size) {
    make_room(block_size);
    Index filled = 0;
    for (Index row = start; row < std::min(start + block_size, std::ssize(values)); ++row) {
      const double value = values[row];
      const double count = counts == nullptr ? 1 : counts[row];
      if (!(count > 0) || !admits(value)) continue;
      least = std::min(least, value);
      most = std::max(most, value);
      if (is_listing()) {
        listed_.push_back({key_of(value), count});
        continue;
      }
      block[filled] = {key_of(value) >> dropped_bits, count};
      __builtin_prefetch(&table_[home(block[filled++].key)]);
    }
    for (const Bin& bin : std::span(block).first(filled)) insert(bin);
    if (std::ssize(listed_) > options.most_bins) count_listed();
  }
}

void Histogram::merge(const Histogram& other) {
  least = std::min(least, other.least);
  most = std::max(most, other.most);
  add_bins(other.is_listing() ? other.listed_ : other.table_, other.dropped_bits);
}

void Histogram::add_bins(std::span<const Bin> bins, int their_dropped_bits) {
  if (is_listing() && their_dropped_bits == 0) {
    listed_.insert(listed_.end(), bins.begin(), bins.end());
    if (std::ssize(listed_) > options.most_bins) count_listed();
    return;
  }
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
  if (is_listing()) return listed_;
  drop_bits();
  std::vector<Bin> bins;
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

void Histogram::count_listed() {
  dropped_bits = options.least_dropped_bits;
  for (const Bin& bin : std::exchange(listed_, {})) {
    make_room(1);
    insert({bin.key >> dropped_bits, bin.count});
  }
}

bool Histogram::admits(double value) const {
  const auto& intervals = options.intervals;
  const auto found = std::ranges::partition_point(
      intervals, [value](const auto& interval) { return interval.second < value; });
  return found != intervals.end() && found->first <= value;
}

std::size_t Histogram::home(std::int64_t key) const {
  constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  const std::uint64_t mixed = static_cast<std::uint64_t>(key) * golden_ratio;
  return ((mixed ^ (mixed >> 32)) * golden_ratio) >> (64 - std::countr_zero(table_.size()));
}

void Histogram::insert(Bin bin) {
  std::size_t at = home(bin.key);
  while (table_[at].count > 0 && table_[at].key != bin.key) at = (at + 1) & (table_.size() - 1);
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
