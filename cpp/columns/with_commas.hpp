#pragma once

#include <string>

#include "columns/batch.hpp"

namespace gramfit {

// A count for a message, as in 12,000.
inline std::string with_commas(Index count) {
  std::string text = std::to_string(count);
  for (Index at = std::ssize(text) - 3; at > 0; at -= 3) text.insert(text.begin() + at, ',');
  return text;
}

}  // namespace gramfit
