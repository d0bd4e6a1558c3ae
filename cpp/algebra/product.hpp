#pragma once

#include <vector>

#include "algebra/dense.hpp"

namespace gramfit {

Matrix product(const Matrix& left, const Matrix& right);

Matrix transposed(MatrixView from);
inline Matrix transposed(const Matrix& matrix) { return transposed(matrix.view()); }

// The sum of squares of each column.
std::vector<double> column_squares(const Matrix& matrix);

}  // namespace gramfit
