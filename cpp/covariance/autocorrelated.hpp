// HAC errors with Bartlett's weights: Newey and West's in the order of the rows, and Driscoll and
// Kraay's on the sums of each time.
//
// With L lags, the meat is Σ b bᵀ / (L + 1), where b is the sum of the scores in a window of L + 1
// periods, and the windows run over both ends. Two scores that are j periods apart share L + 1 − j
// windows, which is their weight.
#pragma once

#include <optional>
#include <vector>

#include "covariance/cluster_sums.hpp"

namespace gramfit {

// ⌊T^¼⌋ for T periods.
Index default_lags(Index periods);

// Some consecutive scores, as far as the meat needs them.
struct Series {
  Series(const ScoreFormat& format, Index lag_count)
      : lags(lag_count), head(format), tail(format) {}

  // Moves the whole windows of `tail` to the meat, if it has at least so many.
  void sum_windows(Index least);
  void append(const Series& later);

  Index lags;
  Index rows_summed = 0;                      // those before `tail`
  ScoreRows head;                             // the first `lags` rows, if there is a meat
  std::optional<DoubleDoubleSymmetric> meat;  // of the windows that start before `tail`
  ScoreRows tail;
};

struct GroupSeries {
  void append(const GroupSeries& later);

  std::vector<std::optional<Series>> list;  // for each group that has had a row
};

struct SeriesPass {
  std::vector<GroupSeries> series;  // for each response
  Index rows_read = 0;
};

SeriesPass sum_series(const FittedPass& pass, std::optional<Index> lags, Source& source,
                      const Schedule& schedule);

GroupScores newey_west_scores(const Solutions& solutions, const GroupSeries& series,
                              const Schedule& schedule);

// The one way of the sums is the time, whose labels are numbers.
GroupScores driscoll_kraay_scores(const Solutions& solutions, ClusterSums& sums,
                                  std::optional<Index> lags, const Schedule& schedule);

}  // namespace gramfit
