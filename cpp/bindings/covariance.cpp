// The passes of robust covariances, and the scores that they give. All their results pickle.
#include "bindings/covariance.hpp"

#include <pybind11/stl.h>

#include <set>

#include "bindings/arrays_out.hpp"
#include "covariance/group_scores.hpp"
#include "covariance/heteroskedastic.hpp"
#include "predict/residual_reader.hpp"

namespace gramfit {
namespace {

// Sparse rows as each one's length, and then all their columns and values.
struct FlatRows {
  FlatRows() = default;
  explicit FlatRows(const py::tuple& arrays)
      : lengths(to_vector<std::int32_t>(arrays[0])),
        columns(to_vector<std::int32_t>(arrays[1])),
        values(to_vector<DoubleDouble>(arrays[2])) {
    require_suitable(columns.size() == values.size());
  }

  void add(const SparseRow& row) {
    lengths.push_back(static_cast<std::int32_t>(row.size()));
    for (const auto& [column, value] : row) {
      columns.push_back(static_cast<std::int32_t>(column));
      values.push_back(value);
    }
  }

  SparseRow take() {
    require_suitable(next_row < std::ssize(lengths));
    const Index length = lengths[next_row++];
    require_suitable(length >= 0 && next_entry + length <= std::ssize(columns));
    SparseRow row(length);
    for (Entry& entry : row) {
      entry = {columns[next_entry], values[next_entry]};
      ++next_entry;
    }
    return row;
  }

  py::tuple to_arrays() const {
    return py::make_tuple(to_array(lengths), to_array(columns), to_array(values));
  }

  std::vector<std::int32_t> lengths;
  std::vector<std::int32_t> columns;
  std::vector<DoubleDouble> values;
  Index next_row = 0;
  Index next_entry = 0;
};

py::tuple scores_to_arrays(const GroupScores& scores) {
  std::vector<Index> counts;
  FlatRows rows;
  bool is_reduced = true;
  std::vector<Index> repaired;
  for (const auto& each : scores.list) {
    if (!each) {
      counts.insert(counts.end(), {none, 0, 0});
      continue;
    }
    if (each->is_repaired) repaired.push_back(std::ssize(counts) / 3);
    counts.insert(counts.end(),
                  {std::ssize(each->rows), std::ssize(each->undetermined), each->clusters});
    for (const SparseRow& row : each->rows) rows.add(row);
    for (const SparseRow& row : each->undetermined) rows.add(row);
    is_reduced &= each->is_reduced;
  }
  return py::make_tuple(to_array(std::move(counts), {std::ssize(scores.list), 3}), rows.to_arrays(),
                        is_reduced, py::tuple(py::cast(repaired)));
}

GroupScores scores_from_arrays(const py::tuple& arrays) {
  const std::vector<Index> counts = to_vector<Index>(arrays[0]);
  FlatRows rows(arrays[1].cast<py::tuple>());
  require_suitable(counts.size() % 3 == 0);
  const auto repaired = py::set(arrays[3]).cast<std::set<std::size_t>>();
  GroupScores result;
  for (std::size_t i = 0; i < counts.size(); i += 3) {
    Scores scores{{}, {}, counts[i + 2], arrays[2].cast<bool>(), repaired.contains(i / 3)};
    require_suitable(counts[i] >= none && counts[i + 1] >= 0 && scores.clusters >= 0);
    while (std::ssize(scores.rows) < counts[i]) scores.rows.push_back(rows.take());
    while (std::ssize(scores.undetermined) < counts[i + 1])
      scores.undetermined.push_back(rows.take());
    result.list.push_back(counts[i] == none ? nullptr
                                            : std::make_shared<Scores>(std::move(scores)));
  }
  require_suitable(rows.next_entry == std::ssize(rows.values));
  return result;
}

GroupScores reduce_all(const GroupScores& scores, const Solutions& solutions) {
  require_suitable(std::ssize(scores.list) == solutions.size());
  const py::gil_scoped_release release;
  const auto is_reduced = [](const auto& own) { return !own || own->is_reduced; };
  if (std::ranges::all_of(scores.list, is_reduced)) return scores;
  return score_each_group(solutions, {1, check_signals, {}},
                          [&](Index group, const Solution& solution, const Schedule& inner) {
                            require_suitable(scores.list[group] != nullptr);
                            return reduced(*solution.design, *scores.list[group], inner);
                          });
}

py::tuple unwhiten(const Solution& solution, const InputArray<double>& whitened) {
  solution.design->require_factored();
  require_suitable(whitened.ndim() == 2 && whitened.shape(1) == solution.design->rank);
  FlatRows rows;
  for (Index i = 0; i < whitened.shape(0); ++i) {
    rows.add(solution.design->unwhiten(whitened.data() + (i * whitened.shape(1))));
  }
  return rows.to_arrays();
}

// Each row is two: its design, and then its response and weight with the group as their column.
py::tuple high_leverage_to_arrays(const std::vector<HighLeverageRow>& set_aside) {
  FlatRows rows;
  for (const auto& [group, design, response, weight] : set_aside) {
    rows.add(design);
    rows.add({{group, response}, {group, {weight}}});
  }
  return rows.to_arrays();
}

std::vector<HighLeverageRow> high_leverage_from_arrays(const py::tuple& arrays) {
  FlatRows rows(arrays);
  std::vector<HighLeverageRow> result;
  while (rows.next_row < std::ssize(rows.lengths)) {
    SparseRow design = rows.take();
    const SparseRow rest = rows.take();
    result.push_back({rest.at(0).column, std::move(design), rest[0].value, rest.at(1).value.high});
  }
  return result;
}

bool has_working_rows(const Solutions& solutions) {
  for (Index group = 0; group < solutions.size(); ++group) {
    if (const Solution* solution = solutions.find(group)) return solution->working != nullptr;
  }
  return false;
}

using Reweighted = std::tuple<const Solutions*, const Sums*, std::vector<py::tuple>, const Sums*>;

std::vector<GroupScores> score_responses(const std::vector<Reweighted>& responses, int power,
                                         bool corrected) {
  std::vector<ReweightedFit> fits;
  for (const auto& [solutions, sums, parts, exact] : responses) {
    require_suitable(solutions != nullptr && sums != nullptr);
    ReweightedFit& fit = fits.emplace_back(ReweightedFit{*solutions, *sums, {}, exact});
    for (const py::tuple& part : parts)
      std::ranges::move(high_leverage_from_arrays(part), std::back_inserter(fit.set_aside));
  }
  const Schedule schedule{fits.at(0).reweighted.threads, check_signals, {}};
  return without_gil([&] { return heteroskedastic_scores(fits, power, corrected, schedule); });
}

void bind_scores(py::module_& module) {
  py::class_<GroupScores>(module, "Scores")
      .def(py::init(&scores_from_arrays))
      .def("to_arrays", scores_to_arrays)
      .def("reduced", reduce_all)
      .def_property_readonly(
          "clusters",
          [](const GroupScores& scores) {
            return scores.list.size() == 1 && scores.list[0] ? scores.list[0]->clusters : 0;
          })
      .def_property_readonly("repaired",
                             [](const GroupScores& scores) {
                               return std::ranges::count_if(scores.list, [](const auto& each) {
                                 return each && each->is_repaired;
                               });
                             })
      .def("of_group", [](const GroupScores& scores,
                          Index group) { return GroupScores{{scores.list.at(group)}}; })
      .def("applied_to", [](const GroupScores& scores, const Solution& solution) {
        require_suitable(scores.list.size() == 1);
        return with_scores(solution, scores.list[0]);
      });
  module.def("unwhiten", unwhiten);
}

}  // namespace

void bind_covariance(py::module_& module) {
  py::module_ covariance = module.def_submodule("covariance");
  bind_scores(covariance);
  bind_dependent_errors(covariance);
  covariance.def("sum_reweighted", [](const py::tuple& reading, const std::shared_ptr<Plan>& summed,
                                      int power) {
    const auto pass = [&](const FittedPass& fitted, Source& source, const Schedule& schedule) {
      return sum_reweighted(fitted, summed, power, source, schedule);
    };
    py::list result;
    for (ReweightedSums& each : read_fitted_rows(reading, pass)) {
      py::list set_aside;
      if (!each.set_aside.empty()) set_aside.append(high_leverage_to_arrays(each.set_aside));
      result.append(py::make_tuple(std::move(each.sums), set_aside));
    }
    return result;
  });
  covariance.def("has_working_rows", has_working_rows);
  covariance.def("sum_exactly", [](const py::tuple& reading) {
    const auto plan = reading[0].cast<std::shared_ptr<Plan>>();
    return read_fitted_rows(
        reading, [&](const FittedPass& fitted, Source& source, const Schedule& schedule) {
          PassOptions options;
          options.method = Method::exact;
          const Solutions& solutions = *fitted.fits.front();
          if (has_working_rows(solutions)) options.rewrite = as_working_rows(*plan, solutions);
          return accumulate(plan, source, schedule, options);
        });
  });
  covariance.def("heteroskedastic_scores", score_responses);
}

}  // namespace gramfit
