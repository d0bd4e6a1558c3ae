#include "solve/wald.hpp"

#include <pybind11/stl.h>

#include "bindings/arrays_out.hpp"
#include "solve/robust_tests.hpp"

namespace gramfit {
namespace {

using Steps = std::vector<std::vector<Index>>;

// Calls `test(schedule)`, for a hypothesis that names these columns.
template <typename Test>
auto run_wald_test(const Solution& solution, const Steps& steps, Test&& test) {
  for (const std::vector<Index>& step : steps) {
    for (const Index column : step) {
      if (column < 0 || column >= solution.design->layout->width) throw py::index_error();
    }
  }
  const Schedule schedule{solution.design->threads, check_signals, {}};
  return without_gil([&] { return test(schedule); });
}

std::vector<Equation> to_equations(const Solution& solution, const InputArray<double>& contrasts,
                                   const std::vector<double>& targets) {
  const Index width = solution.design->layout->width;
  if (contrasts.ndim() != 2 || contrasts.shape(1) != width ||
      (!targets.empty() && std::ssize(targets) != contrasts.shape(0))) {
    throw py::value_error("the equations do not suit the model");
  }
  std::vector<Equation> equations(contrasts.shape(0));
  for (Index i = 0; i < std::ssize(equations); ++i) {
    const double* row = contrasts.data() + (i * width);
    for (Index j = 0; j < width; ++j) {
      if (row[j] != 0) equations[i].contrast.push_back({j, {row[j]}});
    }
    equations[i].target = targets.empty() ? 0 : targets[i];
  }
  return equations;
}

std::vector<WaldTest> test_columns(const Solution& solution, const Steps& steps, bool is_robust) {
  return run_wald_test(solution, steps, [&](const Schedule& schedule) {
    return column_tests(solution, steps, is_robust, schedule);
  });
}

std::vector<double> test_columns_robustly(const Solution& solution, const Steps& steps) {
  return run_wald_test(solution, steps, [&](const Schedule& schedule) {
    return robust_statistics(solution, steps, schedule);
  });
}

}  // namespace

void bind_wald(py::module_& module) {
  using namespace py::literals;
  py::module_ wald = module.def_submodule("wald");
  py::class_<WaldTest>(wald, "Test")
      .def_readonly("df", &WaldTest::df)
      .def_readonly("ss", &WaldTest::ss)
      .def_readonly("robust", &WaldTest::robust);
  wald.def("of_columns", test_columns, "solution"_a, "steps"_a, "robust"_a = false);
  wald.def("robust_statistics", test_columns_robustly, "solution"_a, "steps"_a);
  wald.def(
      "of_contrasts",
      [](const Solution& solution, const InputArray<double>& contrasts,
         const std::vector<double>& targets, bool is_robust) {
        const std::vector<Equation> equations = to_equations(solution, contrasts, targets);
        return run_wald_test(solution, {}, [&](const Schedule& schedule) {
          return wald_tests(solution, equations, 1, is_robust, schedule)[0];
        });
      },
      "solution"_a, "contrasts"_a, "targets"_a = py::tuple(), "robust"_a = false);
  wald.def("differences", [](const Solution& solution, const InputArray<double>& contrasts,
                             const std::vector<double>& targets) {
    const std::vector<DoubleDouble> coefficients = solution.coefficients();
    std::vector<double> result;
    for (const Equation& equation : to_equations(solution, contrasts, targets)) {
      result.push_back(equation.difference(coefficients).high);
    }
    return result;
  });
}

}  // namespace gramfit
