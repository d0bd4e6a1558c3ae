// Results as NumPy arrays.
#pragma once

#include <pybind11/numpy.h>

#include <algorithm>
#include <vector>

#include "algebra/dense.hpp"
#include "bindings/bindings.hpp"

namespace gramfit {

template <typename Value>
using InputArray = py::array_t<Value, py::array::c_style | py::array::forcecast>;

template <typename Value>
py::array_t<Value> to_array(const std::vector<Value>& values) {
  py::array_t<Value> array(std::ssize(values));
  std::ranges::copy(values, array.mutable_data());
  return array;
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
