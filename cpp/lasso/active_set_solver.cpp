#include "lasso/active_set_solver.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "run/ranges.hpp"

namespace gramfit {
namespace {

constexpr Index least_entrants = 8;
constexpr int most_refinements = 8;

// With fewer numbers in X, a round is over before anyone could wait for it.
constexpr Index least_size_to_poll = 10'000;

// With fewer, their correlations take less time than starting a thread.
constexpr Index least_size_for_threads = 1'000'000;

}  // namespace

ActiveSetSolver::ActiveSetSolver(const Objective& objective, const Schedule& schedule)
    : objective_(objective),
      columns_(objective.columns),
      schedule_(schedule),
      active_(columns_),
      coefficients_(columns_.size()),
      signs_(columns_.size()),
      correlations_(columns_.size()),
      bars_(columns_.size()),
      residual_(objective.residual(coefficients_)) {}

bool ActiveSetSolver::solve(Index most_active) {
  for (const Index j : active_.set_ridge(objective_.l2, schedule_))
    coefficients_[j] = signs_[j] = 0;
  std::ranges::fill(bars_, Bar::open);
  descend();
  Index count = least_entrants;
  const Index most_rounds = 1000 + (50 * columns_.size());
  for (Index round = 0;; ++round) {
    if (schedule_.poll && columns_.size() * columns_.rows() >= least_size_to_poll) schedule_.poll();
    if (active_.size() > most_active) return false;
    // Only rounding can make the method go in circles. The duality gap then decides.
    if (round == most_rounds) std::ranges::replace(bars_, Bar::open, Bar::useless);
    const std::vector<Index> entrants = find_entrants(count);
    if (entrants.empty()) break;
    // While most entrants stay, more are let in at once.
    count = std::max(least_entrants, 2 * enter(entrants));
  }
  for (Index j = 0; j < columns_.size(); ++j) {
    // Such a column's pull is that of its combination, which `swap_in` found to be within l1.
    if (bars_[j] == Bar::redundant) correlations_[j] = 0;
  }
  if (!objective_.is_minimum(coefficients_, residual_, correlations_)) refuse_unconverged();
  return true;
}

// As l1 falls, the active coefficients move along G⁻¹ times their signs.
double ActiveSetSolver::next_knot() const {
  const std::vector<Index>& members = active_.members();
  std::vector<double> rates(members.size());
  std::ranges::transform(members, rates.begin(), [&](Index j) { return signs_[j]; });
  active_.factor().solve(rates);
  double fall = objective_.l1;
  const auto close_gap = [&](double gap, double rate) {
    if (rate > 0) fall = std::min(fall, gap / rate);
  };
  std::vector<double> change(columns_.rows());
  for (Index i = 0; i < active_.size(); ++i) {
    columns_.add_to(change, rates[i], members[i]);
    close_gap(std::abs(coefficients_[members[i]]), -signs_[members[i]] * rates[i]);
  }
  for (Index j = 0; j < columns_.size(); ++j) {
    if (signs_[j] != 0 || bars_[j] != Bar::open) continue;
    const double rate = columns_.times(j, change.data());
    close_gap(objective_.l1 - correlations_[j], 1 - rate);
    if (j < objective_.first_positive) close_gap(objective_.l1 + correlations_[j], 1 + rate);
  }
  return objective_.l1 - fall;
}

// The error to be expected in a column's correlation.
double ActiveSetSolver::rounding(Index j) const {
  return 0x1p-48 * columns_.norm(j) * residual_.term_size;
}

double ActiveSetSolver::excess(Index j) const {
  return objective_.pull(j, correlations_[j]) - objective_.l1;
}

// Pulls that differ only by rounding tie, so that the first of two equal columns is the one kept.
std::vector<Index> ActiveSetSolver::strongest(std::vector<Index> columns, Index count) const {
  std::vector<std::pair<float, Index>> ranks;
  ranks.reserve(columns.size());
  for (const Index j : columns) {
    const double scale = columns_.norm(j) * residual_.term_size;
    if (scale > 0) ranks.emplace_back(static_cast<float>(-excess(j) / scale), j);
  }
  const auto end = ranks.begin() + std::min(count, std::ssize(ranks));
  std::ranges::nth_element(ranks, end);
  std::sort(ranks.begin(), end);
  columns.resize(end - ranks.begin());
  std::transform(ranks.begin(), end, columns.begin(), [](const auto& rank) { return rank.second; });
  return columns;
}

void ActiveSetSolver::correlate(std::span<const Index> columns) {
  const auto work = [&](Index first, Index last) {
    for (const Index j : columns.subspan(first, last - first))
      correlations_[j] = columns_.times(j, residual_.values.data());
  };
  const Index count = std::ssize(columns);
  if (count * columns_.rows() < least_size_for_threads) {
    work(0, count);
  } else {
    run_ranges(count, schedule_, work);
  }
}

// If there are none, every correlation is up to date.
std::vector<Index> ActiveSetSolver::find_entrants(Index count) {
  const auto search = [&](const std::vector<Index>& columns) {
    correlate(columns);
    std::vector<Index> found;
    for (const Index j : columns) {
      if (signs_[j] == 0 && bars_[j] == Bar::open && excess(j) > rounding(j)) found.push_back(j);
    }
    return strongest(std::move(found), count);
  };
  std::vector<Index> found = search(candidates_);
  if (!found.empty() || std::ssize(candidates_) == columns_.size()) return found;
  candidates_.resize(columns_.size());
  std::iota(candidates_.begin(), candidates_.end(), 0);
  found = search(candidates_);
  const Index kept = (2 * (active_.size() + count)) + 256;
  if (2 * kept < columns_.size()) {
    candidates_ = strongest(std::move(candidates_), kept);
  } else if (columns_.size() > 512) {
    candidates_.clear();
  }
  return found;
}

// Gives the count of entrants that stay. In exact arithmetic at least one does.
Index ActiveSetSolver::enter(const std::vector<Index>& entrants) {
  bool has_added = false;
  const Matrix products = columns_.products(entrants, active_.members());
  for (Index i = 0; i < products.rows; ++i) {
    const Index j = entrants[i];
    auto combination = active_.add(j, {products[i], products[i + 1]});
    if (!combination) {
      signs_[j] = std::copysign(1, correlations_[j]);
      has_added = true;
    } else if (!has_added) {
      if (swap_in(j, std::move(*combination))) break;
      bars_[j] = Bar::redundant;
    }
  }
  descend();
  const Index stayed = std::ranges::count_if(entrants, [&](Index j) { return signs_[j] != 0; });
  if (stayed > 0) std::ranges::fill(bars_, Bar::open);
  for (const Index j : entrants) {
    if (stayed == 0 && bars_[j] == Bar::open) bars_[j] = Bar::useless;
  }
  return stayed;
}

// A column that the active ones determine can stand in for them with no change in the fit. If that
// lowers the penalty, it does so until one of them reaches 0.
bool ActiveSetSolver::swap_in(Index column, std::vector<double> combination) {
  const double sign = std::copysign(1, correlations_[column]);
  double saving = -1;
  double terms = 1;
  for (Index i = 0; i < active_.size(); ++i) {
    combination[i] *= -sign;
    saving -= signs_[active_.members()[i]] * combination[i];
    terms += std::abs(combination[i]);
  }
  if (objective_.l1 == 0 || saving <= dependence_share * terms) return false;
  std::vector<Index> leaving;
  const double length = advance(combination, INFINITY, leaving);
  if (!active_.add(column)) {
    signs_[column] = sign;
    coefficients_[column] = sign * length;
  }
  return true;
}

// Goes to the minimum over the active columns. Steps after the first correct its rounding.
void ActiveSetSolver::descend() {
  double last = INFINITY;
  for (int round = 0; round < most_refinements; ++round) {
    residual_ = objective_.residual(coefficients_);
    std::vector<double> slopes;
    slopes.reserve(active_.size());
    for (const Index j : active_.members()) {
      const double correlation = columns_.times(j, residual_.values.data());
      slopes.push_back(objective_.slope(correlation, coefficients_[j], signs_[j]));
    }
    const double size = newton_step(std::move(slopes));
    if (size <= 0x1p-40 * residual_.term_size || size > last / 2) break;
    last = size;
  }
  residual_ = objective_.residual(coefficients_);
}

// Gives how far the whole step would move the fit.
double ActiveSetSolver::newton_step(std::vector<double> slopes) {
  for (double size = 0;;) {
    std::vector<double> step = slopes;
    active_.factor().solve_lower(step);
    size = std::max(size, std::sqrt(squared_length(step)));
    active_.factor().solve_upper(step);
    std::vector<Index> leaving;
    const double length = advance(step, 1, leaving);
    if (leaving.empty()) return size;
    for (const Index position : leaving) slopes.erase(slopes.begin() + position);
    for (double& value : slopes) value *= 1 - length;
  }
}

// Moves by up to `most` times the step, and gives how far. Coefficients that reach 0 stop it and
// leave, as do those that end as mere rounding. `leaving` gets their positions, last first.
double ActiveSetSolver::advance(const std::vector<double>& step, double most,
                                std::vector<Index>& leaving) {
  const auto room = [&](Index i) -> double {
    const Index j = active_.members()[i];
    return signs_[j] * step[i] < 0 ? -coefficients_[j] / step[i] : INFINITY;
  };
  double length = most;
  for (Index i = 0; i < active_.size(); ++i) length = std::min(length, room(i));
  for (Index i = active_.size() - 1; i >= 0; --i) {
    const Index j = active_.members()[i];
    const bool stops = room(i) <= length;
    coefficients_[j] += length * step[i];
    const double curvature = (columns_.norm(j) * columns_.norm(j)) + objective_.l2;
    const double least = length == most ? rounding(j) / 2 : 0;
    if (stops || signs_[j] * coefficients_[j] * curvature < least) {
      coefficients_[j] = signs_[j] = 0;
      active_.remove(i);
      leaving.push_back(i);
    }
  }
  return length;
}

}  // namespace gramfit
