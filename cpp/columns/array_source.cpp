#include "columns/array_source.hpp"

#include <algorithm>
#include <utility>

#include "columns/levels.hpp"

namespace gramfit {
namespace {

class ArrayPart final : public Part {
 public:
  ArrayPart(std::shared_ptr<const Arrays> arrays, Index first, Index rows)
      : arrays_(std::move(arrays)), first_(first), batch_{rows, {}} {}

  const Batch& decode() override {
    batch_.columns = arrays_->batch.columns;
    batch_.first_row = arrays_->first_row + first_;
    if (arrays_->first_row == 0) batch_.whole = {arrays_, &arrays_->batch};
    for (Column& column : batch_.columns) {
      if (auto* numbers = std::get_if<NumberColumn>(&column)) {
        numbers->data += first_ * numbers->stride;
        numbers->validity_offset += first_;
      } else {
        std::get<LevelColumn>(column).codes += first_;
      }
    }
    levels_.reserve(arrays_->as_levels.size());
    for (const Index position : arrays_->as_levels) {
      Column& column = batch_.columns.at(position);
      levels_.emplace_back().encode(std::get<NumberColumn>(column), 0, batch_.rows);
      column = levels_.back().view();
    }
    return batch_;
  }

  std::string locate(Index row) const override {
    const std::string place = "row " + std::to_string(arrays_->first_row + first_ + row);
    return arrays_->name.empty() ? place : arrays_->name + ", " + place;
  }

  Index bytes() const override {
    return batch_.rows * std::ssize(arrays_->batch.columns) * Index{sizeof(double)};
  }

 private:
  std::shared_ptr<const Arrays> arrays_;
  Index first_;
  Batch batch_;
  std::vector<LevelBuffer> levels_;
};

class ArraySource final : public Source {
 public:
  explicit ArraySource(Arrays arrays) : arrays_(std::make_shared<Arrays>(std::move(arrays))) {}

  std::unique_ptr<Part> next(Index least_rows) override {
    if (exhausted()) return nullptr;
    const Batch& whole = arrays_->batch;
    const Index rows = std::min(whole.rows - position_,
                                rows_per_part(whole.rows, std::ssize(whole.columns), least_rows));
    return std::make_unique<ArrayPart>(arrays_, std::exchange(position_, position_ + rows), rows);
  }

  bool exhausted() const { return position_ == arrays_->batch.rows; }

 private:
  std::shared_ptr<const Arrays> arrays_;
  Index position_ = 0;
};

}  // namespace

std::shared_ptr<Source> make_array_source(Arrays arrays) {
  return std::make_shared<ArraySource>(std::move(arrays));
}

}  // namespace gramfit
