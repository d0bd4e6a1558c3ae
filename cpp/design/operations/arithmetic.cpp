// Sums and products keep their rounding error, so that powers reach the sums unrounded.
//
// `high` is always what plain float64 arithmetic gives, and `low` what that is off by. Conditions,
// levels and functions read `high` alone, and so see the same numbers as R or NumPy.
#include <cmath>

#include "design/operations/request.hpp"
#include "kernels/double_double.hpp"

namespace gramfit::operations {
namespace {

using Pair = Double<Vector>;

Pair load_pair(Values from, Index row) {
  return {load(from.high + row), from.low != nullptr ? load(from.low + row) : Vector{}};
}

// With one argument, `function` is given it twice.
template <typename Function>
Operation unrounded(const Request& request, Index argument_count, Function function) {
  request.require_counts(argument_count, 1, 0);
  const auto apply = [function](Columns arguments, Columns results, Index rows) {
    const Values first = arguments.front();
    const Values second = arguments.back();
    const Values to = results[0];
    for (Index row = 0; row < rows; row += lanes) {
      const Pair result = function(load_pair(first, row), load_pair(second, row));
      store(to.high + row, result.high);
      if (to.low != nullptr) store(to.low + row, result.low);
    }
  };
  return {apply, true};
}

Pair sum(Pair a, Pair b) {
  const Pair result = exact_sum(a.high, b.high);
  return {result.high, result.low + (a.low + b.low)};
}

Pair product(Pair a, Pair b) {
  Pair result = loose_product(a, b);
  // Splitting a number above 2⁹⁹⁶ overflows, though the product may not.
  if constexpr (!has_fma) result.low = result.low * 0 == 0 ? result.low : Vector{};
  return result;
}

// With the sign of the divisor, as in R and Python.
double modulo(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

double floor_divide(double a, double b) {
  const double quotient = a / b;
  // From 2⁵² on, it is a whole number already.
  if (!(std::abs(quotient) < 0x1p52)) return quotient;
  if (std::abs(a) < std::abs(b)) return a != 0 && (a < 0) != (b < 0) ? -1 : 0;
  return std::nearbyint((a - modulo(a, b)) / b);
}

// As in R, a negative number has whole powers only. Unlike in R, a missing value stays missing.
double power(double a, double b) {
  if (std::isunordered(a, b) || (a < 0 && b - std::floor(b) != 0)) return NAN;
  return std::pow(a, b);
}

}  // namespace

std::optional<Operation> make_arithmetic(const Request& request) {
  const std::string_view name = request.name;
  if (name == "constant") {
    request.require_counts(0, 1, 1);
    const double value = request.parameters[0];
    const auto constant = [value] { return broadcast(value); };
    return row_by_row<Vector, 0>(request, constant, 1);
  }
  if (name == "add") return unrounded(request, 2, [](Pair a, Pair b) { return sum(a, b); });
  if (name == "subtract") return unrounded(request, 2, [](Pair a, Pair b) { return sum(a, -b); });
  if (name == "multiply") {
    return unrounded(request, 2, [](Pair a, Pair b) { return product(a, b); });
  }
  if (name == "negate") return unrounded(request, 1, [](Pair a, Pair) { return -a; });
  if (name == "normalize") {
    return unrounded(request, 1, [](Pair a, Pair) { return exact_sum(a.high, a.low); });
  }
  if (name == "divide") {
    return row_by_row<Vector, 2>(request, [](Vector a, Vector b) { return a / b; });
  }
  if (name == "modulo") return row_by_row<double, 2>(request, modulo);
  if (name == "floor_divide") return row_by_row<double, 2>(request, floor_divide);
  if (name == "power") return row_by_row<double, 2>(request, power);
  return std::nullopt;
}

}  // namespace gramfit::operations
