#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "columns/batch.hpp"
#include "kernels/buffer.hpp"

namespace gramfit {

inline constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15U;  // as a fraction of 2⁶⁴

// Spreads every bit of a value over all the others (the finaliser of SplitMix64).
inline std::uint64_t mix_bits(std::uint64_t value) {
  value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9U;
  value = (value ^ (value >> 27U)) * 0x94d049bb133111ebU;
  return value ^ (value >> 31U);
}

inline constexpr Index any_width = 0;

// Numbers distinct keys from 0, in the order met. A key is `width` integers.
template <typename Integer, Index Width = 1>
class KeyTable {
 public:
  explicit KeyTable(Index width = Width) : width_(width) {}

  std::int32_t add(const Integer* wanted) {
    const std::int32_t number = find(wanted);
    return number >= 0 ? number : insert(wanted);
  }

  // -1 if absent.
  std::int32_t find(const Integer* wanted) const {
    return slots_.empty() ? -1 : slots_[slot_of(wanted)];
  }

  // Starts to bring the key's slot into the cache.
  void fetch(const Integer* wanted) const {
    if (!slots_.empty()) __builtin_prefetch(&slots_[home_of(wanted, width())]);
  }

  const Integer* key(Index number) const { return keys_.data() + (number * width_); }
  Index size() const { return size_; }

 private:
  Index width() const { return Width == any_width ? width_ : Width; }

  [[gnu::noinline]] std::int32_t insert(const Integer* wanted) {
    if (4 * size_ >= std::ssize(slots_)) grow();
    const std::size_t slot = slot_of(wanted);
    keys_.insert(keys_.end(), wanted, wanted + width());
    return slots_[slot] = static_cast<std::int32_t>(size_++);
  }

  // The usual widths get loops of a known length.
  std::size_t slot_of(const Integer* wanted) const {
    if constexpr (Width != any_width) return probe(wanted, Width);
    if (width_ == 1) return probe(wanted, 1);
    return width_ == 2 ? probe(wanted, 2) : probe(wanted, width_);
  }

  // Fibonacci hashing, under which consecutive codes hardly ever collide.
  [[gnu::always_inline]] std::size_t home_of(const Integer* wanted, Index width) const {
    std::uint64_t hash = 0;
    for (Index i = 0; i < width; ++i) {
      const auto part = static_cast<std::uint64_t>(wanted[i]);
      hash = (hash + (part ^ (part >> 32U))) * golden_ratio;
    }
    return hash >> (std::countl_zero(slots_.size()) + 1);
  }

  [[gnu::always_inline]] std::size_t probe(const Integer* wanted, Index width) const {
    for (std::size_t hash = home_of(wanted, width);; ++hash) {
      const std::size_t slot = hash & (slots_.size() - 1);
      if (slots_[slot] < 0) return slot;
      const Integer* held = keys_.data() + (slots_[slot] * width);
      Index same = 0;
      while (same < width && held[same] == wanted[same]) ++same;
      if (same == width) return slot;
    }
  }

  void grow() {
    slots_.assign(std::max<std::size_t>(16, 2 * slots_.size()), -1);
    for (std::int32_t number = 0; number < size_; ++number) {
      fetch(key(std::min<Index>(number + 32, size_ - 1)));
      std::size_t slot = home_of(key(number), width());
      while (slots_[slot] >= 0) slot = (slot + 1) & (slots_.size() - 1);
      slots_[slot] = number;
    }
  }

  Index width_;
  Index size_ = 0;
  std::vector<Integer> keys_;
  std::vector<std::int32_t, LineAllocator<std::int32_t>> slots_;
};

}  // namespace gramfit
