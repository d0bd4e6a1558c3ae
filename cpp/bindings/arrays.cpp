// NumPy arrays, and the arrays of a sparse matrix, as a source.
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <bit>
#include <span>

#include "bindings/labels.hpp"
#include "columns/array_source.hpp"
#include "columns/errors.hpp"
#include "columns/levels.hpp"
#include "columns/recoding.hpp"
#include "columns/sparse_source.hpp"

namespace gramfit {
namespace {

struct Borrowed {
  std::vector<py::object> arrays;
  std::vector<std::shared_ptr<LabelList>> labels;
};

double ticks_per_day(const py::dtype& dtype) {
  const py::module_ numpy = py::module_::import("numpy");
  const py::tuple unit = numpy.attr("datetime_data")(dtype);
  if (const auto name = unit[0].cast<std::string>(); name == "Y" || name == "M") {
    throw DataError("months and years differ in length: convert with astype('datetime64[D]')");
  }
  const py::object duration = numpy.attr("timedelta64");
  return (duration(1, "D") / duration(1, unit)).cast<double>();
}

NumberColumn describe(const py::dtype& dtype) {
  const auto size = static_cast<unsigned>(dtype.itemsize());
  const auto sized = [size](NumberType one_byte) {
    return static_cast<NumberType>(static_cast<int>(one_byte) + std::countr_zero(size));
  };
  NumberColumn column;
  column.swapped = dtype.byteorder() == (std::endian::native == std::endian::little ? '>' : '<');
  switch (dtype.kind()) {
    case 'M':
    case 'm':
      column.ticks_per_day = ticks_per_day(dtype);
      [[fallthrough]];
    case 'i':
      column.type = sized(NumberType::int8);
      break;
    case 'b':
    case 'u':
      column.type = sized(NumberType::uint8);
      break;
    case 'f':
      column.type = size > 8 ? NumberType::long_double : sized(NumberType::uint64);
      break;
    default:
      throw DataError("an array of dtype " + py::str(dtype).cast<std::string>() +
                      " does not hold real numbers: convert it, or fit a table with gramfit.lm");
  }
  return column;
}

Index borrow_levels(const py::tuple& pair, Borrowed& borrowed, Batch& batch) {
  const auto codes = pair[0].cast<py::array_t<std::int32_t, py::array::c_style>>();
  const LabelList& labels = *borrowed.labels.emplace_back(
      py::isinstance<LabelList>(pair[1])
          ? pair[1].cast<std::shared_ptr<LabelList>>()
          : std::make_shared<LabelList>(pair[1].cast<std::vector<std::string>>()));
  std::int32_t largest = -1;
  for (const std::int32_t code : std::span(codes.data(), codes.size()))
    largest = std::max(largest, code);
  if (largest >= std::ssize(labels)) {
    throw DataError("a category's code has no label");
  }
  batch.columns.emplace_back(LevelColumn{codes.data(), &labels});
  borrowed.arrays.push_back(codes);
  return codes.size();
}

Index borrow_numbers(const py::array& array, Borrowed& borrowed, Batch& batch) {
  if (array.ndim() != 1 && array.ndim() != 2) {
    throw DataError("an array must have 1 or 2 dimensions, not " + std::to_string(array.ndim()));
  }
  NumberColumn column = describe(array.dtype());
  column.stride = array.strides(0);
  const Index width = array.ndim() == 1 ? 1 : array.shape(1);
  if (batch.columns.empty()) batch.columns.reserve(width + 2);
  for (Index j = 0; j < width; ++j) {
    column.data = static_cast<const std::byte*>(array.data()) + (j == 0 ? 0 : j * array.strides(1));
    batch.columns.emplace_back(column);
  }
  borrowed.arrays.push_back(array);
  return array.shape(0);
}

Index borrow_pair(const py::tuple& pair, Borrowed& borrowed, Batch& batch) {
  if (!py::isinstance<py::array>(pair[1])) return borrow_levels(pair, borrowed, batch);
  const Index rows = borrow_numbers(pair[0], borrowed, batch);
  const auto validity = pair[1].cast<py::array_t<std::uint8_t, py::array::c_style>>();
  if (8 * validity.size() < rows) throw DataError("a bitmap is shorter than its column");
  std::get<NumberColumn>(batch.columns.back()).validity = validity.data();
  borrowed.arrays.push_back(validity);
  return rows;
}

std::shared_ptr<Source> array_source(const py::sequence& items, std::vector<Index> as_levels,
                                     std::string name, Index first_row) {
  const std::shared_ptr<Borrowed> borrowed(new Borrowed, [](Borrowed* held) {
    const py::gil_scoped_acquire gil;
    delete held;
  });
  Batch batch{-1, {}};
  for (const py::object item : items) {
    const Index rows = py::isinstance<py::tuple>(item) ? borrow_pair(item, *borrowed, batch)
                                                       : borrow_numbers(item, *borrowed, batch);
    if (batch.rows >= 0 && rows != batch.rows) {
      throw DataError("the arrays must be equally long, but one has " + std::to_string(batch.rows) +
                      " rows and another " + std::to_string(rows));
    }
    batch.rows = rows;
  }
  batch.rows = std::max<Index>(batch.rows, 0);
  return make_array_source(
      {std::move(batch), std::move(as_levels), std::move(name), first_row, borrowed});
}

template <typename Integer>
SparseMatrix::Indices borrow_indices_as(const py::object& given, py::list& held) {
  const auto indices = given.cast<py::array_t<Integer, py::array::c_style>>();
  held.append(indices);
  return std::span(indices.data(), indices.size());
}

std::shared_ptr<Source> sparse_source(const py::object& csr, std::vector<std::int32_t> wanted) {
  const auto values = csr.attr("data").cast<py::array>();
  py::list held;
  held.append(values);
  const auto borrow_indices = [&](const py::object& given) {
    return py::isinstance<py::array_t<std::int32_t>>(given)
               ? borrow_indices_as<std::int32_t>(given, held)
               : borrow_indices_as<std::int64_t>(given, held);
  };
  const py::object columns = csr.attr("indices")[py::slice(0, values.shape(0), 1)];
  const auto [rows, width] = csr.attr("shape").cast<std::pair<Index, Index>>();
  SparseMatrix matrix{rows,
                      width,
                      borrow_indices(csr.attr("indptr")),
                      borrow_indices(columns),
                      describe(values.dtype()),
                      hold(held)};
  matrix.values.data = static_cast<const std::byte*>(values.data());
  matrix.values.stride = values.strides(0);
  return make_sparse_source(std::move(matrix), std::move(wanted));
}

using Codes = py::array_t<std::int32_t, py::array::c_style | py::array::forcecast>;

py::tuple drop_unused_labels(const Codes& codes, const py::list& labels) {
  const std::span<const std::int32_t> old_codes(codes.data(), codes.size());
  const Index count = std::ssize(labels);
  std::vector<std::int32_t> kept = codes_in_use(old_codes, count);
  PyObject* const* items = PySequence_Fast_ITEMS(labels.ptr());
  std::erase_if(kept, [=](std::int32_t code) { return items[code] == Py_None; });
  if (std::ssize(kept) == count) return py::make_tuple(codes, labels);
  const py::list kept_labels(kept.size());
  PyObject** next = PySequence_Fast_ITEMS(kept_labels.ptr());
  for (const std::int32_t code : kept) *next++ = Py_NewRef(items[code]);
  Codes new_codes(codes.size());
  recode(old_codes, count, kept, new_codes.mutable_data());
  return py::make_tuple(new_codes, kept_labels);
}

}  // namespace

void bind_arrays(py::module_& module) {
  const py::class_<Source, std::shared_ptr<Source>> source(module, "Source");
  module.def("array_source", array_source, py::arg("arrays"), py::arg("as_levels") = py::tuple(),
             py::arg("name") = "", py::arg("first_row") = 0);
  module.def("sparse_source", sparse_source);
  module.def("drop_unused_labels", drop_unused_labels);
  module.def("number_label", number_label);
  bind_labels(module);
}

}  // namespace gramfit
