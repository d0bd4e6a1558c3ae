#include <pybind11/stl.h>

#include "accumulate/flat_state.hpp"
#include "bindings/arrays_out.hpp"

namespace gramfit {
namespace {

using Strings = std::vector<std::string>;

py::dict to_arrays(const State& state) {
  using namespace py::literals;
  FlatSums flat = flatten(state);
  std::vector<Strings> levels;
  levels.reserve(state.levels.size());
  for (const LevelTable& table : state.levels) levels.push_back(table.labels());
  std::vector<Index> dropped_by_group = state.dropped_by_group;
  dropped_by_group.resize(state.groups.size());
  const Index value_count = std::ssize(flat.values);
  return py::dict(
      "rows_read"_a = state.rows_read, "rows_filtered"_a = state.rows_filtered,
      "rows_dropped"_a = state.rows_dropped, "dropped_by_input"_a = state.dropped_by_input,
      "dropped_by_group"_a = dropped_by_group, "resolution"_a = state.resolution,
      "levels"_a = levels, "groups"_a = state.groups.labels(), "folds"_a = state.folds.labels(),
      "strata"_a = to_array(std::move(flat.strata),
                            {std::ssize(state.strata()), 3 + std::ssize(state.plan().tables)}),
      "cells"_a = to_array(flat.cells),
      "values"_a = to_array(std::move(flat.values), {value_count}));
}

LevelTable to_table(const Strings& labels) {
  LevelTable table;
  for (const std::string& label : labels) table.add(label);
  if (table.size() != std::ssize(labels)) throw DataError("the saved sums list a label twice");
  return table;
}

template <typename Value>
std::vector<Value> to_vector(const py::object& object) {
  const InputArray<Value> array(object);
  return {array.data(), array.data() + array.size()};
}

State from_arrays(std::shared_ptr<Plan> plan, const py::dict& arrays) {
  State state(std::move(plan));
  try {
    state.rows_read = arrays["rows_read"].cast<Index>();
    state.rows_filtered = arrays["rows_filtered"].cast<Index>();
    state.rows_dropped = arrays["rows_dropped"].cast<Index>();
    state.dropped_by_input = arrays["dropped_by_input"].cast<std::vector<Index>>();
    state.dropped_by_group = arrays["dropped_by_group"].cast<std::vector<Index>>();
    state.resolution = arrays["resolution"].cast<std::vector<double>>();
    state.levels.clear();
    for (const Strings& labels : arrays["levels"].cast<std::vector<Strings>>()) {
      state.levels.push_back(to_table(labels));
    }
    state.groups = to_table(arrays["groups"].cast<Strings>());
    state.folds = to_table(arrays["folds"].cast<Strings>());
  } catch (const py::cast_error&) {
    throw DataError("the saved sums hold a count or label that is not usable");
  }
  restore(state, {to_vector<std::int64_t>(arrays["strata"]),
                  to_vector<std::int32_t>(arrays["cells"]), to_vector<double>(arrays["values"])});
  return state;
}

}  // namespace

void bind_state(py::module_& module) {
  py::class_<State>(module, "State")
      .def(py::init([](std::shared_ptr<Plan> plan) { return State(std::move(plan)); }),
           py::arg("plan").none(false))
      .def("copy", [](const State& state) { return state; })
      .def("merge", &State::merge)
      .def_readonly("rows_read", &State::rows_read)
      .def_readonly("rows_filtered", &State::rows_filtered)
      .def_readonly("rows_dropped", &State::rows_dropped)
      .def_readonly("dropped_by_input", &State::dropped_by_input)
      .def_property_readonly("rows", [](const State& state) { return state.totals().rows; })
      .def_property_readonly("weight", [](const State& state) { return state.totals().weight; })
      .def_property_readonly("log_weight",
                             [](const State& state) { return state.totals().log_weight; })
      .def_property_readonly("groups", [](const State& state) { return state.groups.labels(); })
      .def_property_readonly("folds", [](const State& state) { return state.folds.labels(); })
      .def_property_readonly("group_rows",
                             [](const State& state) {
                               std::vector<Index> rows;
                               for (const WeightTotals& totals : state.group_totals()) {
                                 rows.push_back(totals.rows);
                               }
                               return to_array(rows);
                             })
      .def("levels",
           [](const State& state, Index factor) { return state.levels.at(factor).labels(); })
      .def("group", &State::only_group)
      .def("fold_parts", &State::split_fold)
      .def("to_arrays", to_arrays)
      .def_static("from_arrays", from_arrays, py::arg("plan").none(false), py::arg("arrays"));
}

}  // namespace gramfit
