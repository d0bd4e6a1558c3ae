#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "columns/levels.hpp"

namespace gramfit {

// Codes into labels that are all in use. A code of -1 is missing.
struct EncodedText {
  std::vector<std::int32_t> codes;
  LabelList labels;
};

// Encodes rows that are positions in a dictionary, or -1 where missing, and reads none of its text.
// `read(first, count, out)` writes the positions of some rows. Throws DataError for a stray one.
EncodedText encode_entries(std::shared_ptr<const LabelList> dictionary, Index rows,
                           const std::function<void(Index, Index, std::int64_t*)>& read);

// Encodes `rows` texts. `text_at(row)` gives an optional one, which is empty where it is missing.
template <typename TextAt>
void encode_texts(Index rows, TextAt text_at, LevelTable& table, std::int32_t* codes) {
  constexpr Index block = 256;
  std::array<LabelView, block> labels;
  std::array<Index, block> places;
  std::array<std::int32_t, block> found;
  for (Index first = 0; first < rows; first += block) {
    Index present = 0;
    for (Index row = first; row < std::min(first + block, rows); ++row) {
      codes[row] = -1;
      const std::optional<std::string_view> text = text_at(row);
      if (!text) continue;
      __builtin_prefetch(text->data());
      labels[present].text = *text;
      places[present++] = row;
    }
    for (Index i = 0; i < present; ++i) labels[i] = LabelView::of(labels[i].text);
    table.add_each(std::span(labels).first(present), found.data(), rows - first);
    for (Index i = 0; i < present; ++i) codes[places[i]] = found[i];
  }
}

}  // namespace gramfit
