#pragma once

#include <pybind11/pybind11.h>

#include <memory>
#include <utility>

namespace gramfit {

namespace py = pybind11;

// Holds a Python object for code that runs without the GIL, and takes the GIL to let go of it.
inline std::shared_ptr<py::object> hold(py::object object) {
  return {new py::object(std::move(object)), [](py::object* held) {
            const py::gil_scoped_acquire gil;
            delete held;
          }};
}

template <typename Work>
auto without_gil(Work&& work) {
  const py::gil_scoped_release release;
  return work();
}

// Lets Ctrl-C stop work that runs without the GIL.
inline void check_signals() {
  const py::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

// `Source` is bound, with a std::shared_ptr holder, by the first of these.
void bind_arrays(py::module_& module);
void bind_absorb(py::module_& module);
void bind_arrow(py::module_& module);
void bind_csv(py::module_& module);
void bind_describe(py::module_& module);
void bind_output(py::module_& module);
void bind_parts(py::module_& module);
void bind_plan(py::module_& module);
void bind_sketch(py::module_& module);
void bind_sums(py::module_& module);
void bind_solve(py::module_& module);
void bind_estimate(py::module_& module);
void bind_instruments(py::module_& module);
void bind_covariance(py::module_& module);
void bind_passes(py::module_& module);
void bind_penalized(py::module_& module);
void bind_rolling(py::module_& module);
void bind_select(py::module_& module);
void bind_wald(py::module_& module);
void bind_inference(py::module_& module);

}  // namespace gramfit
