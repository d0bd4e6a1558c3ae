#include "columns/encoded_text.hpp"

#include <utility>

#include "columns/errors.hpp"

namespace gramfit {

EncodedText encode_entries(std::shared_ptr<const LabelList> dictionary, Index rows,
                           const std::function<void(Index, Index, std::int64_t*)>& read) {
  EncodedText result{std::vector<std::int32_t>(rows), {}};
  LevelTable entries;
  entries.add(LabelView{-1, {}});  // so missing rows get 0, and all codes are one too large
  std::array<std::int64_t, 512> positions;
  for (Index first = 0; first < rows; first += std::ssize(positions)) {
    const auto some = std::span(positions).first(std::min(std::ssize(positions), rows - first));
    read(first, std::ssize(some), some.data());
    Index strays = 0;
    for (const std::int64_t each : some) strays += Index{each < -1 || each >= dictionary->size()};
    if (strays > 0) throw DataError("a category's code has no label");
    entries.add_each(some, &result.codes[first], rows - first);
  }
  for (std::int32_t& code : result.codes) --code;
  result.labels = LabelList(std::move(dictionary), entries.labels().keys().subspan(1));
  return result;
}

}  // namespace gramfit
