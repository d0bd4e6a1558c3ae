#include <pybind11/stl.h>

#include "accumulate/decay.hpp"
#include "accumulate/flat_sums.hpp"
#include "bindings/absorb.hpp"
#include "bindings/arrays_out.hpp"

namespace gramfit {
namespace {

using Strings = std::vector<std::string>;

py::dict to_arrays(const Sums& sums) {
  using namespace py::literals;
  FlatSums flat = flatten(sums);
  std::vector<Strings> levels;
  levels.reserve(sums.levels.size());
  for (const LevelTable& table : sums.levels) levels.push_back(table.labels().strings());
  std::vector<Index> dropped_by_group = sums.dropped_by_group;
  dropped_by_group.resize(sums.groups.size());
  const Index value_count = std::ssize(flat.values);
  py::dict arrays(
      "rows_read"_a = sums.rows_read, "rows_filtered"_a = sums.rows_filtered,
      "rows_dropped"_a = sums.rows_dropped, "dropped_by_input"_a = sums.dropped_by_input,
      "dropped_by_group"_a = dropped_by_group, "resolution"_a = sums.resolution,
      "levels"_a = levels, "groups"_a = sums.groups.labels().strings(),
      "folds"_a = sums.folds.labels().strings(),
      "strata"_a = to_array(std::move(flat.strata),
                            {std::ssize(sums.strata()), 3 + std::ssize(sums.plan().tables)}),
      "cells"_a = to_array(flat.cells),
      "values"_a = to_array(std::move(flat.values), {value_count}));
  if (sums.totals().forgotten > 0) arrays["forgotten"] = forgotten_by_stratum(sums);
  if (!sums.absorbed.empty()) arrays["absorbed"] = absorbed_to_arrays(sums);
  return arrays;
}

LevelTable to_table(const Strings& labels) {
  LevelTable table;
  for (const std::string& label : labels) table.add(label);
  if (table.size() != std::ssize(labels)) throw DataError("the saved sums list a label twice");
  return table;
}

Sums from_arrays(std::shared_ptr<Plan> plan, const py::dict& arrays) {
  Sums sums(std::move(plan));
  try {
    sums.rows_read = arrays["rows_read"].cast<Index>();
    sums.rows_filtered = arrays["rows_filtered"].cast<Index>();
    sums.rows_dropped = arrays["rows_dropped"].cast<Index>();
    sums.dropped_by_input = arrays["dropped_by_input"].cast<std::vector<Index>>();
    sums.dropped_by_group = arrays["dropped_by_group"].cast<std::vector<Index>>();
    sums.resolution = arrays["resolution"].cast<std::vector<double>>();
    sums.levels.clear();
    for (const Strings& labels : arrays["levels"].cast<std::vector<Strings>>()) {
      sums.levels.push_back(to_table(labels));
    }
    sums.groups = to_table(arrays["groups"].cast<Strings>());
    sums.folds = to_table(arrays["folds"].cast<Strings>());
  } catch (const py::cast_error&) {
    throw DataError("the saved sums hold a count or label that is not usable");
  }
  restore(sums, {to_vector<std::int64_t>(arrays["strata"]),
                 to_vector<std::int32_t>(arrays["cells"]), to_vector<double>(arrays["values"])});
  if (arrays.contains("absorbed")) absorbed_from_arrays(sums, arrays["absorbed"]);
  if (arrays.contains("forgotten")) restore_forgotten(sums, to_vector<double>(arrays["forgotten"]));
  return sums;
}

}  // namespace

void bind_sums(py::module_& module) {
  py::class_<Sums>(module, "Sums")
      .def(py::init([](std::shared_ptr<Plan> plan) { return Sums(std::move(plan)); }),
           py::arg("plan").none(false))
      .def("copy", [](const Sums& sums) { return sums; })
      .def("merge", &Sums::merge)
      .def("decay", decay)
      .def_property_readonly("forgotten", [](const Sums& sums) { return sums.totals().forgotten; })
      .def_readonly("rows_read", &Sums::rows_read)
      .def_readonly("rows_filtered", &Sums::rows_filtered)
      .def_readonly("rows_dropped", &Sums::rows_dropped)
      .def_readonly("dropped_by_input", &Sums::dropped_by_input)
      .def_property_readonly("rows", [](const Sums& sums) { return sums.totals().rows; })
      .def_property_readonly("weight", [](const Sums& sums) { return sums.totals().weight; })
      .def_property_readonly("log_weight",
                             [](const Sums& sums) { return sums.totals().log_weight; })
      .def_property_readonly("groups",
                             [](const Sums& sums) { return sums.groups.labels().strings(); })
      .def_property_readonly("folds",
                             [](const Sums& sums) { return sums.folds.labels().strings(); })
      .def_property_readonly("group_rows",
                             [](const Sums& sums) {
                               std::vector<Index> rows;
                               for (const WeightTotals& totals : sums.group_totals()) {
                                 rows.push_back(totals.rows);
                               }
                               return to_array(rows);
                             })
      .def("levels",
           [](const Sums& sums, Index factor) { return sums.levels.at(factor).labels().strings(); })
      .def("group", &Sums::only_group)
      .def("fold_parts", &Sums::split_fold)
      .def("to_arrays", to_arrays)
      .def_static("from_arrays", from_arrays, py::arg("plan").none(false), py::arg("arrays"));
}

}  // namespace gramfit
