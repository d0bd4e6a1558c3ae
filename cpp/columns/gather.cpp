#include "columns/gather.hpp"

#include <algorithm>

#include "columns/sparse_block.hpp"
#include "kernels/pack_rows.hpp"

namespace gramfit {

// Rarer columns have none, and go through `read_numbers` first.
Gatherer::Packer Gatherer::find_packer(const NumberColumn& column) {
  const auto packer_of = []<typename Number>(Number) {
    return Packer{pack<Number>, pack_rows<Number>, sizeof(Number)};
  };
  if (column.swapped || column.validity != nullptr || column.ticks_per_day != 0) return {};
  switch (column.type) {
    case NumberType::float64:
      return packer_of(double{});
    case NumberType::float32:
      return packer_of(float{});
    case NumberType::int64:
      return packer_of(std::int64_t{});
    case NumberType::int32:
      return packer_of(std::int32_t{});
    default:
      return {};
  }
}

// The columns of one sparse matrix make a run in any order.
void Gatherer::add_sparse(const NumberColumn& column) {
  if (runs_.empty() || runs_.back().first.sparse != column.sparse ||
      runs_.back().places[column.sparse_column] >= 0) {
    runs_.push_back({column, 0, {}, std::vector<std::int32_t>(column.sparse->width, -1)});
  }
  Run& run = runs_.back();
  run.places[column.sparse_column] = static_cast<std::int32_t>(run.width++);
}

void Gatherer::add(const NumberColumn& column) {
  if (column.sparse != nullptr) {
    add_sparse(column);
    return;
  }
  const Packer packer = find_packer(column);
  if (runs_.empty()) {
    runs_.reserve(4);
  } else {
    Run& last = runs_.back();
    if (packer.pack != nullptr && packer.pack == last.packer.pack &&
        column.stride == last.first.stride &&
        column.data == last.first.data + (last.width * packer.size)) {
      ++last.width;
      return;
    }
  }
  runs_.push_back({column, 1, packer, {}});
}

bool Gatherer::gather(Index first, Index count, Destination to, Index fetched_rows) const {
  const Index spare_rows = rows_ - first - count;
  bool finite = true;
  for (const Run& run : runs_) {
    const auto& [column, width, packer, places] = run;
    if (order_ != nullptr) {
      finite &= packer.pack_rows({column.data, column.stride, width, count}, order_ + first, to);
    } else if (packer.pack != nullptr) {
      finite &= packer.pack({column.data + (first * column.stride), column.stride, width, count,
                             spare_rows, run.is_dense() ? std::min(fetched_rows, spare_rows) : 0},
                            to);
    } else if (column.sparse != nullptr) {
      for (Index j = 0; j < width; ++j) std::fill_n(to.data + (j * to.stride), count, 0);
      column.sparse->scatter(places, first, count, to.data, to.stride);
      for (Index j = 0; j < width; ++j) {
        double* values = to.data + (j * to.stride);
        finite &= copy_column(values, count, {values, to.stride, to.shift + j, to.scale});
      }
    } else {
      read_numbers(column, first, count, to.data);
      finite &= copy_column(to.data, count, to);
    }
    for (Index j = 0; j < width; ++j, to.data += to.stride, ++to.shift) {
      for (Index row = count; row % row_padding != 0; ++row) to.data[row] = 0;
    }
  }
  return finite;
}

bool Gatherer::lies_in_rows() const {
  constexpr Index most_runs = 4;
  return std::ssize(runs_) <= most_runs &&
         std::ranges::all_of(runs_, [](const Run& run) { return run.packer.pack != nullptr; });
}

Gatherer Gatherer::in_order(const std::int32_t* order) const {
  Gatherer result = *this;
  result.order_ = order;
  return result;
}

std::vector<Gatherer> Gatherer::split(Index leading, Index width) const {
  const Gatherer none = Gatherer(rows_).in_order(order_);
  std::vector<Gatherer> result{none};
  Index room = leading;
  for (const Run& run : runs_) {
    for (Index done = 0; done < run.width;) {
      if (room == 0) {
        result.push_back(none);
        room = width;
      }
      Run& cut = result.back().runs_.emplace_back(run);
      cut.width = std::min(room, run.width - done);
      cut.first.data += done * run.packer.size;
      for (std::int32_t& place : cut.places) {
        place = place >= done && place < done + cut.width ? place - static_cast<int>(done) : -1;
      }
      done += cut.width;
      room -= cut.width;
    }
  }
  return result;
}

std::optional<Strip> Gatherer::in_place(Index first, Index count) const {
  if (runs_.size() != 1 || order_ != nullptr) return std::nullopt;
  const auto& [column, width, packer, places] = runs_.front();
  if (packer.pack == nullptr || column.type != NumberType::float64) return std::nullopt;
  return Strip{column.data + (first * column.stride), column.stride, width, count};
}

void Gatherer::list_all_lines(Index first, Index count, Lines& lines) const {
  list_lines(first, count, lines);
  for (const Run& run : runs_) {
    if (run.is_dense() || run.packer.pack == nullptr) continue;
    for (Index row = first; row < std::min(first + count, rows_); ++row) {
      lines.add(run.first.data + (row * run.first.stride), run.width * run.packer.size);
    }
  }
}

void Gatherer::list_lines(Index first, Index count, Lines& lines) const {
  count = std::min(count, rows_ - first);
  for (const Run& run : runs_) {
    if (count <= 0 || !run.is_dense()) continue;
    lines.add(run.first.data + (first * run.first.stride), count * run.first.stride);
  }
}

bool copy_column(const double* values, Index count, const Destination& to) {
  return pack<double>({NumberColumn::of(values).data, sizeof(double), 1, count}, to);
}

}  // namespace gramfit
