#pragma once

#include "bindings/bindings.hpp"
#include "columns/encoded_text.hpp"

namespace gramfit {

// An array of the codes, and the labels as the core holds them.
py::tuple to_tuple(EncodedText text);

void bind_labels(py::module_& module);

}  // namespace gramfit
