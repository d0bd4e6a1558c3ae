#include "design/strata.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/transpose.hpp"

namespace gramfit {

std::int32_t hashed_fold(const Plan& plan, Index row_number) {
  const std::uint64_t hash =
      mix_bits(mix_bits(plan.seed) + (static_cast<std::uint64_t>(row_number + 1) * golden_ratio));
  return static_cast<std::int32_t>(((hash >> 32U) * plan.hashed_folds) >> 32U);
}

namespace {

// Covers `lanes` rows of this length with squares, the widest first. Calls `move(Value, row,
// column)` at each corner, with a vector as wide as the square.
template <typename Move>
[[gnu::always_inline]] inline void for_each_square(Index length, Move&& move) {
  Index j = 0;
  for (; j + lanes <= length; j += lanes) move(Vector{}, 0, j);
  for (Index row = 0; j < length && row < lanes; row += short_lanes) move(Short{}, row, j);
}

// The level slots whose codes tell strata apart. `none` stands for hashed folds.
std::vector<Index> slots_of_strata(const Plan& plan, bool by_cell) {
  std::vector<Index> slots;
  if (plan.group != none) slots.push_back(plan.group);
  if (plan.fold != none || plan.hashed_folds > 1) slots.push_back(plan.fold);
  for (Index f = 0; by_cell && f < plan.factor_count; ++f) slots.push_back(f);
  return slots;
}

}  // namespace

RowStore::RowStore(const Plan& plan, Index capacity, RowMemory& memory)
    : padded_(round_up(plan.width(), row_quantum)),
      has_low_(plan.keeps_low),
      stride_(has_low_ ? 2 * padded_ : padded_),
      code_count_(plan.clusters.empty() && plan.absorbed.empty() ? plan.factor_count
                                                                 : std::ssize(plan.level_slots)),
      columns_(stride_),
      memory_(memory.borrow((capacity + 1) * stride_)),
      values_((*memory_)[0]),
      codes_((capacity + 1) * code_count_) {}

void RowStore::append(const Tile& tile) {
  std::ranges::fill(columns_, zeros.data());
  columns_[0] = tile.weight == nullptr ? ones.data() : tile.weight;
  for (Index j = 1; j <= std::ssize(tile.dense); ++j) {
    columns_[j] = tile.dense[j - 1].high;
    if (has_low_ && tile.dense[j - 1].low != nullptr) columns_[padded_ + j] = tile.dense[j - 1].low;
  }
  weighted_ = weighted_ || tile.weight != nullptr;
  for (Index j = 0; j < code_count_; ++j) {
    std::int32_t* out = codes_.data() + (size_ * code_count_) + j;
    for (Index row = 0; row < tile.rows; ++row) {
      *out = tile.codes[j][row];
      out += tile.keeps(row) ? code_count_ : 0;
    }
  }
  const double* const* columns = columns_.data();
  const Index stride = stride_;
  double* next = values_ + (size_ * stride);
  for (Index row = 0; row < tile.rows; row += lanes) {
    // A row that is left out is overwritten by the next.
    std::array<double*, lanes> out;
    for (Index k = 0; k < lanes; ++k) {
      out[k] = next;
      next += row + k < tile.rows && tile.keeps(row + k) ? stride : 0;
    }
    for_each_square(stride, [&]<typename Value>(Value, Index top, Index j) {
      const std::array square = rows_of<Value>(columns + j, row + top);
#pragma GCC unroll 8
      for (Index k = 0; k < Index{sizeof(Value) / sizeof(double)}; ++k)
        store(out[top + k] + j, square[k]);
    });
  }
  size_ = (next - values_) / stride;
}

Strata::Strata(const Plan& plan, Index capacity, RowMemory& memory, bool by_cell)
    : plan_(plan),
      slots_(slots_of_strata(plan, by_cell)),
      keys_(std::ssize(slots_), capacity),
      store_(plan, capacity, memory) {}

Strata::Strata(const Plan& plan, const Segment& segment, Index first_row_number, RowMemory& memory,
               bool by_cell)
    : Strata(plan, segment.rows, memory, by_cell) {
  sort(segment, first_row_number);
}

// Writes the number of each kept row's stratum. A lone code is its own number.
void Strata::number(const Tile& tile, Index first_row_number, std::int32_t* numbers) {
  std::array<std::int32_t, tile_rows> hashed;
  for (Index row = 0; plan_.hashed_folds > 1 && row < tile.rows; ++row) {
    hashed[row] = hashed_fold(plan_, first_row_number + row);
  }
  codes_.clear();
  for (const Index slot : slots_) codes_.push_back(slot == none ? hashed.data() : tile.codes[slot]);
  if (slots_.size() == 1) {
    std::copy_n(codes_[0], tile.rows, numbers);
  } else {
    keys_.number(codes_, tile.weight, tile.rows, numbers);
  }
  for (Index row = 0, kept = 0; tile.weight != nullptr && row < tile.rows; ++row) {
    numbers[kept] = numbers[row];
    kept += tile.keeps(row) ? 1 : 0;
  }
}

// A counting sort.
void Strata::sort(const Segment& segment, Index first_row_number) {
  store_.clear();
  strata_.clear();
  numbers_.resize(segment.rows);
  segment.for_each_tile(
      [&](const Tile& tile, Index start) {
        number(tile, first_row_number + (start - segment.first), &numbers_[store_.size()]);
        store_.append(tile);
      },
      fast_tile_length(plan_.width()));
  const auto numbers = std::span(numbers_).first(store_.size());
  std::int32_t largest = -1;
  for (const std::int32_t number : numbers) largest = std::max(largest, number);
  std::vector<std::int32_t> places(largest + 1);
  for (const std::int32_t number : numbers) ++places[number];
  const bool has_groups = plan_.group != none;
  const bool has_folds = plan_.fold != none || plan_.hashed_folds > 1;
  for (std::int32_t number = 0, first = 0; number <= largest; ++number) {
    const std::int32_t rows = std::exchange(places[number], first);
    if (rows == 0) continue;
    const std::int32_t* key = slots_.size() == 1 ? &number : keys_.key(number);
    strata_.push_back(
        {has_groups ? key[0] : 0, has_folds ? key[has_groups ? 1 : 0] : 0, first, rows, number});
    first += rows;
  }
  order_.resize(numbers.size());
  for (std::int32_t row = 0; row < store_.size(); ++row) order_[places[numbers[row]]++] = row;
}

double Strata::bound(const Plan& plan, const Labels& labels, bool by_cell) {
  double product = 1;
  for (const Index slot : slots_of_strata(plan, by_cell)) {
    product *= static_cast<double>(slot == none ? plan.hashed_folds : std::ssize(labels[slot]));
  }
  return product;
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
  forget();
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
