#include "csv/separator.hpp"

namespace gramfit::csv {
namespace {

bool has(std::string_view text, char byte) { return text.find(byte) != std::string_view::npos; }

std::string found_in(std::string_view text, std::string separators) {
  std::erase_if(separators, [=](char separator) { return !has(text, separator); });
  return separators;
}

}  // namespace

std::string_view first_line(std::string_view text) {
  const auto end = std::ranges::find_if(text, is_line_end) - text.begin();
  if (end == std::ssize(text)) return {};
  return text.substr(0, end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
}

SplitLines split_at(std::string_view text, char separator, const Options& options) {
  SplitLines split(text, separator, head_rows, options);
  if (split.is_full && !split.has_numerals()) return {text, separator, 16 * head_rows, options};
  return split;
}

SplitLines best_split(std::string_view text, const Options& options) {
  if (options.separator) return split_at(text, *options.separator, options);
  const std::string_view top = first_line(text);
  if (const std::string in_top = found_in(top, ",\t;|"); in_top.size() == 1) {
    SplitLines split = split_at(text, in_top[0], options);
    if (split.header == 0 && split.has_numerals() && split.fits(split.shapes[0])) return split;
  }
  std::vector<SplitLines> splits;
  for (const char separator : ',' + found_in(text, {'\t', ';', '|', blanks})) {
    splits.push_back(split_at(text, separator, options));
  }
  SplitLines& best = *std::ranges::max_element(splits, {}, &SplitLines::score);
  const SeparatorScore score = best.score();
  // A file of one column may have decimal commas, and spaces in its name or its values.
  if (!has(text, ';') && !has(top, ',') && !(best.header && score.fits_top)) {
    SplitLines single = split_at(text, has(text, ',') ? ';' : ',', options);
    if (single.typical == "n" && single.header) return single;
  }
  const bool is_prose =
      best.separator == blanks && !score.has_numerals && !(score.fits_top && best.header == 0);
  return std::move(is_prose || !score.is_wide ? splits[0] : best);
}

}  // namespace gramfit::csv
