// Two-stage least squares.
#include <pybind11/stl.h>

#include "bindings/arrays_out.hpp"
#include "instruments/two_stage.hpp"

namespace gramfit {

void bind_instruments(py::module_& module) {
  py::module_ instruments = module.def_submodule("instruments");
  py::class_<TwoStage, Estimator, std::shared_ptr<TwoStage>>(instruments, "TwoStage")
      .def(py::init<std::shared_ptr<Estimator>>(), py::arg().none(false));
  py::class_<InstrumentTest>(instruments, "Test")
      .def_readonly("statistic", &InstrumentTest::statistic)
      .def_readonly("df", &InstrumentTest::df)
      .def_readonly("df_denominator", &InstrumentTest::df_denominator);
  py::class_<InstrumentTests>(instruments, "Tests")
      .def_readonly("first_stage", &InstrumentTests::first_stage)
      .def_readonly("conditional", &InstrumentTests::conditional)
      .def_readonly("wu_hausman", &InstrumentTests::wu_hausman)
      .def_readonly("sargan", &InstrumentTests::sargan);
  instruments.def("tests", instrument_tests, py::return_value_policy::copy);
  instruments.def("weakest_first_stages", [](const Solutions& groups) {
    if (!groups.has_groups()) throw py::value_error("the model has no groups");
    return to_array(without_gil(
        [&] { return weakest_first_stages(groups, {groups.threads(), check_signals, {}}); }));
  });
}

}  // namespace gramfit
