// Copies a `gramfit.plan.Plan` into the core.
#include "design/plan.hpp"

#include <pybind11/stl.h>

#include <numeric>

#include "bindings/arrays_out.hpp"
#include "columns/errors.hpp"
#include "design/operation.hpp"

namespace gramfit {
namespace {

template <typename Value>
Value field(const py::handle& object, const char* name) {
  try {
    return object.attr(name).cast<Value>();
  } catch (const py::cast_error&) {
    throw DataError(std::string("the term plan has an unusable value for ") + name);
  }
}

Index slot_or_none(const py::handle& plan, const char* name) {
  return field<std::optional<Index>>(plan, name).value_or(none);
}

Operation call_python(const py::object& function, const std::string& text) {
  const auto apply = [held = hold(function), text](std::span<const Values> arguments,
                                                   std::span<const Values> results, Index rows) {
    const py::gil_scoped_acquire gil;
    py::array_t<double, py::array::f_style> given({rows, std::ssize(arguments)});
    for (Index j = 0; j < std::ssize(arguments); ++j) {
      std::copy_n(arguments[j].high, rows, given.mutable_data() + (j * rows));
    }
    const py::array_t<double, py::array::f_style | py::array::forcecast> values((*held)(given));
    if (values.ndim() != 2 || values.shape(0) != rows || values.shape(1) != std::ssize(results)) {
      throw DataError(quote(text) + " must give " + std::to_string(results.size()) +
                      " columns and a row for each row that it is given");
    }
    for (Index j = 0; j < std::ssize(results); ++j) {
      std::copy_n(values.data() + (j * rows), rows, results[j].high);
    }
  };
  return {apply};
}

Step read_step(const py::handle& given) {
  Step step;
  step.text = field<std::string>(given, "text");
  step.arguments = field<std::vector<Index>>(given, "arguments");
  step.width = field<Index>(given, "width");
  const auto name = field<std::string>(given, "operation");
  for (const std::string& label : field<std::vector<std::string>>(given, "labels"))
    step.labels.add(label);
  if (name == "is_level") {
    step.answers.assign(step.labels.size(), 1);
    step.answers.push_back(0);
  } else if (name == "level_number") {
    step.answers.resize(step.labels.size());
    std::iota(step.answers.begin(), step.answers.end(), 0);
    const auto otherwise = field<std::vector<double>>(given, "parameters");
    step.answers.push_back(otherwise.empty() ? NAN : otherwise[0]);
  } else if (name == "call") {
    step.operation = call_python(given.attr("function"), step.text);
  } else if (name != "join") {
    step.operation = make_operation(name, std::ssize(step.arguments), step.width,
                                    field<std::vector<double>>(given, "parameters"));
  }
  return step;
}

std::string slot_name(const Plan& plan, Index slot) {
  if (slot >= 0 && slot < std::ssize(plan.inputs)) return plan.inputs[slot].name;
  Index end = std::ssize(plan.inputs);
  for (const Step& step : plan.steps) {
    end += std::clamp<Index>(step.width, 0, limits::dense_columns);
    if (slot < end) return step.text;
  }
  return {};
}

std::shared_ptr<Plan> read_plan(const py::object& given) {
  auto plan = std::make_shared<Plan>();
  if (const py::object inputs = given.attr("inputs"); py::hasattr(inputs, "names")) {
    for (std::string& name : field<std::vector<std::string>>(inputs, "names"))
      plan->inputs.push_back({std::move(name), false});
  } else {
    for (const py::handle input : inputs) {
      plan->inputs.push_back(
          {field<std::string>(input, "name"), field<std::string>(input, "role") != "number"});
    }
  }
  for (const py::handle step : given.attr("steps")) plan->steps.push_back(read_step(step));
  plan->columns = field<std::vector<Index>>(given, "columns");
  plan->response_count = field<Index>(given, "response_count");
  plan->column_names = field<std::vector<std::string>>(given, "column_names");
  for (const py::handle factor : given.attr("factors")) {
    plan->level_slots.push_back({field<Index>(factor, "slot"), field<std::string>(factor, "name")});
  }
  plan->factor_count = std::ssize(plan->level_slots);
  for (const py::handle factor : given.attr("absorbed")) {
    plan->absorbed.emplace_back();
    for (const Index slot : field<std::vector<Index>>(factor, "slots")) {
      plan->absorbed.back().push_back(std::ssize(plan->level_slots));
      plan->level_slots.push_back({slot, slot_name(*plan, slot)});
    }
  }
  const auto add_level_slot = [&](Index slot) {
    if (slot == none) return none;
    plan->level_slots.push_back({slot, slot_name(*plan, slot)});
    return std::ssize(plan->level_slots) - 1;
  };
  plan->group = add_level_slot(slot_or_none(given, "group"));
  plan->fold = add_level_slot(slot_or_none(given, "fold"));
  for (const Index slot : field<std::vector<Index>>(given, "clusters")) {
    plan->clusters.push_back(add_level_slot(slot));
  }
  plan->offset = slot_or_none(given, "offset");
  plan->weight = slot_or_none(given, "weight");
  plan->where = slot_or_none(given, "where");
  plan->frequency_weights = field<std::string>(given, "weight_kind") == "frequency";
  plan->hashed_folds = plan->fold == none ? field<Index>(given, "folds") : 1;
  plan->seed = PyLong_AsUnsignedLongLongMask(py::int_(given.attr("seed")).ptr());
  plan->drop_missing = field<bool>(given, "drop_missing");
  std::vector<Term> terms;
  for (const py::handle term : given.attr("terms")) {
    terms.push_back(
        {field<std::vector<Index>>(term, "factors"), field<std::vector<Index>>(term, "columns")});
  }
  plan->complete(terms);
  return plan;
}

// Each table of cells: its factors, its columns, and how many of those are multiplied by all.
py::list describe_tables(const Plan& plan) {
  py::list tables;
  for (const CellSums& table : plan.tables) {
    tables.append(py::make_tuple(table.factors, table.columns, table.shape.height()));
  }
  return tables;
}

}  // namespace

void bind_plan(py::module_& module) {
  using namespace py::literals;
  py::class_<Plan, std::shared_ptr<Plan>>(module, "Plan")
      .def(py::init(&read_plan))
      .def_readonly("inputs_used", &Plan::inputs_used)
      .def_property_readonly("tables", describe_tables);
  module.def("has_operation", has_operation);
  module.attr("limits") = py::dict(
      "dense_columns"_a = limits::dense_columns, "stored_columns"_a = limits::stored_columns,
      "design_columns"_a = limits::design_columns, "levels"_a = limits::levels,
      "groups"_a = limits::groups, "folds"_a = limits::folds);
}

}  // namespace gramfit
