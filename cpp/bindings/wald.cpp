#include "solve/wald.hpp"

#include <pybind11/stl.h>

#include "bindings/arrays_out.hpp"

namespace gramfit {
namespace {

std::vector<WaldTest> run_wald_tests(const Solution& solution,
                                     const std::vector<Equation>& equations, Index step_count,
                                     bool is_robust) {
  const Schedule schedule{solution.design->threads, check_signals, {}};
  return without_gil(
      [&] { return wald_tests(solution, equations, step_count, is_robust, schedule); });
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

std::vector<WaldTest> test_columns(const Solution& solution,
                                   const std::vector<std::vector<Index>>& steps, bool is_robust) {
  std::vector<Equation> equations;
  for (Index step = 0; step < std::ssize(steps); ++step) {
    for (const Index column : steps[step]) {
      if (column < 0 || column >= solution.design->layout->width) throw py::index_error();
      equations.push_back({{{column, {1}}}, 0, step});
    }
  }
  return run_wald_tests(solution, equations, std::ssize(steps), is_robust);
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
  wald.def(
      "of_contrasts",
      [](const Solution& solution, const InputArray<double>& contrasts,
         const std::vector<double>& targets, bool is_robust) {
        return run_wald_tests(solution, to_equations(solution, contrasts, targets), 1,
                              is_robust)[0];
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
