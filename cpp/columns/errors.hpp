#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace gramfit {

// A fault in the user's data. The message says where it is and what to do.
class DataError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The user's text for a message: in quotes, shortened, with control characters spelt out.
std::string quote(std::string_view text);

}  // namespace gramfit
