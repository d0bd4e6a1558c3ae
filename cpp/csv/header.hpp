// Finding the header and the first row among the lines at the top of a file.
//
// It works on the shapes of rows, which have a letter for each field (see Sample::shape). A wrong
// guess of the header shows as a name that is not found. A row that could be data is never skipped
// for want of a header.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "csv/options.hpp"
#include "csv/sample.hpp"

namespace gramfit::csv {

// How well a separator explains a text, the most important sign first.
struct SeparatorScore {
  bool is_wide;
  bool has_numerals;
  bool fits_top;  // the header fits the rows, or there is none and no line is passed over
  double share_of_rows_that_fit;
  bool has_no_words;
  bool is_not_blanks;
  double share_of_numerals;
  Index width;

  auto operator<=>(const SeparatorScore&) const = default;
};

// A shape without its empty fields at the end.
std::string_view used_part(std::string_view shape);

// The top of a file, split at one separator. Rows are numbered as in `sample`.
class SplitLines {
 public:
  // The text and the options must outlive it.
  SplitLines(std::string_view text, char split_at, Index most_rows, const Options& options);

  // Whether a row has as many fields as is typical, give or take empty ones at the end.
  bool fits(std::string_view shape) const;
  bool has_numerals() const { return typical.find('n') != std::string::npos; }
  SeparatorScore score() const;

  char separator;
  Sample sample;
  bool is_full;  // more rows may follow those of the sample
  std::vector<std::string> shapes;
  std::vector<Index> rows;  // those with something in them
  std::string typical;      // the shape of the table's rows
  std::optional<Index> header;
  Index first_row = 0;
  Index extra_headers = 0;     // rows of units and the like, between the header and the first row
  bool has_row_names = false;  // R's write.table gives them no field in the header

 private:
  std::string find_typical() const;
  std::optional<Index> find_header() const;
  std::optional<Index> header_of_years(std::span<const Index> rivals) const;
  bool is_extra_header(Index row) const;
  bool is_odd_label(Index row, Index position) const;
  bool find_row_names() const;
  std::vector<Index> header_candidates() const;
  std::vector<Index> likeness_to_header(Index row) const;
  bool has_names(Index row) const;
  bool is_title(Index row) const;
  bool is_numbered_header(Index row) const;
  Index first_table_row() const;
  std::span<const Index> body() const;
  std::string_view line(Index row) const;

  std::string_view text_;
  const Options* options_;
};

}  // namespace gramfit::csv
