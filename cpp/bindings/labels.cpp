// Labels that stay in the core, which spares Python a string for each.
#include "bindings/labels.hpp"

#include <pybind11/stl.h>

#include "bindings/arrays_out.hpp"

namespace gramfit {
namespace {

using SharedLabels = std::shared_ptr<LabelList>;

SharedLabels labels_of_integers(const InputArray<std::int64_t>& numbers) {
  auto labels = std::make_shared<LabelList>();
  for (const std::int64_t number : std::span(numbers.data(), numbers.size())) {
    const bool is_text = number < LabelView::least_number;
    labels->push_back(is_text ? LabelView::of(std::to_string(number)) : LabelView{number, {}});
  }
  return labels;
}

py::tuple select_labels(const SharedLabels& dictionary, const InputArray<std::int32_t>& entries) {
  const std::span<const std::int32_t> given(entries.data(), entries.size());
  return to_tuple(without_gil([&] {
    return encode_entries(dictionary, std::ssize(given), [&](Index first, Index count, auto* out) {
      std::ranges::copy(given.subspan(first, count), out);
    });
  }));
}

bool stands_for_missing(PyObject* value) {
  return value == Py_None || (PyFloat_Check(value) && std::isnan(PyFloat_AS_DOUBLE(value))) ||
         std::string_view(Py_TYPE(value)->tp_name) == "NAType";
}

py::object encode_strings(const InputArray<PyObject*>& objects) {
  const std::span<PyObject* const> items(objects.data(), objects.size());
  bool has_others = false;
  const auto text_at = [&](Index row) -> std::optional<std::string_view> {
    __builtin_prefetch(items[std::min(row + 32, std::ssize(items) - 1)]);
    if (has_others || !PyUnicode_CheckExact(items[row])) {
      has_others = has_others || !stands_for_missing(items[row]);
      return {};
    }
    Py_ssize_t length = 0;
    if (const char* text = PyUnicode_AsUTF8AndSize(items[row], &length)) {
      return std::string_view(text, length);
    }
    PyErr_Clear();  // a lone surrogate
    has_others = true;
    return {};
  };
  LevelBuffer levels;
  levels.codes.resize(items.size());
  encode_texts(std::ssize(items), text_at, levels.table, levels.codes.data());
  if (has_others) return py::none();
  return to_tuple({std::move(levels.codes), std::move(levels.table).labels()});
}

bool has_empty_label(const LabelList& labels) {
  for (Index code = 0; code < labels.size(); ++code) {
    const LabelView label = labels.view(code);
    if (!label.is_number() && label.text.empty()) return true;
  }
  return false;
}

}  // namespace

py::tuple to_tuple(EncodedText text) {
  const Index rows = std::ssize(text.codes);
  return py::make_tuple(to_array(std::move(text.codes), {rows}),
                        std::make_shared<LabelList>(std::move(text.labels)));
}

void bind_labels(py::module_& module) {
  py::module_ labels = module.def_submodule("labels");
  py::class_<LabelList, SharedLabels>(labels, "Labels", py::module_local())
      .def(py::init([](const std::vector<std::string>& texts) { return LabelList(texts); }))
      .def_static("of_integers", labels_of_integers)
      .def("strings", &LabelList::strings)
      .def("has_empty", has_empty_label)
      .def("largest_byte", &LabelList::largest_byte, py::call_guard<py::gil_scoped_release>())
      .def("select", select_labels);
  labels.def("encode_strings", encode_strings);
}

}  // namespace gramfit
