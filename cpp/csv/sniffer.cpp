#include "csv/sniffer.hpp"

#include <limits>

#include "csv/text_source.hpp"

namespace gramfit::csv {
namespace {

constexpr Index stretch_bytes = 1 << 20;
constexpr Index stretch_rows = 20'000;
constexpr Index glance_rows = 3;
constexpr Index few_words = 3;
constexpr Index many_words = 20;
constexpr Index columns_consulted = 64;

bool leaves_doubt(const NumberFormat& numbers, const Tally& tally) {
  const bool allows_comma = numbers.decimals.find(',') != std::string::npos;
  return !numbers.is_settled &&
         (tally.commas_in_doubt > 0 || (allows_comma && tally.points_in_doubt > 0));
}

}  // namespace

Sniffer::Sniffer(Content content, Options options, Index look_ahead)
    : content_(std::move(content)),
      options_(std::move(options)),
      look_ahead_(look_ahead),
      layout_(find_layout(content_, options_)) {
  content_.look = [look = content_.look, end = layout_.end](Index offset, Index chunk_bytes) {
    return end.apply(look(offset, chunk_bytes));
  };
}

std::vector<std::pair<std::string, Index>> Sniffer::columns() {
  std::vector<std::pair<std::string, Index>> found;
  for (Index position = 0; position < std::ssize(layout_.names); ++position) {
    if (!layout_.names[position].empty()) {
      found.emplace_back(layout_.names[position], position);
    } else if (const Tally& top = first_tally(position); top.numbers + top.words.size() > 0) {
      found.emplace_back(position == 0 ? "" : 'x' + std::to_string(position), position);
    }
  }
  return found;
}

Finding Sniffer::find_kind(Index position) {
  Tally total;
  WordCounts words;
  Index stretches = 0;
  look_until(position, [&](const Tally& tally) {
    if (stretches == 1) total = Tally();  // The first stretch holds the first rows too.
    total.merge(tally);
    words = count_words(total, options_);
    return stretches++ >= stretches_needed(total.numbers, words.distinct);
  });
  std::vector<std::string_view> values;
  for (Index row = layout_.first_sample_row; row < std::ssize(layout_.sample.rows()); ++row) {
    values.push_back(layout_.sample.value(row, position));
  }
  Finding found = kind_in_file(total, words, values, options_);
  if (found.kind == Kind::text && total.numbers == 0 && words.distinct <= few_words) {
    doubtful_words_[position] = words.first;
    found.is_doubtful = true;
  }
  return found;
}

bool Sniffer::has_late_word(Index position) {
  if (content_.rereadable) return false;
  bool found = false;
  Index stretches = 0;
  look_until(position, [&](const Tally& tally) {
    found = stretches++ > 0 && count_words(tally, options_).distinct > 0;
    return found;
  });
  return found;
}

Format Sniffer::format(std::vector<ColumnFormat> columns) {
  for (ColumnFormat& column : columns) {
    if (column.role == Role::verbatim) continue;
    if (column.kind == Kind::number) {
      column.numbers = number_format(column.position, column.unit);
      column.needs_unit =
          !column.unit.empty() && count_words(first_tally(column.position), options_).amounts > 0;
    } else if (column.kind == Kind::date) {
      column.dates = date_format(column.position);
    } else if (doubtful_words_.contains(column.position)) {
      column.doubtful_word = doubtful_words_[column.position];
      column.doubtful_line = line_of(column.doubtful_word, column.position);
    }
  }
  return {content_.name,
          layout_.separator,
          std::ssize(layout_.names),
          layout_.first_line,
          std::move(columns),
          options_.missing,
          layout_.rows ? TableEnd{} : layout_.end};
}

void Sniffer::look_until(Index position, const std::function<bool(const Tally&)>& is_enough) {
  if (is_enough(first_tally(position)) || layout_.is_sampled_whole) return;
  if (is_enough(first_stretch().sample.tally(position, 0, stretch_rows))) return;
  const ColumnFormat column = {layout_.names.at(position), position, Kind::text, Role::verbatim};
  Format plain = format({column});
  plain.end = {};  // which `look` has applied
  const auto source = std::make_shared<TextSource>(content_.look(layout_.offset, stretch_bytes),
                                                   std::move(plain), stretch_bytes);
  for (Index stretch = 0; content_.rereadable || stretch < look_ahead_; ++stretch) {
    Tally tally;
    if (!tally_next_part(*source, tally) || is_enough(tally)) return;
  }
}

// A few words may be strays above numbers, or levels in sorted rows.
Index Sniffer::stretches_needed(Index numbers, Index words) const {
  if (numbers > 0) return words > 0 ? 1 : 0;
  if (words == 0) return std::numeric_limits<Index>::max();
  if (words == 1) return look_ahead_;
  return words < many_words ? 1 : 0;
}

NumberFormat Sniffer::number_format(Index position, const std::string& unit) {
  // With thousands of small files, the usual case must cost next to nothing.
  const Tally top = layout_.sample.tally(position, layout_.first_sample_row, glance_rows);
  if (top.points == glance_rows) return infer_number_format(top, options_);
  NumberFormat numbers;
  look_until(position, [&](const Tally& tally) {
    numbers = infer_number_format(unit.empty() ? tally : tally.without(unit), options_,
                                  layout_.separator, [&] { return decimal_marks(); });
    return !leaves_doubt(numbers, first_tally(position).without(unit));
  });
  return numbers;
}

DateFormat Sniffer::date_format(Index position) {
  std::optional<DateFormat> dates;
  look_until(position, [&](const Tally& tally) {
    const std::vector<std::string> words = tally.words.labels().strings();
    dates = infer_date_format(std::vector<std::string_view>(words.begin(), words.end()), options_);
    return dates.has_value();
  });
  return dates.value_or(usual_date_format());
}

// The marks that the first rows show in any column of numbers.
const std::string& Sniffer::decimal_marks() {
  if (decimal_marks_) return *decimal_marks_;
  Index points = 0;
  Index commas = 0;
  for (Index position = 0; position < std::min(std::ssize(layout_.names), columns_consulted);
       ++position) {
    const Tally& tally = first_tally(position);
    if (tally.distinct_numbers.size() <= tally.words.size()) continue;
    points += tally.points;
    commas += tally.commas;
  }
  return decimal_marks_.emplace(std::string(points > 0 ? "." : "") + (commas > 0 ? "," : ""));
}

const Tally& Sniffer::first_tally(Index position) {
  if (!first_tallies_.contains(position)) {
    const Sample& sample = layout_.sample;
    first_tallies_[position] =
        sample.tally(position, layout_.first_sample_row, std::ssize(sample.rows()));
  }
  return first_tallies_[position];
}

const Sniffer::Stretch& Sniffer::first_stretch() {
  if (!first_stretch_) {
    std::string text =
        layout_.rows ? *layout_.rows : content_.head(layout_.offset, stretch_bytes).text;
    Sample sample(text, layout_.separator, stretch_rows);
    first_stretch_ = Stretch{std::move(text), std::move(sample)};
  }
  return *first_stretch_;
}

// The first line with this word in this column, or 0 if it is beyond the first stretch.
Index Sniffer::line_of(const std::string& word, Index position) {
  const auto& [text, sample] = first_stretch();
  for (Index row = 0; row < std::ssize(sample.rows()); ++row) {
    if (sample.value(row, position) != word) continue;
    return layout_.first_line - 1 + line_at(text, sample.rows()[row].offset);
  }
  return 0;
}

}  // namespace gramfit::csv
