#include "columns/label_list.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

namespace gramfit {

LabelView LabelView::of(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (text == "0") return {0, {}};
  if (digits.empty() || digits[0] < '1' || digits[0] > '9') return {no_number, text};
  std::int64_t number = 0;
  const char* end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, number);
  const bool is_whole = error == std::errc{} && stop == end && number >= least_number;
  return is_whole ? LabelView{number, {}} : LabelView{no_number, text};
}

LabelList::LabelList(std::span<const std::string> texts) {
  keys_.reserve(texts.size());
  for (const std::string& text : texts) push_back(LabelView::of(text));
}

LabelList::LabelList(std::shared_ptr<const LabelList> dictionary,
                     std::span<const std::int64_t> entries)
    : keys_(entries.begin(), entries.end()), dictionary_(std::move(dictionary)) {}

std::int64_t LabelList::store(std::string_view text) {
  const std::int64_t key = LabelView::no_number + std::ssize(text_);
  const auto length = static_cast<Length>(text.size());
  text_.append(reinterpret_cast<const char*>(&length), sizeof length).append(text);
  return key;
}

void LabelList::clear() {
  keys_.clear();
  text_.clear();
  dictionary_.reset();
}

std::string LabelList::operator[](Index code) const {
  const LabelView label = view(code);
  return label.is_number() ? std::to_string(label.number) : std::string(label.text);
}

std::vector<std::string> LabelList::strings() const {
  std::vector<std::string> result;
  result.reserve(size());
  for (Index code = 0; code < size(); ++code) result.push_back((*this)[code]);
  return result;
}

int LabelList::largest_byte() const {
  int largest = -1;
  const bool has_text = !(dictionary_ ? dictionary_->text_ : text_).empty();
  std::array<LabelView, 64> labels;  // which are fetched together, as entries lie far apart
  for (Index first = 0; has_text && first < size(); first += std::ssize(labels)) {
    const Index count = std::min(std::ssize(labels), size() - first);
    for (Index i = 0; i < count; ++i) labels[i] = view(first + i);
    for (const LabelView& label : std::span(labels).first(count)) {
      largest = std::max(largest, label.is_number() ? -1 : 0);
      for (const char byte : label.text)
        largest = std::max<int>(largest, static_cast<std::uint8_t>(byte));
    }
  }
  return largest;
}

std::string number_label(double value) {
  if (std::abs(value) < 0x1p63 && value == std::trunc(value)) {
    return std::to_string(static_cast<std::int64_t>(value));
  }
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

}  // namespace gramfit
