#include "columns/arrow_column.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>
#include <utility>

#include "columns/errors.hpp"

namespace gramfit {
namespace {

template <typename Value>
Value load(const void* buffer, Index position) {
  Value value;
  std::memcpy(&value, static_cast<const char*>(buffer) + (position * sizeof value), sizeof value);
  return value;
}

bool bit_at(const void* bitmap, Index position) {
  const auto bit = static_cast<std::size_t>(position);
  const unsigned byte = load<std::uint8_t>(bitmap, static_cast<Index>(bit / 8));
  return ((byte >> (bit % 8)) & 1U) != 0;
}

void unpack_inverted(const void* bitmap, Index first, Index count, bool* out) {
  static constexpr auto zeros_of_byte = [] {
    std::array<std::array<bool, 8>, 256> table{};
    for (unsigned byte = 0; byte < 256; ++byte) {
      for (unsigned bit = 0; bit < 8; ++bit) table[byte][bit] = ((byte >> bit) & 1U) == 0;
    }
    return table;
  }();
  Index i = 0;
  for (; i < count && (first + i) % 8 != 0; ++i) out[i] = !bit_at(bitmap, first + i);
  for (; i + 8 <= count; i += 8) {
    std::memcpy(out + i, zeros_of_byte[load<std::uint8_t>(bitmap, (first + i) / 8)].data(), 8);
  }
  for (; i < count; ++i) out[i] = !bit_at(bitmap, first + i);
}

bool has_nulls(const ArrowArray& array) {
  return array.null_count != 0 && array.n_buffers > 0 && array.buffers[0] != nullptr;
}

bool is_null(const ArrowArray& array, Index position) {
  return has_nulls(array) && !bit_at(array.buffers[0], position);
}

Index index_at(const void* indices, char format, Index position) {
  switch (format) {
    case 'c':
    case 'C':
      return load<std::uint8_t>(indices, position);
    case 's':
    case 'S':
      return load<std::uint16_t>(indices, position);
    case 'i':
    case 'I':
      return load<std::uint32_t>(indices, position);
    default:
      return load<std::int64_t>(indices, position);
  }
}

template <typename Offset>
std::string_view text_between_offsets(const ArrowArray& array, Index position) {
  const auto start = load<Offset>(array.buffers[1], position);
  const auto end = load<Offset>(array.buffers[1], position + 1);
  const auto* text = static_cast<const char*>(array.buffers[2]);
  return {text + start, static_cast<std::size_t>(end - start)};
}

// A view is four 32-bit words: the length, then the text if it fits, or else where it is.
std::string_view text_in_view(const ArrowArray& array, Index position) {
  constexpr std::size_t longest_inline = 12;
  const char* view = static_cast<const char*>(array.buffers[1]) + (16 * position);
  const std::size_t length = load<std::uint32_t>(view, 0);
  if (length <= longest_inline) return {view + 4, length};
  const void* buffer = array.buffers[2 + load<std::int32_t>(view, 2)];
  return {static_cast<const char*>(buffer) + load<std::int32_t>(view, 3), length};
}

std::string_view text_at(const ArrowArray& array, char format, Index position) {
  if (format == 'v') return text_in_view(array, position);
  return format == 'u' ? text_between_offsets<std::int32_t>(array, position)
                       : text_between_offsets<std::int64_t>(array, position);
}

}  // namespace

ArrowColumn::ArrowColumn(std::string format, char index_format)
    : format_(std::move(format)), index_format_(index_format) {}

void ArrowColumn::append(std::shared_ptr<const ArrowArray> array, Index offset, Index length) {
  if (length == 0) return;
  offset += array->offset;
  pieces_.push_back({std::move(array), offset});
  starts_.push_back(rows() + length);
}

template <typename Visit>
void ArrowColumn::for_each_piece(Index first, Index count, Visit visit) const {
  auto number = std::ranges::upper_bound(starts_, first) - starts_.begin() - 1;
  for (Index done = 0; done < count; ++number) {
    const Piece& piece = pieces_.at(number);
    const Index length = std::min(count - done, starts_[number + 1] - first - done);
    visit(*piece.array, piece.offset + first + done - starts_[number], length, done);
    done += length;
  }
}

Index ArrowColumn::value_position(const ArrowArray& array, Index position) const {
  if (is_null(array, position)) return -1;
  if (index_format_ == 0) return position;
  const ArrowArray& values = *array.dictionary;
  const Index index = index_at(array.buffers[1], index_format_, position);
  if (index < 0 || index >= values.length) throw DataError("a category's code has no label");
  return is_null(values, values.offset + index) ? -1 : values.offset + index;
}

bool ArrowColumn::may_be_missing(Index first, Index count) const {
  bool found = false;
  for_each_piece(first, count, [&](const ArrowArray& array, Index, Index, Index) {
    found = found || has_nulls(array) || (index_format_ != 0 && has_nulls(*array.dictionary));
  });
  return found;
}

void ArrowColumn::find_missing(Index first, Index count, bool* out) const {
  for_each_piece(first, count, [&](const ArrowArray& array, Index offset, Index rows, Index done) {
    if (index_format_ != 0 || !has_nulls(array)) {
      for (Index i = 0; i < rows; ++i) out[done + i] = value_position(array, offset + i) < 0;
    } else {
      unpack_inverted(array.buffers[0], offset, rows, out + done);
    }
  });
}

const std::byte* ArrowColumn::borrow(Index first, Index count, Index width) const {
  const std::byte* values = nullptr;
  if (index_format_ != 0 || format_ == "b") return values;
  for_each_piece(first, count, [&](const ArrowArray& array, Index offset, Index rows, Index) {
    if (rows == count) values = static_cast<const std::byte*>(array.buffers[1]) + (offset * width);
  });
  return values;
}

void ArrowColumn::copy(Index first, Index count, Index width, std::byte* out) const {
  const bool is_boolean = format_ == "b";
  for_each_piece(first, count, [&](const ArrowArray& array, Index offset, Index rows, Index done) {
    const auto* values =
        static_cast<const std::byte*>((index_format_ != 0 ? *array.dictionary : array).buffers[1]);
    if (index_format_ == 0 && !is_boolean) {
      std::memcpy(out + (done * width), values + (offset * width), rows * width);
      return;
    }
    for (Index i = 0; i < rows; ++i) {
      std::byte* target = out + ((done + i) * width);
      if (const Index position = value_position(array, offset + i); position < 0) {
        std::memset(target, 0, width);
      } else if (is_boolean) {
        *target = static_cast<std::byte>(bit_at(values, position));
      } else {
        std::memcpy(target, values + (position * width), width);
      }
    }
  });
}

LevelBuffer ArrowColumn::encode_text(Index first, Index count) const {
  LevelBuffer levels;
  levels.codes.resize(count);
  std::vector<std::int32_t> code_of_entry;
  for_each_piece(first, count, [&](const ArrowArray& array, Index offset, Index rows, Index done) {
    const ArrowArray& values = index_format_ != 0 ? *array.dictionary : array;
    // Each entry of a dictionary is hashed once, unless it has far more entries than rows.
    const bool remember = index_format_ != 0 && values.length <= 16 * rows;
    if (remember) code_of_entry.assign(values.length, -1);
    for (Index i = 0; i < rows; ++i) {
      const Index position = value_position(array, offset + i);
      std::int32_t code = -1;
      if (position >= 0) {
        std::int32_t& known = remember ? code_of_entry[position - values.offset] : code;
        if (known < 0) known = levels.table.add(text_at(values, format_[0], position));
        code = known;
      }
      levels.codes[done + i] = code;
    }
  });
  return levels;
}

std::vector<ArrowColumn> ArrowColumn::dictionaries() const {
  std::vector<ArrowColumn> found;
  if (index_format_ == 0) return found;
  for (const Piece& piece : pieces_) {
    const ArrowArray* values = piece.array->dictionary;
    found.emplace_back(format_, 0).append({piece.array, values}, 0, values->length);
  }
  return found;
}

}  // namespace gramfit
