// The passes of robust covariances, and the scores that they give. All their results pickle.
#include <pybind11/stl.h>

#include "bindings/arrays_out.hpp"
#include "bindings/reading.hpp"
#include "covariance/clustered.hpp"
#include "covariance/group_scores.hpp"
#include "covariance/heteroskedastic.hpp"

namespace gramfit {
namespace {

void require_suitable(bool condition) {
  if (!condition) throw DataError("the robust covariance does not suit the model");
}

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
  for (const auto& each : scores.list) {
    if (!each) {
      counts.insert(counts.end(), {none, 0, 0});
      continue;
    }
    counts.insert(counts.end(),
                  {std::ssize(each->rows), std::ssize(each->undetermined), each->clusters});
    for (const SparseRow& row : each->rows) rows.add(row);
    for (const SparseRow& row : each->undetermined) rows.add(row);
    is_reduced &= each->is_reduced;
  }
  return py::make_tuple(to_array(std::move(counts), {std::ssize(scores.list), 3}), rows.to_arrays(),
                        is_reduced);
}

GroupScores scores_from_arrays(const py::tuple& arrays) {
  const std::vector<Index> counts = to_vector<Index>(arrays[0]);
  FlatRows rows(arrays[1].cast<py::tuple>());
  require_suitable(counts.size() % 3 == 0);
  GroupScores result;
  for (std::size_t i = 0; i < counts.size(); i += 3) {
    Scores scores{{}, {}, counts[i + 2], arrays[2].cast<bool>()};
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
  return score_each_group(solutions, {1, check_signals, {}},
                          [&](Index group, const Solution& solution, const Schedule& inner) {
                            const std::shared_ptr<const Scores>& own = scores.list[group];
                            return !own || own->is_reduced ? own
                                                           : std::make_shared<const Scores>(reduced(
                                                                 *solution.design, *own, inner));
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

py::tuple clusters_to_arrays(const ClusterSums& sums) {
  const auto list = [](const auto& keys) {
    return py::array_t<std::int32_t>(2 * keys.size(), keys.key(0));
  };
  return py::make_tuple(
      sums.width, sums.rows_read, sums.clusters.labels().strings(), list(sums.keys),
      py::array_t<double>(std::ssize(sums.number_values), sums.number_values.data()),
      list(sums.cell_keys), to_array(sums.cell_values));
}

ClusterSums clusters_from_arrays(const py::tuple& arrays) {
  const auto fill = [](auto& keys, const std::vector<std::int32_t>& list) {
    for (std::size_t i = 0; i + 1 < list.size(); i += 2) keys.add(&list[i]);
  };
  ClusterSums sums;
  sums.width = arrays[0].cast<Index>();
  sums.rows_read = arrays[1].cast<Index>();
  for (const py::handle label : arrays[2]) sums.clusters.add(label.cast<std::string>());
  fill(sums.keys, to_vector<std::int32_t>(arrays[3]));
  const InputArray<double> values(arrays[4]);
  sums.number_values.assign(values.data(), values.data() + values.size());
  fill(sums.cell_keys, to_vector<std::int32_t>(arrays[5]));
  sums.cell_values = to_vector<DoubleDouble>(arrays[6]);
  return sums;
}

void bind_scores(py::module_& module) {
  py::class_<GroupScores>(module, "Scores")
      .def(py::init(&scores_from_arrays))
      .def("to_arrays", scores_to_arrays)
      .def("reduced", reduce_all)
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
  covariance.def("sum_reweighted", [](const std::shared_ptr<Plan>& plan, const py::object& sources,
                                      Index threads, const py::object& progress,
                                      const Solutions& solutions, int power) {
    ReweightedSums result =
        read_rows(sources, threads, progress, [&](Source& source, const Schedule& schedule) {
          return sum_reweighted(plan, source, schedule, solutions, power);
        });
    py::list set_aside;
    if (!result.set_aside.empty()) set_aside.append(high_leverage_to_arrays(result.set_aside));
    return py::make_tuple(std::move(result.sums), set_aside);
  });
  covariance.def("heteroskedastic_scores", [](const Solutions& solutions, const Sums& reweighted,
                                              const std::vector<py::tuple>& parts,
                                              const Sums* exact, int power, bool corrected) {
    std::vector<HighLeverageRow> set_aside;
    for (const py::tuple& part : parts)
      std::ranges::move(high_leverage_from_arrays(part), std::back_inserter(set_aside));
    return without_gil([&] {
      return heteroskedastic_scores(solutions, reweighted, std::move(set_aside), exact, power,
                                    corrected, {reweighted.threads, check_signals, {}});
    });
  });
  py::class_<ClusterSums>(covariance, "ClusterSums")
      .def(py::init(&clusters_from_arrays))
      .def("to_arrays", clusters_to_arrays)
      .def_readonly("rows_read", &ClusterSums::rows_read)
      .def_property_readonly("clusters",
                             [](const ClusterSums& sums) { return sums.clusters.size(); })
      .def("merge", [](ClusterSums& sums, const ClusterSums& other) {
        sums.merge(other, other.clusters.labels());
      });
  covariance.def("sum_clusters", [](const Plan& plan, const py::object& sources, Index threads,
                                    const py::object& progress, const Solutions& solutions) {
    return read_rows(sources, threads, progress, [&](Source& source, const Schedule& schedule) {
      return sum_clusters(plan, source, schedule, solutions);
    });
  });
  covariance.def(
      "clustered_scores", [](const Solutions& solutions, const ClusterSums& sums, Index threads) {
        return without_gil(
            [&] { return clustered_scores(solutions, sums, {threads, check_signals, {}}); });
      });
}

}  // namespace gramfit
