#include "csv/byte_stream.hpp"

#include <fstream>

namespace gramfit::csv {
namespace {

class FileStream final : public ByteStream {
 public:
  FileStream(const std::filesystem::path& path, Index offset, Index size)
      : position_(offset), size_(size) {
    file_.rdbuf()->pubsetbuf(nullptr, 0);
    file_.open(path, std::ios::binary);
    file_.seekg(offset);
  }

  Index read(char* into, Index size) override {
    file_.read(into, size);
    if (file_.fail() && !file_.eof()) throw ReadError("the file could not be read.");
    position_ += file_.gcount();
    if (file_.gcount() == 0 && position_ < size_) {
      throw ReadError("the file was cut short while it was being read.");
    }
    return file_.gcount();
  }

  Index consumed() const override { return position_; }

 private:
  std::ifstream file_;
  Index position_;
  Index size_;
};

class TextStream final : public ByteStream {
 public:
  explicit TextStream(std::string_view text) : text_(text) {}

  Index read(char* into, Index size) override {
    const auto count = static_cast<Index>(text_.copy(into, size, position_));
    position_ += count;
    return count;
  }

  Index consumed() const override { return position_; }

 private:
  std::string_view text_;
  Index position_ = 0;
};

}  // namespace

std::unique_ptr<ByteStream> open_text(std::string_view text) {
  return std::make_unique<TextStream>(text);
}

std::unique_ptr<ByteStream> open_file(const std::filesystem::path& path, Index offset, Index size) {
  return std::make_unique<FileStream>(path, offset, size);
}

}  // namespace gramfit::csv
