#include "accumulate/few_strata.hpp"

#include <algorithm>
#include <utility>

#include "design/row_bins.hpp"

namespace gramfit {
namespace {

constexpr double most_strata = 256;
constexpr double most_values_in_bins = 0x1p20;

using OpenSums = std::vector<std::optional<RoundedSums>>;  // by stratum number

// Adding one bin for each step makes tiles about a step long, and keeps the fetching of rows even.
// Gives nothing if the bins fail.
std::optional<OpenSums> add_rows(const Sorting& part, Index step, RowMemory* memory, Summer& summer,
                                 Job& job) {
  RowBins bins(part.plan, part.builder, part.numbers, step, memory);
  ScaledTiles tiles(bins, part.plan.width(), std::min(tile_rows, step * 3 / 2));
  OpenSums open(bins.size());
  const auto add = [&](Index bin) {
    const Segment rows = bins.take(bin);
    if (rows.rows == 0) return;
    std::optional<RoundedSums>& sums = open[bin];
    if (!sums) sums = summer.start(rows, part.rows / bins.size());
    if (sums) sums->add(tiles, rows.first, rows.rows, job);
  };
  for (Index first = 0; first < part.rows && !bins.have_failed(); first += step) {
    bins.deal(first, std::min(step, part.rows - first));
    Index bin = bins.fullest();
    if (bins.rows_in(bin) < step / 2) continue;
    add(bin);
    while (bins.is_full(bin = bins.fullest())) add(bin);
  }
  for (Index bin = 0; bin < bins.size() && !bins.have_failed(); ++bin) add(bin);
  if (bins.have_failed()) return std::nullopt;
  return open;
}

// Only a stratum that fails the test needs its rows again, and then the whole part is sorted.
std::vector<StratumSums> settle(const Sorting& part, OpenSums& open, Summer& summer) {
  std::optional<Strata> strata;
  std::optional<StrataReader> reader;
  std::vector<StratumSums> result;
  for (std::int32_t number = 0; number < std::ssize(open); ++number) {
    std::optional<RoundedSums>& sums = open[number];
    if (!sums) continue;
    Moments moments = summer.settle(*sums, [&] {
      if (!strata || !reader) {
        strata.emplace(part.plan, Segment{part.builder, 0, part.rows}, part.numbers, part.memory);
        reader.emplace(part.plan, *strata, part.rows);
      }
      const Stratum& rows = *std::ranges::find(strata->list(), number, &Stratum::number);
      return Segment{*reader, rows.first, rows.rows};
    });
    sums.reset();
    if (part.by_cell) put_in_cell(moments, part.numbers.cell(number).data());
    result.push_back({part.numbers.group(number), part.numbers.fold(number), std::move(moments)});
  }
  return result;
}

}  // namespace

std::optional<std::vector<StratumSums>> sum_few_strata(const Sorting& part, Summer& summer,
                                                       Job& job) {
  const Index width = part.plan.width();
  const Index step = std::min(fast_tile_length(width), tile_rows * 7 / 8);
  const double count = std::max(1.0, part.numbers.bound(part.builder.labels()));
  const auto usual_rows = static_cast<Index>(static_cast<double>(part.rows) / count);
  if (count > most_strata || count * static_cast<double>(step * width) > most_values_in_bins ||
      !summer.tries_fast(usual_rows / 2)) {
    return std::nullopt;
  }
  std::optional<OpenSums> open;
  if (RowBins::can_refer_to(part.builder)) open = add_rows(part, step, nullptr, summer, job);
  if (!open) open = add_rows(part, step, &part.memory, summer, job);
  if (!open) return std::nullopt;
  return settle(part, *open, summer);
}

}  // namespace gramfit
