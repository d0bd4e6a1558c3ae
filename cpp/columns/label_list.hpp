// The labels of levels. A label is text, but one that is the plain spelling of a whole number, such
// as "-12" and unlike "012" or "+12", is held as that number. So 7 and "7" are one label, and
// integer keys need no strings.
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "columns/batch.hpp"
#include "kernels/buffer.hpp"

namespace gramfit {

// A label whose text, if it has any, lies elsewhere.
struct LabelView {
  // Lesser numbers are held as text, which frees their values to say where a text is.
  static constexpr std::int64_t no_number = std::numeric_limits<std::int64_t>::min();
  static constexpr std::int64_t least_number = no_number + (std::int64_t{1} << 48U);

  static LabelView of(std::string_view text);
  bool is_number() const { return number != no_number; }
  bool operator==(const LabelView&) const = default;

  std::int64_t number = no_number;
  std::string_view text;
};

// Labels by code, in 8 bytes each and one block of text.
class LabelList {
 public:
  LabelList() = default;
  explicit LabelList(std::span<const std::string> texts);

  // Some entries of a dictionary, which is a list that has none of its own. It cannot grow.
  LabelList(std::shared_ptr<const LabelList> dictionary, std::span<const std::int64_t> entries);

  void push_back(LabelView label) {
    keys_.push_back(label.is_number() ? label.number : store(label.text));
  }
  void clear();

  Index size() const { return std::ssize(keys_); }
  std::string operator[](Index code) const;
  std::vector<std::string> strings() const;

  // Lasts until the list changes.
  LabelView view(Index code) const {
    return dictionary_ ? dictionary_->decode(dictionary_->keys_[keys_[code]]) : decode(keys_[code]);
  }

  // Among the labels that are held as text, or -1 if none is.
  int largest_byte() const;

  // The labels if they are all held as numbers, or the entries if there is a dictionary.
  std::span<const std::int64_t> keys() const { return keys_; }

 private:
  friend class LevelTable;
  using Length = std::uint32_t;  // stands before each text

  std::int64_t store(std::string_view text);
  const char* place_of(std::int64_t key) const {
    return text_.data() + (key - LabelView::no_number);
  }
  LabelView decode(std::int64_t key) const {
    if (key >= LabelView::least_number) return {key, {}};
    Length length = 0;
    std::memcpy(&length, place_of(key), sizeof length);
    return {LabelView::no_number, {place_of(key) + sizeof length, length}};
  }

  std::vector<std::int64_t, LineAllocator<std::int64_t>> keys_;
  std::basic_string<char, std::char_traits<char>, LineAllocator<char>> text_;
  std::shared_ptr<const LabelList> dictionary_;
};

// The one label of a numeric level: whole numbers in full, others in their shortest spelling.
std::string number_label(double value);

}  // namespace gramfit
