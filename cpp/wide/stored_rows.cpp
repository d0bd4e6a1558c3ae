#include "wide/stored_rows.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

#include "accumulate/total_row_check.hpp"
#include "algebra/rows.hpp"
#include "columns/array_source.hpp"
#include "design/strata.hpp"
#include "run/ranges.hpp"

namespace gramfit {
namespace {

void require_count(bool is_right) {
  if (!is_right) throw DataError("the number of rows changed while they were read");
}

}  // namespace

void Selection::add(Index row, double row_weight, Index fold) {
  rows.push_back(row);
  folds.push_back(fold);
  weights.push_back(row_weight);
  weight += row_weight;
}

// The second round finds what the first mean's rounding left out.
ColumnSummary::ColumnSummary(const double* values, const Selection& selection, Buffer& scratch) {
  const Index count = selection.size();
  const double* weights = selection.weights.data();
  scratch.resize(2 * count);
  double* shifted = scratch.data();
  double* weighted = shifted + count;
  double rest = 0;
  mean = {values[0]};
  for (int round = 0; round < 2; ++round) {
    const double shift = mean.high;
    for (Index i = 0; i < count; ++i) shifted[i] = values[i] - shift;
    rest = dot(shifted, weights, count) / selection.weight;
    mean = exact_sum(shift, rest);
  }
  for (Index i = 0; i < count; ++i) weighted[i] = weights[i] * shifted[i];
  spread = std::max(dot(shifted, weighted, count) - (selection.weight * rest * rest), 0.0);
}

// The zeros have most of the weight, so that subtracting the entries' from it loses no digits.
ColumnSummary::ColumnSummary(std::span<const SparseColumns::Entry> entries,
                             const Selection& selection) {
  for (const auto& entry : entries)
    mean = mean + exact_product(selection.weights[entry.row], entry.value);
  mean = mean / DoubleDouble{selection.weight};
  double of_zeros = selection.weight;
  for (const auto& entry : entries) {
    const double weight = selection.weights[entry.row];
    spread += weight * (entry.value - mean.high) * (entry.value - mean.high);
    of_zeros -= weight;
  }
  spread += of_zeros * mean.high * mean.high;
}

bool StoredRows::suits(const Plan& plan) {
  return plan.steps.empty() && plan.where == none && plan.factor_count == 0 && plan.group == none &&
         plan.clusters.empty() && plan.offset == none;
}

StoredRows::StoredRows(const std::shared_ptr<const Plan>& plan, Source& source, Index count,
                       const Schedule& schedule)
    : counts(plan), summaries(plan->width()), capacity_(count) {
  counts.threads = schedule.threads;
  TotalRowCheck total_rows(*plan);
  run_pass(source, count, schedule, [&](const Part& part, const Batch& batch, Job& job) -> Finish {
    return [&] {
      append(part, batch, job);
      total_rows.add(part, batch, job, total_rows.sum_columns(batch, job, nullptr));
    };
  });
  total_rows.finish();
  require_count(counts.rows_read == count);
  if (kept.size() == 0) return;
  sparse_.finish(kept.rows);
  run_ranges(plan->width() - 1, schedule, [&](Index first, Index last) {
    Buffer values;
    Buffer scratch;
    for (Index j = first + 1; j <= last; ++j) {
      const auto entries = few_entries(j);
      summaries[j] = entries ? ColumnSummary(*entries, kept)
                             : ColumnSummary(column(j, kept, values), kept, scratch);
    }
  });
}

// A sparse matrix stays so only if it is too wide to be summed, which would need all its values.
void StoredRows::place_inputs(const Batch& batch) {
  const bool stays_sparse = std::ssize(plan().columns) > limits::dense_columns;
  places_.resize(plan().inputs.size());
  is_sparse_.resize(plan().inputs.size());
  Index count = 0;
  const Column* column = batch.columns.data();
  for (const Index input : plan().inputs_used) {
    const auto* numbers = std::get_if<NumberColumn>(column++);
    if (numbers == nullptr) continue;
    is_sparse_[input] = stays_sparse && numbers->sparse != nullptr && input != plan().weight;
    places_[input] = is_sparse_[input] ? numbers->sparse_column : count++;
  }
  numbers_ = Panel(capacity_, count);
}

void StoredRows::append(const Part& part, const Batch& batch, Job& job) {
  const Index start = counts.rows_read;
  require_count(start + batch.rows <= capacity_);
  TileBuilder builder(plan(), part, batch, job, plan().drop_missing);
  if (places_.empty()) place_inputs(batch);
  std::vector<const NumberColumn*> columns;
  const SparseBlock* block = nullptr;
  const Column* column = batch.columns.data();
  for (const Index input : plan().inputs_used) {
    const Column& each = *column++;
    if (const auto* numbers = std::get_if<NumberColumn>(&each)) {
      if (is_sparse_[input]) {
        block = numbers->sparse;
      } else {
        columns.push_back(numbers);
      }
      continue;
    }
    const auto [codes, labels] = std::get<LevelColumn>(each);
    for (const std::int32_t code : std::span(codes, batch.rows)) {
      fold_input_.codes.push_back(code < 0 ? code : fold_input_.table.add(labels->view(code)));
    }
  }
  std::atomic are_finite = true;
  if (block != nullptr) {
    sparse_.append(*block, start);
    are_finite = std::all_of(block->values, block->values + block->stored(),
                             [](double value) { return std::isfinite(value); });
  }
  run_ranges(std::ssize(columns), {1, {}, {}, &job}, [&](Index first, Index last) {
    static constexpr std::array<double, range_length> no_shift{};
    Gatherer gatherer(batch.rows);
    for (Index j = first; j < last; ++j) gatherer.add(*columns[j]);
    const Destination to{numbers_[first] + start, numbers_.stride(), no_shift.data(), nullptr};
    if (!gatherer.gather(0, batch.rows, to)) are_finite = false;
  });
  select(builder, batch.rows, are_finite);
  counts.rows_read += batch.rows;
  for (Index j = 1; j < plan().width(); ++j) {
    counts.resolution[j] = std::max(counts.resolution[j], builder.resolution(j));
  }
}

// Reading tiles takes as long again as the copy, so it is done only if a row may be left out.
void StoredRows::select(TileBuilder& builder, Index rows, bool are_finite) {
  const Index start = counts.rows_read;
  const double* given = plan().weight == none ? nullptr : values_of(plan().weight) + start;
  const bool keeps_all =
      are_finite && plan().fold == none &&
      (given == nullptr || std::all_of(given, given + rows, [](double w) { return w > 0; }));
  Sums::Recoders recoders = counts.recoders_for(builder.labels());
  for (Index first = 0; first < rows; first += tile_rows) {
    const Index count = std::min(tile_rows, rows - first);
    const Tile* tile = keeps_all ? nullptr : &builder.read(first, count);
    const double* weights = given == nullptr ? nullptr : given + first;
    if (tile != nullptr) weights = tile->weight;
    totals.add(weights, count);
    for (Index i = 0; i < count; ++i) {
      const double weight = weights == nullptr ? 1 : weights[i];
      if (weight == 0) continue;
      const Index row = start + first + i;
      kept.add(
          row, weight,
          recoders.fold ? (*recoders.fold)(tile->codes[plan().fold][i]) : hashed_fold(plan(), row));
    }
  }
  counts.add(builder.omissions(), recoders);
}

bool StoredRows::is_usable() const {
  const auto is_in_range = [](double squares) {
    return std::sqrt(squares) >= least_magnitude && std::sqrt(squares) < 1 / least_magnitude;
  };
  if (!is_in_range(kept.weight)) return false;
  Buffer scratch;
  for (Index j = 1; j < plan().width(); ++j) {
    if (is_in_range(summaries[j].squares(false, kept.weight))) continue;
    if (const auto entries = few_entries(j); entries && entries->empty()) continue;
    const double* values = column(j, kept, scratch);
    if (std::count(values, values + kept.size(), 0.0) < kept.size()) return false;
  }
  return true;
}

const double* StoredRows::column(Index dense_column, const Selection& selection,
                                 Buffer& scratch) const {
  const Index slot = slot_of(dense_column);
  if (is_sparse_[slot]) {
    scratch.assign(selection.size(), 0);
    auto place = selection.rows.begin();
    for (const auto& entry : sparse_[places_[slot]]) {
      place = std::lower_bound(place, selection.rows.end(), kept.rows[entry.row]);
      if (place == selection.rows.end() || *place != kept.rows[entry.row]) continue;
      scratch[place - selection.rows.begin()] = entry.value;
    }
    return scratch.data();
  }
  const double* values = values_of(slot);
  // Columns are read in turn, and are too short for the processor to notice.
  for (Index i = 0; i < std::min(capacity_, tile_rows); i += row_padding)
    __builtin_prefetch(values + numbers_.stride() + i, 0, 2);
  if (selection.size() == capacity_) return values;
  scratch.resize(selection.size());
  for (Index i = 0; i < selection.size(); ++i) scratch[i] = values[selection.rows[i]];
  return scratch.data();
}

std::optional<std::span<const SparseColumns::Entry>> StoredRows::few_entries(
    Index dense_column) const {
  constexpr Index least_rows_for_each = 16;
  const Index slot = slot_of(dense_column);
  if (!is_sparse_[slot]) return std::nullopt;
  const auto entries = sparse_[places_[slot]];
  if (least_rows_for_each * std::ssize(entries) > kept.size()) return std::nullopt;
  double weight = 0;
  for (const auto& entry : entries) weight += kept.weights[entry.row];
  return 2 * weight <= kept.weight ? std::optional(entries) : std::nullopt;
}

void StoredRows::require_room_for_zeros() const {
  constexpr Index most_values = Index{1} << 28;
  if (sparse_.empty() || kept.size() * plan().width() <= most_values) return;
  throw DataError("this fit needs X with its zeros filled in, but " + std::to_string(kept.size()) +
                  " rows of " + std::to_string(plan().width() - 1 - plan().response_count) +
                  " columns are more than the limit of " + std::to_string(most_values) +
                  " values. Ridge at a given alpha works on the stored values alone, unless the "
                  "columns' scales differ hugely, which standardize=True cures.");
}

Sums StoredRows::sum(const Schedule& schedule, const PassOptions& options) const {
  plan().refuse_more_columns(limits::dense_columns);
  Arrays arrays;
  arrays.batch.rows = capacity_;
  for (const Index input : plan().inputs_used) {
    arrays.batch.columns.push_back(plan().is_level_input(input)
                                       ? Column(fold_input_.view())
                                       : Column(NumberColumn::of(values_of(input))));
  }
  Sums sums = accumulate(counts.shared_plan(), *make_array_source(arrays), schedule, options);
  sums.resolution = counts.resolution;
  return sums;
}

}  // namespace gramfit
