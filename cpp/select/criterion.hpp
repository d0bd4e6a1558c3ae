#pragma once

#include <optional>
#include <span>
#include <vector>

#include "select/candidates.hpp"
#include "select/triangle.hpp"

namespace gramfit::selection {

// Some terms with their fit. The lower score is the better.
struct Subset {
  std::vector<Index> terms;
  SubsetFit fit;
  double score;
  bool is_proven = true;  // false if the search may have missed a better one of its size
};

// Scores the subsets of a model's terms.
//
// With a penalty for each parameter, 2 for AIC, the score is SSE·exp(penalty·rank / n), which
// orders models as the criterion does. Without one, it is the SSE on held-out folds.
class Criterion {
 public:
  Criterion(const Sums& sums, const Layout& model, const std::vector<Candidate>& candidates,
            Index response, std::optional<double> penalty, const Schedule& schedule);

  const Triangle& all_terms() const { return all_terms_; }

  // No subset scores lower whose SSE and rank are at least these. That holds for folds too, since
  // a fold's rows are fitted no worse when they take part in the fit.
  double bound(SubsetFit fit) const { return std::max(fit.sse, least_sse_) * inflation_[fit.rank]; }

  double score(std::span<const Index> terms, SubsetFit fit);

  // A sum of squares, or 0 if it is only rounding.
  double unless_rounding(double sse) const { return sse > least_sse_ ? sse : 0; }

  // Scores that differ only by rounding are ties.
  static bool is_better(double score, double than) { return score < than * (1 - 1e-12); }

 private:
  struct Fold {
    Triangle training;
    Matrix held_out;  // a row for each column and the response, from the training means
  };

  void add_folds(const Sums& sums, const Layout& layout, std::span<const Index> widths,
                 std::span<const ColumnScale> scales, const Schedule& schedule);
  double held_out_sse(const Fold& fold);

  Triangle all_terms_;
  std::vector<double> inflation_;  // by rank
  double least_sse_;
  std::vector<Fold> folds_;
  std::vector<Index> terms_;
  Triangle subset_;
  std::vector<double> slopes_;
  std::vector<double> residuals_;
};

}  // namespace gramfit::selection
