#include "estimate/solutions.hpp"

#include <algorithm>

namespace gramfit {
namespace {

// Solving for all the responses, for each of them, would take the square of their count.
Coding with_one_response(Coding coding, Index response) {
  coding.keep_response(response);
  return coding;
}

}  // namespace

void refuse_changed_rows() {
  throw DataError(
      "the rows hold a level or group that the fitted rows did not. If a file changed "
      "after it was fitted, fit it again when nothing is writing to it.");
}

Solution with_scores(Solution solution, std::shared_ptr<const Scores> scores) {
  solution.has_errors &= scores != nullptr;
  if (scores) solution.sandwich = std::make_shared<Sandwich>(solution, std::move(scores));
  return solution;
}

Solutions::Solutions(Solution only) : kept_(1) { kept_[0] = new Solution(std::move(only)); }

Solutions::Solutions(const Sums& sums, Coding coding, std::shared_ptr<const Estimator> estimator,
                     Index response, std::optional<StoredFits> stored,
                     std::optional<GroupScores> scores)
    : sums_(&sums),
      coding_(with_one_response(std::move(coding), response)),
      full_layout_(coding_->is_within_limits() ? coding_->layout() : nullptr),
      estimator_(std::move(estimator)),
      stored_(std::move(stored)),
      scores_(std::move(scores)),
      kept_(sums.groups.size()) {
  const bool stored_fit =
      !stored_ ||
      (std::ssize(stored_->alphas) == size() && std::ssize(stored_->starts) == size() + 1 &&
       stored_->starts[0] == 0 && std::ranges::is_sorted(stored_->starts) &&
       stored_->starts.back() == std::ssize(stored_->coefficients));
  if (!stored_fit || (scores_ && std::ssize(scores_->list) != size())) {
    throw DataError("the coefficients or covariances do not suit the groups");
  }
}

Solutions::~Solutions() {
  for (const auto& each : kept_) delete each.load();
}

Index Solutions::position(const std::string& label) const {
  return has_groups() ? sums_->groups.find(label) : 0;
}

std::vector<std::int32_t> Solutions::positions(const LabelList& labels) const {
  return sums_->groups.find_each(labels);
}

const FlatFits* Solutions::flat_fits() const {
  const auto has_factors = [](const TermColumns& term) { return !term.factors.empty(); };
  if (!full_layout_ || std::ranges::any_of(full_layout_->terms, has_factors)) return nullptr;
  return flat_fits_.get([&] { return std::make_unique<FlatFits>(*this, full_layout_); }).get();
}

Solution Solutions::solve(Index group, std::optional<Coding>& own) const {
  std::optional<Moments> merged;
  const Moments& moments = sums_->total(group, merged);
  if (moments.totals.rows == 0) throw DataError("no rows are left in it");
  std::span<const DoubleDouble> coefficients;
  std::optional<double> alpha;
  if (stored_) {
    const Index start = stored_->starts[group];
    coefficients =
        std::span(stored_->coefficients).subspan(start, stored_->starts[group + 1] - start);
    if (!coefficients.empty()) alpha = stored_->alphas[group];
  }
  const auto solve_in = [&](const Sums& sums, Index which, std::shared_ptr<const Layout> layout) {
    const Index response = 0;
    const Problem problem{sums, which, std::move(layout), {&response, 1}, alpha};
    return std::move(estimator_->solve(problem, {}).at(0));
  };
  Solution solution;
  if (full_layout_ && coding().has_every_level(moments)) {
    solution = solve_in(*sums_, group, full_layout_);
  } else {
    const Sums sums = sums_->only_group(group);
    solution = solve_in(sums, none, own.emplace(coding().restricted_to(sums)).layout());
  }
  if (!coefficients.empty()) solution.adopt(coefficients);
  return scores_ ? with_scores(std::move(solution), scores_->list[group]) : std::move(solution);
}

const Solution* Solutions::find(Index group) const {
  if (group == none) return nullptr;
  const Solution* known = kept_.at(group).load();
  if (known != nullptr) return known;
  std::unique_ptr<Solution> solved;
  try {
    std::optional<Coding> own;
    solved = std::make_unique<Solution>(solve(group, own));
  } catch (const DataError&) {
    return nullptr;
  }
  return kept_[group].compare_exchange_strong(known, solved.get()) ? solved.release() : known;
}

Sums Solutions::aligned(const Sums& other, Index group) const {
  const Layout& layout = *find(group)->design->layout;
  Sums result(other.shared_plan());
  if (result.levels.size() != layout.labels->size()) refuse_changed_rows();
  result.levels = *layout.labels;
  if (!has_groups()) {
    result.merge(other);
  } else if (const Index place = other.groups.find(label(group)); place != none) {
    result.merge(other.only_group(place));
  }
  layout.check(result.plan(), result.levels);
  return result;
}

}  // namespace gramfit
