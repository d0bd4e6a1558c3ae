#include "accumulate/total_row_check.hpp"

#include <algorithm>
#include <cmath>

#include "columns/errors.hpp"
#include "design/tile_builder.hpp"

namespace gramfit {
namespace {

// A row of totals shows in most columns, so a wide table is judged by some of them.
constexpr Index most_columns = 32;
// Fewer rows in memory are summed at once.
constexpr Index least_rows_to_defer = 4096;

const NumberColumn& numbers_at(const Batch& batch, Index position) {
  return std::get<NumberColumn>(batch.columns[position]);
}

// Adds the sums of some columns' first `rows` to `sums`, passing over missing values.
void add_sums(const Gatherer& columns, Index rows, std::span<double> sums) {
  Panel tile(std::min(rows, tile_rows), std::ssize(sums));
  const std::vector<double> no_shift(sums.size());
  for (Index first = 0; first < rows; first += tile_rows) {
    const Index count = std::min(tile_rows, rows - first);
    columns.gather(first, count, {tile[0], tile.stride(), no_shift.data(), nullptr}, count);
    for (Index j = 0; j < std::ssize(sums); ++j) {
      Vector sum{};
      for (Index row = 0; row < count; row += lanes) {
        const Vector x = load(tile[j] + row);
        sum += x == x ? x : Vector{};  // NOLINT(misc-redundant-expression)
      }
      sums[j] += sum_lanes(sum);
    }
  }
}

[[noreturn]] void refuse(const std::string& place) {
  throw DataError(place +
                  ": this row holds the totals of the other rows. Remove it and any subtotals, or "
                  "leave them out with `where`. If it is an observation, make it the second row.");
}

}  // namespace

TotalRowCheck::TotalRowCheck(const Plan& plan) : plan_(plan) {
  positions_.reserve(plan.inputs_used.size());
  for (Index i = 0; i < std::ssize(plan.inputs_used); ++i) {
    if (!plan.is_level_input(plan.inputs_used[i])) positions_.push_back(i);
  }
  if (const Index last = std::ssize(positions_) - 1; last >= most_columns) {
    for (Index j = 0; j < most_columns; ++j)
      positions_[j] = positions_[j * last / (most_columns - 1)];
    positions_.resize(most_columns);
  }
  sums_.resize(positions_.size());
  is_float32_.resize(positions_.size());
}

std::vector<double> TotalRowCheck::sum_columns(const Batch& batch, Job& job,
                                               const Moments* moments) const {
  if (batch.rows == 0) return std::vector<double>(positions_.size());
  if (batch.whole && batch.whole->rows >= least_rows_to_defer &&
      batch.whole->columns.size() == batch.columns.size() && job.rows_before() == batch.first_row) {
    return {};
  }
  std::vector<Index> dense_column(plan_.slot_count);
  for (Index j = 1; moments != nullptr && j < plan_.width(); ++j) {
    dense_column[plan_.columns[j - 1]] = j;
  }
  const auto dense_at = [&](Index position) { return dense_column[plan_.inputs_used[position]]; };
  Gatherer others(batch.rows);
  std::vector<double> other_sums;
  for (const Index position : positions_) {
    if (dense_at(position) != 0) continue;
    others.add(numbers_at(batch, position));
    other_sums.push_back(0);
  }
  if (!others.empty()) add_sums(others, batch.rows, other_sums);
  std::vector<double> sums;
  sums.reserve(positions_.size());
  auto other = other_sums.begin();
  for (const Index position : positions_) {
    const Index j = dense_at(position);
    sums.push_back(moments != nullptr && j != 0 ? moments->mean(j) * moments->weight() : *other++);
  }
  return sums;
}

void TotalRowCheck::add(const Part& part, const Batch& batch, Job& job,
                        const std::vector<double>& sums) {
  if (positions_.empty()) return;
  if (batch.first_row == 0 && rows_ > 0) {
    end_table();
    current_ = {rows_, sums_, {}};
  }
  if (batch.rows == 0) return;
  if (sums.empty()) {
    in_memory_ = batch.whole;
    rows_in_memory_ += batch.rows;
    sums_in_memory_.clear();
  }
  for (std::size_t j = 0; j < positions_.size(); ++j) {
    if (!sums.empty()) sums_[j] += sums[j];
    is_float32_[j] = numbers_at(batch, positions_[j]).type == NumberType::float32;
  }
  if (rows_ == current_.start) examine_first_row(part, batch, job);
  rows_ += batch.rows;
  examine_last_rows(part, batch, job);
}

// The window's first rows make room for the new ones.
void TotalRowCheck::append(Window& window, const Batch& batch, Index first, Index count) const {
  window.values.resize(positions_.size() * Window::capacity);
  const Index kept = std::min(window.rows, Window::capacity - count);
  double* column = window.values.data();
  for (const Index position : positions_) {
    std::shift_left(column, column + window.rows, window.rows - kept);
    read_numbers(numbers_at(batch, position), first, count, column + kept);
    column += Window::capacity;
  }
  window.rows = kept + count;
}

// Nothing unless the row stands out enough to be a sum of `rows`, in an eighth of the columns,
// each of which `may_be_sum`. Its neighbours are `step` apart.
template <typename Test>
std::optional<CandidateRow> TotalRowCheck::candidate(const Window& window, Index row, Index step,
                                                     Index neighbours, Index rows,
                                                     Test may_be_sum) const {
  const double prominence = least_prominence(rows);
  const auto stands_out = [&](Index j) {
    const double limit = std::abs(window.at(row, j)) / prominence;
    for (Index i = 1; i <= neighbours; ++i) {
      if (std::abs(window.at(row + (i * step), j)) >= limit) return false;
    }
    return limit > 0 && may_be_sum(j);
  };
  const Index width = std::ssize(positions_);
  if (neighbours < 2) return std::nullopt;
  Index lacking = (width + 7) / 8;
  for (Index j = 0; j < width && lacking > 0; ++j) lacking -= stands_out(j) ? 1 : 0;
  if (lacking > 0) return std::nullopt;
  CandidateRow result;
  result.columns.reserve(width);
  for (Index j = 0; j < width; ++j) {
    std::vector<double> values(neighbours);
    for (Index i = 0; i < neighbours; ++i) values[i] = window.at(row + ((i + 1) * step), j);
    result.columns.push_back({window.at(row, j), std::move(values), is_float32_[j]});
  }
  return result;
}

void TotalRowCheck::examine_first_row(const Part& part, const Batch& batch, Job& job) {
  Window first_rows;
  append(first_rows, batch, 0, std::min(batch.rows, Window::capacity));
  auto row =
      candidate(first_rows, 0, 1, first_rows.rows - 1, batch.rows - 1, [](Index) { return true; });
  if (!row || !is_fitted(part, batch, job, 0)) return;
  (current_.start == 0 ? all_ : current_).first = {std::move(*row), part.locate(0)};
}

void TotalRowCheck::examine_last_rows(const Part& part, const Batch& batch, Job& job) {
  const auto is_blank = [&](Index row) {
    return std::ranges::all_of(positions_, [&](Index position) {
      double value = 0;
      read_numbers(numbers_at(batch, position), row, 1, &value);
      return std::isnan(value);
    });
  };
  Index end = batch.rows;
  while (end > 0 && is_blank(end - 1)) --end;
  const Index count = std::min(end, Window::capacity);
  append(last_rows_, batch, end - count, count);
  rows_after_refused_ += end;
  if (rows_after_refused_ >= closing_rows) refused_place_.clear();

  for (Index after = std::min(end, closing_rows) - 1; after >= 0; --after) {
    const Index row = end - 1 - after;
    const Index at = last_rows_.rows - 1 - after;
    const auto is_total_of = [&](const Table& table) {
      const Index above = rows_ - batch.rows + row - table.start;
      const auto sum_above = [&](Index j) {
        double rest = sum(table, j);
        for (Index i = at; i < last_rows_.rows; ++i) {
          rest -= std::isnan(last_rows_.at(i, j)) ? 0 : last_rows_.at(i, j);
        }
        return rest;
      };
      auto found = candidate(last_rows_, at, -1, std::min(at, above), above, [&](Index j) {
        return is_near_sum(last_rows_.at(at, j), sum_above(j), last_rows_.at(at - 1, j),
                           last_rows_.at(at - 2, j));
      });
      if (!found) return false;
      found->is_labelled_total = row == batch.labelled_total;
      return is_total_row(*found, above, sum_above);
    };
    if (refused_place_.empty() &&
        (is_total_of(all_) || (current_.start > 0 && is_total_of(current_))) &&
        is_fitted(part, batch, job, row)) {
      refused_place_ = part.locate(row);
      rows_after_refused_ = after;
    }
  }
}

bool TotalRowCheck::is_fitted(const Part& part, const Batch& batch, Job& job, Index row) const {
  return TileBuilder(plan_, part, batch, job, true).read(row, 1).keeps(0);
}

// Over the table's rows so far.
double TotalRowCheck::sum(const Table& table, Index column) {
  if (table.start > 0) return sums_[column] - table.sums_before[column];
  if (!in_memory_) return sums_[column];
  sums_in_memory_.resize(positions_.size());
  std::optional<double>& known = sums_in_memory_[column];
  if (!known) {
    Gatherer numbers(rows_in_memory_);
    numbers.add(numbers_at(*in_memory_, positions_[column]));
    add_sums(numbers, rows_in_memory_, std::span(&known.emplace(0), 1));
  }
  return sums_[column] + *known;
}

void TotalRowCheck::end_table() {
  if (!refused_place_.empty()) refuse(refused_place_);
  for (const Table* table : {&all_, &current_}) {
    if (!table->first) continue;
    const CandidateRow& row = table->first->row;
    const auto sum_below = [&](Index j) {
      const double own = row.columns[j].value;
      return sum(*table, j) - (std::isnan(own) ? 0 : own);
    };
    if (is_total_row(row, rows_ - table->start - 1, sum_below)) refuse(table->first->place);
  }
}

}  // namespace gramfit
