#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "estimate/estimator.hpp"
#include "estimate/flat_fits.hpp"
#include "solve/coding.hpp"
#include "solve/sandwich.hpp"

namespace gramfit {

// For each group, or for the one model. An entry is null where the covariance is not known.
struct GroupScores {
  std::vector<std::shared_ptr<const Scores>> list;
};

// What an earlier solve gave for each group. A group without a model has no coefficients.
struct StoredFits {
  std::vector<Index> starts{0};  // of each group's coefficients, and then their end
  std::vector<DoubleDouble> coefficients;
  std::vector<double> alphas;
};

Solution with_scores(Solution solution, std::shared_ptr<const Scores> scores);

// One response's solution in each group, solved when first needed. Each group has the columns of
// its own levels. A model without groups counts as one group, which every label finds.
class Solutions {
 public:
  explicit Solutions(Solution only);

  // The sums must outlive this.
  Solutions(const Sums& sums, Coding coding, std::shared_ptr<const Estimator> estimator,
            Index response, std::optional<StoredFits> stored, std::optional<GroupScores> scores);

  Solutions(const Solutions&) = delete;
  Solutions& operator=(const Solutions&) = delete;
  ~Solutions();

  bool has_groups() const { return sums_ != nullptr; }
  Index threads() const { return sums_->threads; }
  Index size() const { return std::ssize(kept_); }
  std::string label(Index group) const { return sums_->groups.labels()[group]; }
  Index position(const std::string& label) const;  // `none` if the fit never saw it
  std::vector<std::int32_t> positions(const LabelList& labels) const;  // for groups only

  // Null unless there are groups, whose models have no factors.
  const FlatFits* flat_fits() const;

  // Null for `none`, and for a group that has no model. Threads may share this.
  const Solution* find(Index group) const;

  // For groups only. The solution is not kept. Throws DataError, which says why there is none.
  // `own` is set if the group lacks some levels.
  Solution solve(Index group, std::optional<Coding>& own) const;
  const Coding& coding() const { return coding_.value(); }  // NOLINT(*-unchecked-optional-access)

  // A group's part of some other sums of the same rows, under its solution's level codes.
  Sums aligned(const Sums& other, Index group) const;

 private:
  const Sums* sums_ = nullptr;
  std::optional<Coding> coding_;
  std::shared_ptr<const Layout> full_layout_;  // null if no group could have every level
  std::shared_ptr<const Estimator> estimator_;
  std::optional<StoredFits> stored_;
  std::optional<GroupScores> scores_;
  mutable std::vector<std::atomic<const Solution*>> kept_;
  Lazy<std::unique_ptr<FlatFits>> flat_fits_;
};

// Throws DataError: a later pass has met rows that were not fitted.
[[noreturn]] void refuse_changed_rows();

}  // namespace gramfit
