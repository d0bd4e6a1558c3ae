#include "bindings/bindings.hpp"
#include "columns/errors.hpp"

PYBIND11_MODULE(GRAMFIT_MODULE, module) {
  using namespace gramfit;
  py::register_local_exception_translator([](std::exception_ptr raised) {
    try {
      std::rethrow_exception(std::move(raised));
    } catch (const DataError& error) {
      // A message may quote bytes of a file that are not UTF-8.
      py::set_error(py::module_::import("gramfit.errors").attr("DataError"),
                    py::bytes(error.what()).attr("decode")("utf-8", "backslashreplace"));
    } catch (const std::bad_alloc&) {
      py::set_error(PyExc_MemoryError,
                    "there is not enough memory for this. It grows with the columns, levels, "
                    "groups, clusters and threads, so use fewer of those.");
    }
  });
  bind_arrays(module);
  bind_arrow(module);
  bind_csv(module);
  bind_describe(module);
  bind_output(module);
  bind_parts(module);
  bind_plan(module);
  bind_sketch(module);
  bind_sums(module);
  bind_solve(module);
  bind_estimate(module);
  bind_absorb(module);
  bind_instruments(module);
  bind_covariance(module);
  bind_passes(module);
  bind_penalized(module);
  bind_rolling(module);
  bind_select(module);
  bind_wald(module);
  bind_inference(module);
}
