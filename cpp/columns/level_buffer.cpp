#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <string>

#include "columns/key_table.hpp"
#include "columns/levels.hpp"

namespace gramfit {
namespace {

constexpr Index rows_at_once = 512;

bool exceeds_double(const NumberColumn& column) {
  return column.ticks_per_day == 0 && column.sparse == nullptr &&
         (column.type == NumberType::int64 || column.type == NumberType::uint64);
}

// Some rows of a column, as integers where they can be labels as such.
struct Numbers {
  Numbers(const NumberColumn& column, Index first, Index count) {
    const bool are_words = exceeds_double(column);
    const bool are_plain_words = are_words && column.validity == nullptr;
    if (!are_plain_words) read_numbers(column, first, count, values.data());
    Index others = 0;
    if (are_words) {
      read_words(column, first, count);
      const std::int64_t least = column.type == NumberType::int64 ? LabelView::least_number : 0;
      for (Index i = 0; i < count; ++i) others += Index{wholes[i] < least};
    } else {
      for (Index i = 0; i < count; ++i) {
        const double value = std::abs(values[i]) < 0x1p62 ? values[i] : 0;
        wholes[i] = static_cast<std::int64_t>(value);
        others += Index{static_cast<double>(wholes[i]) != values[i] && !std::isnan(values[i])};
      }
    }
    are_whole = others == 0;
    for (Index i = 0; !are_plain_words && i < count; ++i) missing += Index{std::isnan(values[i])};
  }

  void read_words(const NumberColumn& column, Index first, Index count) {
    if (!column.swapped && column.stride == sizeof(std::int64_t)) {
      std::memcpy(wholes.data(), column.data + (first * column.stride), count * column.stride);
      return;
    }
    for (Index i = 0; i < count; ++i) {
      wholes[i] = static_cast<std::int64_t>(read_word(column, first + i));
    }
  }

  bool lacks(Index i) const { return missing > 0 && std::isnan(values[i]); }

  std::array<double, rows_at_once> values;
  std::array<std::int64_t, rows_at_once> wholes;
  bool are_whole;
  Index missing = 0;
};

// A missing row stands in for the first that is present, and so adds no label.
void encode_wholes(Numbers& numbers, Index count, Index coming, LevelTable& table,
                   std::int32_t* codes) {
  const bool has_gaps = numbers.missing > 0;
  if (numbers.missing < count) {
    Index present = 0;
    while (numbers.lacks(present)) ++present;
    const std::int64_t stand_in = numbers.wholes[present];
    for (Index i = 0; has_gaps && i < count; ++i) {
      numbers.wholes[i] = std::isnan(numbers.values[i]) ? stand_in : numbers.wholes[i];
    }
    table.add_each(std::span(numbers.wholes).first(count), codes, coming);
  }
  for (Index i = 0; has_gaps && i < count; ++i) {
    codes[i] = std::isnan(numbers.values[i]) ? -1 : codes[i];
  }
}

std::string label_of_bits(const NumberColumn& column, std::uint64_t bits) {
  if (!exceeds_double(column)) return number_label(std::bit_cast<double>(bits));
  return column.type == NumberType::int64 ? std::to_string(static_cast<std::int64_t>(bits))
                                          : std::to_string(bits);
}

}  // namespace

void LevelBuffer::encode(const NumberColumn& column, Index first, Index count) {
  codes.resize(count);
  KeyTable<std::uint64_t> spelt;  // the bits of values that went through text
  std::vector<std::int32_t> code_of_spelt;
  for (Index start = 0; start < count; start += rows_at_once) {
    const Index length = std::min(rows_at_once, count - start);
    Numbers numbers(column, first + start, length);
    // The next rows can come from memory while these are looked up.
    const Index next = first + start + length;
    const Index coming = std::min(rows_at_once, count - start - length);
    for (Index i = 0; column.sparse == nullptr && i < coming; i += 8)
      __builtin_prefetch(column.data + ((next + i) * column.stride), 0, 2);
    if (numbers.are_whole) {
      encode_wholes(numbers, length, count - start, table, &codes[start]);
      continue;
    }
    for (Index i = 0; i < length; ++i) {
      codes[start + i] = -1;
      if (numbers.lacks(i)) continue;
      const auto bits = exceeds_double(column) ? static_cast<std::uint64_t>(numbers.wholes[i])
                                               : std::bit_cast<std::uint64_t>(numbers.values[i]);
      const std::int32_t number = spelt.add(&bits);
      if (number == std::ssize(code_of_spelt)) {
        code_of_spelt.push_back(table.add(label_of_bits(column, bits)));
      }
      codes[start + i] = code_of_spelt[number];
    }
  }
}

}  // namespace gramfit
