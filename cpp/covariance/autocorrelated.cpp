#include "covariance/autocorrelated.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "columns/errors.hpp"
#include "covariance/group_scores.hpp"
#include "covariance/score_products.hpp"
#include "csv/numbers.hpp"

namespace gramfit {
namespace {

// A window has the cells of all its rows, so dense values pay for more columns the longer it is.
Index most_dense_levels_in_windows(const Plan& plan, std::optional<Index> lags) {
  constexpr Index most = 256;
  constexpr Index for_each_cell = 8;
  return lags ? std::min(most, for_each_cell * plan.factor_count * (*lags + 1)) : most;
}

// Rows whose windows are summed together: few enough for the cache, and enough for the kernel.
Index batch_rows(const ScoreFormat& format, Index lags) {
  return std::max({2 * lags, Index{4096} / format.stride(), Index{256}, 8 * format.sparse});
}

double window_factor(const Solution& solution, Index periods, Index lags) {
  return small_sample_factor(solution, periods, solution.parameters) /
         static_cast<double>(lags + 1);
}

void append_to(std::optional<Series>& series, const Series& later) {
  if (!series) series.emplace(later.tail.format, later.lags);
  series->append(later);
}

// Whole numbers that round to one double are told apart by all their digits.
std::vector<std::pair<double, std::int64_t>> times_of(const LabelList& labels) {
  std::vector<std::pair<double, std::int64_t>> times(labels.size());
  for (Index code = 0; code < labels.size(); ++code) {
    const LabelView label = labels.view(code);
    const std::optional<double> value =
        label.is_number() ? static_cast<double>(label.number) : csv::parse_number(label.text, '.');
    if (!value || !std::isfinite(*value)) {
      throw DataError("time holds " + quote(labels[code]) +
                      ", which is no date or finite number. Correct it, or mark it as missing.");
    }
    times[code] = {*value, label.number};
  }
  return times;
}

}  // namespace

Index default_lags(Index periods) {
  return static_cast<Index>(std::sqrt(std::sqrt(static_cast<double>(periods))));
}

void Series::sum_windows(Index least) {
  const Index count = tail.size() - lags;
  if (count < least) return;
  if (!meat) {
    meat = empty_meat(tail.format);
    head.append(tail, 0, lags);
  }
  ScoreRows rest(tail.format);
  if (least >= batch_rows(tail.format, lags)) rest.reserve(tail.size() + 1);  // More will follow.
  rest.append(tail, count, lags);
  ScoreRows windows = window_sums(std::exchange(tail, std::move(rest)), lags + 1);
  add_products(*meat, windows, {});
  rows_summed += count;
}

void Series::append(const Series& later) {
  const ScoreRows& first = later.meat ? later.head : later.tail;
  tail.append(first, 0, first.size());
  if (!later.meat) {
    // A short series takes less memory than its meat.
    sum_windows(lags + (2 * (tail.format.dense + tail.format.sparse)) + 32);
    return;
  }
  sum_windows(0);
  add_meat(*meat, *later.meat);  // NOLINT(*-unchecked-optional-access): it has just been made
  rows_summed += later.rows_summed;
  tail = later.tail;
}

void GroupSeries::append(const GroupSeries& later) {
  for (std::size_t group = 0; group < later.list.size(); ++group) {
    if (const std::optional<Series>& more = later.list[group]) append_to(list.at(group), *more);
  }
}

SeriesPass sum_series(const FittedPass& pass, std::optional<Index> lags, Source& source,
                      const Schedule& schedule) {
  SeriesPass result;
  std::vector<ScoreFormat> formats;
  for (const Solutions* solutions : pass.fits) {
    formats.push_back(choose_format(*solutions, most_dense_levels_in_windows(pass.plan, lags),
                                    pass.is_sparse, schedule));
    result.series.emplace_back().list.resize(solutions->size());
  }
  result.rows_read = read_fitted(pass, source, schedule, [&](const FittedPart& part) -> Finish {
    const ScoreFormat& format = formats[part.response];
    std::vector<std::pair<Index, Series>> own;
    for_each_score_segment(pass.plan, part, format, [&](const ScoreSegment& segment) {
      const Design& design = *pass.fits[part.response]->find(segment.group)->design;
      Series series(format, lags.value_or(default_lags(std::llround(design.observations))));
      for (CodeColumns no_codes; segment.append(series.tail, no_codes);) {
        series.sum_windows(batch_rows(format, series.lags));
      }
      own.emplace_back(segment.group, std::move(series));
    });
    return [&all = result.series[part.response], own = std::move(own)] {
      for (const auto& [group, series] : own) append_to(all.list[group], series);
    };
  });
  return result;
}

GroupScores newey_west_scores(const Solutions& solutions, const GroupSeries& series,
                              const Schedule& schedule) {
  return score_each_group(
      solutions, schedule, [&](Index group, const Solution& solution, const Schedule& inner) {
        const std::optional<Series>& own = series.list.at(group);
        if (!own) refuse_changed_rows();
        const ScoreFormat& format = own->tail.format;
        Series whole(format, own->lags);
        whole.tail.resize(whole.lags);
        whole.append(*own);
        whole.tail.resize(whole.tail.size() + whole.lags);
        whole.sum_windows(0);
        const Index periods = own->rows_summed + own->tail.size();
        Scores scores = scores_of(solution, format, std::move(whole.meat).value(), nullptr,
                                  window_factor(solution, periods, whole.lags), inner);
        scores.clusters = periods;
        return scores;
      });
}

GroupScores driscoll_kraay_scores(const Solutions& solutions, ClusterSums& sums,
                                  std::optional<Index> lags, const Schedule& schedule) {
  const auto times = times_of(sums.clusters.at(0).labels());
  return score_cluster_sums(
      solutions, sums, schedule,
      [&](const Solution& solution, ScoreRows& rows, const CodeColumns& codes,
          const Schedule& inner) {
        const Index periods = rows.size();
        const Index length = lags.value_or(default_lags(periods));
        std::vector<std::pair<std::pair<double, std::int64_t>, Index>> order(periods);
        for (Index i = 0; i < periods; ++i) order[i] = {times[codes[0][i]], i};
        if (!std::ranges::is_sorted(order)) std::ranges::sort(order);
        std::vector<std::int32_t> places(periods);
        for (Index i = 0; i < periods; ++i)
          places[order[i].second] = static_cast<std::int32_t>(length + i);
        ScoreRows in_order(rows.format, periods + (2 * length));
        in_order.add_to_rows(rows, places);
        ScoreRows windows = window_sums(std::move(in_order), length + 1);
        Scores scores =
            scores_of(solution, windows, window_factor(solution, periods, length), inner);
        scores.clusters = periods;
        return scores;
      });
}

}  // namespace gramfit
