#include "covariance/combinations.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "columns/key_table.hpp"

namespace gramfit {

// It rises with the hash, so that a larger table is filled from end to end.
inline std::size_t Combinations::Pairs::home(std::int32_t first, std::int32_t second) const {
  const std::uint64_t key =
      (static_cast<std::uint64_t>(first) << 32U) | static_cast<std::uint64_t>(second);
  return ((mix_bits(key) >> 32U) * slots.size()) >> 32U;
}

inline Combinations::Pairs::Slot& Combinations::Pairs::find(std::int32_t first,
                                                            std::int32_t second) {
  for (std::size_t place = home(first, second);;
       place = place + 1 == slots.size() ? 0 : place + 1) {
    Slot& slot = slots[place];
    if (slot.count == 0 || (slot.first == first && slot.second == second)) return slot;
  }
}

void Combinations::Pairs::make_room(Index more) {
  const Index needed = std::ssize(first_codes) + more;
  if (5 * needed <= 3 * std::ssize(slots)) return;
  for (const Slot& slot : std::exchange(slots, decltype(slots)(4 * needed))) {
    if (slot.count != 0) find(slot.first, slot.second) = slot;
  }
}

void Combinations::Pairs::add(std::span<std::int32_t> firsts,
                              std::span<const std::int32_t> seconds) {
  constexpr Index block = Index{1} << 16;
  constexpr Index ahead = 32;
  const Index count = std::ssize(firsts);
  for (Index i = 0; i < count; ++i) {
    if (i % block == 0) make_room(std::min(block, count - i));
    if (i + ahead < count) {
      const Slot* coming = &slots[home(firsts[i + ahead], seconds[i + ahead])];
      __builtin_prefetch(coming);
      __builtin_prefetch(coming + 2);
    }
    Slot& slot = find(firsts[i], seconds[i]);
    if (slot.count == 0) {
      first_codes.push_back(firsts[i]);
      second_codes.push_back(seconds[i]);
      slot = {firsts[i], seconds[i], static_cast<std::int32_t>(first_codes.size())};
    }
    firsts[i] = slot.count - 1;
  }
}

std::vector<std::int32_t> Combinations::add(CodeColumns codes) {
  std::vector<std::int32_t> numbers = std::move(codes[0]);
  for (std::size_t j = 0; j < pairs_.size(); ++j) pairs_[j].add(numbers, codes[j + 1]);
  std::int32_t largest = -1;
  for (const std::int32_t number : numbers) largest = std::max(largest, number);
  size_ = std::max<Index>(size_, largest + 1);
  return numbers;
}

CodeColumns Combinations::codes() const {
  CodeColumns result(pairs_.size() + 1);
  for (std::vector<std::int32_t>& column : result) column.resize(size_);
  std::iota(result[0].begin(), result[0].end(), 0);
  for (std::size_t j = pairs_.size(); j > 0; --j) {
    for (Index i = 0; i < size_; ++i) {
      result[j][i] = pairs_[j - 1].second_codes[result[0][i]];
      result[0][i] = pairs_[j - 1].first_codes[result[0][i]];
    }
  }
  return result;
}

}  // namespace gramfit
