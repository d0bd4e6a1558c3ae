#pragma once

#include <cstdint>
#include <span>

#include "columns/batch.hpp"

namespace gramfit {

// A batch's rows of a sparse matrix, in compressed sparse row form.
struct SparseBlock {
  Index rows() const { return std::ssize(starts) - 1; }
  Index stored() const { return starts.back(); }

  // Writes rows [first, first + count) of one column.
  void read_column(std::int32_t column, Index first, Index count, double* out) const;

  // Writes the values stored in these rows to `out + places[column] * stride`, and leaves the rest
  // as it is. Columns whose place is negative are passed over.
  void scatter(std::span<const std::int32_t> places, Index first, Index count, double* out,
               Index stride) const;

  Index width = 0;
  std::span<const Index> starts;          // of each row's entries, from 0, and then their end
  const std::int32_t* columns = nullptr;  // ascending within a row
  const double* values = nullptr;
};

}  // namespace gramfit
