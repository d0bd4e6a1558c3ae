#include "columns/levels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "columns/key_table.hpp"

namespace gramfit {
namespace {

std::uint64_t hash_text(std::string_view text) {
  std::uint64_t hash = text.size();
  for (; text.size() >= sizeof hash; text.remove_prefix(sizeof hash)) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data(), sizeof word);
    hash = mix_bits(hash ^ word);
  }
  for (const char character : text)
    hash = std::rotl(hash, 8) ^ static_cast<std::uint8_t>(character);
  return mix_bits(hash);
}

std::uint64_t read_word(const NumberColumn& column, Index row) {
  std::array<std::byte, sizeof(std::uint64_t)> bytes{};
  std::memcpy(bytes.data(), column.data + (row * column.stride), bytes.size());
  if (column.swapped) std::ranges::reverse(bytes);
  return std::bit_cast<std::uint64_t>(bytes);
}

}  // namespace

std::size_t LevelTable::slot_of(std::string_view label) const {
  for (std::uint64_t hash = hash_text(label);; ++hash) {
    const std::size_t slot = hash & (slots_.size() - 1);
    if (slots_[slot] < 0 || labels_[slots_[slot]] == label) return slot;
  }
}

std::int32_t LevelTable::add(std::string_view label) {
  if (4 * labels_.size() >= slots_.size()) {
    slots_.assign(std::max<std::size_t>(16, 2 * slots_.size()), -1);
    for (std::int32_t code = 0; code < size(); ++code) slots_[slot_of(labels_[code])] = code;
  }
  std::int32_t& slot = slots_[slot_of(label)];
  if (slot < 0) {
    labels_.emplace_back(label);
    slot = static_cast<std::int32_t>(size() - 1);
  }
  return slot;
}

std::int32_t LevelTable::find(std::string_view label) const {
  return slots_.empty() ? -1 : slots_[slot_of(label)];
}

void LevelTable::clear() {
  labels_.clear();
  std::ranges::fill(slots_, -1);
}

std::string number_label(double value) {
  if (std::abs(value) < 0x1p63 && value == std::trunc(value)) {
    return std::to_string(static_cast<std::int64_t>(value));
  }
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

void LevelBuffer::encode(const NumberColumn& column, Index first, Index count) {
  const bool is_signed = column.type == NumberType::int64;
  const bool exceeds_double =
      column.ticks_per_day == 0 && (is_signed || column.type == NumberType::uint64);
  codes.resize(count);
  KeyTable<std::uint64_t> seen;
  std::vector<std::int32_t> code_of_key;
  std::array<double, 512> values{};
  for (Index start = 0; start < count; start += std::ssize(values)) {
    const Index length = std::min(std::ssize(values), count - start);
    read_numbers(column, first + start, length, values.data());
    for (Index i = 0; i < length; ++i) {
      if (std::isnan(values[i])) {
        codes[start + i] = -1;
        continue;
      }
      const std::uint64_t key = exceeds_double ? read_word(column, first + start + i)
                                               : std::bit_cast<std::uint64_t>(values[i]);
      const std::int32_t number = seen.add(&key);
      if (number == std::ssize(code_of_key)) {
        std::string label;
        if (!exceeds_double) {
          label = number_label(values[i]);
        } else {
          label = is_signed ? std::to_string(static_cast<std::int64_t>(key)) : std::to_string(key);
        }
        code_of_key.push_back(table.add(label));
      }
      codes[start + i] = code_of_key[number];
    }
  }
}

}  // namespace gramfit
