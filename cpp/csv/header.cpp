#include "csv/header.hpp"

#include <charconv>
#include <ranges>
#include <set>
#include <unordered_map>

#include "csv/amounts.hpp"
#include "csv/numbers.hpp"

namespace gramfit::csv {
namespace {

constexpr Index first_year = 1800;
constexpr Index last_year = 2199;
constexpr Index most_extra_headers = 4;
// A few rows of the table outweigh many lines of prose above it.
constexpr Index weight_of_numerals = 16;

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

Index filled(std::string_view shape) { return std::ssize(shape) - std::ranges::count(shape, '-'); }

double share(Index part, Index whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<Index>(whole, 1));
}

// A placeholder, or a figure with something after it, as in 12* and 12[1].
bool is_like_a_value(std::string_view word) {
  if (is_placeholder(word)) return true;
  take_sign(word);
  take(word, "$");
  return !word.empty() && is_digit(word.front());
}

template <typename Texts>
bool counts_from(Index start, const Texts& texts) {
  return std::ranges::all_of(texts,
                             [&](const auto& text) { return text == std::to_string(start++); });
}

}  // namespace

std::string_view used_part(std::string_view shape) {
  return shape.substr(0, shape.find_last_not_of('-') + 1);
}

SplitLines::SplitLines(std::string_view text, char split_at, Index most_rows,
                       const Options& options)
    : separator(split_at),
      sample(text, split_at, most_rows),
      is_full(std::ssize(sample.rows()) == most_rows),
      text_(text),
      options_(&options) {
  for (const Sample::Row& row : sample.rows()) {
    if (row.fields > 0) rows.push_back(std::ssize(shapes));
    shapes.push_back(sample.shape(row, options.missing.values));
  }
  if (rows.empty()) return;
  typical = find_typical();
  header = find_header();
  first_row = header ? *header + 1 : first_table_row();
  while (header && extra_headers < most_extra_headers && is_extra_header(first_row)) {
    ++extra_headers;
    ++first_row;
  }
  has_row_names = find_row_names();
}

bool SplitLines::fits(std::string_view shape) const {
  return shape.size() >= used_part(typical).size() && used_part(shape).size() <= typical.size();
}

SeparatorScore SplitLines::score() const {
  const Index width = std::ssize(header ? shapes[*header] : typical);
  const Index fitting = std::ranges::count_if(body(), [&](Index row) { return fits(shapes[row]); });
  return {
      .is_wide = width > 1,
      .has_numerals = has_numerals(),
      .fits_top =
          header ? fits(shapes[*header]) || has_row_names : !rows.empty() && rows[0] == first_row,
      .share_of_rows_that_fit = share(fitting, std::ssize(body())),
      .has_no_words = !has(typical, "w"),
      .is_not_blanks = separator != blanks,
      .share_of_numerals = share(std::ranges::count(typical, 'n'), std::ssize(typical)),
      .width = width,
  };
}

// The shape that accounts for the most fields in the later half of the rows.
std::string SplitLines::find_typical() const {
  const auto later = std::span(rows).subspan(rows.size() / 2);
  std::unordered_map<std::string_view, Index> weights;
  for (const Index row : later) {
    weights[shapes[row]] += filled(shapes[row]) * (has(shapes[row], "n") ? weight_of_numerals : 1);
  }
  return shapes[*std::ranges::max_element(later, {},
                                          [&](Index row) { return weights[shapes[row]]; })];
}

std::optional<Index> SplitLines::find_header() const {
  if (options_->header == false) return {};
  std::vector<Index> candidates = header_candidates();
  if (const auto years = candidates.empty() ? std::nullopt : header_of_years(candidates))
    return years;
  const auto best_candidate = [&] {
    return std::ranges::max_element(candidates, {},
                                    [&](Index row) { return likeness_to_header(row); });
  };
  if (!candidates.empty() && is_title(*best_candidate())) {
    // A title that a spreadsheet has padded looks better than names with a year among them.
    std::erase_if(candidates, [&](Index row) { return is_title(row) || !fits(shapes[row]); });
  }
  if (!candidates.empty()) return *best_candidate();
  const Index first = first_table_row();
  if (options_->header == true || is_numbered_header(first)) return first;
  return {};
}

// A header that holds years looks like a row, but the details above it name far fewer columns.
std::optional<Index> SplitLines::header_of_years(std::span<const Index> rivals) const {
  const Index rival = std::ranges::max(rivals, {}, [&](Index row) { return filled(shapes[row]); });
  for (const Index row : rows) {
    const bool is_wider = filled(shapes[row]) >= filled(shapes[rival]) + 2;
    if (row > rival && is_wider && !options_->skip_rows) {
      return shapes[row].starts_with('w') && is_numbered_header(row) ? std::optional(row)
                                                                     : std::nullopt;
    }
    if (shapes[row] == typical) break;
  }
  return {};
}

// Such a row has no numeral, and has words in columns that hold no others. One word alone may be a
// slip in a row of data, unless it is a unit or follows another such row. After a label, any words
// may stand for missing figures, so it takes a plain unit or a label that is out of place.
bool SplitLines::is_extra_header(Index row) const {
  if (row + 1 >= std::ssize(shapes) || has(shapes[row], "n") || !fits(shapes[row])) return false;
  const std::string& shape = shapes[row];
  std::vector<std::string_view> words;
  std::vector<Index> labels;
  for (Index i = 0; i < std::min(std::ssize(shape), std::ssize(typical)); ++i) {
    if (shape[i] != 'w') continue;
    if (typical[i] != 'n') {
      labels.push_back(i);
      continue;
    }
    const auto is_word = [i](const std::string& other) {
      return i < std::ssize(other) && other[i] == 'w' && has(other, "n");
    };
    if (std::any_of(shapes.begin() + row, shapes.end(), is_word)) return false;
    words.push_back(sample.value(row, i));
  }
  if (std::ranges::all_of(words, is_like_a_value)) return false;
  using enum Amount::Likeness;
  const auto unit = std::ranges::max(words | std::views::transform(likeness_to_unit));
  if (labels.empty()) return words.size() >= 2 || extra_headers > 0 || unit != none;
  const bool are_names = std::set(words.begin(), words.end()).size() >= 2 &&
                         std::ranges::none_of(words, is_placeholder);
  const auto is_odd = [&](Index position) { return is_odd_label(row, position); };
  return unit == certain || (are_names && std::ranges::any_of(labels, is_odd));
}

// Whether the rows of numbers lack this label, though they have each of their own more than once.
bool SplitLines::is_odd_label(Index row, Index position) const {
  std::unordered_map<std::string_view, Index> counts;
  for (Index below = row + 1; below < std::ssize(shapes); ++below) {
    if (has(shapes[below], "n") && position < std::ssize(shapes[below])) {
      ++counts[sample.value(below, position)];
    }
  }
  return !counts.contains(sample.value(row, position)) &&
         std::ranges::none_of(counts, [](const auto& entry) { return entry.second == 1; });
}

bool SplitLines::find_row_names() const {
  if (!header || body().empty() || typical.ends_with('-')) return false;
  for (const Index row : body().first(std::min<std::size_t>(body().size(), 2))) {
    if (shapes[row].size() != shapes[*header].size() + 1) return false;
  }
  // Without these checks an unquoted decimal comma, or a name left out, would shift every column.
  std::vector<std::string_view> labels;
  for (const Index row : body()) labels.push_back(sample.value(row, 0));
  if (std::set(labels.begin(), labels.end()).size() < labels.size()) return false;
  if (std::ranges::all_of(body(), [&](Index row) { return line(row).starts_with('"'); }))
    return true;
  return separator != ',' &&
         (counts_from(0, labels) || counts_from(1, labels) || typical.starts_with('w'));
}

// The rows down to the first typical one that could hold names. After skip_rows, only the first.
std::vector<Index> SplitLines::header_candidates() const {
  std::vector<Index> found;
  for (const Index row : rows) {
    if (has_names(row)) found.push_back(row);
    if (shapes[row] == typical || options_->skip_rows) break;
  }
  return found;
}

// Signs to be compared in order.
std::vector<Index> SplitLines::likeness_to_header(Index row) const {
  const std::string& shape = shapes[row];
  if (shape == typical && !has(shape, "n")) {
    // Among rows of words alone, the first of full width is the header.
    const bool is_first = used_part(typical).size() > 1 &&
                          std::all_of(shapes.begin(), shapes.begin() + row,
                                      [](const std::string& above) { return filled(above) < 2; });
    return {is_first ? 2 : 0};
  }
  const Index fit = fits(shape) ? 2 : Index{fits("w" + shape)};
  // The first column may go without a name.
  const std::size_t named =
      std::min(typical.size() > 1 ? typical.size() - 1 : shape.size(), shape.size());
  const Index words = filled(std::string_view(shape).substr(shape.size() - named));
  const bool is_set_apart = row + 1 < std::ssize(shapes) && shapes[row + 1].empty();
  const bool is_prose = has(line(row), std::string{separator, ' '});
  // Any title is a row of words between spaces, so there the last such row is the header.
  const Index lateness = separator == blanks ? row : -row;
  return {fit, has(shape, "n") ? 0 : 1, words, is_set_apart ? 0 : 1, is_prose ? 0 : 1, lateness};
}

bool SplitLines::has_names(Index row) const {
  const std::string& shape = shapes[row];
  if (!has(shape, "n")) return has(shape, "w");
  for (std::size_t i = 0; i < std::min(shape.size(), typical.size()); ++i) {
    if (shape[i] == 'w' && typical[i] == 'n') return true;
  }
  return false;
}

bool SplitLines::is_title(Index row) const {
  return used_part(shapes[row]) == "w" && used_part(typical).size() > 1 && !options_->skip_rows;
}

// Whether a row counts 0, 1, 2 or the years, above columns of fractions.
bool SplitLines::is_numbered_header(Index row) const {
  const std::string& shape = shapes[row];
  if (!has(shape, "nn")) return false;
  std::vector<Index> positions;
  std::vector<std::string_view> names;
  for (Index position = 0; position < std::ssize(shape); ++position) {
    if (shape[position] != 'n') continue;
    positions.push_back(position);
    names.push_back(sample.value(row, position));
  }
  Index first = -1;
  std::from_chars(names[0].data(), names[0].data() + names[0].size(), first);
  if (first != 0 && (first < first_year || first > last_year)) return false;
  if (!counts_from(first, names)) return false;
  if (shape.starts_with('-') || shape.starts_with('w')) return true;
  return std::ranges::all_of(positions, [&](Index position) {
    const Tally below = sample.tally(position, row + 1, std::ssize(shapes));
    return below.points + below.commas + below.points_in_doubt + below.commas_in_doubt > 0;
  });
}

Index SplitLines::first_table_row() const {
  const auto found = std::ranges::find_if(rows, [&](Index row) {
    return !is_title(row) || shapes[row].size() >= used_part(typical).size();
  });
  return found == rows.end() ? rows[0] : *found;
}

std::span<const Index> SplitLines::body() const {
  return {std::ranges::lower_bound(rows, first_row), rows.end()};
}

std::string_view SplitLines::line(Index row) const {
  const Sample::Row& extent = sample.rows()[row];
  return text_.substr(extent.offset, extent.end - extent.offset);
}

}  // namespace gramfit::csv
