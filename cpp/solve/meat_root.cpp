#include "solve/meat_root.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include "algebra/dense.hpp"
#include "run/ranges.hpp"

namespace gramfit {
namespace {

// A column with less than this share of its squares left is only rounding.
constexpr double least_pivot_share = 0x1p-96;

// Smaller matrices cost too little to be worth trying in double.
constexpr Index least_root_in_double = 40;

// Rounding errors grow by at most the trace of the unit-diagonal matrix's inverse. Up to this, a
// factorization in double keeps 8 digits of any variance.
constexpr double most_growth_in_double = 1e7;

// False, with nothing shown, unless these columns of the matrix are well conditioned.
bool factor_in_double(const DoubleDoubleSymmetric& gram, std::span<const Index> columns,
                      const Schedule& schedule, const RowVisitor& visit) {
  const Index count = std::ssize(columns);
  Matrix upper(count, count);
  for (Index a = 0; a < count; ++a) {
    const double* row = gram[columns[a]].high;
    for (Index b = a; b < count; ++b) upper[a][b] = row[columns[b]];
  }
  std::vector<double> norms(count);
  for (Index a = 0; a < count; ++a) norms[a] = std::sqrt(upper[a][a]);
  if (!factor_cholesky(upper, schedule)) return false;
  std::vector<double> growths(count);
  run_ranges(count, schedule, [&](Index first, Index last) {
    const Matrix inverse = transposed_inverse(upper, first, last);
    for (Index a = first; a < last; ++a) {
      const double* row = inverse[a - first];
      for (Index b = 0; b <= a; ++b) growths[a] += (row[b] * norms[b]) * (row[b] * norms[b]);
    }
  });
  if (!(std::accumulate(growths.begin(), growths.end(), 0.0) <= most_growth_in_double))
    return false;
  DoubleDoubleMatrix row(1, gram.size());
  for (Index a = 0; a < count; ++a) {
    row.set_zero();
    for (Index b = a; b < count; ++b) row[0].high[columns[b]] = upper[a][b];
    visit(row[0]);
  }
  return true;
}

// Takes (Gv)(Gv)ᵀ / vᵀGv from G, again and again. That is stable for a singular G only with
// pivoting: v picks the first column with nearly the largest share of its squares left, which keeps
// sparse ones sparse. If an indefinite G has a far larger entry off its diagonal, v picks both of
// that entry's columns.
class Elimination {
 public:
  Elimination(const DoubleDoubleSymmetric& gram, std::span<const double> scales,
              std::vector<Index> columns, bool is_signed)
      : rest_(gram),
        scales_(scales),
        left_(std::move(columns)),
        is_signed_(is_signed),
        scratch_(2, gram.size()) {}

  // Gives the sign of the next row, or 0 at the end.
  double step() {
    if (left_.empty()) return 0;
    const auto share_left = [&](Index j) { return share(j, j); };
    const double most = share_left(std::ranges::max(left_, {}, share_left));
    const DoubleDoubleRow product = scratch_[0];
    scratch_.set_zero();
    DoubleDouble pivot;
    if (const auto pair =
            is_signed_ ? larger_pair(std::max(8 * most, least_pivot_share)) : std::nullopt) {
      const auto [a, b] = *pair;
      const DoubleDouble ratio{scales_[b] / scales_[a]};
      for (const Index j : left_) product.set(j, at(a, j) + (ratio * at(b, j)));
      pivot = product[a] + (ratio * product[b]);
    } else {
      if (!(most > least_pivot_share)) return 0;
      const auto is_large = [&](Index j) { return 16 * share_left(j) >= most; };
      const Index column = *std::ranges::find_if(left_, is_large);
      for (const Index j : left_) product.set(j, at(column, j));
      pivot = product[column];
      std::erase(left_, column);
    }
    for (const Index j : left_) {
      if (product.high[j] != 0)
        add_scaled(rest_[j], -(product[j] / pivot), product, j, rest_.size());
    }
    add_scaled(row(), {1 / std::sqrt(std::abs(pivot.high))}, product, 0, rest_.size());
    return pivot.high;
  }

  DoubleDoubleRow row() { return scratch_[1]; }

 private:
  DoubleDouble at(Index a, Index b) const { return a < b ? rest_[a][b] : rest_[b][a]; }

  double share(Index a, Index b) const {
    const double value = rest_[a].high[b] * scales_[a] * scales_[b];
    return is_signed_ ? std::abs(value) : value;
  }

  std::optional<std::pair<Index, Index>> larger_pair(double least) const {
    std::optional<std::pair<Index, Index>> pair;
    for (auto a = left_.begin(); a != left_.end(); ++a) {
      const double* row = rest_[*a].high;
      const double scale = scales_[*a];
      for (auto b = a + 1; b != left_.end(); ++b) {
        const double own = std::abs(row[*b]) * scale * scales_[*b];
        if (!(own > least)) continue;
        least = own;
        pair = {*a, *b};
      }
    }
    return pair;
  }

  DoubleDoubleSymmetric rest_;
  std::span<const double> scales_;
  std::vector<Index> left_;
  bool is_signed_;
  DoubleDoubleMatrix scratch_;
};

}  // namespace

void for_each_row_of_root(const DoubleDoubleSymmetric& gram, std::span<const double> norms,
                          const Schedule& schedule, const RowVisitor& visit,
                          const RowVisitor& visit_negative) {
  const bool is_signed = visit_negative != nullptr;
  std::vector<double> scales(gram.height());
  std::vector<Index> columns;
  for (Index j = 0; j < gram.height(); ++j) {
    const double squares = gram[j].high[j];
    const double norm = norms.empty() ? std::sqrt(squares) : norms[j];
    const bool counts = norm * norm > 0 && (is_signed || squares > least_pivot_share * norm * norm);
    if (!counts) continue;
    scales[j] = 1 / norm;
    columns.push_back(j);
  }
  if (std::ssize(columns) >= least_root_in_double &&
      factor_in_double(gram, columns, schedule, visit))
    return;
  Elimination elimination(gram, scales, std::move(columns), is_signed);
  for (Index count = 1;; ++count) {
    if (count % 16 == 0 && schedule.poll) schedule.poll();
    const double sign = elimination.step();
    if (sign == 0) return;
    (sign > 0 ? visit : visit_negative)(elimination.row());
  }
}

}  // namespace gramfit
