#include <pybind11/stl.h>

#include <optional>

#include "bindings/kept_columns.hpp"
#include "bindings/reading.hpp"
#include "rolling/rolling_fit.hpp"
#include "rolling/window_memory.hpp"

namespace gramfit {
namespace {

std::vector<Index> roll(const Plan& plan, const py::object& sources, Index threads,
                        const py::object& progress, const Layout& layout,
                        const std::vector<bool>& requires_baseline, const rolling::Window& window,
                        const py::function& allocate, const py::function& sink) {
  const rolling::WindowDesign design(plan, layout, requires_baseline);
  rolling::RollingFit fit(design, window, threads);
  std::vector<Index> missing(plan.inputs.size());
  const auto finish = [&](rolling::DesignRows& rows, const Batch& batch, Job& job) {
    std::ranges::transform(rows.missing_by_input, missing, missing.begin(), std::plus());
    const py::gil_scoped_acquire gil;
    py::array_t<double, py::array::c_style> results(allocate(batch.rows));
    if (results.size() != batch.rows * design.result_count()) refuse_changed_length();
    without_gil([&, out = results.mutable_data()] { fit.add(rows, job, out); });
    sink(results, kept_columns(plan, batch));
  };
  read_rows(sources, threads, progress, [&](Source& source, const Schedule& schedule) {
    run_pass(source, fit.least_rows(), schedule,
             [&](const Part& part, const Batch& batch, Job& job) -> Finish {
               return [&, rows = design.read(part, batch, job)]() mutable {
                 finish(rows, batch, job);
               };
             });
  });
  return missing;
}

void run_window_check(const Plan& plan, const Layout& layout, const rolling::Window& window,
                      const py::object& sources, Index most_rows, Index bytes) {
  const rolling::WindowDesign design(plan, layout, std::vector<bool>(plan.factor_count));
  read_rows(sources, 1, py::none(), [&](Source& source, const Schedule& schedule) {
    check_windows(design, window, source, {most_rows, bytes, 0}, schedule.poll);
  });
}

}  // namespace

void bind_rolling(py::module_& module) {
  py::module_ own = module.def_submodule("rolling");
  py::class_<rolling::Window>(own, "Window")
      .def(py::init([](std::optional<Index> length, std::optional<double> half_life, Index least) {
        const rolling::Window window{length.value_or(rolling::Window::expanding),
                                     half_life.value_or(INFINITY), least};
        if (window.length < 1 || !(window.half_life > 0)) throw py::value_error("no such window");
        return window;
      }));
  own.def("check_size", run_window_check);
  own.def("roll", roll);
}

}  // namespace gramfit
