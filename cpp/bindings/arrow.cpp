#include "bindings/bindings.hpp"

namespace gramfit {

void bind_arrow(py::module_& module) { module.def_submodule("arrow"); }

}  // namespace gramfit
