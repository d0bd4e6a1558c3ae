// Memory for numbers: aligned to a cache line, and in huge pages when large, since faulting in
// small ones can cost more than the arithmetic.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace gramfit {

// The aligned `operator new` bypasses the allocator's caches, which small fits would feel.
template <typename Value>
struct LineAllocator {
  using value_type = Value;  // NOLINT(readability-identifier-naming): the standard's name
  static constexpr std::size_t line = 64;

  LineAllocator() = default;
  template <typename Other>
  explicit LineAllocator(const LineAllocator<Other>& /*other*/) {}

  [[gnu::noinline]] static Value* allocate(std::size_t count) {
    const std::size_t bytes = count * sizeof(Value);
    auto* block = static_cast<std::uint8_t*>(::operator new(bytes + line));
    const std::size_t gap = line - (reinterpret_cast<std::uintptr_t>(block) % line);
    block[gap - 1] = static_cast<std::uint8_t>(gap);
#ifdef __linux__
    constexpr std::size_t huge_page = std::size_t{2} << 20U;
    if (bytes >= 2 * huge_page) {
      const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(block) % huge_page;
      madvise(block + skipped, bytes - skipped, MADV_HUGEPAGE);
    }
#endif
    return reinterpret_cast<Value*>(block + gap);
  }

  static void deallocate(Value* values, std::size_t /*count*/) {
    auto* start = reinterpret_cast<std::uint8_t*>(values);
    ::operator delete(start - start[-1]);
  }

  bool operator==(const LineAllocator&) const = default;
};

using Buffer = std::vector<double, LineAllocator<double>>;

}  // namespace gramfit
