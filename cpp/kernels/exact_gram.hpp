#pragma once

#include "kernels/double_double_matrix.hpp"
#include "kernels/panel.hpp"

namespace gramfit {

// The exact kernel: ZᵀWZ with each product's rounding error kept, and neither z = x − shift nor
// w·z rounded. Each entry is off by about 2⁻¹⁰¹‖a‖‖b‖. Columns whose z fit a double are quicker.
class ExactGram {
 public:
  ExactGram(Index rows, Index columns, bool weighted);

  // Takes in one column of a tile. `low` may be null, and so may `weight` unless `weighted`.
  // Rows of weight 0 are ignored, whatever they hold. All are readable up to the padding.
  void set_column(Index column, const double* high, const double* low, double shift,
                  const double* weight, Index rows);

  // Adds the tile's cross-products to the packed upper triangle.
  void add_to(const Trapezoid& shape, double* values, Index rows) const;

 private:
  Index parts_;  // of each column: the high and low of z, then those of w·z if they differ
  Panel tile_;
  Index columns_;
  std::vector<double> notes_;  // each column's norm, then for each whether it has low parts
};

}  // namespace gramfit
