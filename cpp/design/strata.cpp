#include "design/strata.hpp"

#include <algorithm>
#include <array>

#include "columns/key_table.hpp"

namespace gramfit {
namespace {

bool keeps_low(const Plan& plan) {
  return std::ranges::any_of(plan.steps, [](const Step& step) { return step.operation.keeps_low; });
}

std::int32_t hashed_fold(const Plan& plan, Index row_number) {
  const std::uint64_t hash =
      mix_bits(mix_bits(plan.seed) + (static_cast<std::uint64_t>(row_number + 1) * golden_ratio));
  return static_cast<std::int32_t>(((hash >> 32U) * plan.hashed_folds) >> 32U);
}

}  // namespace

RowStore::RowStore(const Plan& plan, Index capacity)
    : padded_(round_up(plan.width(), row_quantum)),
      has_low_(keeps_low(plan)),
      stride_(has_low_ ? 2 * padded_ : padded_),
      code_count_(plan.cluster == none ? plan.factor_count : plan.cluster + 1),
      values_(capacity * stride_, 1),
      codes_(capacity * code_count_) {}

void RowStore::append(const Tile& tile) {
  std::array<Index, tile_rows> kept;
  Index count = 0;
  for (Index row = 0; row < tile.rows; ++row) {
    kept[count] = row;
    count += tile.keeps(row) ? 1 : 0;
  }
  double* out = values_[0] + (size_ * stride_);
  std::fill_n(out, count * stride_, 0);
  const auto scatter = [&](const auto* from, auto* to, Index stride) {
    for (Index i = 0; from != nullptr && i < count; ++i) to[i * stride] = from[kept[i]];
  };
  for (Index i = 0; i < count; ++i) {
    out[i * stride_] = tile.weight == nullptr ? 1 : tile.weight[kept[i]];
  }
  for (const Values& column : tile.dense) {
    scatter(column.high, ++out, stride_);
    if (has_low_) scatter(column.low, out + padded_, stride_);
  }
  weighted_ = weighted_ || tile.weight != nullptr;
  for (Index j = 0; j < code_count_; ++j) {
    scatter(tile.codes[j], codes_.data() + (size_ * code_count_) + j, code_count_);
  }
  size_ += count;
}

Strata::Strata(const Plan& plan, const Segment& segment, Index first_row_number)
    : store_(plan, segment.rows),
      storage_(tile_rows, 2 * round_up(plan.width(), row_quantum)),
      codes_(tile_rows * store_.code_count()) {
  KeyTable<std::int32_t, 2> numbering;
  std::vector<std::int32_t> stratum_of_row;
  stratum_of_row.reserve(segment.rows);
  segment.for_each_tile([&](const Tile& tile, Index start) {
    store_.append(tile);
    for (Index row = 0; row < tile.rows; ++row) {
      if (!tile.keeps(row)) continue;
      const std::int32_t group = plan.group == none ? 0 : tile.codes[plan.group][row];
      const std::int32_t fold =
          plan.fold == none ? hashed_fold(plan, first_row_number + (start - segment.first) + row)
                            : tile.codes[plan.fold][row];
      const std::int32_t stratum = numbering.add(std::array{fold, group}.data());
      if (stratum == std::ssize(strata_)) strata_.push_back({group, fold, 0, 0});
      ++strata_[stratum].rows;
      stratum_of_row.push_back(stratum);
    }
  });
  Index end = 0;
  for (Stratum& stratum : strata_) stratum.first = end += stratum.rows;
  order_.resize(end);
  for (Index row = end - 1; row >= 0; --row) {
    order_[--strata_[stratum_of_row[row]].first] = static_cast<std::int32_t>(row);
  }
  const Index padded = round_up(plan.width(), row_quantum);
  std::fill(storage_[0], storage_[2 * padded], 0);
  const bool has_low = keeps_low(plan);
  for (Index j = 1; j < plan.width(); ++j) {
    tile_.dense.push_back({storage_[j], has_low ? storage_[padded + j] : nullptr});
  }
  tile_.weight = store_.weighted() ? storage_[0] : nullptr;
  for (Index j = 0; j < store_.code_count(); ++j) {
    tile_.codes.push_back(codes_.data() + (j * tile_rows));
  }
}

const Tile& Strata::read(Index first, Index count) {
  if (first == first_ && count == tile_.rows) return tile_;
  first_ = first;
  tile_.rows = count;
  const Index length = store_.row_length();
  const Index last = std::ssize(order_) - 1;
  for (Index i = 0; i < count; i += short_lanes) {
    std::array<const double*, short_lanes> rows{};
    for (Index k = 0; k < short_lanes; ++k) {
      // The rows lie anywhere. Fetching runs on into the next stratum.
      constexpr Index distance = 48;
      const double* coming = row(std::min(first + i + k + distance, last)).high;
      __builtin_prefetch(coming);
      __builtin_prefetch(coming + length - 1);
      rows[k] = row(std::min(first + i + k, last)).high;
    }
    for (Index j = 0; j < length; j += short_lanes) {
      std::array<Short, short_lanes> square{};
      for (Index k = 0; k < short_lanes; ++k) square[k] = load<Short>(rows[k] + j);
      transpose(square);
      for (Index k = 0; k < short_lanes; ++k) store(storage_[j + k] + i, square[k]);
    }
  }
  for (Index j = 0; j < store_.code_count(); ++j) {
    for (Index i = 0; i < count; ++i) codes_[(j * tile_rows) + i] = row(first + i).codes[j];
  }
  return tile_;
}

}  // namespace gramfit
