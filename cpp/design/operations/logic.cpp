// Comparisons and R's logic of three values: 1, 0, and NaN for unknown.
#include <algorithm>
#include <cmath>
#include <vector>

#include "design/operations/request.hpp"

namespace gramfit::operations {
namespace {

template <typename Mask>
Vector truth(Mask mask) {
  return mask ? broadcast(1) : Vector{};
}

// `result`, except where `x` is missing.
Vector if_known(Vector x, Vector result) {
  return x == x ? result : x;  // NOLINT(misc-redundant-expression)
}

Vector as_truth(Vector x) { return if_known(x, truth(x != 0)); }
Vector negation(Vector x) { return if_known(x, truth(x == 0)); }

// One false side settles it, even if the other is unknown.
Vector conjunction(Vector a, Vector b) {
  const Vector both = as_truth(a) * as_truth(b);
  return a == 0 || b == 0 ? Vector{} : both;
}

template <typename Function>
Operation of_known_pair(const Request& request, Function function) {
  return row_by_row<Vector, 2>(
      request, [function](Vector a, Vector b) { return if_known(a, if_known(b, function(a, b))); });
}

Operation is_among(const Request& request) {
  request.require(std::ranges::is_sorted(request.parameters));
  const Index count = std::ssize(request.parameters);
  std::vector<double> choices(request.parameters.begin(), request.parameters.end());
  if (count > 8 * lanes) {
    const auto search = [choices = std::move(choices)](double x) {
      return std::isnan(x) ? x : static_cast<double>(std::ranges::binary_search(choices, x));
    };
    return row_by_row<double, 1>(request, search, count);
  }
  const auto compare = [choices = std::move(choices)](Vector x) {
    Vector found{};
    for (const double choice : choices) found = x == choice ? broadcast(1) : found;
    return if_known(x, found);
  };
  return row_by_row<Vector, 1>(request, compare, count);
}

// The number of the interval that holds a value. Parameters: whether intervals are closed on the
// right, whether the outermost bound counts all the same, and the breaks.
Operation cut(const Request& request) {
  const Index count = std::ssize(request.parameters);
  request.require(count >= 4 && std::ranges::is_sorted(request.parameters.subspan(2)));
  const auto find = [right = request.parameters[0] != 0, closed = request.parameters[1] != 0,
                     breaks = std::vector(request.parameters.begin() + 2,
                                          request.parameters.end())](double x) -> double {
    const Index last = std::ssize(breaks) - 2;
    if (closed && x == (right ? breaks.front() : breaks.back()))
      return right ? 0 : static_cast<double>(last);
    const auto after =
        right ? std::ranges::lower_bound(breaks, x) : std::ranges::upper_bound(breaks, x);
    const Index number = after - breaks.begin() - 1;
    return std::isfinite(x) && number >= 0 && number <= last ? static_cast<double>(number) : NAN;
  };
  return row_by_row<double, 1>(request, find, count);
}

// Whether any of the arguments is missing.
Operation is_missing(const Request& request) {
  request.require_counts(std::max<Index>(1, request.argument_count), 1, 0);
  Apply apply = [](Columns arguments, Columns results, Index rows) {
    double* const to = results[0].high;
    std::fill_n(to, round_up(rows, lanes), 0);
    for (const Values argument : arguments) {
      for (Index row = 0; row < rows; row += lanes) {
        const Vector x = load(argument.high + row);
        store(to + row, x != x ? broadcast(1) : load(to + row));  // NOLINT(misc-redundant-*)
      }
    }
  };
  return {std::move(apply)};
}

}  // namespace

std::optional<Operation> make_logic(const Request& request) {
  const std::string_view name = request.name;
  const auto pairwise = [&](auto function) { return of_known_pair(request, function); };
  if (name == "equal") return pairwise([](Vector a, Vector b) { return truth(a == b); });
  if (name == "not_equal") return pairwise([](Vector a, Vector b) { return truth(a != b); });
  if (name == "less") return pairwise([](Vector a, Vector b) { return truth(a < b); });
  if (name == "less_equal") return pairwise([](Vector a, Vector b) { return truth(a <= b); });
  if (name == "minimum") return pairwise([](Vector a, Vector b) { return a < b ? a : b; });
  if (name == "maximum") return pairwise([](Vector a, Vector b) { return a > b ? a : b; });
  if (name == "not") return row_by_row<Vector, 1>(request, [](Vector x) { return negation(x); });
  if (name == "is_true") {
    return row_by_row<Vector, 1>(request, [](Vector x) { return truth(as_truth(x) == 1); });
  }
  if (name == "and") {
    return row_by_row<Vector, 2>(request, [](Vector a, Vector b) { return conjunction(a, b); });
  }
  if (name == "or") {
    return row_by_row<Vector, 2>(
        request, [](Vector a, Vector b) { return 1 - conjunction(negation(a), negation(b)); });
  }
  if (name == "ifelse") {
    return row_by_row<Vector, 3>(request, [](Vector test, Vector yes, Vector no) {
      return if_known(test, test != 0 ? yes : no);
    });
  }
  if (name == "is_among") return is_among(request);
  if (name == "cut") return cut(request);
  if (name == "is_missing") return is_missing(request);
  return std::nullopt;
}

}  // namespace gramfit::operations
