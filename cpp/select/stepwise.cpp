#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "select/search.hpp"

namespace gramfit::selection {
namespace {

class Stepwise {
 public:
  Stepwise(Criterion& criterion, const std::vector<Candidate>& candidates, bool starts_full,
           const Poll& poll)
      : criterion_(criterion), candidates_(candidates), poll_(poll) {
    triangle_.assign(criterion.all_terms(), 0, kept_first(candidates));
    const Index size =
        starts_full ? triangle_.size() : std::ranges::count(candidates, true, &Candidate::is_kept);
    model_.terms.assign(triangle_.terms().begin(), triangle_.terms().begin() + size);
    model_.fit = triangle_.fit(size);
    model_.score = criterion.score(model_.terms, model_.fit);
  }

  const Subset& model() const { return model_; }

  // False if no step is worth taking.
  bool step(bool may_drop, bool may_add) {
    best_ = {none, model_};
    const bool is_forced = may_drop && try_dropping();
    if (may_add && !is_forced) try_adding();
    if (best_.position == none) return false;
    // The model's terms stay in front, in their order.
    std::vector<Index> order(triangle_.size());
    std::iota(order.begin(), order.end(), 0);
    order.erase(order.begin() + best_.position);
    order.insert(order.begin() + size() - (best_.position < size() ? 1 : 0), best_.position);
    trial_.assign(triangle_, 0, order);
    std::swap(triangle_, trial_);
    model_ = best_.model;
    return true;
  }

 private:
  struct Move {
    Index position;
    Subset model;
  };

  Index size() const { return std::ssize(model_.terms); }

  // True if a term adds nothing to the rank. The last such goes, whatever the scores.
  bool try_dropping() {
    std::vector<SubsetFit> fits;
    triangle_.fit_without_each(size(), fits);
    std::vector<bool> is_needed(candidates_.size());
    for (const Index term : model_.terms) {
      for (const Index margin : candidates_[term].margins) is_needed[margin] = true;
    }
    bool is_forced = false;
    for (Index position = 0; position < size(); ++position) {
      const Index term = model_.terms[position];
      if (is_needed[term] || candidates_[term].is_kept) continue;
      const bool is_redundant = fits[position].rank == model_.fit.rank;
      is_forced |= is_redundant;
      if (is_redundant || !is_forced) consider(position, fits[position], is_redundant);
    }
    return is_forced;
  }

  void try_adding() {
    std::vector<Index> positions(candidates_.size());
    for (Index i = 0; i < triangle_.size(); ++i) positions[triangle_.terms()[i]] = i;
    const auto is_in = [&](Index term) { return positions[term] < size(); };
    for (Index term = 0; term < triangle_.size(); ++term) {
      if (is_in(term) || !std::ranges::all_of(candidates_[term].margins, is_in)) continue;
      trial_.assign(triangle_, size(), {&positions[term], 1});
      if (trial_.fit(1).rank > model_.fit.rank) consider(positions[term], trial_.fit(1), false);
    }
  }

  // The model without the term at `position` if it has it, and otherwise with it.
  void consider(Index position, SubsetFit fit, bool is_forced) {
    if (!is_forced && !Criterion::is_better(criterion_.bound(fit), best_.model.score)) return;
    poll_();
    std::vector<Index> terms = model_.terms;
    const Index term = triangle_.terms()[position];
    if (std::erase(terms, term) == 0) terms.push_back(term);
    const double score = criterion_.score(terms, fit);
    if (is_forced || Criterion::is_better(score, best_.model.score)) {
      best_ = {position, {std::move(terms), fit, score}};
    }
  }

  Criterion& criterion_;
  const std::vector<Candidate>& candidates_;
  const Poll& poll_;
  Triangle triangle_;
  Triangle trial_;
  Subset model_{};
  Move best_{};
};

}  // namespace

std::vector<Subset> stepwise(Criterion& criterion, const std::vector<Candidate>& candidates,
                             bool may_drop, bool may_add, const Poll& poll) {
  Stepwise search(criterion, candidates, may_drop, poll);
  std::vector<Subset> path{search.model()};
  while (search.step(may_drop, may_add)) path.push_back(search.model());
  return path;
}

}  // namespace gramfit::selection
