#pragma once

#include <algorithm>
#include <vector>

#include "solve/layout.hpp"

namespace gramfit::selection {

// A term that a model may have.
struct Candidate {
  bool needs(Index term) const { return std::ranges::binary_search(margins, term); }

  std::vector<Index> margins;       // the terms that it contains, ascending
  std::vector<bool> is_contrasted;  // for each of its factors, given only those terms
  bool is_kept = false;             // in every model, as are its margins
};

// The columns of each of `model`'s terms, coded so that they span the term in any model that has
// its margins. `response` is a position among the responses.
Layout layout_for_subsets(const Layout& model, const std::vector<Candidate>& candidates,
                          Index response, std::vector<Index>& widths);

}  // namespace gramfit::selection
