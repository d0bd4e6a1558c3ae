#include "csv/layout.hpp"

#include <array>

#include "columns/errors.hpp"
#include "csv/separator.hpp"
#include "csv/values.hpp"

namespace gramfit::csv {
namespace {

constexpr Index head_bytes = 33 << 10;  // growing by eights, it then just passes the longest line
constexpr Index wide_head_bytes = 2 << 20;

std::string record_limit() { return "limit of " + std::to_string(longest_record >> 20) + " MB"; }

std::string_view without_leading(std::string_view bytes, std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(bytes), text.size()));
}

// Six hexadecimal digits that are a word of their own.
bool starts_with_colour(std::string_view text) {
  const std::string_view rest = without_leading("0123456789abcdefABCDEF", text);
  const char next = rest.empty() ? ' ' : lower_case(rest[0]);
  return text.size() - rest.size() == 6 && next != '_' && (next < 'a' || next > 'z');
}

// The line has its line end. A row may itself start with #N/A, a rank such as #1, or a colour.
bool is_comment_or_blank(std::string_view line) {
  line = without_leading(" \t", line);
  if (!take(line, "#")) return is_line_end(line[0]) || line.starts_with("// ");
  return !line.starts_with("N/A") && !is_digit(line[0]) && !starts_with_colour(line);
}

// What lies above the table: a byte-order mark, the lines that the user skips, and comments.
struct Preamble {
  Index end;
  std::string last_comment = {};
};

Preamble find_preamble(std::string_view text, const Options& options) {
  std::string_view rest = text;
  take(rest, "\xef\xbb\xbf");
  for (Index i = 0; i < options.skip_rows.value_or(0); ++i) {
    const std::string_view line = first_line(rest);
    if (line.empty()) return {std::ssize(text)};
    rest.remove_prefix(line.size());
  }
  std::string_view comment;
  for (std::string_view line; !(line = first_line(rest)).empty() && is_comment_or_blank(line);) {
    rest.remove_prefix(line.size());
    line = line.substr(0, line.find_last_not_of(" \t\r\n\v\f") + 1);
    if (!line.empty()) comment = without_leading(" ", line);
  }
  return {std::ssize(text) - std::ssize(rest), comment.empty() ? "" : std::string(comment) + '\n'};
}

void refuse_binary(std::string_view text, const std::string& name) {
  if (std::ranges::count(text.substr(0, 1024), '\0') <= 2) return;
  throw DataError(
      name +
      " is not UTF-8 text. If it is text, give its encoding, such as "
      "encoding='utf-16'. If it is a spreadsheet or an archive, save its table as CSV.");
}

// Whether to stop reading: there are rows to judge by, or a line is already too long.
bool has_read_enough(std::string_view text, const Sample& sample, Index bytes_asked) {
  const auto& rows = sample.rows();
  if (std::ssize(rows) >= (bytes_asked < wide_head_bytes ? head_rows / 2 : 2)) return true;
  return std::ssize(text) - (rows.empty() ? 0 : rows.back().end) > longest_record;
}

std::vector<std::string> texts_of(const Sample& sample, Index row) {
  std::vector<std::string> texts;
  for (const std::string_view field : sample.fields(sample.rows()[row])) {
    texts.emplace_back(trim(text_of(field)));
  }
  return texts;
}

// The names in a comment that is really the header, as NumPy writes it, or else none.
std::vector<std::string> names_in_comment(std::string_view comment, const SplitLines& table,
                                          const Options& options) {
  if (comment.empty() || options.header == false) return {};
  const bool is_hash_a_name =
      std::ranges::any_of(std::array{"#,", "#;", "#|", "#\t", "# of "},
                          [=](const char* start) { return comment.starts_with(start); });
  for (const std::string_view line : {is_hash_a_name ? comment : without_leading("#/ ", comment),
                                      without_leading("#/ \t", comment)}) {
    const SplitLines split = split_at(line, table.separator, options);
    if (split.rows.empty()) break;
    if (table.fits(split.shapes[0])) return texts_of(split.sample, 0);
  }
  return {};
}

std::vector<std::string> find_names(const SplitLines& split, std::string_view comment,
                                    const Options& options) {
  std::vector<std::string> names = split.header ? texts_of(split.sample, *split.header)
                                                : names_in_comment(comment, split, options);
  if (split.has_row_names) names.emplace(names.begin());
  if (split.has_row_names || (!split.header && !names.empty())) return names;
  while (!split.header && names.size() < split.shapes[split.first_row].size()) {
    names.push_back('x' + std::to_string(names.size()));
  }
  // Separators at the ends of the lines make no columns.
  std::size_t used = 0;
  for (const std::string& shape : std::span(split.shapes).subspan(split.header.value_or(0))) {
    used = std::max(used, used_part(shape).size());
  }
  names.resize(std::min(names.size(), used));
  return names;
}

void check_names(const std::vector<std::string>& names, const std::string& file) {
  static_assert(most_fields == 1'000'000);
  if (std::ssize(names) > most_fields) {
    throw DataError(file + " has more than the limit of 1,000,000 columns.");
  }
  if (!std::ranges::all_of(names, is_utf8)) {
    throw DataError(
        file + ": the header is not UTF-8. Give the file's encoding, such as encoding='cp1252'.");
  }
}

bool has_lone_quote(std::string_view text) {
  while (!text.empty()) {
    if (take(text, "\"\"")) continue;
    if (text[0] == '"') return true;
    text.remove_prefix(1);
  }
  return false;
}

std::string explain_empty(const std::string& name, const Content::Head& head, Index start,
                          const Options& options) {
  const std::string_view rest = std::string_view(head.text).substr(start);
  const std::string place = name + ", line " + std::to_string(line_at(head.text, start));
  if (!head.is_whole && first_line(rest).empty()) {
    return place + ": the line is longer than the " + record_limit() + ".";
  }
  if (has_lone_quote(rest)) return place + ": a quote is not closed.";
  if (!head.is_whole) return name + " starts with nothing but empty rows. Give skip_rows.";
  return name + (options.skip_rows > 0 ? " is empty after skip_rows." : " is empty.");
}

Index start_of(const SplitLines& split, Index row) {
  return row > 0 ? split.sample.rows()[row - 1].end : 0;
}

// Details above the header are passed over, but not names with rows of numbers under them.
void refuse_table_above(const SplitLines& split, std::string_view text, Index start,
                        const std::string& name) {
  constexpr Index least_rows = 3;
  const auto& shapes = split.shapes;
  const Index header = split.header.value_or(0);
  for (Index row = 0; row + least_rows < header; ++row) {
    const auto is_like_next = [&](const std::string& shape) { return shape == shapes[row + 1]; };
    if (std::ranges::count(shapes[row + 1], 'n') >= 2 &&
        used_part(shapes[row]) == std::string(used_part(shapes[row + 1]).size(), 'w') &&
        std::all_of(shapes.begin() + row + 1, shapes.begin() + row + 1 + least_rows,
                    is_like_next)) {
      const Index line = line_at(text, start + start_of(split, header));
      throw DataError(
          name + ", line " + std::to_string(line) +
          ": a second table starts here. Give n_rows= to read the first, or skip_rows=" +
          std::to_string(line - 1) + " to read this one.");
    }
  }
}

// With a count of rows, a second table beyond the next blank line has no say in the layout.
std::string_view up_to_gap(std::string_view table, const Options& options) {
  std::string_view rest = table;
  for (Index filled = 0; options.most_rows && !first_line(rest).empty();) {
    const bool is_blank = is_line_end(without_leading(" \t,;", first_line(rest))[0]);
    if (is_blank && filled > std::max<Index>(*options.most_rows, 2))
      return table.substr(0, table.size() - rest.size());
    filled = is_blank ? 0 : filled + 1;
    rest.remove_prefix(first_line(rest).size());
  }
  return table;
}

// Whether the table, whose rows start at `offset`, ends within the head.
bool cut_at_end(Content::Head& head, Index offset, TableEnd end) {
  if (!head.is_whole) end.typical.clear();
  const std::string_view rows = std::string_view(head.text).substr(offset);
  const auto stream = end.apply(open_text(rows));
  std::string kept(rows.size() + 1, '\0');
  Index size = 0;
  while (const Index got = stream->read(kept.data() + size, std::ssize(kept) - size)) size += got;
  if (size == std::ssize(rows)) return false;
  head.text.resize(offset + size);
  if (!head.text.ends_with('\n')) head.text += '\n';
  head.is_whole = true;
  return true;
}

}  // namespace

Content::Head Content::head(Index offset, Index size) const {
  std::string text(size + 1, '\0');
  Index length = 0;
  try {
    const std::unique_ptr<ByteStream> stream = look(offset, size + 1);
    while (length <= size) {
      const Index count = stream->read(text.data() + length, size + 1 - length);
      if (count == 0) break;
      length += count;
    }
  } catch (const ReadError& error) {
    throw DataError(name + ": " + error.what());
  }
  const bool is_whole = length <= size;
  text.resize(std::min(length, size));
  if (is_whole && !text.ends_with('\n')) text += '\n';
  return {std::move(text), is_whole};
}

Layout find_layout(const Content& content, const Options& options) {
  for (Index size = head_bytes;; size = std::min(8 * size, size + longest_record)) {
    Content::Head head = content.head(0, size);
    refuse_binary(head.text, content.name);
    const auto [start, comment] = find_preamble(head.text, options);
    if (start > longest_record) {
      throw DataError(content.name + ": the lines above the header pass the " + record_limit() +
                      ".");
    }
    std::string_view table = std::string_view(head.text).substr(start);
    SplitLines split = best_split(up_to_gap(table, options), options);
    if (!head.is_whole && !options.most_rows && !has_read_enough(table, split.sample, size))
      continue;
    if (split.rows.empty() && !head.is_whole && !has_read_enough(table, split.sample, size))
      continue;
    if (split.rows.empty()) throw DataError(explain_empty(content.name, head, start, options));
    TableEnd end = {options.most_rows, split.separator, split.typical, options.missing.values,
                    std::make_shared<std::string>()};
    // What follows a short table would pass for some of its rows.
    if ((head.is_whole || end.most_rows) &&
        cut_at_end(head, start + start_of(split, split.first_row), end)) {
      table = std::string_view(head.text).substr(start);
      split = best_split(table, options);
      if (split.rows.empty()) throw DataError(explain_empty(content.name, head, start, options));
    }
    refuse_table_above(split, head.text, start, content.name);
    const auto lines = [&](Index first, Index last) {
      return std::string(
          table.substr(start_of(split, first), start_of(split, last) - start_of(split, first)));
    };
    std::string above = lines(0, split.header.value_or(split.first_row));
    std::string below = lines(split.first_row - split.extra_headers, split.first_row);

    std::vector<std::string> names = find_names(split, comment, options);
    check_names(names, content.name);
    const Index offset = start + start_of(split, split.first_row);
    return {
        .separator = split.separator,
        .names = std::move(names),
        .offset = offset,
        .first_line = line_at(head.text, offset),
        .sample = std::move(split.sample),
        .first_sample_row = split.first_row,
        .rows = head.is_whole ? std::optional(head.text.substr(offset)) : std::nullopt,
        .is_sampled_whole = head.is_whole && !split.is_full,
        .end = std::move(end),
        .above = std::move(above),
        .below = std::move(below),
    };
  }
}

Index line_at(std::string_view text, Index offset) {
  text = text.substr(0, offset);
  Index number = 1;
  for (; !first_line(text).empty(); ++number) text.remove_prefix(first_line(text).size());
  return number;
}

}  // namespace gramfit::csv
