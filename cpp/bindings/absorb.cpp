#include "bindings/absorb.hpp"

#include <pybind11/stl.h>

#include "absorb/absorption.hpp"
#include "absorb/estimator.hpp"
#include "absorb/flat_levels.hpp"
#include "bindings/arrays_out.hpp"

namespace gramfit {
namespace {

template <typename Value>
py::array_t<Value> as_flat_array(std::vector<Value>& values) {
  const Index size = std::ssize(values);
  return to_array(std::move(values), {size});
}

FlatAbsorbed read_absorbed(const py::handle& group) {
  FlatAbsorbed flat;
  for (const py::handle factor : group["factors"]) {
    flat.factors.push_back({factor["labels"].cast<decltype(FlatLevels::labels)>(),
                            to_vector<std::int32_t>(factor["codes"]),
                            to_vector<double>(factor["sums"]),
                            to_vector<std::uint64_t>(factor["tallies"])});
  }
  for (const py::handle pairs : group["pairings"]) {
    flat.pairings.push_back(
        {to_vector<std::uint32_t>(pairs["lengths"]), to_vector<std::int32_t>(pairs["codes"]),
         to_vector<std::uint32_t>(pairs["rows"]), to_vector<double>(pairs["values"])});
  }
  return flat;
}

const Absorption& absorption_of(const Solution& solution) {
  if (!solution.design->absorption) throw py::value_error("the model has no absorbed effects");
  return *solution.design->absorption;
}

py::dict count_absorbed(const Solution& solution) {
  using namespace py::literals;
  const Absorption& absorption = absorption_of(solution);
  return py::dict("levels"_a = absorption.counts.levels,
                  "parameters"_a = absorption.counts.parameters,
                  "singletons"_a = absorption.singletons,
                  "singleton_log_weight"_a = absorption.singleton_log_weight,
                  "within_squares"_a = solution.design->columns[solution.position()].spread);
}

// For each column that the factor crosses, its labels and each level's code among them.
py::list absorbed_levels(const Solution& solution, Index factor) {
  const CrossedLevels& levels = absorption_of(solution).sums->levels.at(factor);
  py::list columns;
  for (Index j = 0; const LevelTable& column : levels.columns()) {
    columns.append(py::make_tuple(to_array(levels.codes_in(j++)), column.labels().strings()));
  }
  return columns;
}

py::object absorbed_components(const Solution& solution, Index factor) {
  for (const Components& each : absorption_of(solution).components) {
    if (each.major == 0 && each.minor == factor)
      return py::make_tuple(to_array(each.of_major), to_array(each.of_minor));
    if (each.minor == 0 && each.major == factor)
      return py::make_tuple(to_array(each.of_minor), to_array(each.of_major));
  }
  return py::none();
}

}  // namespace

py::list absorbed_to_arrays(const Sums& sums) {
  using namespace py::literals;
  py::list groups;
  for (Index group = 0; group < std::ssize(sums.absorbed); ++group) {
    if (!sums.absorbed[group]) continue;
    FlatAbsorbed flat = flatten(*sums.absorbed[group], sums.plan(), {sums.threads, {}, {}});
    py::list factors;
    for (auto& [labels, codes, values, tallies] : flat.factors) {
      factors.append(py::dict("labels"_a = labels, "codes"_a = as_flat_array(codes),
                              "sums"_a = as_flat_array(values),
                              "tallies"_a = as_flat_array(tallies)));
    }
    py::list pairings;
    for (auto& [lengths, codes, rows, values] : flat.pairings) {
      pairings.append(py::dict("lengths"_a = as_flat_array(lengths),
                               "codes"_a = as_flat_array(codes), "rows"_a = as_flat_array(rows),
                               "values"_a = as_flat_array(values)));
    }
    groups.append(py::dict("group"_a = group, "factors"_a = factors, "pairings"_a = pairings));
  }
  return groups;
}

void absorbed_from_arrays(Sums& sums, const py::list& groups) {
  std::vector<WeightTotals> totals = sums.group_totals();
  if (totals.empty()) totals = {sums.totals()};
  sums.absorbed.resize(totals.size());
  bool suits = true;
  for (const py::handle given : groups) {
    const auto group = given["group"].cast<std::size_t>();
    suits = suits && group < totals.size();
    if (!suits) break;
    sums.absorbed[group] = std::make_shared<AbsorbedSums>(
        restore(read_absorbed(given), sums.plan(), totals[group].rows));
  }
  for (std::size_t group = 0; group < totals.size(); ++group) {
    suits = suits && (sums.absorbed[group] || totals[group].rows == 0);
  }
  if (!suits) throw DataError("the saved absorbed effects do not suit their groups");
}

void bind_absorb(py::module_& module) {
  py::module_ absorb = module.def_submodule("absorb");
  py::class_<AbsorbedEffects, Estimator, std::shared_ptr<AbsorbedEffects>>(absorb,
                                                                           "AbsorbedEffects")
      .def(py::init());
  absorb.def("counts", count_absorbed);
  absorb.def("levels", absorbed_levels);
  absorb.def("components", absorbed_components);
  absorb.def("effects", [](const Solution& solution, Index factor) {
    return to_array(fitted_effects(solution, absorption_of(solution), factor));
  });
}

}  // namespace gramfit
