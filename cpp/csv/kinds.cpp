#include "csv/kinds.hpp"

#include <cmath>
#include <set>

#include "csv/values.hpp"

namespace gramfit::csv {
namespace {

Finding text_finding() { return {Kind::text, Kind::text}; }
// Further rows of plain numerals would change nothing.
constexpr Index enough_numbers = 1 << 14;

Tally tally_of(Texts texts, std::span<const Index> counts = {}) {
  Tally tally;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    tally.add(bare(texts[i]), counts.empty() ? 1 : counts[i]);
  }
  return tally;
}

// Whether some, such as 007, would change if they were labelled as numbers.
bool are_codes(Texts texts, const Options& options) {
  const ColumnFormat column = format_of_texts(texts, Kind::number, options);
  return std::ranges::any_of(texts, [&](std::string_view text) {
    const Label label = label_of(text, column, options.missing);
    return label.state != Label::State::missing && label.text != text;
  });
}

Finding dates(const Tally& tally, const Options& options) {
  constexpr Index words_consulted = 20;
  const DateFormat format = any_date_format(options);
  Finding found{Kind::date, Kind::date};
  for (Index code = 0; code < std::min(words_consulted, tally.words.size()); ++code) {
    found.has_zone = found.has_zone || has_zone(tally.words.labels()[code], format);
  }
  return found;
}

}  // namespace

WordCounts count_words(const Tally& tally, const Options& options) {
  const bool has_words = tally.words.size() > 0;
  return tally.count_words(options.missing.values,
                           has_words ? any_date_format(options) : DateFormat{});
}

Finding kind_in_file(const Tally& tally, const WordCounts& words, Texts values,
                     const Options& options) {
  const Index distinct_numbers = tally.distinct_numbers.size();
  if (tally.numbers > 0 && are_in_given_format(values, options)) return dates(tally, options);
  if (words.distinct == 0) return {Kind::number, Kind::number, tally.numbers == 0};
  if (words.are_booleans && tally.numbers == 0) return {Kind::boolean, Kind::boolean};
  if (2 * words.dates >= words.distinct + distinct_numbers) return dates(tally, options);
  if (distinct_numbers + words.amounts >= words.others ||
      tally.numbers + words.amount_rows > words.other_rows) {
    return {Kind::number, Kind::text, false, false, words.unit};
  }
  return text_finding();
}

bool KindInFrame::add(Texts texts, std::span<const Index> counts) {
  const Tally tally = tally_of(texts, counts);
  const bool asks_for_values = options_.decimal || options_.date_format;
  const bool is_plain = !asks_for_values && tally.words.size() == 0 && tally.formatted == 0 &&
                        std::ranges::none_of(texts, &std::string_view::empty);
  if (!is_plain || total_.numbers < enough_numbers) total_.merge(tally);
  if (is_plain) return false;
  Finding found = kind_in_file(total_, count_words(total_, options_), texts, options_);
  if (found.is_doubtful) return false;
  if (found.kind == Kind::number && !options_.decimal && are_codes(texts, options_)) {
    found.category_kind = Kind::text;
  }
  settled_ = found;
  return true;
}

Finding KindInFrame::finding() const {
  return settled_.value_or(total_.numbers > 0 ? text_finding()
                                              : Finding{Kind::number, Kind::number, true});
}

Finding kind_of_distinct(Texts values) {
  const Options options;
  const Tally tally = tally_of(values);
  const Kind kind = kind_in_file(tally, count_words(tally, options), values, options).kind;
  if (kind == Kind::text) return text_finding();
  const ColumnFormat column = format_of_texts(values, kind, options);
  std::set<double> seen;
  bool has_namesakes = false;
  for (const std::string_view text : values) {
    const auto value = value_of(text, column, options.missing);
    if (!value) return text_finding();
    if (!std::isnan(*value) && !seen.insert(*value).second) has_namesakes = true;
  }
  return {kind, kind == Kind::number && has_namesakes ? Kind::text : kind};
}

NumberFormat infer_number_format(const Tally& tally, const Options& options, char separator,
                                 const std::function<std::string()>& marks_elsewhere) {
  const std::string& thousands = options.thousands;
  if (options.decimal) return {std::string(1, *options.decimal), thousands, true};
  if (tally.points + tally.commas > 0) {
    return {tally.points >= tally.commas ? "." : ",", thousands, true};
  }
  const std::string marks = marks_elsewhere ? marks_elsewhere() : "";
  // Prices seldom have three decimals, and those copied from a page keep that page's marks.
  if (tally.holds_money && tally.points_in_doubt > 0 && marks != ",") {
    return {".,", thousands, false};
  }
  // Between commas, "1,2" in another column is as likely to be a list.
  if (marks == "." || (marks == "," && separator != ',')) return {marks, thousands, true};
  return {!marks.empty() || separator == ';' ? ".," : ".", thousands, false};
}

ColumnFormat format_of_texts(Texts texts, Kind kind, const Options& options, Texts examples,
                             const std::string& unit) {
  ColumnFormat column = {.name = "", .kind = kind, .role = Role::level, .unit = unit};
  if (kind == Kind::date) {
    std::optional<DateFormat> dates = infer_date_format(examples, options);
    if (!dates) dates = infer_date_format(texts, options);
    column.dates = dates.value_or(usual_date_format());
  } else if (kind == Kind::number) {
    column.numbers = infer_number_format(tally_of(examples).without(unit), options);
    if (column.numbers.is_settled && unit.empty()) return column;
    const Tally own = tally_of(texts);
    if (!column.numbers.is_settled)
      column.numbers = infer_number_format(own.without(unit), options);
    column.needs_unit = !unit.empty() && count_words(own, options).amounts > 0;
  }
  return column;
}

}  // namespace gramfit::csv
