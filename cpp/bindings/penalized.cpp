// Penalised estimators, and the wide rows that they may keep.
#include <pybind11/stl.h>

#include "bindings/penalty_study.hpp"
#include "bindings/reading.hpp"
#include "lasso/elastic_net.hpp"
#include "ridge/ridge.hpp"

namespace gramfit {
namespace {

PenaltyOptions make_options(const py::object& alpha, std::optional<Penalties> alphas,
                            bool penalize_intercept, bool standardize) {
  PenaltyOptions options{PenaltyOptions::Choice::given, 0, std::move(alphas).value_or(Penalties()),
                         penalize_intercept, standardize};
  if (py::isinstance<py::str>(alpha)) {
    const bool is_cv = alpha.cast<std::string>() == "cv";
    options.choice = is_cv ? PenaltyOptions::Choice::cv : PenaltyOptions::Choice::gcv;
  } else {
    options.alpha = alpha.cast<double>();
  }
  return options;
}

// Null if the rows must be summed after all.
std::unique_ptr<StoredRows> store(const std::shared_ptr<Plan>& plan, const py::object& sources,
                                  Index threads, const py::object& progress, Index count) {
  if (!StoredRows::suits(*plan)) return nullptr;
  return read_rows(sources, threads, progress, [&](Source& source, const Schedule& schedule) {
    auto rows = std::make_unique<StoredRows>(plan, source, count, schedule);
    return rows->is_usable() ? std::move(rows) : nullptr;
  });
}

Sums sum_stored(const StoredRows& rows, bool qr) {
  PassOptions options;
  if (qr) options.method = Method::qr;
  return without_gil([&] { return rows.sum(schedule_of(rows.counts), options); });
}

std::vector<Solution> solve_stored(const StoredRows& rows, const std::shared_ptr<Layout>& layout,
                                   const PenalizedEstimator& estimator, const Responses& responses,
                                   bool needs_df) {
  require_responses(*layout, responses);
  return without_gil([&] {
    return estimator.solve_stored(rows, layout, responses, needs_df, schedule_of(rows.counts));
  });
}

void bind_stored_rows(py::module_& penalized) {
  using Rows = const StoredRows&;
  py::class_<StoredRows>(penalized, "StoredRows")
      .def_property_readonly("rows", [](Rows r) { return r.totals.rows; })
      .def_property_readonly("weight", [](Rows r) { return r.totals.weight; })
      .def_property_readonly("log_weight", [](Rows r) { return r.totals.log_weight; })
      .def_property_readonly("rows_read", [](Rows r) { return r.counts.rows_read; })
      .def_property_readonly("rows_filtered", [](Rows r) { return r.counts.rows_filtered; })
      .def_property_readonly("rows_dropped", [](Rows r) { return r.counts.rows_dropped; })
      .def_property_readonly("dropped_by_input", [](Rows r) { return r.counts.dropped_by_input; })
      .def("sum", sum_stored)
      .def("solve", solve_stored, py::arg().none(false), py::arg(), py::arg(), py::arg());
  penalized.def("store", store, py::arg().none(false), py::arg(), py::arg(), py::arg(), py::arg());
}

}  // namespace

void bind_penalized(py::module_& module) {
  using namespace py::literals;
  py::module_ penalized = module.def_submodule("penalized");
  py::class_<PenaltyOptions>(penalized, "Options")
      .def(py::init(&make_options), "alpha"_a, "alphas"_a = py::none(),
           "penalize_intercept"_a = false, "standardize"_a = false);
  py::class_<PenalizedEstimator, Estimator, std::shared_ptr<PenalizedEstimator>>(penalized,
                                                                                 "Estimator")
      .def(
          "factored",
          [](const PenalizedEstimator& estimator, const Sums& sums,
             const std::shared_ptr<Layout>& layout, Index response, const Solution& fit) {
            return without_gil(
                [&] { return estimator.factored(sums, layout, response, fit, schedule_of(sums)); });
          },
          py::arg(), py::arg().none(false), py::arg(), py::arg());
  py::class_<Ridge, PenalizedEstimator, std::shared_ptr<Ridge>>(penalized, "Ridge")
      .def(py::init<PenaltyOptions>());
  py::class_<ElasticNet, PenalizedEstimator, std::shared_ptr<ElasticNet>>(penalized, "ElasticNet")
      .def(py::init([](PenaltyOptions options, double l1_ratio, bool is_per_weight, bool positive) {
        return std::make_shared<ElasticNet>(std::move(options),
                                            PenaltyMix{l1_ratio, is_per_weight, positive});
      }));
  bind_stored_rows(penalized);
  bind_penalty_paths(penalized);
  bind_bias_variance(penalized);
}

}  // namespace gramfit
