#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "columns/batch.hpp"

namespace gramfit {

// Spreads every bit of a value over all the others (the finaliser of SplitMix64).
inline std::uint64_t mix_bits(std::uint64_t value) {
  value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9U;
  value = (value ^ (value >> 27U)) * 0x94d049bb133111ebU;
  return value ^ (value >> 31U);
}

// Numbers distinct keys from 0, in the order met. A key is `width` integers.
template <typename Integer>
class KeyTable {
 public:
  explicit KeyTable(Index width = 1) : width_(width) {}

  std::int32_t add(const Integer* wanted) {
    if (4 * size_ >= std::ssize(slots_)) grow();
    std::int32_t& slot = slots_[slot_of(wanted)];
    if (slot < 0) {
      keys_.insert(keys_.end(), wanted, wanted + width_);
      slot = static_cast<std::int32_t>(size_++);
    }
    return slot;
  }

  // -1 if absent.
  std::int32_t find(const Integer* wanted) const {
    return slots_.empty() ? -1 : slots_[slot_of(wanted)];
  }

  const Integer* key(Index number) const { return keys_.data() + (number * width_); }
  Index size() const { return size_; }

 private:
  std::size_t slot_of(const Integer* wanted) const {
    std::uint64_t hash = 0;
    for (Index i = 0; i < width_; ++i)
      hash = mix_bits(hash + static_cast<std::uint64_t>(wanted[i]));
    for (;; ++hash) {
      const std::size_t slot = hash & (slots_.size() - 1);
      if (slots_[slot] < 0) return slot;
      const Integer* held = key(slots_[slot]);
      Index same = 0;
      while (same < width_ && held[same] == wanted[same]) ++same;
      if (same == width_) return slot;
    }
  }

  void grow() {
    slots_.assign(std::max<std::size_t>(8, 2 * slots_.size()), -1);
    for (std::int32_t number = 0; number < size_; ++number) slots_[slot_of(key(number))] = number;
  }

  Index width_;
  Index size_ = 0;
  std::vector<Integer> keys_;
  std::vector<std::int32_t> slots_;
};

}  // namespace gramfit
