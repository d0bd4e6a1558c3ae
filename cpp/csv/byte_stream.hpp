#pragma once

#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string_view>

#include "columns/batch.hpp"

namespace gramfit::csv {

// The bytes could not be had. The message lacks the place, which the reader adds.
class ReadError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // Reads up to `size` bytes, and none only at the end.
  virtual Index read(char* into, Index size) = 0;

  // How much of the underlying file, compressed or not, has been used up.
  virtual Index consumed() const = 0;
};

// A plain file from `offset` on. It is an error if it ends before `size`.
std::unique_ptr<ByteStream> open_file(const std::filesystem::path& path, Index offset, Index size);

// The text must outlive the stream.
std::unique_ptr<ByteStream> open_text(std::string_view text);

}  // namespace gramfit::csv
