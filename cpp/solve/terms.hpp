// A model's terms, and R's rule for which of their factors leave out a baseline.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "design/plan.hpp"

namespace gramfit {

// A term as a plan lists it. Each variable has its name and its count of columns, or 0 for the
// next of `factors`.
struct WrittenTerm {
  std::string name;
  std::vector<Index> columns;
  std::vector<Index> factors;
  std::vector<std::pair<std::string, Index>> variables;
  bool omits_reference = false;  // whether its first factor has contrasts, whatever the others
};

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

// A factor is coded by contrasts if its removal leaves nothing, or leaves part of an earlier term.
// Without an intercept, the first factor of all is coded in full.
// `column_names[j - 1]` names dense column j.
std::vector<ModelTerm> model_terms(std::span<const WrittenTerm> terms, bool intercept,
                                   std::span<const std::string> column_names);

}  // namespace gramfit
