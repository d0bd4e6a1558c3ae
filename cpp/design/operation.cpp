#include "design/operation.hpp"

#include <algorithm>
#include <cmath>

#include "columns/errors.hpp"
#include "design/operations/request.hpp"

namespace gramfit {
namespace operations {

void Request::require(bool condition) const {
  if (!condition) {
    throw DataError("the operation " + quote(name) +
                    " has arguments or parameters that do not suit it");
  }
}

void Request::require_counts(Index arguments, Index results, Index numbers) const {
  require(argument_count == arguments && width == results && std::ssize(parameters) == numbers);
}

void Request::require_finite() const {
  require(std::ranges::all_of(parameters, [](double value) { return std::isfinite(value); }));
}

constexpr std::array families = {make_arithmetic, make_function, make_logic,   make_calendar,
                                 make_basis,      make_spline,   make_by_group};

}  // namespace operations

bool has_operation(const std::string& name) {
  const operations::Request request{name, 0, 1, {}};
  const auto has_it = [&](auto make) { return make(request).has_value(); };
  try {
    return name == "is_level" || name == "level_number" || name == "join" ||
           std::ranges::any_of(operations::families, has_it);
  } catch (const DataError&) {
    return true;  // only a family that has the name objects to the arguments
  }
}

Operation make_operation(const std::string& name, Index argument_count, Index width,
                         const std::vector<double>& parameters) {
  using namespace operations;
  constexpr Index widest = 10'000'000;  // so that counts derived from the width cannot overflow
  const Request request{name, argument_count, width, parameters};
  request.require(width > 0 && width <= widest);
  request.require(std::ranges::none_of(parameters, [](double x) { return std::isnan(x); }));
  for (const auto make : families) {
    if (std::optional<Operation> operation = make(request)) return *std::move(operation);
  }
  throw DataError("unknown operation " + quote(name));
}

}  // namespace gramfit
