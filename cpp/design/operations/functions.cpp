// Mathematical functions.
#include <cmath>
#include <numbers>

#include "design/operations/request.hpp"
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

// R's rule: of the two multiples of 1/scale around x, as doubles, the nearer, or else the even one.
// So 0.45 is a tie, although its double is a little more than 0.45.
double round_to_decimals(double x, double digits, double scale) {
  constexpr double digits_held = 15;
  const double size = std::abs(x);
  const double whole_digits = (std::logb(size) + 0.5) * (std::numbers::ln2 / std::numbers::ln10);
  if (!(whole_digits + digits <= digits_held)) return x;
  const double steps = std::floor(size * scale);
  const double below = steps / scale;
  const double above = std::ceil(size * scale) / scale;
  const bool goes_down = size - below < above - size ||
                         (size - below == above - size && std::floor(steps / 2) == steps / 2);
  return std::copysign(goes_down ? below : above, x);
}

Operation round_to(const Request& request) {
  constexpr double most_digits = 22;  // 10²² is the last power of ten that a double holds
  request.require_counts(1, 1, 1);
  const double digits = request.parameters[0];
  request.require(std::abs(digits) <= most_digits && digits == std::floor(digits));
  const double power = std::pow(10.0, std::abs(digits));
  const auto round = [digits, scale = digits < 0 ? 1 / power : power](double x) {
    return digits == 0 ? std::nearbyint(x) : round_to_decimals(x, digits, scale);
  };
  return row_by_row<double, 1>(request, round, 1);
}

// The library's logarithm is rounded as R's is, so that floor(log(9, 3)) is 2.
double log_to_base(double x, double base) {
  if (base == 2) return std::log2(x);
  return base == 10 ? std::log10(x) : std::log(x) / std::log(base);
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
  if (name == "log_to_base") return row_by_row<double, 2>(request, log_to_base);
  if (name == "round_to") return round_to(request);
  for (const Named& known : library_functions) {
    if (name == known.name) return of_numbers(known.function);
  }
  return std::nullopt;
}

}  // namespace gramfit::operations
