// The passes over the rows.
#include <pybind11/stl.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "accumulate/size_check.hpp"
#include "bindings/arrays_out.hpp"
#include "bindings/kept_columns.hpp"
#include "bindings/reading.hpp"
#include "predict/evaluate.hpp"
#include "predict/residual_reader.hpp"

namespace gramfit {
namespace {

using namespace std::literals;
constexpr std::array output_names{"fit"sv,   "residual"sv, "variance"sv, "error_variance"sv,
                                  "mse"sv,   "df"sv,       "response"sv, "weight"sv,
                                  "dense"sv, "design"sv};
constexpr std::array unseen_names{"raise"sv, "nan"sv, "ignore"sv, "require"sv};

template <typename Choice>
Choice choose(std::span<const std::string_view> names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw py::value_error(quote(name) + " is not among the choices");
  return static_cast<Choice>(found - names.begin());
}

Sums run_accumulate(const std::shared_ptr<Plan>& plan, const py::object& sources, Index threads,
                    const py::object& progress, Index first_row, bool qr, bool exact) {
  PassOptions options;
  options.first_row = first_row;
  if (qr) options.method = Method::qr;
  if (exact) options.method = Method::exact;
  return read_rows(sources, threads, progress, [&](Source& source, const Schedule& schedule) {
    return accumulate(plan, source, schedule, options);
  });
}

void run_size_check(const Plan& plan, Index first_row, const py::object& sources, Index most_rows,
                    Index bytes) {
  read_rows(sources, 1, py::none(), [&](Source& source, const Schedule& schedule) {
    check_size(plan, source, {most_rows, bytes, first_row}, schedule.poll);
  });
}

Sums sum_squared_residuals(const std::shared_ptr<Plan>& plan, const py::object& sources,
                           Index threads, const py::object& progress, const Solutions& solutions) {
  PassOptions options;
  options.rewrite = with_squared_residuals(*plan, solutions);
  return read_rows(sources, threads, progress, [&](Source& source, const Schedule& schedule) {
    return accumulate(plan, source, schedule, options);
  });
}

Consumer into_callable(const Evaluation& evaluation, const py::object& sink) {
  return [&](const Part& part, const Batch& batch, Job& job) -> Finish {
    std::vector<std::vector<double>> results;
    std::vector<double*> arrays;
    arrays.reserve(evaluation.outputs.size());
    for (const Output output : evaluation.outputs) {
      arrays.push_back(results.emplace_back(batch.rows * evaluation.width(output)).data());
    }
    evaluation.run(part, batch, job, arrays);
    return [&, results = std::move(results)]() mutable {
      const py::gil_scoped_acquire gil;
      py::dict outputs;
      for (std::size_t i = 0; i < results.size(); ++i) {
        const Output output = evaluation.outputs[i];
        std::vector<Index> shape{batch.rows};
        if (output >= Output::dense) shape.push_back(evaluation.width(output));
        outputs[py::str(output_names[static_cast<std::size_t>(output)])] =
            to_array(std::move(results[i]), shape);
      }
      sink(outputs, kept_columns(evaluation.plan, batch));
    };
  };
}

// `unfilled` counts down the array's numbers.
Consumer into_array(const Evaluation& evaluation, py::array array, Index& unfilled) {
  if (evaluation.outputs.size() != 1 ||
      !py::isinstance<py::array_t<double, py::array::c_style>>(array)) {
    throw py::value_error("an array takes one output, as contiguous float64");
  }
  unfilled = array.size();
  return [&, data = static_cast<double*>(array.mutable_data()), size = unfilled](
             const Part& part, const Batch& batch, Job& job) -> Finish {
    const Index width = evaluation.width(evaluation.outputs[0]);
    const Index start = job.rows_before() * width;
    if (start + (batch.rows * width) > size) refuse_changed_length();
    evaluation.run(part, batch, job, std::array{data + start});
    return [&unfilled, count = batch.rows * width] { unfilled -= count; };
  };
}

void run_evaluate(const Plan& plan, const py::object& sources, Index threads,
                  const py::object& progress, const py::sequence& outputs, const py::object& sink,
                  const Solutions* solutions, std::string_view unseen) {
  Evaluation evaluation{plan, {}, solutions, choose<Unseen>(unseen_names, unseen)};
  for (const py::object name : outputs) {
    evaluation.outputs.push_back(choose<Output>(output_names, name.cast<std::string>()));
  }
  Index unfilled = 0;
  const Consumer consume = py::isinstance<py::array>(sink) ? into_array(evaluation, sink, unfilled)
                                                           : into_callable(evaluation, sink);
  read_rows(sources, threads, progress, [&](Source& source, const Schedule& schedule) {
    run_pass(source, tile_rows, schedule, consume);
  });
  if (unfilled != 0) refuse_changed_length();
}

}  // namespace

void bind_passes(py::module_& module) {
  using namespace py::literals;
  module.def("accumulate", run_accumulate, "plan"_a.none(false), "sources"_a, "threads"_a,
             "progress"_a = py::none(), "first_row"_a = 0, "qr"_a = false, "exact"_a = false);
  module.def("check_size", run_size_check);
  module.def("sum_squared_residuals", sum_squared_residuals);
  module.def("evaluate", run_evaluate, "plan"_a, "sources"_a, "threads"_a, "progress"_a,
             "outputs"_a, "sink"_a, "solutions"_a = py::none(), "unseen"_a = "raise");
}

}  // namespace gramfit
