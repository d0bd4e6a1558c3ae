// Functions of one number.
#include <cmath>

#include "design/operations/request.hpp"
#include "kernels/double_double.hpp"
#include "kernels/elementary.hpp"

namespace gramfit::operations {
namespace {

struct Named {
  std::string_view name;
  double (*function)(double);
};

// Too rare in models to deserve vector code of their own.
constexpr auto library_functions = std::to_array<Named>({
    {"log2", [](double x) { return std::log2(x); }},
    {"log10", [](double x) { return std::log10(x); }},
    {"log1p", [](double x) { return std::log1p(x); }},
    {"expm1", [](double x) { return std::expm1(x); }},
    {"cbrt", [](double x) { return std::cbrt(x); }},
    {"sin", [](double x) { return std::sin(x); }},
    {"cos", [](double x) { return std::cos(x); }},
    {"tan", [](double x) { return std::tan(x); }},
    {"asin", [](double x) { return std::asin(x); }},
    {"acos", [](double x) { return std::acos(x); }},
    {"atan", [](double x) { return std::atan(x); }},
    {"sinh", [](double x) { return std::sinh(x); }},
    {"cosh", [](double x) { return std::cosh(x); }},
    {"tanh", [](double x) { return std::tanh(x); }},
    {"asinh", [](double x) { return std::asinh(x); }},
    {"acosh", [](double x) { return std::acosh(x); }},
    {"atanh", [](double x) { return std::atanh(x); }},
});

// To a multiple of 1/scale. Scaling can round a number onto a tie, which its error then breaks.
double round_to_decimals(double x, double scale) {
  if (!(std::abs(x) * scale < 0x1p52)) return x;
  const auto [scaled, error] = exact_product(x, scale);
  const double nearest = std::nearbyint(scaled);
  const bool is_false_tie = std::abs(scaled - nearest) == 0.5 && error != 0;
  return (is_false_tie ? scaled + std::copysign(0.5, error) : nearest) / scale;
}

Operation round_to(const Request& request) {
  constexpr double most_digits = 22;  // 10²² is the last power of ten that a double holds
  request.require_counts(1, 1, 1);
  const double digits = request.parameters[0];
  request.require(std::abs(digits) <= most_digits && digits == std::floor(digits));
  const auto round = [digits, scale = std::pow(10.0, std::abs(digits))](double x) {
    return digits >= 0 ? round_to_decimals(x, scale) : std::nearbyint(x / scale) * scale;
  };
  return row_by_row<double, 1>(request, round, 1);
}

}  // namespace

std::optional<Operation> make_function(const Request& request) {
  const std::string_view name = request.name;
  const auto of_vectors = [&](auto function) { return row_by_row<Vector, 1>(request, function); };
  // The compiler turns these loops into vector instructions.
  const auto of_numbers = [&](auto function) { return row_by_row<double, 1>(request, function); };
  if (name == "log") return of_vectors([](Vector x) { return log_lanes(x); });
  if (name == "exp") return of_vectors([](Vector x) { return exp_lanes(x); });
  if (name == "logit") return of_vectors([](Vector x) { return log_lanes(x / (1 - x)); });
  if (name == "sqrt") return of_numbers([](double x) { return std::sqrt(x); });
  if (name == "abs") return of_numbers([](double x) { return std::abs(x); });
  if (name == "floor") return of_numbers([](double x) { return std::floor(x); });
  if (name == "ceil") return of_numbers([](double x) { return std::ceil(x); });
  if (name == "trunc") return of_numbers([](double x) { return std::trunc(x); });
  if (name == "round") return of_numbers([](double x) { return std::nearbyint(x); });
  if (name == "sign") {
    return of_numbers([](double x) { return std::abs(x) > 0 ? std::copysign(1.0, x) : x; });
  }
  if (name == "round_to") return round_to(request);
  for (const Named& known : library_functions) {
    if (name == known.name) return of_numbers(known.function);
  }
  return std::nullopt;
}

}  // namespace gramfit::operations
