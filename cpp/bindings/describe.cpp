// Mergeable summaries of one column of numbers. They pickle, to travel between processes.
#include <pybind11/stl.h>

#include <cstring>
#include <optional>
#include <string_view>

#include "bindings/arrays_out.hpp"
#include "describe/by_group.hpp"
#include "describe/quantile_search.hpp"
#include "describe/recurrence.hpp"
#include "describe/running_statistics.hpp"

namespace gramfit {
namespace {

using Intervals = decltype(Histogram::Options::intervals);

template <typename Summary>
void add(Summary& summary, const InputArray<double>& values,
         const std::optional<InputArray<double>>& weights) {
  if (weights && weights->size() != values.size()) throw py::value_error("give each a weight");
  const std::span<const double> all(values.data(), values.size());
  const double* each = weights ? weights->data() : nullptr;
  without_gil([&] { summary.add(all, each); });
}

template <typename Value>
py::bytes to_bytes(const std::vector<Value>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
}

template <typename Value>
std::vector<Value> from_bytes(std::string_view bytes) {
  std::vector<Value> values(bytes.size() / sizeof(Value));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(Value));
  return values;
}

Histogram make_histogram(Index most_listed, Index most_bins, int least_dropped_bits,
                         Intervals intervals) {
  if (most_bins < 2 || least_dropped_bits < 0 || least_dropped_bits > 52) {
    throw py::value_error("a histogram needs two bins, and drops only bits of the fraction");
  }
  return Histogram({most_listed, most_bins, least_dropped_bits, std::move(intervals)});
}

py::tuple histogram_state(Histogram& histogram) {
  const py::bytes bins = to_bytes(histogram.settle());
  const auto& [most_listed, most_bins, least_dropped_bits, intervals] = histogram.options;
  return py::make_tuple(most_listed, most_bins, least_dropped_bits, intervals, bins,
                        histogram.is_listing(), histogram.dropped_bits, histogram.least,
                        histogram.most);
}

Histogram restore_histogram(const py::tuple& state) {
  Histogram histogram = make_histogram(state[0].cast<Index>(), state[1].cast<Index>(),
                                       state[2].cast<int>(), state[3].cast<Intervals>());
  const auto bins = from_bytes<Histogram::Bin>(state[4].cast<py::bytes>());
  histogram.least = state[7].cast<double>();
  histogram.most = state[8].cast<double>();
  if (!state[5].cast<bool>()) {
    histogram.add_bins(bins, state[6].cast<int>());
    return histogram;
  }
  std::vector<double> values;
  std::vector<double> counts;
  for (const Histogram::Bin& bin : bins) {
    values.push_back(histogram.edges(bin).first);
    counts.push_back(bin.count);
  }
  histogram.add(values, counts.data());
  return histogram;
}

py::array_t<double> histogram_bins(Histogram& histogram) {
  const std::vector<Histogram::Bin> bins = histogram.settle();
  const Index count = std::ssize(bins);
  std::vector<double> rows(3 * count);
  for (Index i = 0; i < count; ++i) {
    std::tie(rows[i], rows[count + i]) = histogram.edges(bins[i]);
    rows[(2 * count) + i] = bins[i].count;
  }
  return to_array(std::move(rows), {3, count});
}

template <typename Summary>
py::class_<ByGroup<Summary>> bind_by_group(py::module_& module, const char* name) {
  using Each = ByGroup<Summary>;
  const auto add_rows = [](Each& each, const InputArray<double>& values,
                           const InputArray<double>& weights,
                           const std::optional<InputArray<double>>& groups) {
    if (weights.size() != values.size() || (groups && groups->size() != values.size())) {
      throw py::value_error("give each a weight and a group");
    }
    const std::span<const double> all(values.data(), values.size());
    without_gil([&] { each.add(all, weights.data(), groups ? groups->data() : nullptr); });
  };
  return py::class_<Each>(module, name)
      .def("add", add_rows)
      .def("merge", &Each::merge)
      .def("copy", [](const Each& each) { return each; })
      .def(py::pickle(
          [](const Each& each) { return py::make_tuple(each.list); },
          [](const py::tuple& state) { return Each{state[0].cast<std::vector<Summary>>()}; }));
}

py::array_t<double> ranges(const ByGroup<RunningStatistics>& statistics) {
  Matrix rows(std::ssize(statistics.list), 3);
  for (Index group = 0; const RunningStatistics& each : statistics.list) {
    std::ranges::copy(std::array{each.least, each.most, each.mean()}, rows[group++]);
  }
  return to_array(std::move(rows));
}

struct GroupQuantiles {
  ByGroup<Histogram> histograms(Index most_listed, Index most_bins) const {
    ByGroup<Histogram> result;
    for (const QuantileSearch& search : searches) {
      result.list.push_back(make_histogram(most_listed, most_bins, 0, search.intervals()));
    }
    return result;
  }
  void narrow(ByGroup<Histogram>& filled) {
    for (std::size_t i = 0; i < searches.size(); ++i) searches[i].narrow(filled.list.at(i));
  }
  bool is_done() const {
    return std::ranges::all_of(searches, [](const auto& each) { return each.intervals().empty(); });
  }
  py::array_t<double> quantiles() const {
    std::vector<double> rows;
    for (const QuantileSearch& search : searches) {
      std::ranges::copy(search.quantiles(), std::back_inserter(rows));
    }
    const Index count = std::ssize(searches);
    const Index width = std::ssize(rows) / count;
    return to_array(std::move(rows), {count, width});
  }

  std::vector<QuantileSearch> searches;
};

py::array_t<double> approximate_quantiles(Histogram& histogram, const py::object& probabilities) {
  QuantileSearch search(to_vector<double>(probabilities), -INFINITY, INFINITY);
  search.narrow(histogram);
  return to_array(search.quantiles());
}

void bind_first_pass(py::module_& module) {
  bind_by_group<Histogram>(module, "GroupHistograms");
  bind_by_group<RunningStatistics>(module, "GroupStatistics")
      .def(py::init([](std::size_t groups) {
        return ByGroup<RunningStatistics>{std::vector<RunningStatistics>(groups)};
      }))
      .def("ranges", ranges);
  py::class_<GroupQuantiles>(module, "GroupQuantiles")
      .def(py::init(
          [](std::size_t groups, const py::object& probabilities, double low, double high) {
            const QuantileSearch search(to_vector<double>(probabilities), low, high);
            return GroupQuantiles{std::vector(std::max<std::size_t>(groups, 1), search)};
          }))
      .def("histograms", &GroupQuantiles::histograms)
      .def("narrow", &GroupQuantiles::narrow)
      .def_property_readonly("is_done", &GroupQuantiles::is_done)
      .def("quantiles", &GroupQuantiles::quantiles);
  module.def("recurrences", [](const Sums& sums, const std::shared_ptr<Layout>& layout,
                               const std::vector<std::string>& groups) {
    return to_array(without_gil(
        [&] { return recurrences(sums, layout, groups, {sums.threads, check_signals, {}}); }));
  });
}

}  // namespace

void bind_describe(py::module_& module) {
  using namespace py::literals;
  py::class_<Histogram>(module, "Histogram")
      .def(py::init(&make_histogram))
      .def("add", add<Histogram>, "values"_a, "counts"_a = py::none())
      .def("merge", &Histogram::merge)
      .def("bins", histogram_bins)
      .def("quantiles", approximate_quantiles)
      .def(py::pickle(&histogram_state, &restore_histogram));
  using Statistics = RunningStatistics;
  py::class_<Statistics>(module, "RunningStatistics")
      .def(py::init())
      .def("add", add<Statistics>, "values"_a, "weights"_a = py::none())
      .def("merge", &Statistics::merge)
      .def_property_readonly("mean", &Statistics::mean)
      .def_readonly("rows", &Statistics::rows)
      .def_readonly("missing", &Statistics::missing)
      .def_readonly("weight", &Statistics::weight)
      .def_readonly("least", &Statistics::least)
      .def_readonly("most", &Statistics::most)
      .def_readonly("squares", &Statistics::squares)
      .def_readonly("cubes", &Statistics::cubes)
      .def_readonly("fourth_powers", &Statistics::fourth_powers)
      .def_readonly("absolute", &Statistics::absolute)
      .def_readonly("squared_steps", &Statistics::squared_steps)
      .def(py::pickle([](const Statistics& each) { return to_bytes(std::vector{each}); },
                      [](const py::bytes& state) { return from_bytes<Statistics>(state).at(0); }));
  bind_first_pass(module);
  // A pickle then loads on a machine that runs the build for another instruction set.
  for (const char* name :
       {"Histogram", "RunningStatistics", "GroupHistograms", "GroupStatistics"}) {
    module.attr(name).attr("__module__") = "gramfit._core";
  }
}

}  // namespace gramfit
