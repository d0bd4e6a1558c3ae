#include "csv/sample.hpp"

#include "csv/amounts.hpp"
#include "csv/format.hpp"
#include "csv/splitter.hpp"

namespace gramfit::csv {
namespace {

// Three runs of digits with one mark between them, and then perhaps a time of day.
bool is_like_date(std::string_view text) {
  const std::string_view start = text.substr(0, text.find_first_of(" T"));
  const std::string_view rest = text.substr(start.size());
  const auto is_split_by = [=](char mark) {
    return std::ranges::count(start, mark) == 2 &&
           std::ranges::count_if(start, is_digit) + 2 == std::ssize(start);
  };
  return std::ranges::any_of(std::string_view("-/.:"), is_split_by) &&
         (rest.empty() || (rest.find(':') <= 3 && rest.find_first_not_of("0123456789-.:+TZ", 1) ==
                                                      std::string_view::npos));
}

// "inf" does not count: it is also the name of a column of inflation.
bool is_numeral(std::string_view text) {
  if (is_plain_number(text)) return true;
  if (std::ranges::none_of(text, is_digit)) return false;
  return is_like_date(text) || parse_number(text, '.') || parse_number(text, ',') ||
         amount_in(text).likeness == Amount::Likeness::certain;
}

}  // namespace

Sample::Sample(std::string_view text, char separator, Index most_rows) {
  Splitter splitter(text_.assign(text), separator);
  const auto is_full = [&] {
    return std::ssize(rows_) >= most_rows || std::ssize(fields_) > 3 * most_fields;
  };
  while (!is_full() && splitter.advance()) {
    for (const Record record : splitter.records()) {
      if (is_full()) break;
      const Index offset = splitter.line(record).data() - text_.view().data();
      const Index count =
          splitter.is_empty_from(record, 0) ? 0 : std::min<Index>(record.fields, most_fields + 1);
      const Index line_end = static_cast<Index>(
          text.find_first_of("\r\n", offset + std::ssize(splitter.line(record))));
      const Index end = line_end + (text.substr(line_end).starts_with("\r\n") ? 2 : 1);
      rows_.push_back({offset, end, std::ssize(fields_), count});
      for (Index i = 0; i < count; ++i) fields_.push_back(splitter.field(record, i));
    }
  }
}

std::string Sample::shape(const Row& row, std::span<const std::string> markers) const {
  std::string letters;
  for (const std::string_view field : fields(row)) {
    const std::string_view text = bare(field);
    if (text.empty()) {
      letters += '-';
    } else if (is_numeral(text)) {
      letters += 'n';
    } else {
      letters += is_among(text, markers) ? 'm' : 'w';
    }
  }
  return letters;
}

Tally Sample::tally(Index position, Index first_row, Index most_rows) const {
  Tally tally;
  for (Index row = first_row; row < std::min(std::ssize(rows_), first_row + most_rows); ++row) {
    tally.add(value(row, position));
  }
  return tally;
}

}  // namespace gramfit::csv
