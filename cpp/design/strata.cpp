#include "design/strata.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace gramfit {

RowStore::RowStore(const Plan& plan, Index capacity, RowMemory& memory)
    : numbers_(plan, capacity + 1, memory),
      code_count_(plan.clusters.empty() && plan.absorbed.empty() ? plan.factor_count
                                                                 : std::ssize(plan.level_slots)),
      codes_((capacity + 1) * code_count_) {}

void RowStore::append(const Tile& tile) {
  weighted_ = weighted_ || tile.weight != nullptr;
  for (Index j = 0; j < code_count_; ++j) {
    std::int32_t* out = codes_.data() + (size_ * code_count_) + j;
    for (Index row = 0; row < tile.rows; ++row) {
      *out = tile.codes[j][row];
      out += tile.keeps(row) ? code_count_ : 0;
    }
  }
  // A row that is left out is overwritten by the next.
  std::array<std::int32_t, tile_rows> places;
  auto next = static_cast<std::int32_t>(size_);
  for (Index row = 0; row < round_up(tile.rows, lanes); ++row) {
    places[row] = next;
    next += row < tile.rows && tile.keeps(row) ? 1 : 0;
  }
  numbers_.put(tile, places.data());
  size_ = next;
}

// A counting sort.
Strata::Strata(const Plan& plan, const Segment& segment, StratumNumbers numbers, RowMemory& memory)
    : store_(plan, segment.rows, memory) {
  std::vector<std::int32_t> of_rows(segment.rows);
  segment.for_each_tile(
      [&](const Tile& tile, Index start) {
        std::int32_t* out = &of_rows[store_.size()];
        numbers.number(tile.codes, tile.weight, start, tile.rows, out);
        for (Index row = 0, kept = 0; tile.weight != nullptr && row < tile.rows; ++row) {
          out[kept] = out[row];
          kept += tile.keeps(row) ? 1 : 0;
        }
        store_.append(tile);
      },
      fast_tile_length(plan.width()));
  of_rows.resize(store_.size());
  std::int32_t largest = -1;
  for (const std::int32_t number : of_rows) largest = std::max(largest, number);
  std::vector<std::int32_t> places(largest + 1);
  for (const std::int32_t number : of_rows) ++places[number];
  for (std::int32_t number = 0, first = 0; number <= largest; ++number) {
    const std::int32_t rows = std::exchange(places[number], first);
    if (rows == 0) continue;
    strata_.push_back({numbers.group(number), numbers.fold(number), first, rows, number});
    first += rows;
  }
  order_.resize(of_rows.size());
  for (std::int32_t row = 0; row < store_.size(); ++row) order_[places[of_rows[row]]++] = row;
}

double Strata::weight(const Stratum& stratum) const {
  if (!store_.weighted()) return static_cast<double>(stratum.rows);
  double total = 0;
  for (Index i = stratum.first; i < stratum.first + stratum.rows; ++i) total += row(i).weight();
  return total;
}

StrataReader::StrataReader(const Plan& plan, const Strata& strata, Index most_rows)
    : strata_(strata),
      no_shift_(strata.store().row_length()),
      storage_(std::min(most_rows, tile_rows), 2 * round_up(plan.width(), row_quantum)),
      codes_(tile_rows * strata.store().code_count()) {
  const Index padded = round_up(plan.width(), row_quantum);
  std::fill(storage_[0], storage_[2 * padded], 0);
  const bool has_low = plan.keeps_low;
  for (Index j = 1; j < plan.width(); ++j) {
    tile_.dense.push_back({storage_[j], has_low ? storage_[padded + j] : nullptr});
  }
  for (Index j = 0; j < strata_.store().code_count(); ++j) {
    tile_.codes.push_back(codes_.data() + (j * tile_rows));
  }
}

const Tile& StrataReader::read(Index first, Index count) {
  if (first == first_ && count == tile_.rows) return tile_;
  first_ = first;
  copy(first, count, no_shift_.data(), storage_);
  return tile_;
}

const Tile* StrataReader::read_shifted(Index first, Index count, const double* shift,
                                       const Panel& to) {
  if (strata_.store().weighted() || strata_.store().has_low()) return nullptr;
  first_ = none;
  copy(first, count, shift, to);
  return &tile_;
}

void StrataReader::copy(Index first, Index count, const double* shift, const Panel& to) {
  tile_.rows = count;
  const Index length = strata_.store().row_length();
  const Index last = strata_.store().size() - 1;
  tile_.weight = strata_.store().weighted() ? storage_[0] : nullptr;
  double* columns = to[0];
  const Index stride = to.stride();
  for (Index i = 0; i < count; i += lanes) {
    std::array<const double*, lanes> rows;
    for (Index k = 0; k < lanes; ++k) {
      strata_.fetch_ahead(first + i + k);
      rows[k] = strata_.row(std::min(first + i + k, last)).high;
    }
    for_each_square(length, [&]<typename Value>(Value, Index top, Index j) {
      const std::array square = rows_of<Value>(rows.data() + top, j);
#pragma GCC unroll 8
      for (Index k = 0; k < Index{sizeof(Value) / sizeof(double)}; ++k) {
        store(columns + ((j + k) * stride) + i + top, square[k] - shift[j + k]);
      }
    });
  }
  for (Index j = 0; j < strata_.store().code_count(); ++j) {
    for (Index i = 0; i < count; ++i) codes_[(j * tile_rows) + i] = strata_.row(first + i).codes[j];
  }
}

}  // namespace gramfit
