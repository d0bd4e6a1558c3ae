#include "bindings/bindings.hpp"

namespace gramfit {

void bind_csv(py::module_& module) { module.def_submodule("csv"); }

}  // namespace gramfit
