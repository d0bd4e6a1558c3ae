#pragma once

#include <vector>

#include "algebra/dense.hpp"

namespace gramfit {

Matrix product(const Matrix& left, const Matrix& right);

// Writes the columns of `from` to rows that lie `stride` apart.
void write_transposed(MatrixView from, double* out, Index stride);
Matrix transposed(const Matrix& matrix);

// The sum of squares of each column.
std::vector<double> column_squares(const Matrix& matrix);

}  // namespace gramfit
