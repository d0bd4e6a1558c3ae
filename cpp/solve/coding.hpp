// The design columns of a model's terms, for the levels that occur in some sums.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "accumulate/sums.hpp"
#include "algebra/dense.hpp"
#include "solve/layout.hpp"
#include "solve/terms.hpp"

namespace gramfit {

// Both lists are by level code, and are empty for a factor that no term uses.
struct FactorLevels {
  std::string name;
  std::vector<Index> ranks;  // 0 for the baseline
  std::vector<std::string> shown;
  bool baseline_is_required;
};

// From the labels of a table in their order, the baseline first, and how each is shown.
FactorLevels ranked_levels(std::string name, const LevelTable& table,
                           std::span<const std::string> labels, std::vector<std::string> shown,
                           bool baseline_is_required);

class Coding {
 public:
  Coding(const Sums& sums, bool intercept, std::vector<ModelTerm> terms,
         std::vector<FactorLevels> factors, std::vector<Index> responses);

  // Makes the last `endogenous` terms endogenous, with these as their excluded instruments.
  void set_instruments(std::vector<ModelTerm> instruments, Index endogenous);
  std::vector<Index> instrument_widths() const;

  // Whether the rows of these moments, of the sums that were coded, hold every level.
  bool has_every_level(const Moments& moments) const;

  // For sums that hold some of the levels. Throws DataError if they lack a required baseline.
  Coding restricted_to(const Sums& sums) const;

  // Its layouts then have just this one of the responses.
  void keep_response(Index position) { responses_ = {responses_.at(position)}; }

  // The intercept, if any, and some terms or all. See `Layout` for `absorbed`.
  std::shared_ptr<Layout> layout(std::optional<std::vector<Index>> terms = {},
                                 std::optional<Index> absorbed = {}) const;

  // L such that Lβ = 0 says that the term is absent under sum-to-zero coding. It takes the term's
  // effect averaged over the levels of every other factor, so each term with the same numeric
  // variables contributes, and so do the `indicators`, the terms that are booleans as 0/1 columns.
  // L is scaled to whole numbers or halves, which are exact.
  Matrix type3_contrasts(Index term, const std::vector<Index>& indicators) const;

  Index size_of(const Variable& variable) const;
  bool is_within_limits() const;
  std::vector<Index> widths() const;  // of each term
  std::vector<std::string> names() const;

  // The same, where a column whose meaning turns on a baseline other than `whole`'s says so.
  std::vector<std::string> names_beside(const Coding& whole) const;

  bool has_other_baseline(const Coding& whole) const { return !other_baselines(whole).empty(); }

 private:
  // Each factor whose baseline is not `whole`'s, with the text "factor=level".
  std::vector<std::pair<Index, std::string>> other_baselines(const Coding& whole) const;
  Coding with_instruments_as_terms() const;
  void instrument(Layout& layout) const;
  CodedTerm code(const ModelTerm& term) const;
  std::vector<std::string> names_of(const Variable& variable) const;
  bool turns_on(std::span<const Variable> variables, Index factor) const;
  std::vector<Index> counted_widths() const;
  Index largest_factor() const;  // its term, or `none`
  Index absorbed_levels() const;
  Index most_columns() const;  // besides those of the largest factor
  void refuse_width() const;

  bool intercept_;
  std::vector<ModelTerm> terms_;
  std::vector<ModelTerm> instruments_;
  Index endogenous_ = 0;
  std::vector<FactorLevels> factors_;
  std::vector<Index> responses_;
  std::shared_ptr<const std::vector<LevelTable>> labels_;
};

}  // namespace gramfit
