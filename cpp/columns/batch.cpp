#include "columns/batch.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "columns/sparse_block.hpp"

namespace gramfit {
namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = (bits / 1024) % 32;
    const int fraction = bits % 1024;
    double size = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
    if (exponent == 31) size = fraction == 0 ? std::numeric_limits<double>::infinity() : missing;
    return bits >= 0x8000 ? -size : size;
  }
};

template <typename Value>
void convert(const NumberColumn& column, Index first, Index count, double* out) {
  const std::byte* data = column.data + (first * column.stride);
  const auto read_at = [=](Index stride) {
    for (Index row = 0; row < count; ++row) {
      Value value;
      std::memcpy(&value, data + (row * stride), sizeof value);
      out[row] = static_cast<double>(value);
    }
  };
  if (column.swapped) {
    for (Index row = 0; row < count; ++row) {
      std::array<std::byte, sizeof(Value)> bytes{};
      std::reverse_copy(data + (row * column.stride), data + (row * column.stride) + sizeof(Value),
                        bytes.begin());
      out[row] = static_cast<double>(std::bit_cast<Value>(bytes));
    }
  } else if (column.stride == sizeof(Value)) {
    read_at(sizeof(Value));  // a constant stride vectorises
  } else {
    read_at(column.stride);
  }
}

auto converter(NumberType type) {
  constexpr std::array converters = {
      convert<std::int8_t>,  convert<std::int16_t>,  convert<std::int32_t>,  convert<std::int64_t>,
      convert<std::uint8_t>, convert<std::uint16_t>, convert<std::uint32_t>, convert<std::uint64_t>,
      convert<Half>,         convert<float>,         convert<double>,        convert<long double>};
  return converters[static_cast<std::size_t>(type)];
}

// A count of nanoseconds has more digits than a double. Rounded first, it would give an instant
// another value than it has in any other unit, or as text.
void read_nanoseconds(const NumberColumn& column, Index first, Index count, double* out) {
  const auto read_with = [=](auto ticks_at) {
    for (Index row = 0; row < count; ++row) {
      const std::uint64_t ticks = ticks_at(first + row);
      const auto rounded = static_cast<double>(static_cast<std::int64_t>(ticks));
      // Nearly the whole microseconds, which leave an exact and small rest.
      const double whole = std::trunc(rounded * 1e-3);
      const auto rest = static_cast<std::int64_t>(
          ticks - (1000 * static_cast<std::uint64_t>(static_cast<std::int64_t>(whole))));
      const double days = (whole + (static_cast<double>(rest) * 1e-3)) / 86'400e6;
      out[row] = rounded == -0x1p63 ? missing : days;
    }
  };
  if (column.swapped || column.stride != sizeof(std::uint64_t)) {
    read_with([&](Index row) { return read_word(column, row); });
  } else {
    read_with([data = column.data](Index row) {  // a constant stride vectorises
      std::uint64_t ticks = 0;
      std::memcpy(&ticks, data + (row * Index{sizeof ticks}), sizeof ticks);
      return ticks;
    });
  }
}

void blank_invalid(const NumberColumn& column, Index first, Index count, double* out) {
  for (Index row = 0; row < count; ++row) {
    const Index bit = column.validity_offset + first + row;
    const unsigned byte = column.validity[bit / 8];
    if (byte == 0xff) {
      row += 7 - (bit % 8);
    } else if (((byte >> static_cast<unsigned>(bit % 8)) & 1U) == 0) {
      out[row] = missing;
    }
  }
}

}  // namespace

std::uint64_t read_word(const NumberColumn& column, Index row) {
  std::array<std::byte, sizeof(std::uint64_t)> bytes{};
  std::memcpy(bytes.data(), column.data + (row * column.stride), bytes.size());
  if (column.swapped) std::ranges::reverse(bytes);
  return std::bit_cast<std::uint64_t>(bytes);
}

void read_numbers(const NumberColumn& column, Index first, Index count, double* out) {
  if (column.sparse != nullptr) {
    column.sparse->read_column(column.sparse_column, first, count, out);
  } else if (const double ticks = column.ticks_per_day; ticks == 86'400e9) {
    read_nanoseconds(column, first, count, out);
  } else {
    converter(column.type)(column, first, count, out);
    for (Index row = 0; ticks != 0 && row < count; ++row) {
      out[row] = out[row] == -0x1p63 ? missing : out[row] / ticks;
    }
  }
  if (column.validity != nullptr) blank_invalid(column, first, count, out);
}

}  // namespace gramfit
