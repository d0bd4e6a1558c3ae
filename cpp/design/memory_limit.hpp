#pragma once

#include <initializer_list>
#include <string_view>

#include "columns/batch.hpp"

namespace gramfit {

// A size that the user can recognise and change, such as 12,000 "clusters".
struct NamedCount {
  Index count;
  std::string_view noun;
};

// Throws DataError, in terms of the `causes`, if so many doubles are past the limit on memory.
void refuse_excess_memory(Index numbers, std::initializer_list<NamedCount> causes);

}  // namespace gramfit
