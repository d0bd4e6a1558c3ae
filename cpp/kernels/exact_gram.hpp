#pragma once

#include <span>
#include <utility>
#include <vector>

#include "kernels/double_double_matrix.hpp"
#include "kernels/lines.hpp"
#include "kernels/pack.hpp"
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

  // The same, but quicker, for it rounds z to a double.
  void set_rounded_column(Index column, const double* values, double shift, const double* weight,
                          Index rows);

  // Leaves it to the caller to write z, with zeros for padding, in unweighted columns from `first`
  // on. `norms` bound theirs. Gives where the first starts, and how far apart they are.
  std::pair<double*, Index> open_rounded_columns(Index first, std::span<const double> norms);

  // Adds the tile's cross-products to a packed upper trapezoid. Its entries left of `first_column`
  // have no meaning afterwards. Meanwhile it brings `ahead` into the cache.
  void add_to(const Trapezoid& shape, double* values, Index rows, Index first_column = 0,
              const Lines& ahead = {}) const;

  // Adds to each row of `sums` the products of that unweighted column with doubles that lie in
  // rows, less their shifts and so rounded. They are two vectors wide or more, and `norms` bound
  // theirs.
  void add_in_place(const Strip& from, const double* shift, const double* norms,
                    DoubleDoubleMatrix& sums, const Lines& ahead) const;

  // Whether the first `count` columns of z, if they are under 2⁵¹, are whole and unweighted.
  bool are_whole(Index count, Index rows) const;

  // A column of w·z, with zeros up to a whole vector.
  ConstDoubleDoubleRow weighted_column(Index column) const {
    return {tile_[(parts_ * (column + 1)) - 2], tile_[(parts_ * (column + 1)) - 1]};
  }

 private:
  void clear_low_parts(Index column);
  template <bool Rounded>
  void set(Index column, const double* high, const double* low, double shift, const double* weight,
           Index rows);

  Index parts_;  // of each column: the high and low of z, then those of w·z if they differ
  Panel tile_;
  Index columns_;
  std::vector<double> notes_;     // each column's norm, then for each whether it has low parts
  std::vector<bool> is_rounded_;  // of each column: whether its low parts are zeros for any tile
};

}  // namespace gramfit
