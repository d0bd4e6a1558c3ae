// Branch and bound on the tree of dropped terms (Gatu and Kontoghiorghes, 2006).
//
// A node has fixed terms and a list of free ones. It scores the fixed terms with each leading part
// of the list. Its child i fixes the first i free terms and drops the next, so each subset is met
// once. The most useful terms go first, which gives the largest subtrees the worst bounds.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "select/search.hpp"

namespace gramfit::selection {
namespace {

constexpr Index nodes_per_poll = 64;

// Proving each size's best can take far longer than finding the best of all, as when many terms
// are equally and clearly useful. After so many nodes, only that is searched for.
constexpr Index nodes_for_every_size = 500'000;

class BranchAndBound {
 public:
  BranchAndBound(Criterion& criterion, const std::vector<Candidate>& candidates, const Poll& poll)
      : criterion_(criterion),
        candidates_(candidates),
        poll_(poll),
        nodes_(candidates.size() + 1),
        best_(candidates.size() + 1, {{}, {}, INFINITY}) {}

  std::vector<Subset> run() {
    Triangle root;
    root.assign(criterion_.all_terms(), 0, kept_first(candidates_));
    const Index kept = std::ranges::count(candidates_, true, &Candidate::is_kept);
    terms_.assign(root.terms().begin(), root.terms().begin() + kept);
    consider(root.fit(kept));
    positions_.resize(root.size() - kept);
    std::iota(positions_.begin(), positions_.end(), kept);
    visit(root, kept, 0);
    return {best_.begin() + kept, best_.end()};
  }

 private:
  struct Node {
    Triangle free;
    std::vector<double> sse_without;  // each free term
    std::vector<Index> later_widths;  // ascending
  };

  // The node whose fixed terms are `terms_`, and whose free ones are at `positions_` in `parent`.
  void visit(const Triangle& parent, Index projected, Index depth) {
    if (++visits_ % nodes_per_poll == 0) poll_();
    Node& node = nodes_[depth];
    unsorted_.assign(parent, projected, positions_);
    sort_into(node);
    const Triangle& free = node.free;
    for (Index i = 0; i < free.size(); ++i) {
      terms_.push_back(free.terms()[i]);
      consider(free.fit(i + 1));
    }
    node.later_widths.clear();
    for (Index i = free.size() - 1; i >= 0; --i) {
      terms_.pop_back();
      if (may_improve(node, i)) {
        positions_.clear();
        for (Index later = i + 1; later < free.size(); ++later) {
          if (!candidates_[free.terms()[later]].needs(free.terms()[i])) positions_.push_back(later);
        }
        visit(free, i, depth + 1);
      }
      node.later_widths.insert(std::ranges::upper_bound(node.later_widths, free.width(i)),
                               free.width(i));
    }
  }

  // A term is as useful as any that needs it, and so stays before them.
  void sort_into(Node& node) {
    const std::vector<Index>& terms = unsorted_.terms();
    const Index count = unsorted_.size();
    unsorted_.fit_without_each(count, fits_);
    for (Index i = 0; i < count; ++i) {
      const Candidate& candidate = candidates_[terms[i]];
      for (Index j = 0; j < count && !candidate.margins.empty(); ++j) {
        if (candidate.needs(terms[j])) fits_[j].sse = std::max(fits_[j].sse, fits_[i].sse);
      }
    }
    std::iota(positions_.begin(), positions_.end(), 0);
    std::ranges::sort(positions_, {}, [&](Index i) {
      return std::tuple(-fits_[i].sse, candidates_[terms[i]].margins.size(), terms[i]);
    });
    node.free.assign(unsorted_, 0, positions_);
    node.sse_without.clear();
    for (const Index i : positions_) node.sse_without.push_back(fits_[i].sse);
  }

  // Whether child i could hold a subset that is still searched for.
  bool may_improve(const Node& node, Index i) {
    const Triangle& free = node.free;
    const Index rank = free.fit(i).rank;
    const Index redundant =
        free.first_column(free.size()) - free.first_column(i) - (free.fit(free.size()).rank - rank);
    Index size = std::ssize(terms_);
    Index columns = 0;
    for (const Index width : node.later_widths) {
      columns += width;
      const SubsetFit at_best{node.sse_without[i], rank + std::max<Index>(columns - redundant, 0)};
      const double bound = criterion_.bound(at_best);
      if (!Criterion::is_better(bound, best_[++size].score)) continue;
      if (visits_ < nodes_for_every_size || !Criterion::is_better(least_score_, bound)) return true;
      best_[size].is_proven = false;
    }
    return false;
  }

  void consider(SubsetFit fit) {
    Subset& best = best_[terms_.size()];
    if (!Criterion::is_better(criterion_.bound(fit), best.score)) return;
    const double score = criterion_.score(terms_, fit);
    if (Criterion::is_better(score, best.score)) best = {terms_, fit, score, best.is_proven};
    least_score_ = std::min(least_score_, score);
  }

  Criterion& criterion_;
  const std::vector<Candidate>& candidates_;
  const Poll& poll_;
  std::vector<Node> nodes_;   // by depth
  std::vector<Subset> best_;  // by size
  std::vector<Index> terms_;
  std::vector<Index> positions_;
  Triangle unsorted_;
  std::vector<SubsetFit> fits_;
  Index visits_ = 0;
  double least_score_ = INFINITY;
};

}  // namespace

std::vector<Subset> best_subsets(Criterion& criterion, const std::vector<Candidate>& candidates,
                                 const Poll& poll) {
  return BranchAndBound(criterion, candidates, poll).run();
}

}  // namespace gramfit::selection
