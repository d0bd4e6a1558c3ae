#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/simd.hpp"

namespace gramfit {

// The positions of some keys from 0 to `count`, listed by key.
class Buckets {
 public:
  template <typename Key>
  Buckets(Index size, Index count, Key&& key_of) : starts_(count + 2), members_(size) {
    for (Index i = 0; i < size; ++i) ++starts_.at(key_of(i) + 2);
    for (Index key = 2; key < count + 2; ++key) starts_[key] += starts_[key - 1];
    for (std::int32_t i = 0; i < size; ++i) members_[starts_[key_of(i) + 1]++] = i;
  }

  std::span<const std::int32_t> operator[](Index key) const {
    return std::span(members_).subspan(starts_[key], starts_[key + 1] - starts_[key]);
  }

 private:
  std::vector<std::int32_t> starts_;
  std::vector<std::int32_t> members_;
};

}  // namespace gramfit
