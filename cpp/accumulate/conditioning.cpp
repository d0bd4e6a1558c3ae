#include "accumulate/conditioning.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "algebra/dense.hpp"
#include "kernels/fast_gram.hpp"

namespace gramfit {
namespace {

constexpr double least_eigenvalue = 5e-5;

// Added to a unit diagonal, these make dependent columns independent. Each is far above the
// rounding of its sums. The second lets through errors of 1e-11 · 2⁻⁷⁰, less than the exact
// kernel's.
constexpr double rounded_ridge = 1e-11;
constexpr double exact_ridge = 0x1p-70;

constexpr double most_inflation = 2e3;

// The sums of the cells or, without factors, of all rows as one cell.
template <typename Visit>
void for_each_cell(const Moments& moments, const CellTotals* cells, Visit&& visit) {
  if (cells == nullptr) visit(moments.plan().dense_shape.row(moments.dense(), 0));
  for (Index cell = 0; cells != nullptr && cell < cells->size(); ++cell) visit((*cells)[cell]);
}

// The columns that are neither all zeros nor among `exact`.
std::vector<Index> rounded_columns(const Moments& moments, std::span<const Index> exact) {
  std::vector<Index> columns;
  for (Index j = 1; j < moments.plan().width(); ++j) {
    if (moments.at(j, j).high != 0 && !std::ranges::binary_search(exact, j)) columns.push_back(j);
  }
  return columns;
}

// The unit-diagonal cross-products of the rounded columns, less what is projected out of them,
// which at first is the cells. Responses that have no products with each other are tested one by
// one.
class Residuals {
 public:
  Residuals(const Moments& moments, const CellTotals* cells, std::span<const Index> exact)
      : columns(rounded_columns(moments, exact)),
        height_(std::ranges::lower_bound(columns, moments.plan().dense_shape.height()) -
                columns.begin()),
        products_(height_, size()),
        squares_(size(), 1),
        scaled_(size()) {
    for (const Index j : columns) scales_.push_back(1 / std::sqrt(moments.at(j, j).high));
    for (Index a = 0; a < height_; ++a) {
      const double* row = moments.plan().dense_shape.row(moments.dense(), columns[a]).high;
      for (Index b = a; b < size(); ++b)
        products_[a][b] = row[columns[b]] * scales_[a] * scales_[b];
    }
    if (cells != nullptr && cells->size() > 2 * lanes && size() > 0) {
      project_out(*cells);
    } else {
      for_each_cell(moments, cells,
                    [&](ConstDoubleDoubleRow sums) { project_out(sums.high, sums.high[0]); });
    }
  }

  Index size() const { return std::ssize(columns); }

  // Of a vector with these products with the dense columns, and this square.
  void project_out(const double* products, double square) {
    const double scale = 1 / std::sqrt(square);
    for (Index a = 0; a < size(); ++a) scaled_[a] = products[columns[a]] * scale * scales_[a];
    for (Index a = 0; a < height_; ++a) subtract(products_[a], scaled_[a], scaled_.data(), a);
    for (Index a = height_; a < size(); ++a) squares_[a] -= scaled_[a] * scaled_[a];
  }

  // Cholesky's factor, without those responses, after `amount` is added to the diagonal. Nothing
  // unless the matrix is positive definite. It spoils the cross-products.
  std::optional<Matrix> factor(double amount, Job& job) {
    Matrix upper(height_, height_);
    for (Index a = 0; a < height_; ++a) {
      std::copy(products_[a] + a, products_[a] + height_, upper[a] + a);
      upper[a][a] += amount;
    }
    if (!factor_cholesky(upper, {1, {}, {}, &job})) return std::nullopt;
    for (Index a = 0; a < height_ && height_ < size(); ++a) {
      double* row = products_[a];
      for (Index k = 0; k < a; ++k) subtract(row, upper[k][a], products_[k], height_);
      for (Index b = height_; b < size(); ++b) {
        row[b] /= upper[a][a];
        squares_[b] -= row[b] * row[b];
      }
    }
    const auto is_left = [amount](double square) { return square + amount > 0; };
    if (!std::all_of(squares_.begin() + height_, squares_.end(), is_left)) return std::nullopt;
    return upper;
  }

  std::vector<Index> columns;

 private:
  void subtract(double* row, double multiple, const double* other, Index first) const {
    for (Index b = first, end = size(); b < end; ++b) row[b] -= multiple * other[b];
  }

  // Many cells are the rows of one more Gram matrix.
  void project_out(const CellTotals& cells) {
    const Index length = fast_tile_length(size());
    const Panel tile(length, size());
    const Trapezoid shape(height_, size(), true);
    FastGram kernel(shape);
    for (Index first = 0; first < cells.size(); first += length) {
      const Index count = std::min(length, cells.size() - first);
      for (Index i = 0; i < round_up(count, row_padding); ++i) {
        const double* sums = cells[first + std::min(i, count - 1)].high;
        const double scale = i < count ? 1 / std::sqrt(sums[0]) : 0;
        for (Index a = 0; a < size(); ++a) tile[a][i] = sums[columns[a]] * scale * scales_[a];
      }
      for (Index piece = 0; piece < kernel.pieces(); ++piece) kernel.add(piece, tile, count, {});
    }
    Buffer between(shape.size());
    kernel.write(shape, between.data());
    for (Index a = 0; a < height_; ++a)
      subtract(products_[a], 1, shape.row(between.data(), a).high, a);
    for (Index a = height_; a < size(); ++a) squares_[a] -= shape.at(between.data(), a, a).high;
  }

  Index height_;  // the count of columns that have products with all the others
  Matrix products_;
  std::vector<double> squares_;  // from `height_` on
  std::vector<double> scales_;
  std::vector<double> scaled_;
};

// Cholesky's elimination in double-double, since the exact columns may be nearly dependent.
bool project_out_exact(Residuals& residuals, const Moments& moments, const CellTotals* cells,
                       std::span<const Index> exact, Job& job) {
  const Index width = moments.plan().width();
  const Index count = std::ssize(exact);
  DoubleDoubleMatrix rows(count, width);
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < width; ++j) rows[i].set(j, moments.at(exact[i], j));
    rows[i].add(exact[i], {exact_ridge * rows[i].high[exact[i]]});
  }
  const auto eliminate = [&](ConstDoubleDoubleRow products, Index pivot, Index first) {
    job.check();
    const DoubleDouble inverse = DoubleDouble{1} / products[pivot];
    for (Index i = first; i < count; ++i) {
      const Index start = std::min(exact[i], residuals.columns.front());
      add_scaled(rows[i], -(products[exact[i]] * inverse), products, start, width);
    }
  };
  for_each_cell(moments, cells, [&](ConstDoubleDoubleRow sums) { eliminate(sums, 0, 0); });
  for (Index i = 0; i < count; ++i) {
    const double pivot = rows[i].high[exact[i]];
    if (!(pivot > 0)) return false;
    eliminate(rows[i], exact[i], i + 1);
    residuals.project_out(rows[i].high, pivot);
  }
  return true;
}

}  // namespace

bool is_well_conditioned(const Moments& moments, const CellTotals* cells,
                         std::span<const Index> exact, Job& job) {
  Residuals residuals(moments, cells, exact);
  if (residuals.size() == 0) return true;
  return (exact.empty() || project_out_exact(residuals, moments, cells, exact, job)) &&
         residuals.factor(-least_eigenvalue, job).has_value();
}

std::vector<Index> dependent_columns(const Moments& moments, const CellTotals* cells, Job& job) {
  Residuals residuals(moments, cells, {});
  const std::optional<Matrix> upper = residuals.factor(rounded_ridge, job);
  if (!upper) return {};
  const Matrix inverse = transposed_inverse(*upper, 0, upper->rows);
  std::vector<double> inflations(upper->rows);
  for (Index a = 0; a < upper->rows; ++a) {
    for (Index b = 0; b <= a; ++b) inflations[b] += inverse[a][b] * inverse[a][b];
  }
  std::vector<Index> dependent;
  for (Index a = 0; a < upper->rows; ++a) {
    if (!(inflations[a] <= most_inflation)) dependent.push_back(residuals.columns[a]);
  }
  return dependent;
}

}  // namespace gramfit
