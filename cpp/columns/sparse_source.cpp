#include "columns/sparse_source.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "columns/errors.hpp"
#include "columns/sparse_block.hpp"

namespace gramfit {
namespace {

// A pass may hold a part's rows with their zeros, so parts are cut as if this share were stored.
constexpr Index most_columns_per_value = 16;

struct Selection {
  SparseMatrix matrix;
  std::vector<std::int32_t> wanted;
};

Index size_of(const SparseMatrix::Indices& indices) {
  return std::visit([](auto each) { return std::ssize(each); }, indices);
}

void require_sound(bool is_sound) {
  if (is_sound) return;
  throw DataError(
      "the sparse matrix's indices are out of range or out of order. If they were changed in "
      "place, build the matrix again.");
}

// Whether the columns exist, and fail to ascend only where a row starts.
template <typename Integer>
bool are_sound(std::span<const Integer> columns, std::span<const Index> starts, Index width) {
  if (columns.empty()) return true;
  Integer least = columns[0];
  Integer most = columns[0];
  Index descents = 0;
  for (std::size_t i = 1; i < columns.size(); ++i) {
    least = std::min(least, columns[i]);
    most = std::max(most, columns[i]);
    descents += columns[i] <= columns[i - 1] ? 1 : 0;
  }
  for (std::size_t row = 1; row + 1 < starts.size(); ++row) {
    const Index i = starts[row];
    if (i > 0 && i < starts[row + 1]) descents -= columns[i] <= columns[i - 1] ? 1 : 0;
  }
  return least >= 0 && most < width && descents == 0;
}

class SparsePart final : public Part {
 public:
  SparsePart(std::shared_ptr<const Selection> selection, Index first, Index rows)
      : selection_(std::move(selection)), batch_{rows, {}, first} {}

  const Batch& decode() override {
    const SparseMatrix& matrix = selection_->matrix;
    const Index offset = read_starts(matrix);
    block_.width = matrix.width;
    block_.starts = starts_;
    std::visit([&](auto all) { read_columns(all.subspan(offset, block_.stored())); },
               matrix.columns);
    read_values(matrix.values, offset);
    batch_.columns.reserve(selection_->wanted.size());
    for (const std::int32_t column : selection_->wanted) {
      batch_.columns.emplace_back(NumberColumn{
          .stride = 0, .type = matrix.values.type, .sparse = &block_, .sparse_column = column});
    }
    return batch_;
  }

  std::string locate(Index row) const override {
    return "row " + std::to_string(batch_.first_row + row);
  }

  Index bytes() const override {
    return batch_.rows * std::ssize(selection_->wanted) * Index{sizeof(double)};
  }

 private:
  // Gives the position of the part's first entry in the matrix.
  Index read_starts(const SparseMatrix& matrix) {
    std::visit(
        [&](auto all) {
          const auto own = all.subspan(batch_.first_row, batch_.rows + 1);
          starts_.assign(own.begin(), own.end());
        },
        matrix.starts);
    const Index offset = starts_.front();
    require_sound(offset >= 0 && std::ranges::is_sorted(starts_) &&
                  starts_.back() <= size_of(matrix.columns));
    for (Index& start : starts_) start -= offset;
    return offset;
  }

  template <typename Integer>
  void read_columns(std::span<const Integer> columns) {
    require_sound(are_sound(columns, starts_, block_.width));
    if constexpr (std::is_same_v<Integer, std::int32_t>) {
      block_.columns = columns.data();
    } else {
      columns_.assign(columns.begin(), columns.end());
      block_.columns = columns_.data();
    }
  }

  void read_values(const NumberColumn& values, Index offset) {
    if (values.type == NumberType::float64 && !values.swapped && values.stride == sizeof(double) &&
        reinterpret_cast<std::uintptr_t>(values.data) % alignof(double) == 0) {
      block_.values = reinterpret_cast<const double*>(values.data) + offset;
      return;
    }
    values_.resize(block_.stored());
    read_numbers(values, offset, block_.stored(), values_.data());
    block_.values = values_.data();
  }

  std::shared_ptr<const Selection> selection_;
  Batch batch_;
  SparseBlock block_;
  std::vector<Index> starts_;
  std::vector<std::int32_t> columns_;
  std::vector<double> values_;
};

class SparseSource final : public Source {
 public:
  explicit SparseSource(Selection selection)
      : selection_(std::make_shared<Selection>(std::move(selection))) {}

  std::unique_ptr<Part> next(Index least_rows) override {
    const auto& [matrix, wanted] = *selection_;
    if (position_ == matrix.rows) return nullptr;
    const Index per_row = std::max(size_of(matrix.columns) / matrix.rows,
                                   std::ssize(wanted) / most_columns_per_value);
    const Index rows =
        std::min(matrix.rows - position_, rows_per_part(matrix.rows, per_row, least_rows));
    return std::make_unique<SparsePart>(selection_, std::exchange(position_, position_ + rows),
                                        rows);
  }

 private:
  std::shared_ptr<const Selection> selection_;
  Index position_ = 0;
};

}  // namespace

std::shared_ptr<Source> make_sparse_source(SparseMatrix matrix, std::vector<std::int32_t> wanted) {
  const auto exists = [&](Index column) { return column >= 0 && column < matrix.width; };
  require_sound(matrix.rows >= 0 && size_of(matrix.starts) == matrix.rows + 1 &&
                matrix.width <= std::numeric_limits<std::int32_t>::max() &&
                std::ranges::all_of(wanted, exists));
  return std::make_shared<SparseSource>(Selection{std::move(matrix), std::move(wanted)});
}

}  // namespace gramfit
