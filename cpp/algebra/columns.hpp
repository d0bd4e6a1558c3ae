#pragma once

#include <memory>
#include <vector>

#include "algebra/dense.hpp"
#include "algebra/rows.hpp"
#include "kernels/panel.hpp"

namespace gramfit {

// A matrix that is kept a column at a time, and starts uninitialised. Copies share their values.
class Columns {
 public:
  Columns() = default;
  Columns(Index row_count, Index column_count)
      : rows(row_count), columns(column_count), values_(std::make_shared<Panel>(rows, columns)) {}

  double* operator[](Index column) { return (*values_)[column]; }
  const double* operator[](Index column) const { return (*values_)[column]; }
  MatrixView as_rows() const { return {(*this)[0], columns, rows, values_->stride()}; }

  double squares(Index column) const { return dot((*this)[column], (*this)[column], rows); }
  std::vector<double> squares() const {
    std::vector<double> result(columns);
    for (Index j = 0; j < columns; ++j) result[j] = squares(j);
    return result;
  }

  Index rows = 0;
  Index columns = 0;

 private:
  std::shared_ptr<Panel> values_;
};

}  // namespace gramfit
