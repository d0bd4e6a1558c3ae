// What the bindings of the robust covariances share.
#pragma once

#include <pybind11/stl.h>

#include "bindings/reading.hpp"
#include "columns/errors.hpp"
#include "covariance/fitted_parts.hpp"

namespace gramfit {

inline void require_suitable(bool condition) {
  if (!condition) throw DataError("the robust covariance does not suit the model");
}

// Calls `pass(fitted, source, schedule)` without the GIL. See `Reading` in covariance.pyi.
template <typename Pass>
auto read_fitted_rows(const py::tuple& reading, Pass&& pass) {
  const auto fits = reading[4].cast<std::vector<const Solutions*>>();
  const FittedPass fitted{reading[0].cast<const Plan&>(), fits, reading[5].cast<bool>()};
  return read_rows(
      reading[1], reading[2].cast<Index>(), reading[3],
      [&](Source& source, const Schedule& schedule) { return pass(fitted, source, schedule); });
}

void bind_dependent_errors(py::module_& module);

}  // namespace gramfit
