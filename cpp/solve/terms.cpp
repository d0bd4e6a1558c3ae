#include "solve/terms.hpp"

#include <algorithm>
#include <string_view>
#include <unordered_map>

#include "columns/errors.hpp"
#include "solve/consistency.hpp"

namespace gramfit {
namespace {

// The positions, in order, of the terms so far that hold each variable.
using Holders = std::unordered_map<std::string_view, std::vector<Index>>;

bool has_margin(const WrittenTerm& term, const std::string& without, Holders& holders) {
  std::vector<const std::vector<Index>*> rest;
  for (const auto& [name, count] : term.variables) {
    if (name != without) rest.push_back(&holders[name]);
  }
  if (rest.empty()) return true;
  const auto* rarest = std::ranges::min(rest, {}, [](const auto* each) { return each->size(); });
  return std::ranges::any_of(*rarest, [&](Index earlier) {
    return std::ranges::all_of(
        rest, [&](const auto* each) { return std::ranges::binary_search(*each, earlier); });
  });
}

// The names of one numeric variable's columns, read back from those of the term's products.
// `stride` products lie between two of its columns.
std::vector<std::string> names_in_products(const WrittenTerm& term, std::size_t position,
                                           Index stride, std::span<const std::string> products) {
  std::vector<std::string> result;
  for (Index i = 0; i < term.variables[position].second; ++i) {
    require_consistent(i * stride < std::ssize(products));
    std::string_view rest = products[i * stride];
    std::string_view part;
    for (const auto& [name, count] : std::span(term.variables).first(position + 1)) {
      if (count == 0) continue;
      part = rest.substr(0, count == 1 ? name.size() : rest.find(']', name.size()) + 1);
      rest.remove_prefix(std::min(part.size() + 1, rest.size()));
    }
    result.emplace_back(part);
  }
  return result;
}

std::vector<std::string> product_names(const WrittenTerm& term,
                                       std::span<const std::string> column_names) {
  std::vector<std::string> result;
  for (const Index column : term.columns) {
    require_consistent(column >= 0 && column <= std::ssize(column_names));
    if (column > 0) result.push_back(column_names[column - 1]);
  }
  return result;
}

}  // namespace

std::vector<ModelTerm> model_terms(std::span<const WrittenTerm> terms, bool intercept,
                                   std::span<const std::string> column_names) {
  std::vector<ModelTerm> result;
  Holders holders;
  bool needs_full = !intercept;
  for (const WrittenTerm& term : terms) {
    std::vector<std::string> products = product_names(term, column_names);
    std::vector<Variable> variables;
    if (term.factors.empty()) {
      variables.push_back({none, false, std::move(products)});
    } else {
      auto factor = term.factors.begin();
      Index stride = 1;
      for (const auto& [name, count] : term.variables) {
        if (count > 0) {
          variables.push_back(
              {none, false, names_in_products(term, variables.size(), stride, products)});
          stride *= count;
        } else {
          require_consistent(factor != term.factors.end());
          const bool has_reference = term.omits_reference && factor == term.factors.begin();
          const bool is_contrasted = has_reference || (!std::exchange(needs_full, false) &&
                                                       has_margin(term, name, holders));
          variables.push_back({*factor++, is_contrasted, {name}});
        }
      }
    }
    // Without its reference, a term does not span its margins.
    for (const auto& [name, count] : term.variables) {
      if (!term.omits_reference) holders[name].push_back(std::ssize(result));
    }
    result.push_back({term.name, term.columns, std::move(variables)});
  }
  return result;
}

}  // namespace gramfit
