#include "csv/sample.hpp"

#include "csv/decimal.hpp"
#include "csv/format.hpp"
#include "csv/splitter.hpp"

namespace gramfit::csv {

Sample::Sample(std::string_view text, char separator, Index most_rows) {
  text_.append(text);
  Splitter splitter(text_.view(), separator);
  while (std::ssize(rows_) < most_rows && splitter.advance()) {
    for (const Record record : splitter.records()) {
      if (std::ssize(rows_) == most_rows) break;
      const std::string_view line = splitter.line(record);
      const Index offset = line.data() - text_.view().data();
      const Index end = offset + std::ssize(line);
      Row& row =
          rows_.emplace_back(Row{{}, offset, end + (text.substr(end).starts_with("\r\n") ? 2 : 1)});
      if (splitter.is_empty_from(record, 0)) continue;
      row.fields.resize(std::min<Index>(record.fields, most_fields + 1));
      for (Index i = 0; i < std::ssize(row.fields); ++i) row.fields[i] = splitter.field(record, i);
      if (separator == blanks && trim(row.fields.back()).empty()) row.fields.pop_back();
    }
  }
}

std::vector<std::string_view> Sample::column(Index position, bool words_only) const {
  const auto is_number = [](std::string_view text) {
    double ignored = 0;
    return read_long_decimal(text, '.', ignored) || parse_number(text, '.') ||
           parse_number(text, ',');
  };
  std::vector<std::string_view> found;
  for (const Row& row : rows_) {
    if (position >= std::ssize(row.fields)) continue;
    const std::string_view text = bare(row.fields[position]);
    if (!text.empty() && !(words_only && is_number(text))) found.push_back(text);
  }
  return found;
}

std::pair<Index, Index> Sample::decimal_votes() const {
  constexpr Index enough = 100;
  Index points = 0;
  Index commas = 0;
  for (const Row& row : rows_) {
    for (const std::string_view field : row.fields) {
      if (std::ranges::none_of(field, [](char byte) { return byte == '.' || byte == ','; }))
        continue;
      const bool with_point = parse_number(bare(field), '.').has_value();
      const bool with_comma = parse_number(bare(field), ',').has_value();
      if (with_point != with_comma) ++(with_point ? points : commas);
    }
    if (points + commas >= enough) break;
  }
  return {points, commas};
}

}  // namespace gramfit::csv
