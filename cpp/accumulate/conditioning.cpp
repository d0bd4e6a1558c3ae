#include "accumulate/conditioning.hpp"

#include <algorithm>
#include <cmath>

#include "algebra/dense.hpp"
#include "kernels/fast_gram.hpp"

namespace gramfit {
namespace {

constexpr double least_eigenvalue = 1e-5;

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

// The unit-diagonal cross-products of some columns, less what is projected out of them.
class Residuals {
 public:
  // Takes the columns that are neither all zeros nor among `exact`, and projects out the cells.
  Residuals(const Moments& moments, const CellTotals* cells, std::span<const Index> exact) {
    for (Index j = 1; j < moments.plan().width(); ++j) {
      if (moments.at(j, j).high == 0 || std::ranges::binary_search(exact, j)) continue;
      columns.push_back(j);
      scales_.push_back(1 / std::sqrt(moments.at(j, j).high));
    }
    upper = Matrix(size(), size());
    scaled_.resize(size());
    for (Index a = 0; a < size(); ++a) {
      const double* row = moments.plan().dense_shape.row(moments.dense(), columns[a]).high;
      for (Index b = a; b < size(); ++b) upper[a][b] = row[columns[b]] * scales_[a] * scales_[b];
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
    for (Index a = 0; a < size(); ++a) {
      const double factor = scaled_[a];
      double* row = upper[a];
      for (Index b = a; b < size(); ++b) row[b] -= factor * scaled_[b];
    }
  }

  // Factors the matrix with `amount` added to its diagonal. False unless that is positive definite.
  bool factor(double amount, Job& job) {
    for (Index a = 0; a < size(); ++a) upper[a][a] += amount;
    return factor_cholesky(upper, {1, {}, {}, &job});
  }

  std::vector<Index> columns;
  Matrix upper;

 private:
  // Many cells are the rows of one more Gram matrix.
  void project_out(const CellTotals& cells) {
    const Index length = fast_tile_length(size());
    const Panel tile(length, size());
    FastGram kernel(size());
    for (Index first = 0; first < cells.size(); first += length) {
      const Index count = std::min(length, cells.size() - first);
      for (Index i = 0; i < round_up(count, row_padding); ++i) {
        const double* sums = cells[first + std::min(i, count - 1)].high;
        const double scale = i < count ? 1 / std::sqrt(sums[0]) : 0;
        for (Index a = 0; a < size(); ++a) tile[a][i] = sums[columns[a]] * scale * scales_[a];
      }
      for (Index piece = 0; piece < kernel.pieces(); ++piece) kernel.add(piece, tile, count, {});
    }
    const Trapezoid shape(size(), size());
    Buffer between(shape.size());
    kernel.write(shape, between.data());
    for (Index a = 0; a < size(); ++a) {
      const double* row = shape.row(between.data(), a).high;
      for (Index b = a; b < size(); ++b) upper[a][b] -= row[b];
    }
  }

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
         residuals.factor(-least_eigenvalue, job);
}

std::vector<Index> dependent_columns(const Moments& moments, const CellTotals* cells, Job& job) {
  Residuals residuals(moments, cells, {});
  if (!residuals.factor(rounded_ridge, job)) return residuals.columns;
  const Matrix inverse = transposed_inverse(residuals.upper, 0, residuals.size());
  std::vector<double> inflations(residuals.size());
  for (Index a = 0; a < residuals.size(); ++a) {
    for (Index b = 0; b <= a; ++b) inflations[b] += inverse[a][b] * inverse[a][b];
  }
  std::vector<Index> dependent;
  for (Index a = 0; a < residuals.size(); ++a) {
    if (!(inflations[a] <= most_inflation)) dependent.push_back(residuals.columns[a]);
  }
  return dependent;
}

}  // namespace gramfit
