#include <limits>

#include "bindings/bindings.hpp"
#include "columns/source.hpp"
#include "output/csv_writer.hpp"

namespace gramfit {

void bind_output(py::module_& module) {
  module.def("format_csv", [](Source& arrays, char separator) {
    std::string text;
    {
      const py::gil_scoped_release released;
      if (const auto part = arrays.next(std::numeric_limits<Index>::max())) {
        text = format_csv(part->decode(), separator);
      }
    }
    return py::bytes(text);
  });
}

}  // namespace gramfit
