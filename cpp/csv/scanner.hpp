// Finds the structure of text, 64 bytes (a chunk) at a time, as one bit for each byte.
//
// A quote opens a quoted field only at the start of a field, after any padding. Elsewhere, as in
// `5" pipe`, it is an ordinary character. Cutting blocks and splitting them both follow this one
// scanner, so they always agree.
#pragma once

#include <bit>
#include <cstdint>

#include "csv/field.hpp"
#include "kernels/byte_masks.hpp"

namespace gramfit::csv {

using Mask = std::uint64_t;
inline constexpr Index chunk_size = 64;

// The bits of a chunk's first `count` bytes.
inline Mask first_bytes(Index count) {
  return count >= chunk_size ? ~Mask{0} : (Mask{1} << static_cast<unsigned>(count)) - 1;
}

struct LineMarks {
  Mask breaks;  // every CR and LF
  Mask ends;    // the last byte of each line end
};

inline LineMarks find_lines(const char* chunk) {
  const Mask feeds = find_in_64(chunk, '\n');
  const Mask returns = find_in_64(chunk, '\r');
  const Mask before_feed = (feeds >> 1U) | (static_cast<Mask>(chunk[chunk_size] == '\n') << 63U);
  return {feeds | returns, feeds | (returns & ~before_feed)};
}

inline Index count_lines(const char* text, Index size) {
  Index lines = 0;
  for (Index at = 0; at < size; at += chunk_size) {
    lines += std::popcount(find_lines(text + at).ends & first_bytes(size - at));
  }
  return lines;
}

// Starts at a record's first byte, which must follow a line end, and takes chunks in order.
class Scanner {
 public:
  explicit Scanner(char separator) : separator_(separator) {}

  // The bytes that end a field unless they are in quotes.
  Mask delimiters(const char* chunk, Mask breaks) const {
    const Mask found = separators(chunk);
    if (separator_ != blanks) return found | breaks;
    return (found & ~(((found | breaks) << 1U) | static_cast<Mask>(is_boundary(chunk[-1])))) |
           breaks;
  }

  // The bytes in quotes.
  Mask quoted(const char* chunk, Mask breaks) {
    Mask quotes = find_in_64(chunk, '"');
    if (quotes == 0) {
      just_closed_ = 0;
      return inside_;
    }
    Mask inside = running_parity(quotes) ^ inside_;
    const Mask may_open = ((separators(chunk) | breaks | (quotes & ~inside)) << 1U) | just_closed_ |
                          static_cast<Mask>(is_boundary(chunk[-1]));
    if ((quotes & inside & ~may_open) != 0) {
      quotes = without_strays(chunk, quotes);
      inside = running_parity(quotes) ^ inside_;
    }
    inside_ = 0 - (inside >> 63U);
    just_closed_ = (quotes & ~inside) >> 63U;
    return inside;
  }

 private:
  Mask separators(const char* chunk) const {
    return find_in_64(chunk, separator_) | (separator_ == blanks ? find_in_64(chunk, '\t') : 0);
  }

  bool is_boundary(char byte) const {
    return byte == separator_ || is_line_end(byte) || (separator_ == blanks && byte == '\t');
  }

  bool starts_field(const char* at) const {
    while (!is_boundary(at[-1]) && is_padding(at[-1])) --at;
    return is_boundary(at[-1]);
  }

  Mask without_strays(const char* chunk, Mask quotes) const {
    bool inside = inside_ != 0;
    Mask after_closing = just_closed_;
    for (Mask rest = quotes; rest != 0; rest &= rest - 1) {
      const Mask quote = rest & (0 - rest);
      if (inside) {
        after_closing = quote << 1U;
        inside = false;
      } else if (quote == after_closing || starts_field(chunk + std::countr_zero(rest))) {
        inside = true;
      } else {
        quotes ^= quote;
      }
    }
    return quotes;
  }

  char separator_;
  Mask inside_ = 0;       // all ones if the last chunk ended in quotes
  Mask just_closed_ = 0;  // 1 if it ended with a closing quote
};

}  // namespace gramfit::csv
