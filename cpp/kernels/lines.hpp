#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "kernels/simd.hpp"

namespace gramfit {

// Cache lines that will soon be read, which a kernel fetches while it computes.
class Lines {
 public:
  static constexpr Index size = 64;

  void clear() { count_ = 0; }

  // The line that `start` falls within belongs to the bytes before it.
  void add(const std::byte* start, Index bytes) {
    const Index added = (bytes + size - 1) / size;
    start += size - 1;
    if (count_ + added > std::ssize(addresses_)) addresses_.resize(count_ + added);
    const std::byte** out = addresses_.data() + count_;
    for (Index i = 0; i < added; ++i) out[i] = start + (i * size);
    count_ += added;
  }

  Index count() const { return count_; }
  const std::byte* const* data() const { return addresses_.data(); }

 private:
  std::vector<const std::byte*> addresses_;
  Index count_ = 0;
};

// Walks a list of cache lines at a fractional pace, so that it ends after so many steps.
class Prefetcher {
 public:
  Prefetcher(const Lines& lines, Index steps, Index steps_done = 0)
      : lines_(lines.count() == 0 ? &at_hand : lines.data()),
        pace_(
            (static_cast<std::size_t>(std::min(lines.count(), steps * per_step)) << fraction_bits) /
            std::max<Index>(steps * per_step, 1)),
        position_(steps_done * per_step * pace_) {}

  [[gnu::always_inline]] void step() {
    for (Index i = 0; i < per_step; ++i, position_ += pace_) {
      __builtin_prefetch(lines_[position_ >> fraction_bits], 0, 2);
    }
  }

  // Takes several steps at once, and asks for no line twice.
  [[gnu::always_inline]] void leap(Index steps) {
    std::size_t line = position_ >> fraction_bits;
    position_ += steps * per_step * pace_;
    for (; line < position_ >> fraction_bits; ++line) __builtin_prefetch(lines_[line], 0, 2);
  }

 private:
  static constexpr Index per_step = (lanes + 3) / 4;
  static constexpr unsigned fraction_bits = 32;
  static constexpr std::byte anything{};
  static constexpr const std::byte* at_hand = &anything;

  const std::byte* const* lines_;
  std::size_t pace_;
  std::size_t position_;
};

}  // namespace gramfit
