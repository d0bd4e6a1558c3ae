#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "csv/field.hpp"

namespace gramfit::csv {

// A record, as a run of its splitter's delimiters: the one before its first field, then one a
// field.
struct Record {
  std::int32_t first;
  std::int32_t fields;
};

// One column of a strip: each record's field as written, with any quotes and padding.
struct Fields {
  const char* text;
  const std::int32_t* delimiters;

  std::string_view operator[](Record record) const {
    const Index begin = Index{delimiters[record.first]} + 1;
    return {text + begin, static_cast<std::size_t>(delimiters[Index{record.first} + 1] - begin)};
  }
};

// Splits text into fields a strip at a time: few enough records to stay in the nearest cache.
// The text starts at a record, follows a line end, and has a `margin` on both sides.
class Splitter {
 public:
  Splitter(std::string_view text, char separator) : text_(text), separator_(separator) {}

  // Moves to the next strip. False once no whole record is left.
  bool advance();

  std::vector<Record>& records() { return records_; }

  Fields column(Index position) const { return {text_.data(), delimiters_.data() + position}; }
  std::string_view field(Record record, Index position) const { return column(position)[record]; }

  std::string_view line(Record record) const {
    const std::string_view last = field(record, record.fields - 1);
    return {field(record, 0).data(), last.data() + last.size()};
  }

  // A quick test that is true of most records with something in them, and of no others.
  bool starts_with_value(Record record) const {
    const char* start = text_.data() + delimiters_[record.first] + 1;
    const char byte = start[static_cast<Index>(*start == '"')];
    return static_cast<unsigned char>(byte) > '"' && byte != separator_;
  }

  // Whether there is nothing in the fields from `position` on.
  bool is_empty_from(Record record, Index position) const;

  // The strip's first field whose quotes span lines and then close in mid-field, or null. That is
  // what a forgotten closing quote looks like, and it would swallow the rows in between.
  const char* runaway_quote() const;

 private:
  std::string_view text_;
  char separator_;
  Index position_ = 0;
  bool has_long_fields_ = false;           // in the last strip
  std::vector<std::int32_t> delimiters_;   // offsets in the text
  std::vector<std::int32_t> record_ends_;  // indices of delimiters
  std::vector<Record> records_;
  std::vector<Record> multiline_fields_;
};

}  // namespace gramfit::csv
