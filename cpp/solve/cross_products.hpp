#pragma once

#include <functional>
#include <span>
#include <vector>

#include "accumulate/moments.hpp"
#include "run/scheduler.hpp"
#include "solve/design.hpp"

namespace gramfit {

// The cross-products of a design, in an arrangement's order. Each slope and response is measured
// from its `origin`. A column that is only rounding, as when x is 0 throughout a level in x:g, is
// made exactly zero.
struct CrossProducts {
  // `resolution` is that of each dense column, or empty if they are exact.
  CrossProducts(const Moments& moments, const Arrangement& arrangement,
                const std::vector<double>& origin, std::span<const double> resolution = {});

  // Measures each row from its level's weighted means, and completes `gram`. Gives those means,
  // or with nested columns the coefficients of each block. It spoils `level_sums`.
  DoubleDoubleMatrix centre(const Schedule& schedule);

  Index size;
  DoubleDoubleSymmetric gram;  // of many responses it holds just the squares
  DoubleDoubleMatrix level_sums;
  std::vector<DoubleDouble> level_weights;
  std::vector<double> norms;  // what each column's rounding errors are relative to

  // These are by level, and empty without nested columns.
  LevelBlocks blocks;
  std::vector<Design::Column> nested_columns;
  std::vector<double> nested_tolerances;  // their shares of the threshold for redundancy

 private:
  DoubleDoubleMatrix add_nested_terms(const Moments& moments, const Arrangement& arrangement,
                                      const DoubleDouble* gaps);
  void measure_nested(const Moments& moments, const Arrangement& arrangement,
                      const DoubleDoubleMatrix& products, std::span<const double> resolution);
  void measure(const Moments& moments, const Arrangement& arrangement);
};

// What the rounding errors of a column with these squares are relative to. `column` is the dense
// one behind it.
double norm_of(const Moments& moments, Index column, double squares);

// Calls `visit(left position, right position, sum)` once for each pair of two blocks' columns that
// shares some rows. Gaps are shift − origin by position, or null if there are none.
void visit_products(const Moments& moments, const TermColumns& left, const DoubleDouble* left_gaps,
                    const TermColumns& right, const DoubleDouble* right_gaps,
                    const std::function<void(Index, Index, DoubleDouble)>& visit);

// The shift where the levels make up for it, which they do for a column without factors, else 0.
// Absorbed effects make up for it too.
std::vector<double> choose_origin(const Moments& moments, const Arrangement& arrangement,
                                  bool has_effects);

}  // namespace gramfit
