#include <pybind11/stl.h>

#include <algorithm>

#include "bindings/bindings.hpp"
#include "columns/row_sketch.hpp"

namespace gramfit {
namespace {

using Hashes = std::vector<RowSketch::Hash>;

// See sketch.pyi.
py::tuple head_without(const RowSketch& sketch, Index rows, Index left_out, Index step) {
  constexpr std::size_t most_counted = 16;
  Hashes hashes;
  Hashes distinct;
  RowSketch::Hash previous = 0;
  Index changes = 0;
  for (Index i = 0; i < std::min({rows, sketch.rows, RowSketch::head_rows}); ++i) {
    if (i == left_out) {
      left_out += step;
      continue;
    }
    const RowSketch::Hash response = sketch.head_responses[i];
    changes += Index{std::exchange(previous, response) != response && !hashes.empty()};
    hashes.push_back(sketch.head[i]);
    if (distinct.size() < most_counted && std::ranges::count(distinct, response) == 0) {
      distinct.push_back(response);
    }
  }
  const py::bytes bytes(reinterpret_cast<const char*>(hashes.data()),
                        hashes.size() * sizeof previous);
  return py::make_tuple(bytes, distinct.size(), changes);
}

}  // namespace

void bind_sketch(py::module_& module) {
  py::module_ sketch = module.def_submodule("sketch");
  py::class_<RowSketch, std::shared_ptr<RowSketch>>(sketch, "RowSketch")
      .def(py::init<>())
      .def_readonly("rows", &RowSketch::rows)
      .def_readonly("checksum", &RowSketch::checksum)
      .def_property_readonly("runs",
                             [](const RowSketch& self) {
                               return Hashes(self.runs.begin(),
                                             std::ranges::find(self.runs, RowSketch::no_run));
                             })
      .def("head", head_without);
  sketch.def("sketched_source", sketched_source);
  sketch.def("decode_part", [](Source& source) {
    const py::gil_scoped_release released;
    const auto part = source.next(RowSketch::head_rows);
    if (part) part->decode();
    return part != nullptr;
  });
}

}  // namespace gramfit
