#include "columns/levels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include "columns/key_table.hpp"

namespace gramfit {
namespace {

std::uint32_t hash_text(std::string_view text) {
  std::uint64_t hash = text.size();
  for (; text.size() >= sizeof hash; text.remove_prefix(sizeof hash)) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data(), sizeof word);
    hash = mix_bits(hash ^ word);
  }
  for (const char character : text)
    hash = std::rotl(hash, 8) ^ static_cast<std::uint8_t>(character);
  return static_cast<std::uint32_t>(mix_bits(hash));
}

}  // namespace

std::size_t LevelTable::slot_of(std::string_view label, std::uint32_t hash) const {
  for (std::size_t place = hash;; ++place) {
    const Slot& slot = slots_[place & (slots_.size() - 1)];
    if (slot.code < 0 || (slot.hash == hash && labels_[slot.code] == label)) {
      return place & (slots_.size() - 1);
    }
  }
}

void LevelTable::grow() {
  const std::size_t length = std::max<std::size_t>(16, 2 * slots_.size());
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(length))) {
    if (slot.code < 0) continue;
    std::size_t place = slot.hash;
    while (slots_[place & (length - 1)].code >= 0) ++place;
    slots_[place & (length - 1)] = slot;
  }
}

std::int32_t LevelTable::add(std::string_view label) {
  if (4 * labels_.size() >= slots_.size()) grow();
  const std::uint32_t hash = hash_text(label);
  Slot& slot = slots_[slot_of(label, hash)];
  if (slot.code < 0) {
    labels_.emplace_back(label);
    slot = {static_cast<std::int32_t>(size() - 1), hash};
  }
  return slot.code;
}

std::int32_t LevelTable::find(std::string_view label) const {
  return slots_.empty() ? -1 : slots_[slot_of(label, hash_text(label))].code;
}

void LevelTable::clear() {
  labels_.clear();
  std::ranges::fill(slots_, Slot{});
}

std::string number_label(double value) {
  if (std::abs(value) < 0x1p63 && value == std::trunc(value)) {
    return std::to_string(static_cast<std::int64_t>(value));
  }
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

namespace {

std::string word_label(std::uint64_t word, bool is_signed) {
  return is_signed ? std::to_string(static_cast<std::int64_t>(word)) : std::to_string(word);
}

}  // namespace

void LevelBuffer::encode(const NumberColumn& column, Index first, Index count) {
  const bool is_signed = column.type == NumberType::int64;
  const bool exceeds_double =
      column.ticks_per_day == 0 && (is_signed || column.type == NumberType::uint64);
  codes.resize(count);
  KeyTable<std::uint64_t> seen;
  std::vector<std::int32_t> code_of_key;
  // Most levels are small whole numbers, which need no hashing.
  std::vector<std::int32_t> code_of_whole;
  const auto most_whole = static_cast<double>(std::max<Index>(count, 256));
  std::array<double, 512> values{};
  for (Index start = 0; start < count; start += std::ssize(values)) {
    const Index length = std::min(std::ssize(values), count - start);
    read_numbers(column, first + start, length, values.data());
    for (Index i = 0; i < length; ++i) {
      if (values[i] >= 0 && values[i] < most_whole && values[i] == std::trunc(values[i])) {
        const auto whole = static_cast<Index>(values[i]);
        if (whole >= std::ssize(code_of_whole)) code_of_whole.resize(whole + 1, -1);
        if (code_of_whole[whole] < 0) code_of_whole[whole] = table.add(number_label(values[i]));
        codes[start + i] = code_of_whole[whole];
        continue;
      }
      if (std::isnan(values[i])) {
        codes[start + i] = -1;
        continue;
      }
      const std::uint64_t key = exceeds_double ? read_word(column, first + start + i)
                                               : std::bit_cast<std::uint64_t>(values[i]);
      const std::int32_t number = seen.add(&key);
      if (number == std::ssize(code_of_key)) {
        code_of_key.push_back(
            table.add(exceeds_double ? word_label(key, is_signed) : number_label(values[i])));
      }
      codes[start + i] = code_of_key[number];
    }
  }
}

}  // namespace gramfit
