#include "columns/batch.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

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

void read_numbers(const NumberColumn& column, Index first, Index count, double* out) {
  converter(column.type)(column, first, count, out);
  if (const double ticks = column.ticks_per_day; ticks != 0) {
    for (Index row = 0; row < count; ++row) {
      out[row] = out[row] == -0x1p63 ? missing : out[row] / ticks;
    }
  }
  if (column.validity != nullptr) blank_invalid(column, first, count, out);
}

}  // namespace gramfit
