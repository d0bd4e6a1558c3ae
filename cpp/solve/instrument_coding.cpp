// The part of `Coding` that lays out instruments.
#include <numeric>

#include "solve/coding.hpp"

namespace gramfit {
namespace {

// Endogenous columns are projected, so they must be slopes and not levels.
void keep_as_slopes(Layout& layout) {
  const Index first = layout.width - layout.endogenous;
  if (layout.absorbing && layout.absorbing->level_columns.back() >= first) layout.absorbing.reset();
}

}  // namespace

void Coding::set_instruments(std::vector<ModelTerm> instruments, Index endogenous) {
  if (endogenous > std::ssize(terms_) || instruments.empty() != (endogenous == 0)) {
    throw DataError("the model's instruments do not suit its terms");
  }
  instruments_ = std::move(instruments);
  endogenous_ = endogenous;
}

Coding Coding::with_instruments_as_terms() const {
  Coding whole = *this;
  whole.terms_.insert(whole.terms_.end() - endogenous_, instruments_.begin(), instruments_.end());
  whole.set_instruments({}, 0);
  return whole;
}

std::vector<Index> Coding::instrument_widths() const {
  const std::vector<Index> all = with_instruments_as_terms().widths();
  const auto end = all.end() - endogenous_;
  return {end - std::ssize(instruments_), end};
}

void Coding::instrument(Layout& layout) const {
  const std::vector<Index> sizes = widths();
  const std::shared_ptr<Layout> whole = with_instruments_as_terms().layout();
  layout.endogenous = whole->endogenous = std::reduce(sizes.end() - endogenous_, sizes.end());
  keep_as_slopes(layout);
  keep_as_slopes(*whole);
  layout.instrumented = whole;
}

}  // namespace gramfit
