#include "design/joined_levels.hpp"

#include <string>
#include <vector>

#include "columns/key_table.hpp"

namespace gramfit {
namespace {

std::string joined_label(std::span<const LevelColumn> columns, const std::int32_t* codes) {
  std::string label;
  for (std::size_t j = 0; j < columns.size(); ++j) {
    if (j > 0) label += ", ";
    for (const char letter : (*columns[j].labels)[codes[j]]) {
      if (letter == ',' || letter == '\\') label += '\\';
      label += letter;
    }
  }
  return label;
}

}  // namespace

void join_levels(std::span<const LevelColumn> columns, Index rows, LevelBuffer& joined) {
  KeyTable<std::int32_t, any_width> combinations(std::ssize(columns));
  std::vector<std::int32_t> key(columns.size());
  std::vector<std::int32_t> codes;  // of each combination, since a column may repeat a label
  joined.codes.assign(rows, -1);
  for (Index row = 0; row < rows; ++row) {
    std::int32_t signs = 0;
    for (std::size_t j = 0; j < columns.size(); ++j) signs |= key[j] = columns[j].codes[row];
    if (signs < 0) continue;
    const std::int32_t number = combinations.add(key.data());
    if (number == std::ssize(codes)) {
      codes.push_back(joined.table.add(joined_label(columns, key.data())));
    }
    joined.codes[row] = codes[number];
  }
}

}  // namespace gramfit
