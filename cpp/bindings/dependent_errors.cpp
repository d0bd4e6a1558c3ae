// The passes of clustered and HAC errors. Their results pickle, by way of arrays.
#include <pybind11/stl.h>

#include <deque>
#include <ranges>

#include "bindings/arrays_out.hpp"
#include "bindings/covariance.hpp"
#include "covariance/autocorrelated.hpp"
#include "covariance/clustered.hpp"
#include "covariance/score_products.hpp"
#include "covariance/score_refinement.hpp"

namespace gramfit {
namespace {

py::array_t<double> copy_of(const double* values, Index count) {
  return py::array_t<double>(count, values);
}

void copy_into(double* to, Index count, const py::object& given) {
  const InputArray<double> values(given);
  require_suitable(values.size() == count);
  std::copy_n(values.data(), count, to);
}

py::tuple score_rows_to_arrays(const ScoreRows& rows) {
  const auto& [dense, sparse, is_exact, has_numbers, has_factors] = rows.format;
  std::vector<std::int32_t> places;
  std::vector<DoubleDouble> values;
  for (const auto& [row, column, value] : rows.cells) {
    places.insert(places.end(), {row, column});
    values.push_back(value);
  }
  return py::make_tuple(py::make_tuple(dense, sparse, is_exact, has_numbers, has_factors),
                        rows.size(), copy_of(rows.high.data(), std::ssize(rows.high)),
                        copy_of(rows.low.data(), std::ssize(rows.low)), to_array(places),
                        to_array(values));
}

ScoreRows score_rows_from_arrays(const py::tuple& arrays) {
  const auto [dense, sparse, is_exact, has_numbers, has_factors] =
      arrays[0].cast<std::tuple<Index, Index, bool, bool, bool>>();
  ScoreRows rows({dense, sparse, is_exact, has_numbers, has_factors}, arrays[1].cast<Index>());
  copy_into(rows.high.data(), std::ssize(rows.high), arrays[2]);
  copy_into(rows.low.data(), std::ssize(rows.low), arrays[3]);
  const std::vector<std::int32_t> places = to_vector<std::int32_t>(arrays[4]);
  for (std::size_t i = 0; const DoubleDouble value : to_vector<DoubleDouble>(arrays[5])) {
    rows.add_cell(places.at(i), places.at(i + 1), value);
    i += 2;
  }
  return rows;
}

py::tuple clusters_to_arrays(const ClusterSums& sums) {
  py::list codes;
  py::list labels;
  for (const std::vector<std::int32_t>& each : sums.codes()) codes.append(to_array(each));
  for (const LevelTable& each : sums.clusters) labels.append(each.labels().strings());
  return py::make_tuple(score_rows_to_arrays(sums.rows), codes, labels);
}

ClusterSums clusters_from_arrays(const py::tuple& arrays) {
  const ScoreRows rows = score_rows_from_arrays(arrays[0]);
  CodeColumns codes;
  for (const py::handle each : arrays[1]) {
    codes.push_back(to_vector<std::int32_t>(py::reinterpret_borrow<py::object>(each)));
  }
  std::deque<LabelList> labels;
  std::vector<const LabelList*> lists;
  for (const py::handle each : arrays[2]) {
    lists.push_back(&labels.emplace_back(each.cast<std::vector<std::string>>()));
  }
  ClusterSums sums(rows.format, std::ssize(lists), codes.size() > lists.size());
  sums.add(rows, std::move(codes), lists);
  return sums;
}

Index values_in(const DoubleDoubleSymmetric& meat) {
  return Trapezoid(meat.size(), meat.size()).size();
}

py::list series_to_arrays(const GroupSeries& all) {
  py::list result;
  for (const std::optional<Series>& series : all.list) {
    if (!series) {
      result.append(py::none());
      continue;
    }
    const auto& meat = series->meat;
    result.append(
        py::make_tuple(series->lags, series->rows_summed, score_rows_to_arrays(series->head),
                       score_rows_to_arrays(series->tail),
                       copy_of(meat ? (*meat)[0].high : nullptr, meat ? values_in(*meat) : 0)));
  }
  return result;
}

GroupSeries series_from_arrays(const std::vector<std::optional<py::tuple>>& given) {
  GroupSeries all;
  for (const std::optional<py::tuple>& each : given) {
    std::optional<Series>& place = all.list.emplace_back();
    if (!each) continue;
    const py::tuple& arrays = *each;
    ScoreRows head = score_rows_from_arrays(arrays[2]);
    Series& series = place.emplace(head.format, arrays[0].cast<Index>());
    series.rows_summed = arrays[1].cast<Index>();
    series.head = std::move(head);
    series.tail = score_rows_from_arrays(arrays[3]);
    if (py::len(arrays[4]) == 0) continue;
    DoubleDoubleSymmetric& meat = series.meat.emplace(empty_meat(series.tail.format));
    copy_into(meat[0].high, values_in(meat), arrays[4]);
  }
  return all;
}

void bind_cluster_sums(py::module_& module) {
  py::class_<ClusterSums>(module, "ClusterSums")
      .def(py::pickle(&clusters_to_arrays, &clusters_from_arrays))
      .def_property_readonly(
          "fewest",
          [](const ClusterSums& sums) {
            return std::ranges::min(sums.clusters | std::views::transform(&LevelTable::size));
          })
      .def("merge", &ClusterSums::merge);
  module.def("sum_clusters",
             [](const py::tuple& reading, bool is_exact, const std::vector<GroupScores>& steps) {
               ClusterPass result = read_fitted_rows(
                   reading, [&](const FittedPass& pass, Source& source, const Schedule& schedule) {
                     require_suitable(steps.empty() || steps.size() == pass.fits.size());
                     return sum_clusters(pass, is_exact, steps, source, schedule);
                   });
               return std::pair(std::move(result.sums), result.rows_read);
             });
  module.def(
      "needs_refinement", [](const Solutions& solutions, const GroupScores& scores, Index threads) {
        return without_gil(
            [&] { return needs_refinement(solutions, scores, {threads, check_signals, {}}); });
      });
  module.def("refinement_steps", [](const Solutions& solutions, ClusterSums& sums, Index threads) {
    return without_gil(
        [&] { return refinement_steps(solutions, sums, {threads, check_signals, {}}); });
  });
  module.def("clustered_scores", [](const Solutions& solutions, ClusterSums& sums, Index threads) {
    return without_gil(
        [&] { return clustered_scores(solutions, sums, {threads, check_signals, {}}); });
  });
  module.def("driscoll_kraay_scores", [](const Solutions& solutions, ClusterSums& sums,
                                         std::optional<Index> lags, Index threads) {
    return without_gil(
        [&] { return driscoll_kraay_scores(solutions, sums, lags, {threads, check_signals, {}}); });
  });
}

void bind_series(py::module_& module) {
  py::class_<GroupSeries>(module, "Series")
      .def(py::pickle([](const GroupSeries& all) { return py::make_tuple(series_to_arrays(all)); },
                      [](const py::tuple& state) {
                        return series_from_arrays(
                            state[0].cast<std::vector<std::optional<py::tuple>>>());
                      }))
      .def("merge", &GroupSeries::append);
  module.def("sum_series", [](const py::tuple& reading, std::optional<Index> lags) {
    SeriesPass result = read_fitted_rows(
        reading, [&](const FittedPass& pass, Source& source, const Schedule& schedule) {
          return sum_series(pass, lags, source, schedule);
        });
    return std::pair(std::move(result.series), result.rows_read);
  });
  module.def("newey_west_scores",
             [](const Solutions& solutions, const GroupSeries& series, Index threads) {
               return without_gil([&] {
                 return newey_west_scores(solutions, series, {threads, check_signals, {}});
               });
             });
  module.def("default_lags", default_lags);
}

}  // namespace

void bind_dependent_errors(py::module_& module) {
  bind_cluster_sums(module);
  bind_series(module);
}

}  // namespace gramfit
