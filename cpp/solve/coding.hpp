// The design columns of a model's terms, for the levels that occur in some sums.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "accumulate/sums.hpp"
#include "solve/layout.hpp"

namespace gramfit {

// One part of a term. Within a term the first part varies fastest.
struct Variable {
  Index factor;                    // `none` for numbers
  bool is_contrasted;              // whether the factor's baseline is left out
  std::vector<std::string> names;  // of each column of numbers, or the factor's alone
};

struct ModelTerm {
  std::string name;
  std::vector<Index> columns;  // dense: the products of its numeric variables
  std::vector<Variable> variables;
};

// Both lists are by level code, and are empty for a factor that no term uses.
struct FactorLevels {
  std::string name;
  std::vector<Index> ranks;  // 0 for the baseline
  std::vector<std::string> shown;
  bool baseline_is_required;
};

class Coding {
 public:
  Coding(const Sums& sums, bool intercept, std::vector<ModelTerm> terms,
         std::vector<FactorLevels> factors, std::vector<Index> responses);

  // Whether the rows of these moments, of the sums that were coded, hold every level.
  bool has_every_level(const Moments& moments) const;

  // For sums that hold some of the levels. Throws DataError if they lack a required baseline.
  Coding restricted_to(const Sums& sums) const;

  // The intercept, if any, and some terms or all. See `Layout` for `absorbed`.
  std::shared_ptr<Layout> layout(std::optional<std::vector<Index>> terms = {},
                                 std::optional<Index> absorbed = {}) const;

  bool is_within_limits() const;
  std::vector<Index> widths() const;  // of each term
  std::vector<std::string> names() const;

  // The same, where a column whose meaning turns on a baseline other than `whole`'s says so.
  std::vector<std::string> names_beside(const Coding& whole) const;

  bool has_other_baseline(const Coding& whole) const { return !other_baselines(whole).empty(); }

 private:
  // Each factor whose baseline is not `whole`'s, with the text "factor=level".
  std::vector<std::pair<Index, std::string>> other_baselines(const Coding& whole) const;
  Index size_of(const Variable& variable) const;
  CodedTerm code(const ModelTerm& term) const;
  std::vector<std::string> names_of(const Variable& variable) const;
  bool turns_on(std::span<const Variable> variables, Index factor) const;
  std::vector<Index> counted_widths() const;
  void refuse_width() const;

  bool intercept_;
  std::vector<ModelTerm> terms_;
  std::vector<FactorLevels> factors_;
  std::vector<Index> responses_;
  std::shared_ptr<const std::vector<LevelTable>> labels_;
};

}  // namespace gramfit
