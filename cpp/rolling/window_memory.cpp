#include "rolling/window_memory.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "absorb/crossed_levels.hpp"
#include "columns/errors.hpp"
#include "columns/with_commas.hpp"
#include "rolling/chunk_queue.hpp"

namespace gramfit::rolling {
namespace {

// The bytes that a group holds after so many rows.
class GroupBytes {
 public:
  GroupBytes(const WindowDesign& design, const Window& window)
      : window_(window),
        row_bytes_(design.stride() * Index{sizeof(double)}),
        chunk_bytes_(chunk_bytes(design)),
        most_summed_rows_((window.expands() ? 1 : window.shared_chunks()) * window.chunk_rows()) {}

  Index least(Index rows) const {
    return remembered(rows) + (summed(rows) / window_.chunk_rows() * chunk_bytes_);
  }

  // With a share of the chunk that is being filled, so that it never grows faster than the rows.
  Index forecast(Index rows) const {
    return remembered(rows) + (summed(rows) * (chunk_bytes_ / window_.chunk_rows()));
  }

 private:
  Index remembered(Index rows) const {
    return std::min(rows, window_.remembered_rows()) * row_bytes_;
  }
  Index summed(Index rows) const { return std::min(rows, most_summed_rows_); }

  Window window_;
  Index row_bytes_;
  Index chunk_bytes_;
  Index most_summed_rows_;
};

}  // namespace

Index chunk_bytes(const WindowDesign& design) {
  const Index numbers = design.columns() + triangle_start(design.width());
  return Index{sizeof(ChunkSums)} + (numbers * Index{sizeof(DoubleDouble)});
}

void refuse_windows(const WindowDesign& design, const Window& window, Index groups) {
  const Plan& plan = design.plan();
  std::string sizes = with_commas(design.slopes() + (design.intercept() ? 1 : 0)) + " coefficients";
  if (!window.expands()) sizes += " in windows of " + with_commas(window.length) + " rows";
  if (plan.group != none) {
    sizes += " and at least " + with_commas(groups) + " values of " +
             quote(plan.level_slots[plan.group].name);
  }
  throw DataError("the windows would pass their limit of " +
                  std::to_string(limits::sum_bytes >> 30) + " GiB, with " + sizes +
                  ". Use a shorter window, half_life=, or fewer groups or columns.");
}

void check_windows(const WindowDesign& design, const Window& window, Source& source,
                   const Extent& extent, const Poll& poll) {
  const Plan& plan = design.plan();
  const GroupBytes bytes(design, window);
  if (extent.most_rows <= limits::sum_bytes / bytes.forecast(1)) return;
  if (plan.group == none && bytes.least(extent.most_rows) <= limits::sum_bytes) return;
  CrossedLevels groups(1);
  std::vector<Index> rows_by_group(1);
  Index least = 0;
  Index forecast = 0;
  const auto count = [&](const Tile& tile, const Labels& labels, double share_read) {
    LevelCodes codes;
    for (Index row = 0; row < tile.rows; ++row) {
      if (tile.keeps(row)) codes.push_back(plan.group == none ? 0 : tile.codes[plan.group][row]);
    }
    if (plan.group != none) {
      codes = groups.add_each(std::vector{&labels[plan.group]}, {&codes, 1});
      rows_by_group.resize(groups.size());
    }
    for (const std::int32_t group : codes) {
      const Index rows = ++rows_by_group[group];
      least += bytes.least(rows) - bytes.least(rows - 1);
      forecast += bytes.forecast(rows) - bytes.forecast(rows - 1);
    }
    if (least > limits::sum_bytes) refuse_windows(design, window, groups.size());
    return static_cast<double>(std::max(forecast, bytes.forecast(1))) >
           share_read * static_cast<double>(limits::sum_bytes);
  };
  count_ahead(plan, source, extent, poll, count);
}

}  // namespace gramfit::rolling
