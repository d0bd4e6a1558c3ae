#pragma once

#include <cstddef>
#include <vector>

#include "kernels/simd.hpp"

namespace gramfit {

// Cache lines that will soon be read, which a kernel fetches while it computes.
class Lines {
 public:
  static constexpr Index size = 64;

  void clear() { count_ = 0; }

  void add(const std::byte* start, Index bytes) {
    const Index added = bytes / size;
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

}  // namespace gramfit
