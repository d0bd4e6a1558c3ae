#pragma once

#include <algorithm>
#include <memory>
#include <string_view>

#include "csv/field.hpp"

namespace gramfit::csv {

// Text with a margin on both sides. The one before it is made of line ends.
class TextBuffer {
 public:
  // Room for `count` more bytes. Call `resize` once they are written.
  char* room(Index count) {
    if (!bytes_ || size_ + count > capacity_) {
      capacity_ = std::max(size_ + count + (count / 16), 2 * size_);
      auto larger = std::make_unique_for_overwrite<char[]>(capacity_ + (2 * margin));
      std::fill_n(larger.get(), margin, '\n');
      if (size_ > 0) std::copy_n(data(), size_, larger.get() + margin);
      bytes_ = std::move(larger);
    }
    return data() + size_;
  }

  void resize(Index size) {
    size_ = size;
    std::fill_n(room(0), margin, '\0');
  }

  void append(std::string_view text) {
    std::ranges::copy(text, room(std::ssize(text)));
    resize(size_ + std::ssize(text));
  }

  std::string_view assign(std::string_view text) {
    size_ = 0;
    append(text);
    return view();
  }

  Index size() const { return size_; }
  std::string_view view() const { return {data(), static_cast<std::size_t>(size_)}; }

 private:
  char* data() const { return bytes_.get() + margin; }

  std::unique_ptr<char[]> bytes_;
  Index size_ = 0;
  Index capacity_ = 0;
};

}  // namespace gramfit::csv
