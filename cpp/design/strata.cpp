#include "design/strata.hpp"

#include <algorithm>
#include <array>

#include "columns/key_table.hpp"

namespace gramfit {
namespace {

std::int32_t hashed_fold(const Plan& plan, Index row_number) {
  const std::uint64_t hash =
      mix_bits(mix_bits(plan.seed) + (static_cast<std::uint64_t>(row_number + 1) * golden_ratio));
  return static_cast<std::int32_t>(((hash >> 32U) * plan.hashed_folds) >> 32U);
}

}  // namespace

RowStore::RowStore(const Plan& plan, Index capacity, RowMemory& memory)
    : padded_(round_up(plan.width(), row_quantum)),
      has_low_(plan.keeps_low),
      stride_(has_low_ ? 2 * padded_ : padded_),
      code_count_(plan.cluster == none ? plan.factor_count : plan.cluster + 1),
      columns_(stride_),
      memory_(memory.borrow((capacity + 1) * stride_)),
      values_((*memory_)[0]),
      codes_(capacity * code_count_) {}

void RowStore::append(const Tile& tile) {
  static constexpr std::array<double, tile_rows> zeros{};
  std::ranges::fill(columns_, zeros.data());
  columns_[0] = tile.weight == nullptr ? ones.data() : tile.weight;
  for (Index j = 1; j <= std::ssize(tile.dense); ++j) {
    columns_[j] = tile.dense[j - 1].high;
    if (has_low_ && tile.dense[j - 1].low != nullptr) columns_[padded_ + j] = tile.dense[j - 1].low;
  }
  weighted_ = weighted_ || tile.weight != nullptr;
  for (Index row = 0; row < tile.rows; row += short_lanes) {
    // A row that is left out is overwritten by the next.
    std::array<double*, short_lanes> out{};
    for (Index k = 0; k < short_lanes; ++k) {
      out[k] = values_ + (size_ * stride_);
      if (row + k >= tile.rows || !tile.keeps(row + k)) continue;
      for (Index j = 0; j < code_count_; ++j)
        codes_[(size_ * code_count_) + j] = tile.codes[j][row + k];
      ++size_;
    }
    for (Index j = 0; j < stride_; j += short_lanes) {
      std::array<Short, short_lanes> square{};
      for (Index k = 0; k < short_lanes; ++k) square[k] = load<Short>(columns_[j + k] + row);
      transpose(square);
      for (Index k = 0; k < short_lanes; ++k) store(out[k] + j, square[k]);
    }
  }
}

// A counting sort. With both groups and folds, their pairs are numbered first.
void Strata::sort(const Plan& plan, const Segment& segment, Index first_row_number) {
  const bool has_groups = plan.group != none;
  const bool has_folds = plan.fold != none || plan.hashed_folds > 1;
  KeyTable<std::int32_t, 2> pairs;
  std::vector<std::int32_t> numbers(segment.rows + 1);
  Index count = 0;
  segment.for_each_tile([&](const Tile& tile, Index start) {
    store_.append(tile);
    std::array<std::int32_t, tile_rows> hashed;
    for (Index row = 0; plan.hashed_folds > 1 && row < tile.rows; ++row) {
      hashed[row] = hashed_fold(plan, first_row_number + (start - segment.first) + row);
    }
    const std::int32_t* folds = plan.fold == none ? hashed.data() : tile.codes[plan.fold];
    const std::int32_t* codes = has_groups ? tile.codes[plan.group] : folds;
    for (Index row = 0; row < tile.rows; ++row) {
      if (!tile.keeps(row)) continue;
      numbers[count++] = has_groups && has_folds
                             ? pairs.add(std::array{folds[row], codes[row]}.data())
                             : codes[row];
    }
  });
  numbers.resize(count);
  std::vector<std::int32_t> places(count == 0 ? 0 : std::ranges::max(numbers) + 1);
  for (const std::int32_t number : numbers) ++places[number];
  for (std::int32_t number = 0, first = 0; number < std::ssize(places); ++number) {
    const std::int32_t rows = std::exchange(places[number], first);
    if (rows == 0) continue;
    Stratum stratum{has_groups ? number : 0, has_groups ? 0 : number, first, rows};
    if (has_groups && has_folds)
      stratum = {pairs.key(number)[1], pairs.key(number)[0], first, rows};
    strata_.push_back(stratum);
    first += rows;
  }
  order_.resize(count);
  for (std::int32_t row = 0; row < count; ++row) order_[places[numbers[row]]++] = row;
}

Strata::Strata(const Plan& plan, const Segment& segment, Index first_row_number, RowMemory& memory)
    : store_(plan, segment.rows, memory) {
  sort(plan, segment, first_row_number);
}

double Strata::weight(const Stratum& stratum) const {
  if (!store_.weighted()) return static_cast<double>(stratum.rows);
  double total = 0;
  for (Index i = stratum.first; i < stratum.first + stratum.rows; ++i) total += row(i).weight();
  return total;
}

StrataReader::StrataReader(const Plan& plan, const Strata& strata, Index most_rows)
    : strata_(strata),
      storage_(std::min(most_rows, tile_rows), 2 * round_up(plan.width(), row_quantum)),
      codes_(tile_rows * strata.store().code_count()) {
  const Index padded = round_up(plan.width(), row_quantum);
  std::fill(storage_[0], storage_[2 * padded], 0);
  const bool has_low = plan.keeps_low;
  for (Index j = 1; j < plan.width(); ++j) {
    tile_.dense.push_back({storage_[j], has_low ? storage_[padded + j] : nullptr});
  }
  tile_.weight = strata_.store().weighted() ? storage_[0] : nullptr;
  for (Index j = 0; j < strata_.store().code_count(); ++j) {
    tile_.codes.push_back(codes_.data() + (j * tile_rows));
  }
}

const Tile& StrataReader::read(Index first, Index count) {
  if (first == first_ && count == tile_.rows) return tile_;
  first_ = first;
  tile_.rows = count;
  const Index length = strata_.store().row_length();
  const Index last = strata_.store().size() - 1;
  for (Index i = 0; i < count; i += short_lanes) {
    std::array<const double*, short_lanes> rows{};
    for (Index k = 0; k < short_lanes; ++k) {
      strata_.fetch_ahead(first + i + k);
      rows[k] = strata_.row(std::min(first + i + k, last)).high;
    }
    for (Index j = 0; j < length; j += short_lanes) {
      std::array<Short, short_lanes> square{};
      for (Index k = 0; k < short_lanes; ++k) square[k] = load<Short>(rows[k] + j);
      transpose(square);
      for (Index k = 0; k < short_lanes; ++k) store(storage_[j + k] + i, square[k]);
    }
  }
  for (Index j = 0; j < strata_.store().code_count(); ++j) {
    for (Index i = 0; i < count; ++i) codes_[(j * tile_rows) + i] = strata_.row(first + i).codes[j];
  }
  return tile_;
}

}  // namespace gramfit
