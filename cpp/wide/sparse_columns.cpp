#include "wide/sparse_columns.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace gramfit {

void SparseColumns::append(const SparseBlock& block, Index first_row) {
  starts_.resize(block.width + 1);
  for (Index row = 0; row < block.rows(); ++row) {
    for (Index i = block.starts[row]; i < block.starts[row + 1]; ++i) {
      if (block.values[i] == 0) continue;
      entries_.push_back(
          {static_cast<std::int32_t>(first_row + row), block.columns[i], block.values[i]});
    }
  }
}

// A counting sort.
void SparseColumns::finish(std::span<const Index> kept_rows) {
  auto kept = kept_rows.begin();
  for (Entry& entry : entries_) {
    while (kept != kept_rows.end() && *kept < entry.row) ++kept;
    const bool is_kept = kept != kept_rows.end() && *kept == entry.row;
    entry.row = is_kept ? static_cast<std::int32_t>(kept - kept_rows.begin()) : -1;
    starts_[entry.column + 1] += is_kept ? 1 : 0;
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<Index> next = starts_;
  std::vector<Entry> sorted(empty() ? 0 : starts_.back());
  for (const Entry& entry : entries_) {
    if (entry.row >= 0) sorted[next[entry.column]++] = entry;
  }
  entries_ = std::move(sorted);
}

}  // namespace gramfit
