// The cross-products of some rows: Σ w (xₐ − shiftₐ)(x_b − shift_b) in double-double, over all the
// rows and over each cell of each of the plan's tables. The shift follows the mean, so that little
// cancels when the sums are centred.
#pragma once

#include <span>
#include <vector>

#include "accumulate/recoder.hpp"
#include "accumulate/weight_totals.hpp"
#include "columns/key_table.hpp"
#include "design/plan.hpp"
#include "design/strata.hpp"

namespace gramfit {

// Numbers below this have squares that lose digits.
inline constexpr double least_magnitude = 1e-125;

struct Cells {
  // The sums of the cell with these level codes, which start as zeros.
  double* find_or_add(const std::int32_t* codes, const Trapezoid& shape) {
    const Index cell = keys.find(codes);
    return cell < 0 ? add(codes, shape) : values.data() + (cell * shape.size());
  }
  double* add(const std::int32_t* codes, const Trapezoid& shape);

  KeyTable<std::int32_t, any_width> keys;
  Buffer values;
};

// Scratch space for one thread's work on sums.
struct Workspace {
  explicit Workspace(const Plan& plan) : rows(3, plan.width()), key(plan.factor_count) {}

  DoubleDoubleMatrix rows;
  std::vector<std::int32_t> key;
  DoubleDoubleMatrix shifted;
};

struct ShiftedRow {
  ConstDoubleDoubleRow z;
  double weight;
  const std::int32_t* codes;
};

class Moments {
 public:
  explicit Moments(const Plan& plan);

  const Plan& plan() const { return *plan_; }
  double* shift() { return values_.data(); }  // padded with zeros, and 0 for the constant
  const double* shift() const { return values_.data(); }
  double* dense() { return values_.data() + round_up(plan_->width(), row_quantum); }
  const double* dense() const { return values_.data() + round_up(plan_->width(), row_quantum); }
  DoubleDouble at(Index a, Index b) const { return plan_->dense_shape.at(dense(), a, b); }
  double weight() const { return *dense(); }
  double mean(Index column) const { return shift()[column] + (at(0, column).high / weight()); }
  Index bytes() const;

  // Whether so much more weight can be added about the shift as it stands.
  bool has_room(double added_weight) const { return weight() + added_weight <= 4 * centred_weight; }

  // Starts to bring the first of the sums into the cache.
  [[gnu::always_inline]] void fetch() const {
    const Index count = std::min<Index>(std::ssize(values_), 512);
    for (Index i = 0; i < count; i += row_padding) __builtin_prefetch(values_.data() + i);
  }

  // Adds up to a tile of rows to the cells alone, with codes as they stand. `only` lists the
  // positions of some tables, or is null for all.
  void add_to_cells(const RowStore& rows, Workspace& workspace, const std::vector<Index>* only);

  void add_row(const Row& row, Workspace& workspace);

  // `factors` turn the codes of what is added into this one's. If empty, they are the same.
  void merge(const Moments& other, std::span<Recoder> factors, Workspace& workspace);

  WeightTotals totals;
  double centred_weight = 0;  // the weight when the shift last moved
  std::vector<Cells> tables;

 private:
  template <typename Mean>
  void make_room(double added_weight, Mean&& added_mean, Workspace& workspace);
  ConstDoubleDoubleRow shifted(const Row& row, DoubleDoubleRow z) const;
  void add_shifted_to_cells(Index table, std::span<const ShiftedRow> rows, Workspace& workspace);

  const Plan* plan_;
  Buffer values_;  // the shift, then the dense sums
};

}  // namespace gramfit
