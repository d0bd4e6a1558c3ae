#include "csv/tally.hpp"

#include <functional>
#include <map>
#include <ranges>

#include "columns/recoding.hpp"
#include "csv/amounts.hpp"
#include "csv/field.hpp"
#include "csv/numbers.hpp"

namespace gramfit::csv {
namespace {

// More whole numbers than this before one word, as in "36 months", are measurements.
constexpr Index most_labels_of_a_unit = 20;

// Such as #DIV/0!, #NAME? and ####.
bool is_spreadsheet_error(std::string_view word) {
  if (!take(word, "#")) return false;
  if (word.find_first_not_of('#') == std::string_view::npos) return true;
  return word.size() > 1 && (word.ends_with('!') || word.ends_with('?')) &&
         word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ/0") == word.size() - 1;
}

// Such as 1.2.10 and 10.4.11, which would pass for dates.
bool is_version(std::string_view word) {
  std::string shape(word);
  std::ranges::replace_if(shape, is_digit, '0');
  return shape == "0.0.00" || shape == "0.00.00" || shape == "00.0.00";
}

bool is_formatting(char byte) {
  return byte == ',' || byte == '\'' || static_cast<unsigned char>(byte) > 0x7f;
}

std::string commonest_unit(std::span<const std::string> words, std::span<const Index> counts) {
  std::map<std::string, Index> rows_of_unit;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (amount_in(words[i]).likeness == Amount::Likeness::none) continue;
    if (const auto quantity = quantity_in(words[i])) rows_of_unit[quantity->unit] += counts[i];
  }
  const auto commonest =
      std::ranges::max_element(rows_of_unit, {}, [](const auto& each) { return each.second; });
  return commonest == rows_of_unit.end() ? "" : commonest->first;
}

}  // namespace

void Tally::add(std::string_view text, Index count) {
  if (text.empty()) return;
  const bool may_be_grouped = text.size() > 4 && text[text.size() - 4] == '.';
  if (!may_be_grouped && is_plain_number(text)) {
    if (text.find('.') != std::string_view::npos) points += count;
  } else if (const std::int32_t known = words.find(text); known >= 0) {
    word_counts[known] += count;
    return;
  } else {
    const auto with_point = parse_number(text, '.');
    const auto with_comma = parse_number(text, ',');
    if (!with_point && !with_comma) {
      words.add(text);
      word_counts.push_back(count);
      return;
    }
    if (std::ranges::any_of(text, is_formatting)) formatted += count;
    if (!with_point || !with_comma) {
      (with_point ? points : commas) += count;
    } else if (*with_point != *with_comma) {
      (text.find('.') != std::string_view::npos ? points_in_doubt : commas_in_doubt) += count;
    }
  }
  numbers += count;
  const std::size_t hash = std::hash<std::string_view>()(text);
  distinct_numbers.add(&hash);
}

void Tally::merge(const Tally& other) {
  for (const auto field : {&Tally::numbers, &Tally::points, &Tally::commas, &Tally::points_in_doubt,
                           &Tally::commas_in_doubt, &Tally::formatted}) {
    this->*field += other.*field;
  }
  for (Index i = 0; i < other.distinct_numbers.size(); ++i) {
    distinct_numbers.add(other.distinct_numbers.key(i));
  }
  for (Index i = 0; i < other.words.size(); ++i) add(other.words.labels()[i], other.word_counts[i]);
}

Tally Tally::without(std::string_view unit) const {
  Tally plain = *this;
  plain.holds_money = is_money(unit);
  for (Index code = 0; !unit.empty() && code < words.size(); ++code) {
    const auto quantity = quantity_in(words.labels()[code]);
    if (quantity && quantity->unit == unit) plain.add(quantity->figure, word_counts[code]);
  }
  return plain;
}

WordCounts Tally::count_words(std::span<const std::string> markers, const DateFormat& dates) const {
  WordCounts counts;
  Index spelt_out = 0;
  Index trues = 0;
  Index falses = 0;
  std::map<std::string_view, std::pair<Index, Index>> words_and_rows_of_unit;
  const std::vector<std::string> texts = words.labels().strings();
  for (Index code = 0; code < words.size(); ++code) {
    const std::string& word = texts[code];
    if (is_among(word, markers)) continue;
    if (counts.distinct++ == 0) counts.first = word;
    spelt_out += same_letters(word, "true") || same_letters(word, "false") ? 1 : 0;
    trues += static_cast<Index>(same_letters(word, "t"));
    falses += static_cast<Index>(same_letters(word, "f"));
    if (is_spreadsheet_error(word)) continue;
    const bool has_digit = std::ranges::any_of(word, is_digit);
    if (has_digit && !is_version(word) && parse_date(word, dates)) ++counts.dates;
    const Amount amount = has_digit ? amount_in(word) : Amount{};
    const bool is_amount = amount.likeness == Amount::Likeness::certain;
    ++(is_amount ? counts.amounts : counts.others);
    (is_amount ? counts.amount_rows : counts.other_rows) += word_counts[code];
    if (amount.likeness == Amount::Likeness::possible) {
      auto& [distinct, rows] = words_and_rows_of_unit[amount.unit];
      ++distinct;
      rows += word_counts[code];
    }
  }
  for (const auto& [distinct, rows] : std::views::values(words_and_rows_of_unit)) {
    // Seats such as 12A have many letters, and addresses many streets.
    if (distinct <= most_labels_of_a_unit || 4 * distinct < 3 * counts.distinct) continue;
    counts.amounts += distinct;
    counts.amount_rows += rows;
    counts.others -= distinct;
    counts.other_rows -= rows;
  }
  if (counts.amount_rows > numbers) counts.unit = commonest_unit(texts, word_counts);
  counts.are_booleans = spelt_out == counts.distinct ||
                        (trues > 0 && falses > 0 && trues + falses == counts.distinct);
  return counts;
}

bool tally_next_part(Source& source, Tally& tally) {
  const std::unique_ptr<Part> part = source.next(1);
  if (!part) return false;
  const Batch& batch = part->decode();
  const auto column = std::get<LevelColumn>(batch.columns.at(0));
  const std::vector<Index> counts =
      count_codes(std::span(column.codes, batch.rows), std::ssize(*column.labels));
  for (std::size_t code = 0; code < counts.size(); ++code) {
    tally.add(trim((*column.labels)[code]), counts[code]);
  }
  return true;
}

}  // namespace gramfit::csv
