#include "select/candidates.hpp"

#include <numeric>
#include <string>

#include "columns/errors.hpp"
#include "solve/level_ranks.hpp"

namespace gramfit::selection {
namespace {

constexpr Index most_columns = 2'000;

CodedTerm recoded(const TermColumns& term, const std::vector<bool>& is_contrasted) {
  CodedTerm result{std::ssize(term.columns), term};
  std::iota(result.block.positions.begin(), result.block.positions.end(), 0);
  for (std::size_t j = 0; j < term.factors.size(); ++j) {
    const Index skipped = is_contrasted.at(j) ? 1 : 0;
    std::vector<Index>& offsets = result.block.level_offsets[j] =
        level_ranks(term.level_offsets[j]);
    for (Index& offset : offsets) {
      offset = offset < skipped ? none : (offset - skipped) * result.width;
    }
    result.width *= std::ssize(offsets) - skipped;
  }
  return result;
}

}  // namespace

Layout layout_for_subsets(const Layout& model, const std::vector<Candidate>& candidates,
                          Index response, std::vector<Index>& widths) {
  if (model.width > most_columns) {
    throw DataError("the model has " + std::to_string(model.width) +
                    " coefficients, and the limit for selection is " +
                    std::to_string(most_columns) + ". Merge rare levels, or use the lasso.");
  }
  std::vector<CodedTerm> terms;
  for (std::size_t t = 0; t < candidates.size(); ++t) {
    terms.push_back(recoded(model.terms.at(t), candidates[t].is_contrasted));
    widths.push_back(terms.back().width);
  }
  return {model.intercept, terms, {model.plain.blocks.back().columns.at(response)}, none};
}

}  // namespace gramfit::selection
