// Lists with an entry for each level or pair, which are long enough to want huge pages.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/buffer.hpp"

namespace gramfit {

template <typename Value>
using LongList = std::vector<Value, LineAllocator<Value>>;

using LevelCodes = std::vector<std::int32_t>;

}  // namespace gramfit
