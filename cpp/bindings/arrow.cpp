// Arrow streams, whose columns Python reads as NumPy arrays or as levels.
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include "bindings/arrays_out.hpp"
#include "bindings/labels.hpp"
#include "columns/arrow_decimal.hpp"
#include "columns/arrow_stream.hpp"

namespace gramfit {

namespace {

std::unique_ptr<ArrowStream> import_stream(const py::object& producer, bool is_table) {
  const py::object capsule = producer.attr("__arrow_c_stream__")();
  void* stream = PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream");
  if (stream == nullptr) throw py::error_already_set();
  const py::gil_scoped_release released;
  return std::make_unique<ArrowStream>(*static_cast<ArrowArrayStream*>(stream), is_table);
}

py::array values(const py::object& self, Index first, Index count, const py::dtype& dtype) {
  const auto& column = self.cast<const ArrowColumn&>();
  const Index width = dtype.itemsize();
  if (const std::byte* borrowed = column.borrow(first, count, width)) {
    return {dtype, {count}, {width}, borrowed, self};
  }
  py::array copy(dtype, py::array::ShapeContainer{count});
  auto* out = static_cast<std::byte*>(copy.mutable_data());
  {
    const py::gil_scoped_release released;
    column.copy(first, count, width, out);
  }
  return copy;
}

py::object missing(const ArrowColumn& column, Index first, Index count) {
  if (!column.may_be_missing(first, count)) return py::none();
  py::array_t<bool> mask(count);
  bool* out = mask.mutable_data();
  {
    const py::gil_scoped_release released;
    column.find_missing(first, count, out);
  }
  return mask;
}

py::tuple text(const ArrowColumn& column, Index first, Index count) {
  return to_tuple(without_gil([&] { return column.encode_text(first, count); }));
}

py::tuple decimal_text(const ArrowColumn& column, Index first, Index count, int scale, int bits) {
  const LevelBuffer levels =
      without_gil([&] { return spell_decimals(column, first, count, {bits / 8, scale}); });
  return py::make_tuple(to_array(levels.codes), levels.table.labels().strings());
}

py::array decimals(const ArrowColumn& column, Index first, Index count, int scale, int bits) {
  py::array_t<double> numbers(count);
  double* out = numbers.mutable_data();
  {
    const py::gil_scoped_release released;
    decimals_to_doubles(column, first, count, {bits / 8, scale}, out);
  }
  return numbers;
}

py::object metadata(const ArrowField& field, const std::string& key) {
  const auto found = field.metadata.find(key);
  return found == field.metadata.end() ? py::object(py::none()) : py::bytes(found->second);
}

}  // namespace

void bind_arrow(py::module_& module) {
  py::module_ arrow = module.def_submodule("arrow");
  py::class_<ArrowField>(arrow, "Field", py::module_local())
      .def_readonly("name", &ArrowField::name)
      .def_readonly("format", &ArrowField::format)
      .def_readonly("ordered", &ArrowField::ordered)
      .def_property_readonly("is_dictionary",
                             [](const ArrowField& field) { return field.index_format != 0; })
      .def("metadata", metadata);
  py::class_<ArrowColumn>(arrow, "Column", py::module_local())
      .def("__len__", &ArrowColumn::rows)
      .def("values", values)
      .def("is_whole",
           [](const ArrowColumn& column, Index width) {
             return column.borrow(0, column.rows(), width) != nullptr &&
                    !column.may_be_missing(0, column.rows());
           })
      .def("missing", missing)
      .def("text", text)
      .def("texts", &ArrowColumn::texts)
      .def("decimals", decimals)
      .def("decimal_text", decimal_text)
      .def("dictionaries", &ArrowColumn::dictionaries);
  py::class_<ArrowStream>(arrow, "Stream", py::module_local())
      .def(py::init(&import_stream), py::arg("producer"), py::arg("is_table"))
      .def_property_readonly("root", &ArrowStream::root, py::return_value_policy::copy)
      .def_property_readonly("fields", &ArrowStream::fields, py::return_value_policy::copy)
      .def("read", &ArrowStream::read, py::call_guard<py::gil_scoped_release>());
}

}  // namespace gramfit
