#include "csv/splitter.hpp"

#include "csv/scanner.hpp"

namespace gramfit::csv {
namespace {

constexpr Index strip_bytes = 16 << 10;
// Long records get a longer strip, since columns are converted one after another.
constexpr Index strip_records = 64;
constexpr Index longest_strip = 256 << 10;

// Writes the offset of each set bit, with no branch. It may write rubbish in up to
// `position_lanes` places beyond them.
Index write_offsets(Mask bits, Index base, std::int32_t* out) {
  Positions bases = Positions{} + static_cast<std::int32_t>(base);
  Index count = 0;
#pragma GCC unroll 8
  for (Index i = 0; i < chunk_size; i += position_lanes, bits >>= position_lanes) {
    count += write_set_bits(bits, bases, out + count);
    bases += position_lanes;
    keep_in_register(bases);
  }
  return count;
}

// The same, and quicker, for up to `few_bits`.
constexpr Index few_bits = 5;
Index write_few_offsets(Mask bits, Index base, std::int32_t* out) {
  const Index count = std::popcount(bits);
#pragma GCC unroll 8
  for (Index i = 0; i < few_bits; ++i, bits &= bits - 1) {
    out[i] = static_cast<std::int32_t>(base + std::countr_zero(bits));
  }
  return count;
}

bool is_well_quoted(std::string_view field) {
  if (!is_quoted(field)) return false;
  for (auto at = field.find('"', 1); at < field.size() - 1; at = field.find('"', at + 2)) {
    if (field[at + 1] != '"') return false;
  }
  return true;
}

}  // namespace

bool Splitter::advance() {
  const char* text = text_.data();
  const Index size = std::ssize(text_);
  const Index start = position_;
  const bool has_long_fields = has_long_fields_;
  Scanner scanner(separator_);
  multiline_fields_.clear();
  Index count = 1;
  Index ends = 0;
  Index at = start;
  const auto is_enough = [&] {
    return ends >= strip_records || (ends > 0 && at - start >= longest_strip);
  };
  while (at < size && !is_enough()) {
    const Index stop = std::min(size, at + strip_bytes);
    const auto make_room = [&](std::vector<std::int32_t>& list, Index used) {
      list.resize(std::max(std::ssize(list), used + (stop - at) + chunk_size));
      return list.data();
    };
    std::int32_t* delimiters = make_room(delimiters_, count);
    std::int32_t* record_ends = make_room(record_ends_, ends);
    delimiters[0] = static_cast<std::int32_t>(start - 1);
    for (; at < stop; at += chunk_size) {
      const LineMarks lines = find_lines(text + at);
      const Mask quoted = scanner.quoted(text + at, lines.breaks);
      const Mask live = ~quoted & first_bytes(size - at);
      const Mask found = scanner.delimiters(text + at, lines.breaks) & live;
      const auto index_of = [=](Mask bits) {
        return count + std::popcount(found & ~bits & (bits - 1));
      };
      for (Mask bits = lines.ends & quoted; bits != 0; bits &= bits - 1) {
        const auto before = static_cast<std::int32_t>(index_of(bits) - 1);
        if (multiline_fields_.empty() || multiline_fields_.back().first != before) {
          multiline_fields_.push_back({before, 1});
        }
      }
      // Most chunks end one record or none, which then needs no branch.
      Mask bits = lines.ends & live;
      do {
        record_ends[ends] = static_cast<std::int32_t>(index_of(bits));
        ends += static_cast<Index>(bits != 0);
        bits &= bits - 1;
      } while (bits != 0);
      count += has_long_fields && std::popcount(found) <= few_bits
                   ? write_few_offsets(found, at, delimiters + count)
                   : write_offsets(found, at, delimiters + count);
    }
  }

  has_long_fields_ = (at - start) * (few_bits - 1) > count * chunk_size;

  records_.resize(ends);
  std::int32_t first = 0;
  const bool is_aligned = separator_ == blanks;
  for (Index row = 0; row < ends; ++row) {
    const std::int32_t last = record_ends_[row];
    const char* end = text + delimiters_[last];
    // Both bytes of a CRLF are delimiters. So are blanks that end a line, though no field follows.
    const auto pair = static_cast<std::int32_t>(load<std::uint16_t>(end - 1) == '\r' + ('\n' << 8));
    std::int32_t fields = last - first - pair;
    if (is_aligned && fields > 1 && is_padding(end[-1 - pair])) --fields;
    records_[row] = {first, fields};
    first = last;
  }
  std::erase_if(multiline_fields_, [=](Record field) { return field.first >= first; });
  position_ = ends > 0 ? delimiters_[first] + 1 : size;
  return ends > 0;
}

bool Splitter::is_empty_from(Record record, Index position) const {
  while (position < record.fields && bare(field(record, position)).empty()) ++position;
  return position >= record.fields;
}

const char* Splitter::runaway_quote() const {
  for (const Record multiline : multiline_fields_) {
    if (const auto text = trim(field(multiline, 0)); !is_well_quoted(text)) return text.data();
  }
  return nullptr;
}

}  // namespace gramfit::csv
