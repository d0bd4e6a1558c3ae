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
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
  const std::uint64_t hash =
      mix_bits(mix_bits(plan.seed) + (static_cast<std::uint64_t>(row_number + 1) * golden_ratio));
  return static_cast<std::int32_t>(((hash >> 32U) * plan.hashed_folds) >> 32U);
}

}  // namespace

RowStore::RowStore(const Plan& plan, Index capacity)
    : padded_(round_up(plan.width(), row_quantum)),
      has_low_(keeps_low(plan)),
      stride_(has_low_ ? 2 * padded_ : padded_),
      code_count_(std::ssize(plan.level_slots)),
      values_(new double[capacity * stride_]),
      weights_(capacity),
      codes_(capacity * code_count_) {}

void RowStore::append(const Tile& tile) {
  std::array<Index, tile_rows> kept;
  Index count = 0;
  for (Index row = 0; row < tile.rows; ++row) {
    kept[count] = row;
    count += tile.keeps(row) ? 1 : 0;
  }
  double* out = values_.get() + (size_ * stride_);
  std::fill_n(out, count * stride_, 0);
  const auto scatter = [&](const auto* from, auto* to, Index stride) {
    for (Index i = 0; from != nullptr && i < count; ++i) to[i * stride] = from[kept[i]];
  };
  for (Index i = 0; i < count; ++i) out[i * stride_] = weights_[size_ + i] = 1;
  for (const Values& column : tile.dense) {
    scatter(column.high, ++out, stride_);
    if (has_low_) scatter(column.low, out + padded_, stride_);
  }
  scatter(tile.weight, weights_.data() + size_, 1);
  weighted_ =
      weighted_ || std::count(weights_.data() + size_, weights_.data() + size_ + count, 1) < count;
  for (Index j = 0; j < code_count_; ++j) {
    scatter(tile.codes[j], codes_.data() + (size_ * code_count_) + j, code_count_);
  }
  size_ += count;
}

Strata::Strata(const Plan& plan, const Segment& segment, Index first_row_number)
    : store_(plan, segment.rows),
      storage_(tile_rows, 2 * plan.width()),
      codes_(tile_rows * plan.level_slots.size()) {
  KeyTable<std::uint64_t> numbering;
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
      const std::uint64_t key = (static_cast<std::uint64_t>(group) << 32U) + fold;
      const std::int32_t stratum = numbering.add(&key);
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
  std::fill(storage_[0], storage_[2 * plan.width()], 0);
  const bool has_low = keeps_low(plan);
  for (Index j = 1; j < plan.width(); ++j) {
    tile_.dense.push_back({storage_[j], has_low ? storage_[plan.width() + j] : nullptr});
  }
  tile_.weight = store_.weighted() ? storage_[0] : nullptr;
  for (Index j = 0; j < std::ssize(plan.level_slots); ++j) {
    tile_.codes.push_back(codes_.data() + (j * tile_rows));
  }
}

const Tile& Strata::read(Index first, Index count) {
  const Index width = std::ssize(tile_.dense) + 1;
  const Index stride = storage_.stride();
  for (Index i = 0; i < count; ++i) {
    const Row from = row(first + i);
    double* out = storage_[0] + i;
    *out = from.weight;
    for (Index j = 1; j < width; ++j) out[j * stride] = from.high[j];
    for (Index j = 1; from.low != nullptr && j < width; ++j)
      out[(width + j) * stride] = from.low[j];
    for (Index j = 0; j < std::ssize(tile_.codes); ++j) codes_[(j * tile_rows) + i] = from.codes[j];
  }
  tile_.rows = count;
  return tile_;
}

}  // namespace gramfit
