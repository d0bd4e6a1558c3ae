#include "lasso/path_solver.hpp"

#include <algorithm>
#include <vector>

#include "design/plan.hpp"

namespace gramfit {
namespace {

// Past this many active columns, and twice the rows, the dual's systems are the quicker.
constexpr Index least_active_for_dual = 256;

}  // namespace

const std::vector<double>& PathSolver::solve(double amount) {
  objective_.l1 = amount * l1_ratio_;
  objective_.l2 = amount * (1 - l1_ratio_);
  if (!dual_ && !primal_.solve(std::max(least_active_for_dual, 2 * objective_.columns.rows()))) {
    dual_.emplace(objective_, primal_.residual().values, schedule_);
  }
  if (dual_ && (objective_.l2 == 0 || !dual_->solve())) {
    dual_.reset();
    if (!primal_.solve(limits::design_columns)) refuse_unconverged();
  }
  return dual_ ? dual_->coefficients() : primal_.coefficients();
}

// Where every step passes a knot, looking for the next one would only add to the time.
void PathSolver::solve_each(std::span<const double> amounts, const Record& record) {
  std::vector<double> signs;
  for (Index k = 0; k < std::ssize(amounts); ++k) {
    record(k, solve(amounts[k]));
    if (l1_ratio_ == 1 && signs == primal_.signs()) k = skip_to_knot(amounts, k, record);
    signs = primal_.signs();
  }
}

// Records the fits after the one at `from` as far as the next knot, and gives the last's position.
Index PathSolver::skip_to_knot(std::span<const double> amounts, Index from, const Record& record) {
  const double knot = primal_.next_knot();
  Index to = from;
  while (to + 1 < std::ssize(amounts) && amounts[to + 1] > knot) ++to;
  if (to < from + 2 || amounts[to] == amounts[from]) return from;
  const std::vector<double> signs = primal_.signs();
  const std::vector<double> first = primal_.coefficients();
  const std::vector<double>& last = solve(amounts[to]);
  if (primal_.signs() != signs) return from;
  std::vector<double> between(first.size());
  for (Index k = from + 1; k <= to; ++k) {
    const double share = (amounts[k] - amounts[to]) / (amounts[from] - amounts[to]);
    for (std::size_t j = 0; j < first.size(); ++j)
      between[j] = (share * first[j]) + ((1 - share) * last[j]);
    record(k, between);
  }
  return to;
}

}  // namespace gramfit
