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

// A count of nanoseconds has more digits than a double. Rounded first, it would give an instant
// another value than it has in any other unit, or as text.
void read_nanoseconds(const NumberColumn& column, Index first, Index count, double* out) {
  constexpr std::int64_t second = 1'000'000'000;
  for (Index row = 0; row < count; ++row) {
    const auto ticks = static_cast<std::int64_t>(read_word(column, first + row));
    const std::int64_t seconds = (ticks / second) - (ticks % second < 0 ? 1 : 0);
    const std::int64_t rest = (ticks % second) + (ticks % second < 0 ? second : 0);
    // Within the first second, as short durations are, the sum below would cancel.
    const double microseconds =
        seconds == -1 ? static_cast<double>(ticks) / 1e3
                      : (static_cast<double>(seconds) * 1e6) + (static_cast<double>(rest) / 1e3);
    out[row] =
        ticks == std::numeric_limits<std::int64_t>::min() ? missing : microseconds / 86'400e6;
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
  if (const double ticks = column.ticks_per_day; ticks == 86'400e9) {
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
