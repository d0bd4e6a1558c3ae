#include <pybind11/stl.h>

#include "bindings/arrays_out.hpp"
#include "solve/coding.hpp"
#include "solve/sandwich.hpp"

namespace gramfit {
namespace {

using Indices = std::vector<Index>;

CodedTerm make_term(Index width, Indices columns, Indices column_offsets, Indices factors,
                    std::vector<Indices> level_offsets) {
  return {width,
          {std::move(columns), std::move(column_offsets), std::move(factors),
           std::move(level_offsets)}};
}

void require_columns(const InputArray<double>& array, Index columns) {
  if (array.ndim() != 2 || array.shape(1) != columns) {
    throw py::value_error("the array must have " + std::to_string(columns) + " columns");
  }
}

Schedule schedule_for(const Solution& solution) {
  return {solution.design->threads, check_signals, {}};
}

// A method that gives a vector from a solution and a schedule.
template <typename Method>
auto as_vector(Method method) {
  return [method](const Solution& solution) {
    return to_array(without_gil([&] { return method(solution, schedule_for(solution)); }));
  };
}

py::array_t<double> whiten(const Solution& solution, const InputArray<double>& contrasts) {
  const Design& design = *solution.design;
  require_columns(contrasts, design.layout->width);
  return to_array(without_gil([&] {
    SparseRows rows(contrasts.shape(0));
    for (const double* given = contrasts.data(); SparseRow& row : rows) {
      for (Index j = 0; j < design.layout->width; ++j, ++given) {
        if (*given != 0) row.push_back({j, {*given}});
      }
    }
    return design.in_full(design.whiten(rows, schedule_for(solution)));
  }));
}

const Sandwich& sandwich_of(const Solution& solution) {
  if (!solution.sandwich) throw py::value_error("the solution has no robust covariance");
  return *solution.sandwich;
}

py::array_t<double> robust_root(const Solution& solution, const InputArray<double>& whitened) {
  require_columns(whitened, solution.design->rank);
  Matrix rows(whitened.shape(0), whitened.shape(1));
  std::copy_n(whitened.data(), whitened.size(), rows[0]);
  return to_array(
      without_gil([&] { return sandwich_of(solution).root(rows, schedule_for(solution)); }));
}

py::array_t<double> rounded_coefficients(const Solution& solution) {
  const std::vector<DoubleDouble> values = solution.coefficients();
  py::array_t<double> array(std::ssize(values));
  std::ranges::transform(values, array.mutable_data(), &DoubleDouble::high);
  return array;
}

using Names = std::vector<std::string>;
using FactorFields = std::tuple<std::string, Names, Names, bool>;

void append_terms(std::vector<WrittenTerm>& terms, const py::handle& given) {
  for (const py::handle term : given) {
    terms.push_back({term.attr("name").cast<std::string>(), term.attr("columns").cast<Indices>(),
                     term.attr("factors").cast<Indices>(),
                     term.attr("variables").cast<decltype(WrittenTerm::variables)>(),
                     term.attr("omits_reference").cast<bool>()});
  }
}

Coding make_coding(const Sums& sums, const py::object& plan,
                   std::vector<FactorFields> factor_fields) {
  std::vector<WrittenTerm> terms;
  append_terms(terms, plan.attr("terms"));
  const auto column_names = plan.attr("column_names").cast<Names>();
  const bool has_constant = py::bool_(plan.attr("has_constant"));
  std::vector<FactorLevels> factors;
  factors.reserve(factor_fields.size());
  for (auto& [name, labels, shown, is_required] : factor_fields) {
    const LevelTable& table = sums.levels.at(factors.size());
    factors.push_back(ranked_levels(std::move(name), table, labels, std::move(shown), is_required));
  }
  Coding coding(sums, py::bool_(plan.attr("intercept")),
                model_terms(terms, has_constant, column_names), std::move(factors),
                plan.attr("response_columns").cast<Indices>());
  if (py::len(plan.attr("instruments")) == 0) return coding;
  // Instruments are coded as they would be after the exogenous terms alone.
  Index endogenous = 0;
  for (const py::handle term : plan.attr("terms"))
    endogenous += term.attr("is_endogenous").cast<bool>() ? 1 : 0;
  const Index exogenous = std::ssize(terms) - endogenous;
  terms.resize(exogenous);
  append_terms(terms, plan.attr("instruments"));
  const std::vector<ModelTerm> first_stage = model_terms(terms, has_constant, column_names);
  coding.set_instruments({first_stage.begin() + exogenous, first_stage.end()}, endogenous);
  return coding;
}

}  // namespace

void bind_solve(py::module_& module) {
  using namespace py::literals;
  py::class_<CodedTerm>(module, "CodedTerm")
      .def(py::init(&make_term), "width"_a, "columns"_a, "column_offsets"_a, "factors"_a,
           "level_offsets"_a);
  py::class_<Layout, std::shared_ptr<Layout>>(module, "Layout")
      .def(py::init<bool, std::vector<CodedTerm>, Indices>(), "intercept"_a, "terms"_a,
           "responses"_a);
  py::class_<Coding>(module, "Coding")
      .def(py::init(&make_coding))
      .def("layout", &Coding::layout, "terms"_a = py::none(), "absorbed"_a = py::none())
      .def("type3_contrasts",
           [](const Coding& coding, Index term, const Indices& indicators) {
             return to_array(coding.type3_contrasts(term, indicators));
           })
      .def("widths", &Coding::widths)
      .def("instrument_widths", &Coding::instrument_widths)
      .def("names", &Coding::names);
  py::class_<Solution>(module, "Solution")
      .def_property_readonly("coef", rounded_coefficients)
      .def_property_readonly("exact_coef",
                             [](const Solution& s) { return to_array(s.coefficients()); })
      .def_property_readonly("se", as_vector([](const Solution& s, const Schedule& schedule) {
                               return s.standard_errors(schedule);
                             }))
      .def_property_readonly("unit_se", as_vector([](const Solution& s, const Schedule& schedule) {
                               return s.design->unit_errors(schedule);
                             }))
      .def_property_readonly("vif", as_vector([](const Solution& s, const Schedule& schedule) {
                               return s.design->inflation(schedule);
                             }))
      .def_property_readonly("rank", [](const Solution& s) { return s.design->rank; })
      .def_property_readonly("mse", &Solution::mse)
      .def_property_readonly(
          "clusters",
          [](const Solution& s) { return s.sandwich ? s.sandwich->scores().clusters : 0; })
      .def_readonly("sse", &Solution::sse)
      .def_readonly("ssr", &Solution::ssr)
      .def_readonly("sst", &Solution::sst)
      .def_readonly("alpha", &Solution::alpha)
      .def_readonly("parameters", &Solution::parameters)
      .def_readonly("has_errors", &Solution::has_errors)
      .def("adopt",
           [](Solution& s, const py::object& coef) { s.adopt(to_vector<DoubleDouble>(coef)); })
      .def("whiten", whiten)
      .def("robust_root", robust_root);
  module.def(
      "solution_at",
      [](const Sums& sums, const std::shared_ptr<Layout>& layout, Index response,
         const py::object& coef) {
        return solution_at(sums, none, layout, response, to_vector<DoubleDouble>(coef));
      },
      "sums"_a, "layout"_a.none(false), "response"_a, "coef"_a);
  module.def(
      "solve",
      [](const Sums& sums, const std::shared_ptr<Layout>& layout,
         const std::vector<double>& penalty) {
        return without_gil(
            [&] { return solve(sums, none, layout, penalty, {sums.threads, check_signals, {}}); });
      },
      "sums"_a, "layout"_a.none(false), "penalty"_a = py::tuple());

  module.def("root", [](const Sums& sums, const Layout& layout) {
    Root result =
        without_gil([&] { return root(sums, layout, {sums.threads, check_signals, {}}); });
    return py::make_tuple(to_array(std::move(result.upper)), to_array(result.means));
  });
}

}  // namespace gramfit
