#include "columns/gather.hpp"

#include <algorithm>
#include <cstdlib>

namespace gramfit {
namespace {

struct Packer {
  bool (*pack)(const Strip&, const Destination&) = nullptr;
  Index size = 0;
};

template <typename Number>
constexpr Packer packer_of{pack<Number>, sizeof(Number)};

// Rarer columns have none, and go through `read_numbers` first.
Packer find_packer(const NumberColumn& column) {
  if (column.swapped || column.validity != nullptr || column.ticks_per_day != 0) return {};
  switch (column.type) {
    case NumberType::float64:
      return packer_of<double>;
    case NumberType::float32:
      return packer_of<float>;
    case NumberType::int64:
      return packer_of<std::int64_t>;
    case NumberType::int32:
      return packer_of<std::int32_t>;
    default:
      return {};
  }
}

}  // namespace

void Gatherer::add(const NumberColumn& column) {
  if (runs_.empty()) {
    runs_.reserve(4);
  } else {
    Run& last = runs_.back();
    const Index size = find_packer(column).size;
    if (size != 0 && find_packer(last.first).size == size && column.type == last.first.type &&
        column.stride == last.first.stride &&
        column.data == last.first.data + (last.width * size)) {
      ++last.width;
      return;
    }
  }
  runs_.push_back({column, 1});
}

bool Gatherer::gather(Index first, Index count, Destination to) const {
  bool finite = true;
  for (const auto& [column, width] : runs_) {
    if (const Packer packer = find_packer(column); packer.pack != nullptr) {
      finite &=
          packer.pack({column.data + (first * column.stride), column.stride, width, count}, to);
    } else {
      read_numbers(column, first, count, to.data);
      finite &= pack<double>({NumberColumn::of(to.data).data, sizeof(double), 1, count}, to);
    }
    for (Index j = 0; j < width; ++j, to.data += to.stride, ++to.shift) {
      for (Index row = count; row % row_padding != 0; ++row) to.data[row] = 0;
    }
  }
  return finite;
}

void Gatherer::list_lines(Index first, Index count, std::vector<const std::byte*>& lines) const {
  constexpr Index line = 64;
  for (const auto& [column, width] : runs_) {
    // Rows that lie far apart are mostly bytes that are not wanted.
    if (column.stride <= 0 || column.stride > (width * Index{sizeof(double)}) + line) continue;
    const std::byte* start = column.data + (first * column.stride);
    const auto known = std::ssize(lines);
    const Index added = count * column.stride / line;
    lines.resize(known + added);
    for (Index i = 0; i < added; ++i) lines[known + i] = start + (i * line);
  }
}

}  // namespace gramfit
