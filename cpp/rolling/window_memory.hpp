// The memory that the groups' windows hold, and its limit.
#pragma once

#include "accumulate/size_check.hpp"
#include "rolling/window.hpp"
#include "rolling/window_design.hpp"

namespace gramfit::rolling {

// Of one `ChunkSums`.
Index chunk_bytes(const WindowDesign& design);

[[noreturn]] void refuse_windows(const WindowDesign& design, const Window& window, Index groups);

// What `check_size` is to the sums.
void check_windows(const WindowDesign& design, const Window& window, Source& source,
                   const Extent& extent, const Poll& poll);

}  // namespace gramfit::rolling
