// What the passes that give results for each row have in common.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <span>

#include "bindings/bindings.hpp"
#include "columns/errors.hpp"
#include "columns/label_list.hpp"
#include "design/plan.hpp"

namespace gramfit {

// The batch's columns after those that the plan reads.
inline py::list kept_columns(const Plan& plan, const Batch& batch) {
  py::list kept;
  for (const Column& column : std::span(batch.columns).subspan(plan.inputs_used.size())) {
    if (const auto* levels = std::get_if<LevelColumn>(&column)) {
      kept.append(py::make_tuple(py::array_t<std::int32_t>(batch.rows, levels->codes),
                                 levels->labels->strings()));
    } else {
      py::array_t<double> numbers(batch.rows);
      read_numbers(std::get<NumberColumn>(column), 0, batch.rows, numbers.mutable_data());
      kept.append(numbers);
    }
  }
  return kept;
}

[[noreturn]] inline void refuse_changed_length() {
  throw DataError(
      "the count of rows changed while they were read. Try again when nothing is "
      "writing to them.");
}

}  // namespace gramfit
