#include "covariance/cluster_sums.hpp"

#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>

#include "covariance/group_scores.hpp"
#include "covariance/score_columns.hpp"

namespace gramfit {
namespace {

// A cell costs about as much as this many dense values.
constexpr Index most_dense_levels_in_sums = 48;

// A sum of more scores than this, within a part, is not made in plain doubles.
constexpr std::uint8_t most_terms = 255;

// Sums of scores, of which a combination of codes may have several.
struct KeyedScores {
  ScoreRows rows;
  CodeColumns codes;
};

// Labels that no kept row has stay out of the table.
void translate(std::vector<std::int32_t>& codes, const LabelList& labels, LevelTable& table) {
  if (std::ssize(codes) < 2 * labels.size()) {
    codes = table.add_each(labels, codes);
    return;
  }
  std::vector<std::int32_t> places(labels.size(), none);
  std::vector<std::int32_t> used;
  for (std::int32_t& code : codes) {
    if (places[code] == none) {
      places[code] = static_cast<std::int32_t>(used.size());
      used.push_back(code);
    }
    code = places[code];
  }
  used = table.add_each(labels, used);
  for (std::int32_t& code : codes) code = used[code];
}

// Appends the rows of a table whose `targets` are not negative, with codes `code_of(column, row)`.
template <typename Code>
void append_used(ScoreRows& table, std::vector<std::int32_t>& targets, KeyedScores& result,
                 Code&& code_of) {
  auto next = static_cast<std::int32_t>(result.rows.size());
  for (Index place = 0; place < table.size(); ++place) {
    if (targets[place] < 0) continue;
    targets[place] = next++;
    for (std::size_t j = 0; j < result.codes.size(); ++j)
      result.codes[j].push_back(code_of(j, place));
  }
  result.rows.resize(next);
  table.compact();
  result.rows.add_to_rows(table, targets);
}

// Sums a segment's scores in a table that has a row for every combination of the part's codes.
void append_sums(const ScoreSegment& segment, std::span<const Index> counts, Index combinations,
                 KeyedScores& result) {
  ScoreRows table(result.rows.format.exact(), combinations);
  std::vector<std::int32_t> targets(combinations, none);
  ScoreRows tile(result.rows.format);
  for (CodeColumns codes(counts.size()); segment.append(tile, codes); tile.clear()) {
    std::vector<std::int32_t>& places = codes[0];
    for (std::size_t way = 1; way < codes.size(); ++way) {
      const auto count = static_cast<std::int32_t>(counts[way]);
      for (Index i = 0; i < tile.size(); ++i) places[i] = (places[i] * count) + codes[way][i];
    }
    table.add_to_rows(tile, places);
    for (const std::int32_t place : places) targets[place] = 0;
    for (std::vector<std::int32_t>& each : codes) each.clear();
  }
  std::vector<Index> steps(counts.size(), 1);
  for (std::size_t way = counts.size() - 1; way > 0; --way)
    steps[way - 1] = steps[way] * counts[way];
  append_used(table, targets, result, [&](std::size_t way, Index place) {
    return static_cast<std::int32_t>(place / steps[way] % counts[way]);
  });
}

bool may_have_long_sums(const CodeColumns& codes) {
  return std::ranges::all_of(codes, [](const std::vector<std::int32_t>& column) {
    std::int32_t largest = 0;
    for (const std::int32_t code : column) largest = std::max(largest, code);
    std::vector<std::uint8_t> counts(largest + 1);
    return std::ranges::any_of(column, [&](Index code) { return counts[code]++ == most_terms; });
  });
}

void sum_repeats(KeyedScores& scores) {
  Combinations keys(std::ssize(scores.codes));
  const std::vector<std::int32_t> targets = keys.add(std::move(scores.codes));
  ScoreRows sums(scores.rows.format.exact(), keys.size());
  sums.add_to_rows(scores.rows, targets);
  // A lone column's codes may have gaps.
  std::vector<std::int32_t> places(keys.size(), none);
  const CodeColumns all = keys.codes();
  scores.codes.assign(all.size(), {});
  scores.rows.clear();
  for (const std::int32_t target : targets) places[target] = 0;
  append_used(sums, places, scores, [&](std::size_t way, Index place) { return all[way][place]; });
}

// Where a cluster has only a few rows in a part, summing them twice would gain nothing.
void sum_part(const Plan& plan, const FittedPart& part, const GroupScores* steps,
              KeyedScores& result) {
  std::vector<Index> counts;
  Index combinations = 1;
  for (const Index slot : plan.clusters) {
    counts.push_back(part.labels[slot].size());
    combinations = std::min(combinations * counts.back(), part.rows + 1);
  }
  result.codes.assign(counts.size(), {});
  std::vector<std::int32_t> groups;
  bool has_repeats = false;
  const auto add = [&](const ScoreSegment& segment) {
    if (8 * combinations <= segment.most_rows) {
      append_sums(segment, counts, combinations, result);
    } else {
      has_repeats = has_repeats || std::cmp_greater(segment.most_rows, most_terms);
      result.rows.reserve(part.rows + 1);
      while (segment.append(result.rows, result.codes)) {
      }
    }
    if (plan.group != none)
      groups.resize(result.rows.size(), static_cast<std::int32_t>(segment.group));
  };
  for_each_score_segment(plan, part, result.rows.format, add, steps);
  if (plan.group != none) result.codes.push_back(std::move(groups));
  if (has_repeats && may_have_long_sums(result.codes)) sum_repeats(result);
}

void refuse_wide(const ScoreFormat& format) {
  constexpr Index limit = 2000;  // The repair of the covariance is cubic.
  if (std::max(format.dense, format.sparse) <= limit) return;
  throw DataError("with clusters in several ways, a model may have at most " +
                  std::to_string(limit) +
                  " coefficients. Absorb its large factors, as in 'y ~ x | firm'.");
}

// Clearing fresh pages for each part's scores would cost as much as filling them.
class Spares {
 public:
  ScoreRows take(const ScoreFormat& format) {
    ScoreRows rows;
    if (const std::scoped_lock lock(mutex_); !list_.empty()) {
      rows = std::move(list_.back());
      list_.pop_back();
    }
    rows.format = format;
    return rows;
  }

  void give(ScoreRows rows) {
    rows.clear();
    const std::scoped_lock lock(mutex_);
    list_.push_back(std::move(rows));
  }

 private:
  std::mutex mutex_;
  std::vector<ScoreRows> list_;
};

}  // namespace

ClusterSums::ClusterSums(const ScoreFormat& format, Index ways, bool has_groups)
    : clusters(ways), rows(format), keys_(ways + (has_groups ? 1 : 0)) {}

void ClusterSums::add(const ScoreRows& more, CodeColumns codes,
                      std::span<const LabelList* const> labels) {
  for (std::size_t way = 0; way < clusters.size(); ++way) {
    translate(codes[way], *labels[way], clusters[way]);
  }
  const std::vector<std::int32_t> targets = keys_.add(std::move(codes));
  // Memory that is never touched costs nothing, and moving a large table does.
  constexpr Index large = Index{1} << 19;
  constexpr Index ample = Index{1} << 26;
  if (keys_.size() * rows.format.stride() > large) rows.reserve(ample / rows.format.stride());
  rows.resize(keys_.size());
  rows.add_to_rows(more, targets);
}

void ClusterSums::merge(const ClusterSums& other) {
  std::vector<const LabelList*> labels;
  labels.reserve(clusters.size());
  for (const LevelTable& each : other.clusters) labels.push_back(&each.labels());
  add(other.rows, other.codes(), labels);
}

ClusterPass sum_clusters(FittedPass pass, bool is_exact, std::span<const GroupScores> steps,
                         Source& source, const Schedule& schedule) {
  const Plan& plan = pass.plan;
  if (plan.clusters.empty()) throw DataError("the model has no clusters");
  ClusterPass result;
  std::vector<ScoreFormat> formats;
  for (const Solutions* solutions : pass.fits) {
    formats.push_back(
        choose_format(*solutions, most_dense_levels_in_sums, pass.is_sparse, schedule));
    formats.back().is_exact |= is_exact;
    if (plan.clusters.size() > 1) refuse_wide(formats.back());
    result.sums.emplace_back(formats.back(), std::ssize(plan.clusters), plan.group != none);
  }
  pass.is_sparse = pass.is_sparse && steps.empty();
  Spares spares;
  result.rows_read = read_fitted(pass, source, schedule, [&](const FittedPart& part) -> Finish {
    const auto scores = std::make_shared<KeyedScores>();
    scores->rows = spares.take(formats[part.response]);
    sum_part(plan, part, steps.empty() ? nullptr : &steps[part.response], *scores);
    return [&, scores, labels = part.labels, response = part.response] {
      std::vector<const LabelList*> lists;
      lists.reserve(plan.clusters.size());
      for (const Index slot : plan.clusters) lists.push_back(&labels[slot]);
      result.sums[response].add(scores->rows, std::move(scores->codes), lists);
      spares.give(std::move(scores->rows));
    };
  });
  return result;
}

GroupScores score_cluster_sums(
    const Solutions& solutions, ClusterSums& sums, const Schedule& schedule,
    const std::function<Scores(const Solution&, ScoreRows&, const CodeColumns&, const Schedule&)>&
        make) {
  const CodeColumns codes = sums.codes();
  if (!solutions.has_groups()) {
    return score_each_group(solutions, schedule,
                            [&](Index /*group*/, const Solution& solution, const Schedule& inner) {
                              return make(solution, sums.rows, codes, inner);
                            });
  }
  sums.rows.compact();
  const Buckets of_group(sums.rows.size(), solutions.size(),
                         [&](Index i) { return codes.back()[i]; });
  return score_each_group(solutions, schedule,
                          [&](Index group, const Solution& solution, const Schedule& inner) {
                            ScoreRows rows = sums.rows.select(of_group[group]);
                            CodeColumns own(sums.clusters.size());
                            for (std::size_t way = 0; way < own.size(); ++way) {
                              own[way].reserve(rows.size());
                              for (const std::int32_t row : of_group[group])
                                own[way].push_back(codes[way][row]);
                            }
                            return make(solution, rows, own, inner);
                          });
}

}  // namespace gramfit
