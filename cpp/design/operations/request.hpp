// What the families of operations share.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "design/operation.hpp"
#include "kernels/simd.hpp"

namespace gramfit::operations {

using Columns = std::span<const Values>;

// A step as a plan states it. Nothing in it is trusted.
struct Request {
  std::string_view name;
  Index argument_count;
  Index width;
  std::span<const double> parameters;

  // Each throws DataError if the step is not as stated.
  void require(bool condition) const;
  void require_counts(Index arguments, Index results, Index numbers) const;
  void require_finite() const;
};

// Each gives nothing for a name outside its family.
std::optional<Operation> make_arithmetic(const Request& request);
std::optional<Operation> make_function(const Request& request);
std::optional<Operation> make_logic(const Request& request);
std::optional<Operation> make_calendar(const Request& request);
std::optional<Operation> make_by_group(const Request& request);
std::optional<Operation> make_basis(const Request& request);
std::optional<Operation> make_spline(const Request& request);

// An operation whose result in a row is `function` of that row's `Count` arguments.
// `Value` is Vector, or double for a function that takes one row at a time.
template <typename Value, std::size_t Count, typename Function>
Operation row_by_row(const Request& request, Function function, Index parameter_count = 0) {
  request.require_counts(Count, 1, parameter_count);
  Apply apply = [function](Columns arguments, Columns results, Index rows) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      [[maybe_unused]] const std::array<const double*, Count> from{arguments[I].high...};
      double* const to = results[0].high;
      for (Index row = 0; row < rows; row += Index{sizeof(Value)} / Index{sizeof(double)}) {
        store<Value>(to + row, function(load<Value>(from[I] + row)...));
      }
    }(std::make_index_sequence<Count>{});
  };
  return {std::move(apply)};
}

// The input of a basis. Infinity becomes NaN, or a bounded function would hide it from the checks.
inline Vector load_finite(const double* from) {
  const Vector x = load(from);
  return x + (x * 0);
}

}  // namespace gramfit::operations
