#include "bindings/bindings.hpp"

namespace gramfit {

void bind_ridge(py::module_& /*module*/) {}

}  // namespace gramfit
