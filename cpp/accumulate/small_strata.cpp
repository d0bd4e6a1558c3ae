#include "accumulate/small_strata.hpp"

#include <algorithm>
#include <vector>

#include "accumulate/summer.hpp"

namespace gramfit {
namespace {

// Fewer rows cost less one by one than in a tile.
Index least_tile_rows(const Plan& plan) { return std::max<Index>(12, plan.dense_shape.height()); }

void add_one_by_one(Moments& total, const Strata& rows, const Stratum& stratum,
                    Workspace& workspace) {
  for (Index row = stratum.first; row < stratum.first + stratum.rows; ++row) {
    rows.fetch_ahead(row);
    total.add_row(rows.row(row), workspace);
  }
}

// The totals are far from the cache unless they are fetched ahead.
[[gnu::always_inline]] inline void fetch_totals(const Sums& sums, std::span<const Index> positions,
                                                std::size_t current) {
  const std::vector<Moments>& totals = sums.strata();
  if (current + 4 < positions.size()) __builtin_prefetch(&totals[positions[current + 4]]);
  if (current + 2 < positions.size()) totals[positions[current + 2]].fetch();
}

// This changes nothing but the strata's own totals, so threads can share it.
void add_share(Sums& sums, const Strata& rows, std::span<const Stratum> strata,
               std::span<const Index> positions, Job& job) {
  const Plan& plan = sums.plan();
  const Index most_rows = std::ranges::max(strata, {}, &Stratum::rows).rows;
  StrataReader reader(plan, rows, most_rows);
  Summer summer(plan, rows.store().size(), Method::exact, job);
  Workspace workspace(plan);
  for (std::size_t i = 0; i < strata.size(); ++i) {
    fetch_totals(sums, positions, i);
    Moments& total = sums.stratum(positions[i]);
    const Segment segment{reader, strata[i].first, strata[i].rows};
    if (segment.rows < least_tile_rows(plan)) {
      add_one_by_one(total, rows, strata[i], workspace);
    } else if (total.has_room(rows.weight(strata[i]))) {
      summer.sum_exactly(segment, total);
    } else {
      total.merge(summer.sum(segment), {}, workspace);
    }
  }
}

void add_distinct(Sums& sums, const Strata& rows, std::span<const Stratum> strata,
                  std::span<const Index> positions, Job& job) {
  constexpr Index most_shares = 64;
  constexpr Index least_work = 200'000;
  const Plan& plan = sums.plan();
  const Index work_in_row =
      (plan.dense_shape.height() * plan.width()) + (64 * std::ssize(plan.tables));
  Index work = 0;
  for (const Stratum& each : strata) work += (each.rows + 16) * work_in_row;
  const Index count = std::ssize(strata);
  const Index shares = std::clamp<Index>(work / least_work, 1, std::min(count, most_shares));
  sums.change_strata(positions, [&] {
    job.share(shares, [&](Index share) {
      job.check();
      const Index first = count * share / shares;
      const Index length = (count * (share + 1) / shares) - first;
      add_share(sums, rows, strata.subspan(first, length), positions.subspan(first, length), job);
    });
  });
}

}  // namespace

bool is_small(const Plan& plan, const Stratum& stratum) {
  return stratum.rows < least_tile_rows(plan) || !is_worth_trying_fast(plan, stratum.rows);
}

void add_small_strata(Sums& sums, Strata& rows, std::span<const Stratum> strata,
                      Sums::Recoders& recoders, Job& job) {
  std::vector<Index> positions;
  positions.reserve(strata.size());
  for (const Stratum& each : strata)
    positions.push_back(sums.find(each.group, each.fold, recoders));
  for (Index f = 0; f < sums.plan().factor_count; ++f) rows.recode(f, recoders.factors[f]);
  // A part may spell a group in two ways, as 1 and 1.0. Threads must not add to its total at once.
  std::vector<bool> is_taken(sums.strata().size());
  for (std::size_t first = 0, last = 0; first < strata.size(); first = last) {
    for (; last < strata.size() && !is_taken[positions[last]]; ++last)
      is_taken[positions[last]] = true;
    const auto distinct = std::span(positions).subspan(first, last - first);
    add_distinct(sums, rows, strata.subspan(first, last - first), distinct, job);
    for (const Index position : distinct) is_taken[position] = false;
  }
}

}  // namespace gramfit
