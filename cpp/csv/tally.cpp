#include "csv/tally.hpp"

#include <functional>

#include "csv/field.hpp"
#include "csv/numbers.hpp"

namespace gramfit::csv {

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

bool tally_next_part(Source& source, Tally& tally) {
  const std::unique_ptr<Part> part = source.next(1);
  if (!part) return false;
  const Batch& batch = part->decode();
  const auto column = std::get<LevelColumn>(batch.columns.at(0));
  std::vector<Index> counts(column.labels->size());
  for (Index row = 0; row < batch.rows; ++row) {
    if (column.codes[row] >= 0) ++counts[column.codes[row]];
  }
  for (std::size_t code = 0; code < counts.size(); ++code) {
    tally.add(trim((*column.labels)[code]), counts[code]);
  }
  return true;
}

}  // namespace gramfit::csv
