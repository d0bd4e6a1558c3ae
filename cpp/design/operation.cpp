#include "design/operation.hpp"

#include "columns/errors.hpp"

namespace gramfit {

Operation make_operation(const std::string& name, Index /*argument_count*/, Index /*width*/,
                         const std::vector<double>& /*parameters*/) {
  throw DataError("unknown operation " + quote(name));
}

}  // namespace gramfit
