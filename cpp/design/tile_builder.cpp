#include "design/tile_builder.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "columns/errors.hpp"
#include "design/joined_levels.hpp"

namespace gramfit {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

void mark_faults(const double* values, Index rows, double* faults) {
  for (Index row = 0; row < rows; row += lanes) {
    store(faults + row, multiply_add(load(values + row), Vector{}, load(faults + row)));
  }
}

}  // namespace

TileBuilder::TileBuilder(const Plan& plan, const Part& part, const Batch& batch, Job& job,
                         bool drop_missing)
    : plan_(plan),
      part_(part),
      batch_(batch),
      job_(job),
      drop_missing_(drop_missing),
      inputs_(plan.inputs.size()),
      numbers_(batch.rows) {
  if (batch.columns.size() < plan.inputs_used.size()) {
    throw DataError("the model needs " + std::to_string(plan.inputs_used.size()) +
                    " columns, but the data has " + std::to_string(batch.columns.size()));
  }
  const Column* column = batch.columns.data();
  for (const Index input : plan.inputs_used) {
    const auto* numbers = std::get_if<NumberColumn>(column);
    if ((numbers == nullptr) != plan.is_level_input(input)) {
      throw DataError("column " + quote(plan.inputs[input].name) + " is not of the model's kind");
    }
    if (numbers != nullptr) numbers_.add(*numbers);
    inputs_[input] = column++;
  }
  find_levels();
  if (batch.rows > tile_rows) find_direct_columns();
}

void TileBuilder::find_levels() {
  const auto joined = plan_.joined == none ? nullptr : std::make_shared<LevelBuffer>();
  for (const Step& step : plan_.steps) {
    std::vector<double>& answers = level_tests_.emplace_back();
    if (step.first_slot == plan_.joined) {
      std::vector<LevelColumn> parts;
      parts.reserve(step.arguments.size());
      for (const Index slot : step.arguments) parts.push_back(levels(slot));
      join_levels(parts, batch_.rows, *joined);
      joined_ = joined->view();
    } else if (!step.operation.apply) {
      for (const std::int32_t code : step.labels.find_each(*levels(step.arguments[0]).labels)) {
        answers.push_back(code < 0 ? step.answers.back() : step.answers[code]);
      }
    }
  }
  for (const auto& [slot, name] : plan_.level_slots) {
    const bool is_input = plan_.is_level_input(slot);
    const auto& buffer =
        labels_.computed.emplace_back(is_input ? nullptr : std::make_shared<LevelBuffer>());
    labels_.lists.push_back(is_input ? levels(slot).labels : &buffer->table.labels());
    const auto step = std::ranges::find(plan_.steps, slot, &Step::first_slot);
    if (step != plan_.steps.end() && step->operation.apply && step->labels.size() > 0) {
      labels_.lists.back() = &step->labels.labels();
    }
  }
  if (joined) labels_.computed.push_back(joined);
}

void TileBuilder::find_direct_columns() {
  const auto is_input = [&](const LevelSlot& level) { return plan_.is_level_input(level.slot); };
  if (!plan_.steps.empty() || plan_.where != none ||
      !std::ranges::all_of(plan_.level_slots, is_input))
    return;
  DirectColumns& direct = direct_.emplace(batch_.rows);
  for (const LevelSlot& level : plan_.level_slots) {
    direct.codes.push_back(std::get<LevelColumn>(*inputs_[level.slot]).codes);
  }
  for (const Index slot : plan_.columns) direct.dense.add(std::get<NumberColumn>(*inputs_[slot]));
  if (plan_.weight != none) direct.weights.add(std::get<NumberColumn>(*inputs_[plan_.weight]));
}

// A pass that reads columns directly takes only a few rows as a tile, and needs no room for more.
void TileBuilder::assign_slots() {
  Index columns = std::ssize(plan_.inputs_used) + 3;
  for (const Step& step : plan_.steps) columns += step.width * (step.operation.keeps_low ? 2 : 1);
  storage_ =
      Panel(std::min(batch_.rows, tile_.rows <= row_padding ? row_padding : tile_rows), columns);
  no_shift_.resize(plan_.inputs_used.size());
  slots_.resize(plan_.slot_count);
  Index next = 0;
  for (const Index input : plan_.inputs_used) {
    if (!plan_.is_level_input(input)) slots_[input].high = storage_[next++];
  }
  weight_ = storage_[next++];
  faults_ = storage_[next++];
  missing_ = storage_[next++];
  // Steps may leave their padding unwritten, and stray subnormals there would be slow.
  if (!plan_.steps.empty()) std::fill(storage_[next], storage_[columns], 0);
  for (const Step& step : plan_.steps) {
    for (Values& slot : std::span(slots_).subspan(step.first_slot, step.width)) {
      slot.high = storage_[next++];
      if (step.operation.keeps_low) slot.low = storage_[next++];
    }
  }
  tile_.dense.clear();
  tile_.dense.reserve(plan_.columns.size());
  for (const Index slot : plan_.columns) tile_.dense.push_back(slots_[slot]);
  if (plan_.offset != none) tile_.offset = slots_[plan_.offset].high;
  tile_.codes.resize(plan_.level_slots.size());
}

double TileBuilder::resolution(Index dense_column) const {
  const Index slot = plan_.columns[dense_column - 1];
  const bool single = slot < std::ssize(inputs_) &&
                      std::get<NumberColumn>(*inputs_[slot]).type == NumberType::float32;
  return single ? 0x1p-23 : 0x1p-49;
}

const Tile& TileBuilder::read(Index first, Index count) {
  if (first == first_ && count == tile_.rows) return tile_;
  if (first_ != none) job_.check();
  first_ = first;
  tile_.rows = count;
  if (count + row_padding > storage_.stride()) assign_slots();
  const bool finite =
      numbers_.gather(first, count, {storage_[0], storage_.stride(), no_shift_.data(), nullptr},
                      std::min(count, fetched_rows_));
  run_steps();
  for (std::size_t i = 0; i < tile_.codes.size(); ++i) {
    const Index slot = plan_.level_slots[i].slot;
    const auto& buffer = labels_.computed[i];
    if (!buffer) {
      tile_.codes[i] = levels(slot).codes + first;
      continue;
    }
    if (labels_.lists[i] == &buffer->table.labels()) {
      buffer->encode(NumberColumn::of(slots_[slot].high), 0, count);
    } else {
      buffer->codes.resize(count);
      const auto end = static_cast<double>(labels_[i].size());
      std::transform(
          slots_[slot].high, slots_[slot].high + count, buffer->codes.begin(),
          [end](double x) { return x >= 0 && x < end ? static_cast<std::int32_t>(x) : -1; });
    }
    tile_.codes[i] = buffer->codes.data();
  }
  select_rows(find_faults(finite));
  counted_ = std::max(counted_, first + count);
  return tile_;
}

void TileBuilder::share_fetching(Index first, Index count, Index own, Lines& lines) {
  fetched_rows_ = own;
  lines.clear();
  numbers_.list_lines(first + own, count - own, lines);
}

void TileBuilder::run_steps() {
  for (std::size_t i = 0; i < plan_.steps.size(); ++i) {
    const Step& step = plan_.steps[i];
    if (step.operation.apply) {
      arguments_.clear();
      for (const Index slot : step.arguments) arguments_.push_back(slots_[slot]);
      step.operation.apply(arguments_, std::span(slots_).subspan(step.first_slot, step.width),
                           tile_.rows);
    } else if (step.first_slot != plan_.joined) {
      const std::int32_t* codes = levels(step.arguments[0]).codes + first_;
      std::transform(codes, codes + tile_.rows, slots_[step.first_slot].high,
                     [&](Index code) { return code < 0 ? not_a_number : level_tests_[i][code]; });
    }
  }
}

bool TileBuilder::find_faults(bool inputs_finite) {
  const Index rows = tile_.rows;
  const bool has_levels = std::ranges::none_of(
      tile_.codes, [rows](const std::int32_t* codes) { return any_missing(codes, rows); });
  if (inputs_finite && plan_.steps.empty() && has_levels) return false;
  std::fill_n(faults_, round_up(rows, row_padding), 0);
  const auto mark = [&](Index slot) {
    const bool known_finite = inputs_finite && slot < std::ssize(inputs_);
    if (slot != none && !known_finite) mark_faults(slots_[slot].high, rows, faults_);
  };
  std::ranges::for_each(plan_.columns, mark);
  for (const Index slot : {plan_.offset, plan_.weight, plan_.where}) mark(slot);
  for (const std::int32_t* codes : tile_.codes) {
    for (Index row = 0; !has_levels && row < rows; ++row)
      faults_[row] += codes[row] < 0 ? not_a_number : 0;
  }
  Index faulty = 0;
  for (Index row = 0; row < rows; ++row) faulty += faults_[row] != 0 ? 1 : 0;
  return faulty > 0;
}

void TileBuilder::select_rows(bool any_faults) {
  const bool all_count_once = !any_faults && plan_.weight == none && plan_.where == none;
  tile_.weight = all_count_once ? nullptr : weight_;
  if (all_count_once) return;
  const Index rows = tile_.rows;
  std::fill(weight_, weight_ + rows, 1);
  std::fill(weight_ + rows, weight_ + round_up(rows, row_padding), 0);
  if (plan_.weight != none) std::copy_n(slots_[plan_.weight].high, rows, weight_);
  if (plan_.where != none) {
    const double* where = slots_[plan_.where].high;
    for (Index row = 0; row < rows; ++row) weight_[row] = where[row] == 0 ? 0 : weight_[row];
  }
  if (counted_ < first_ + rows) {
    const double* fresh = weight_ + std::max<Index>(0, counted_ - first_);
    omissions_.filtered += std::count(fresh, static_cast<const double*>(weight_ + rows), 0.0);
  }
  if (any_faults) drop_missing_rows();
  const auto negative = [](double weight) { return weight < 0; };
  if (std::count_if(weight_, weight_ + rows, negative) > 0) {
    const Index row = std::find_if(weight_, weight_ + rows, negative) - weight_;
    throw DataError(part_.locate(first_ + row) + ": the weight is " + number_label(weight_[row]) +
                    ". Weights must be 0 or more.");
  }
}

void TileBuilder::drop_missing_rows() {
  const Index rows = tile_.rows;
  const Index fresh = std::clamp<Index>(counted_ - first_, 0, rows);
  for (Index row = 0; row < rows; ++row) faults_[row] = weight_[row] == 0 ? 0 : faults_[row];
  std::fill_n(missing_, rows, 0);
  omissions_.dropped_by_input.resize(inputs_.size());
  for (const Index input : plan_.inputs_used) {
    const auto tally = [&, faults = faults_, missing = missing_](auto lacks) {
      Index count = 0;
      for (Index row = 0; row < rows; ++row) {
        const Index hit = Index{lacks(row)} & Index{faults[row] != 0};
        missing[row] += hit != 0 ? 1.0 : 0.0;
        count += hit & Index{row >= fresh};
      }
      omissions_.dropped_by_input[input] += count;
    };
    if (const double* values = slots_[input].high) {
      tally([values](Index row) { return std::isnan(values[row]); });
    } else {
      const std::int32_t* codes = levels(input).codes + first_;
      tally([codes](Index row) { return codes[row] < 0; });
    }
  }
  Index unexplained = 0;
  for (Index row = 0; row < rows; ++row) {
    const Index faulty = faults_[row] != 0 ? 1 : 0;
    unexplained += faulty & (Index{missing_[row] == 0} | Index{!drop_missing_});
    omissions_.dropped += faulty & Index{row >= fresh};
    weight_[row] = faulty != 0 ? 0 : weight_[row];
  }
  for (Index row = 0; unexplained > 0 && row < rows; ++row) {
    if (faults_[row] != 0 && (missing_[row] == 0 || !drop_missing_)) refuse(row);
  }
  for (Index row = fresh; plan_.group != none && row < rows; ++row) {
    const std::int32_t group = tile_.codes[plan_.group][row];
    if (faults_[row] != 0 && group >= 0) omissions_.dropped_groups.push_back(group);
  }
}

bool TileBuilder::is_missing(Index input, Index row) const {
  const auto* levels = std::get_if<LevelColumn>(inputs_[input]);
  return levels != nullptr ? levels->codes[first_ + row] < 0 : std::isnan(slots_[input].high[row]);
}

void TileBuilder::refuse(Index row) const {
  const std::string place = part_.locate(first_ + row);
  for (const Index input : plan_.inputs_used) {
    const std::string column = place + ", column " + quote(plan_.inputs[input].name);
    if (is_missing(input, row)) {
      throw DataError(column +
                      ": the value is missing. Pass missing='drop' to leave such rows out.");
    }
    if (!plan_.is_level_input(input) && std::isinf(slots_[input].high[row])) {
      throw DataError(column + ": the value is infinite. Correct it, or mark it as missing.");
    }
  }
  for (const Step& step : plan_.steps) {
    for (const Values& slot : std::span(slots_).subspan(step.first_slot, step.width)) {
      if (std::isfinite(slot.high[row])) continue;
      if (!step.operation.apply) {
        const auto& [codes, labels] = levels(step.arguments[0]);
        throw DataError(
            place + ": " + quote(step.text) +
            " was placed by each group's own rows, and the group " +
            quote((*labels)[codes[first_ + row]]) +
            " is new. Fit all the rows again, or give bounds and knots that all groups share.");
      }
      std::string given;
      for (const Index argument : step.arguments) {
        given += (given.empty() ? " for " : ", ") + number_label(slots_[argument].high[row]);
      }
      throw DataError(place + ": " + quote(step.text) + " is " +
                      (std::isnan(slot.high[row]) ? "not defined" : "infinite") + given +
                      ". Change the term, or leave such rows out with `where`.");
    }
  }
  throw DataError(place + ": a value is not finite");
}

}  // namespace gramfit
