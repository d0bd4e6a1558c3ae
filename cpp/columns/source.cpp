#include "columns/source.hpp"

#include <algorithm>
#include <bit>

namespace gramfit {

Index rows_per_part(Index rows, Index columns, Index least_rows) {
  constexpr Index values_per_part = Index{1} << 20;
  constexpr Index alignment = 64;
  const Index usual = values_per_part / (columns + 2);
  auto parts = static_cast<std::size_t>(std::max<Index>(1, rows / std::max(least_rows, usual)));
  // A count that divides evenly among the usual numbers of threads leaves none of them idle.
  if (parts >= 8) {
    parts = parts / 4 * 4;
  } else {
    parts = least_rows > usual ? std::bit_floor(parts) : std::bit_ceil(parts);
  }
  // Less than that is still worth a second thread, once it takes longer than starting one.
  constexpr Index least_shared_work = Index{1} << 23;
  const bool is_heavy = rows > least_shared_work / ((columns + 2) * (columns + 16));
  if (parts == 1 && is_heavy && rows >= least_rows / 4) parts = 2;
  const Index length = (rows + static_cast<Index>(parts) - 1) / static_cast<Index>(parts);
  return std::max(alignment, (length + alignment - 1) / alignment * alignment);
}

}  // namespace gramfit
