// Results as NumPy arrays.
#pragma once

#include <pybind11/numpy.h>

#include <algorithm>
#include <vector>

#include "algebra/dense.hpp"
#include "bindings/bindings.hpp"
#include "kernels/double_double.hpp"

namespace gramfit {

template <typename Value>
using InputArray = py::array_t<Value, py::array::c_style | py::array::forcecast>;

template <typename Value>
py::array_t<Value> to_array(const std::vector<Value>& values) {
  py::array_t<Value> array(std::ssize(values));
  std::ranges::copy(values, array.mutable_data());
  return array;
}

// A row of high and low for each number.
inline py::array_t<double> to_array(const std::vector<DoubleDouble>& values) {
  py::array_t<double> array({std::ssize(values), Index{2}});
  for (double* out = array.mutable_data(); const auto& [high, low] : values) {
    *out++ = high;
    *out++ = low;
  }
  return array;
}

template <typename Value>
std::vector<Value> to_vector(const py::object& object) {
  const InputArray<Value> array(object);
  return {array.data(), array.data() + array.size()};
}

template <>
inline std::vector<DoubleDouble> to_vector(const py::object& object) {
  const InputArray<double> array(object);
  if (array.ndim() != 2 || array.shape(1) != 2)
    throw py::value_error("each number needs a high and a low part");
  std::vector<DoubleDouble> values(array.shape(0));
  for (const double* given = array.data(); DoubleDouble& value : values) {
    value = {given[0], given[1]};
    given += 2;
  }
  return values;
}

// Takes the values over, without a copy.
template <typename Value, typename Allocator>
py::array_t<Value> to_array(std::vector<Value, Allocator>&& values,
                            const std::vector<Index>& shape) {
  using List = std::vector<Value, Allocator>;
  auto* held = new List(std::move(values));
  const py::capsule owner(held, [](void* data) { delete static_cast<List*>(data); });
  return py::array_t<Value>(shape, held->data(), owner);
}

inline py::array_t<double> to_array(Matrix&& matrix) {
  return to_array(std::move(matrix.values), {matrix.rows, matrix.columns});
}

}  // namespace gramfit
