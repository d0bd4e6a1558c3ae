#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "columns/source.hpp"

namespace gramfit {

// A matrix in compressed sparse row form, as SciPy holds it. Each part checks its own indices.
struct SparseMatrix {
  using Indices = std::variant<std::span<const std::int32_t>, std::span<const std::int64_t>>;

  Index rows = 0;
  Index width = 0;
  Indices starts;
  Indices columns;
  NumberColumn values;          // at least as many as `columns`
  std::shared_ptr<void> owner;  // keeps the memory alive
};

// Delivers the `wanted` columns. It borrows float64 values and 32-bit column indices, and converts
// others a part at a time.
std::shared_ptr<Source> make_sparse_source(SparseMatrix matrix, std::vector<std::int32_t> wanted);

}  // namespace gramfit
