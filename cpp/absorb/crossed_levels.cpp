#include "absorb/crossed_levels.hpp"

namespace gramfit {

LevelCodes CrossedLevels::add_each(std::span<const LabelList* const> labels,
                                   std::span<const LevelCodes> codes) {
  std::vector<LevelCodes> own;
  own.reserve(columns_.size());
  for (std::size_t j = 0; j < columns_.size(); ++j) {
    own.push_back(columns_[j].add_each(*labels[j], codes[j]));
  }
  LevelCodes key(columns_.size());
  for (std::size_t i = 0; is_crossed() && i < own[0].size(); ++i) {
    for (std::size_t j = 0; j < key.size(); ++j) key[j] = own[j][i];
    own[0][i] = combinations_.add(key.data());
  }
  return std::move(own[0]);
}

LevelCodes CrossedLevels::add_each(const CrossedLevels& other) {
  std::vector<const LabelList*> labels;
  std::vector<LevelCodes> codes;
  for (const LevelTable& column : other.columns_) {
    labels.push_back(&column.labels());
    codes.push_back(other.codes_in(std::ssize(codes)));
  }
  return add_each(labels, codes);
}

LevelCodes CrossedLevels::codes_in(Index column) const {
  LevelCodes codes(size());
  for (std::int32_t level = 0; level < size(); ++level) {
    codes[level] = is_crossed() ? combinations_.key(level)[column] : level;
  }
  return codes;
}

}  // namespace gramfit
