#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "columns/sparse_block.hpp"

namespace gramfit {

// A copy of the nonzero values of a sparse matrix, a column at a time.
class SparseColumns {
 public:
  struct Entry {
    std::int32_t row;
    std::int32_t column;
    double value;
  };

  // Takes the matrix's rows in their order.
  void append(const SparseBlock& block, Index first_row);

  // Keeps only these rows, which ascend, and numbers them from 0.
  void finish(std::span<const Index> kept_rows);

  bool empty() const { return starts_.empty(); }

  // By ascending row.
  std::span<const Entry> operator[](Index column) const {
    return std::span(entries_).subspan(starts_[column], starts_[column + 1] - starts_[column]);
  }

 private:
  std::vector<Entry> entries_;
  std::vector<Index> starts_;  // of each column's entries, and then their end
};

}  // namespace gramfit
