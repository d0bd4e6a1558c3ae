#include "columns/recoding.hpp"

#include <algorithm>

#include "columns/errors.hpp"

namespace gramfit {
namespace {

void check_codes(std::span<const std::int32_t> codes, Index labels) {
  std::int32_t largest = -1;
  for (const std::int32_t code : codes) largest = std::max(largest, code);
  if (largest >= labels) throw DataError("a category's code has no label");
}

}  // namespace

std::vector<std::int32_t> codes_in_use(std::span<const std::int32_t> codes, Index labels) {
  check_codes(codes, labels);
  std::vector<std::uint8_t> is_used(labels);
  // The first rows nearly always show every label, which spares a look at the rest.
  Index unseen = labels;
  for (auto code = codes.begin(); code != codes.end() && unseen > 0; ++code) {
    if (*code < 0) continue;
    unseen -= 1 - is_used[*code];
    is_used[*code] = 1;
  }
  std::vector<std::int32_t> used;
  for (std::int32_t code = 0; code < labels; ++code) {
    if (is_used[code] != 0) used.push_back(code);
  }
  return used;
}

void recode(std::span<const std::int32_t> codes, Index labels, std::span<const std::int32_t> kept,
            std::int32_t* out) {
  std::vector<std::int32_t> new_codes(labels, -1);
  for (std::int32_t i = 0; i < std::ssize(kept); ++i) new_codes[kept[i]] = i;
  std::ranges::transform(codes, out, [&](auto code) { return code < 0 ? -1 : new_codes[code]; });
}

std::vector<Index> count_codes(std::span<const std::int32_t> codes, Index labels) {
  check_codes(codes, labels);
  std::vector<Index> counts(labels);
  for (const std::int32_t code : codes) {
    if (code >= 0) ++counts[code];
  }
  return counts;
}

}  // namespace gramfit
