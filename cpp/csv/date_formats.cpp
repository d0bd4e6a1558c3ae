#include "csv/date_formats.hpp"

namespace gramfit::csv {
namespace {

using Patterns = std::vector<std::string>;

// Each takes an optional time of day and zone.
const Patterns& unambiguous_patterns() {
  static const Patterns patterns = {"%Y-%m-%d",
                                    "%Y/%m/%d",
                                    "%Y.%m.%d",
                                    "%Y%m%dT%H%M%S",
                                    "%Y%m%dT%H%M%S%z",
                                    "%Y-%b-%d",
                                    "%d %b %Y",
                                    "%d %b, %Y",
                                    "%d. %b %Y",
                                    "%d-%b-%Y",
                                    "%d/%b/%Y",
                                    "%d%b%Y",
                                    "%d-%b-%y",
                                    "%d %b %y",
                                    "%b %d, %Y",
                                    "%b %d %Y",
                                    "%b. %d, %Y",
                                    "%b-%d-%Y",
                                    "%a, %d %b %Y",
                                    "%a %d %b %Y",
                                    "%a, %b %d, %Y",
                                    "%a %b %d %Y",
                                    "%a %b %d %H:%M:%S %Y",
                                    "%H:%M:%S",
                                    "%H:%M:%S.%f",
                                    "%H:%M",
                                    "%I:%M %p",
                                    "%I:%M:%S %p"};
  return patterns;
}

// The patterns of a group may read one text as different dates.
const std::vector<Patterns>& rival_groups() {
  static const std::vector<Patterns> groups = {
      Patterns{"%d/%m/%Y", "%m/%d/%Y"}, Patterns{"%d.%m.%Y", "%m.%d.%Y"},
      Patterns{"%d-%m-%Y", "%m-%d-%Y"}, Patterns{"%d/%m/%y", "%m/%d/%y"},
      Patterns{"%d.%m.%y", "%m.%d.%y"}, Patterns{"%d-%m-%y", "%m-%d-%y", "%y-%m-%d"}};
  return groups;
}

Patterns joined(Patterns first, const Patterns& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Index count_dates(Texts texts, Patterns patterns) {
  const DateFormat format = {std::move(patterns), {}};
  return std::ranges::count_if(
      texts, [&](std::string_view text) { return parse_date(text, format).has_value(); });
}

bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }

}  // namespace

const DateFormat& usual_date_format() {
  static const DateFormat format = [] {
    Patterns rivals;
    for (const Patterns& group : rival_groups()) rivals = joined(std::move(rivals), group);
    return DateFormat{unambiguous_patterns(), rivals};
  }();
  return format;
}

DateFormat any_date_format(const Options& options) {
  Patterns patterns = joined(unambiguous_patterns(), usual_date_format().rivals);
  if (options.date_format) patterns.insert(patterns.begin(), *options.date_format);
  return {std::move(patterns), {}};
}

bool are_in_given_format(Texts values, const Options& options) {
  const std::string given = options.date_format.value_or("");
  const Index parts = std::ranges::count(given, '%');
  // Any short number would pass for a year or a day alone.
  if (parts < 2) return false;
  const Index least_digits = (2 * parts) + (given.find("%Y") == std::string::npos ? 0 : 2) - 1;
  Index numerals = 0;
  std::vector<std::string_view> full;
  for (const std::string_view value : values) {
    if (value.empty() || !is_digit(value[0]) || !std::ranges::all_of(value, is_ascii)) continue;
    ++numerals;
    if (std::ssize(value) >= least_digits) full.push_back(value);
  }
  return 10 * count_dates(full, {given}) > 9 * numerals;
}

std::optional<DateFormat> infer_date_format(Texts words, const Options& options) {
  const Patterns& unambiguous = unambiguous_patterns();
  if (options.date_format) {
    // The option may be meant for another column.
    const Patterns given = {*options.date_format};
    const bool is_for_other = count_dates(words, unambiguous) > count_dates(words, given);
    return DateFormat{is_for_other ? unambiguous : given, {}};
  }
  std::vector<Index> counts;
  for (const Patterns& group : rival_groups()) counts.push_back(count_dates(words, group));
  const auto most = std::ranges::max_element(counts);
  if (*most == 0) {
    if (count_dates(words, unambiguous) > 0) return usual_date_format();
    return {};
  }
  const Patterns& rivals = rival_groups()[most - counts.begin()];
  counts.clear();
  for (const std::string& pattern : rivals) counts.push_back(count_dates(words, {pattern}));
  const auto likeliest = std::ranges::max_element(counts);
  if (std::ranges::count(counts, *likeliest) > 1) return {};
  return DateFormat{joined({rivals[likeliest - counts.begin()]}, unambiguous), {}};
}

}  // namespace gramfit::csv
