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

// Whether two arrays that are both alive are the same memory.
bool are_same(const ArrowArray& a, const ArrowArray& b) {
  return a.length == b.length && a.offset == b.offset &&
         std::ranges::equal(std::span(a.buffers, a.n_buffers), std::span(b.buffers, b.n_buffers));
}

}  // namespace

ArrowColumn::ArrowColumn(std::string format, char index_format)
    : format_(std::move(format)), index_format_(index_format) {}

void ArrowColumn::append(std::shared_ptr<const ArrowArray> array, Index offset, Index length) {
  if (length == 0) return;
  offset += array->offset;
  std::shared_ptr<Dictionary> dictionary;
  if (index_format_ != 0) {
    const bool is_same =
        !pieces_.empty() && are_same(*pieces_.back().array->dictionary, *array->dictionary);
    dictionary = is_same ? pieces_.back().dictionary : std::make_shared<Dictionary>();
  }
  pieces_.push_back({std::move(array), offset, std::move(dictionary)});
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
      std::copy_n(values + (offset * width), rows * width, out + (done * width));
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

const ArrowColumn::Piece& ArrowColumn::piece_at(Index row) const {
  return pieces_.at(std::ranges::upper_bound(starts_, row) - starts_.begin() - 1);
}

std::shared_ptr<LabelList> ArrowColumn::texts() const {
  if (may_be_missing(0, rows())) return nullptr;
  auto labels = std::make_shared<LabelList>();
  for_each_piece(0, rows(), [&](const ArrowArray& array, Index offset, Index rows, Index) {
    const ArrowArray& values = index_format_ != 0 ? *array.dictionary : array;
    for (Index i = offset; i < offset + rows; ++i) {
      labels->push_back(LabelView::of(text_at(values, format_[0], value_position(array, i))));
    }
  });
  return labels;
}

std::shared_ptr<const LabelList> ArrowColumn::shared_dictionary(Index first, Index count) const {
  if (index_format_ == 0 || count == 0) return nullptr;
  const Piece& piece = piece_at(first);
  const bool is_shared = piece.dictionary == piece_at(first + count - 1).dictionary;
  if (!is_shared || piece.array->dictionary->length > 16 * count) return nullptr;
  std::call_once(piece.dictionary->copied,
                 [&] { piece.dictionary->labels = dictionary_of(piece).texts(); });
  return piece.dictionary->labels;
}

EncodedText ArrowColumn::encode_indices(std::shared_ptr<const LabelList> dictionary, Index first,
                                        Index count) const {
  const auto read = [&](Index start, Index length, std::int64_t* out) {
    for_each_piece(first + start, length, [&](const auto& array, Index at, Index rows, Index done) {
      for (Index i = 0; i < rows; ++i) {
        const Index position = value_position(array, at + i);
        out[done + i] = position < 0 ? -1 : position - array.dictionary->offset;
      }
    });
  };
  return encode_entries(std::move(dictionary), count, read);
}

EncodedText ArrowColumn::encode_text(Index first, Index count) const {
  if (auto dictionary = shared_dictionary(first, count)) {
    return encode_indices(std::move(dictionary), first, count);
  }
  std::vector<std::int32_t> codes(count);
  LevelTable table;
  for_each_piece(first, count, [&](const ArrowArray& array, Index offset, Index rows, Index done) {
    if (auto dictionary = shared_dictionary(first + done, rows)) {
      const EncodedText own = encode_indices(std::move(dictionary), first + done, rows);
      const std::vector<std::int32_t> known = table.add_each(own.labels);
      std::ranges::transform(own.codes, &codes[done],
                             [&](int code) { return code < 0 ? -1 : known[code]; });
      return;
    }
    const ArrowArray& values = index_format_ != 0 ? *array.dictionary : array;
    const auto text_of = [&](Index i) -> std::optional<std::string_view> {
      const Index position = value_position(array, offset + i);
      if (position < 0) return {};
      return text_at(values, format_[0], position);
    };
    encode_texts(rows, text_of, table, &codes[done]);
  });
  return {std::move(codes), std::move(table).labels()};
}

ArrowColumn ArrowColumn::dictionary_of(const Piece& piece) const {
  const ArrowArray* values = piece.array->dictionary;
  ArrowColumn column(format_, 0);
  column.append({piece.array, values}, 0, values->length);
  return column;
}

std::vector<ArrowColumn> ArrowColumn::dictionaries() const {
  std::vector<ArrowColumn> found;
  if (index_format_ == 0) return found;
  for (const Piece& piece : pieces_) found.push_back(dictionary_of(piece));
  return found;
}

}  // namespace gramfit
