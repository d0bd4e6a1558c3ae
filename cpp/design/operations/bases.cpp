// Orthogonal polynomials, Gaussians, sigmoids, Fourier series and wavelets.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <vector>

#include "design/operations/request.hpp"
#include "kernels/double_double.hpp"
#include "kernels/elementary.hpp"

namespace gramfit::operations {
namespace {

// Tails below e⁻³⁴⁵, about 1e-150, are 0: their products would be subnormal, which is slow.
constexpr double tail = 345;

[[gnu::always_inline]] inline Vector decay(Vector exponent) {
  return exponent > tail ? Vector{} : exp_lanes(-clamp_lanes(exponent, -tail, tail));
}

// The reciprocals of some scales, which must be positive.
std::vector<double> reciprocals(const Request& request, std::span<const double> scales) {
  std::vector<double> result;
  for (const double scale : scales) {
    request.require(scale > 0 && std::isfinite(scale) && std::isfinite(1 / scale));
    result.push_back(1 / scale);
  }
  return result;
}

// A basis of one input, whose column j is `shape(j)` of that input.
template <typename Shape>
Operation column_by_column(Shape shape) {
  Apply apply = [shape = std::move(shape)](Columns arguments, Columns results, Index rows) {
    const double* const from = arguments[0].high;
    for (Index j = 0; j < std::ssize(results); ++j) {
      const auto function = shape(j);
      double* const to = results[j].high;
      for (Index row = 0; row < rows; row += lanes) {
        store(to + row, function(load_finite(from + row)));
      }
    }
  };
  return {std::move(apply)};
}

// Parameters: p[0], each a[k], each b[k], where b[k] p[k+1] = (x − a[k]) p[k] − b[k−1] p[k−1].
Operation orthogonal_polynomial(const Request& request) {
  const Index degree = request.width;
  request.require_counts(1, degree, 1 + (2 * degree));
  request.require_finite();
  Apply apply = [degree,
                 numbers = std::vector(request.parameters.begin(), request.parameters.end()),
                 inverse = reciprocals(request, request.parameters.last(degree))](
                    Columns arguments, Columns results, Index rows) {
    for (Index row = 0; row < rows; row += lanes) {
      const Vector x = load(arguments[0].high + row);
      Vector current = broadcast(numbers[0]);
      Vector carried{};
      for (Index k = 0; k < degree; ++k) {
        const Vector next = multiply_add(x - numbers[1 + k], current, -carried) * inverse[k];
        carried = current * numbers[1 + degree + k];
        current = next;
        store(results[k].high + row, next);
      }
    }
  };
  return {std::move(apply)};
}

// Parameters: the width along each input, then the coordinates of each centre.
Operation gaussian(const Request& request) {
  const Index inputs = std::max<Index>(1, request.argument_count);
  request.require_counts(inputs, request.width, inputs * (1 + request.width));
  request.require_finite();
  Apply apply = [inputs, inverse = reciprocals(request, request.parameters.first(inputs)),
                 centers =
                     std::vector(request.parameters.begin() + inputs, request.parameters.end())](
                    Columns arguments, Columns results, Index rows) {
    const double* center = centers.data();
    for (const Values result : results) {
      for (Index row = 0; row < rows; row += lanes) {
        Vector squares{};
        for (Index i = 0; i < inputs; ++i) {
          const Vector distance = (load_finite(arguments[i].high + row) - center[i]) * inverse[i];
          squares = multiply_add(distance, distance, squares);
        }
        store(result.high + row, decay(0.5 * squares));
      }
      center += inputs;
    }
  };
  return {std::move(apply)};
}

// Parameters: the width, then each centre.
Operation sigmoid(const Request& request) {
  request.require_counts(1, request.width, 1 + request.width);
  request.require_finite();
  const double inverse = reciprocals(request, request.parameters.first(1))[0];
  return column_by_column([inverse, centers = std::vector(request.parameters.begin() + 1,
                                                          request.parameters.end())](Index j) {
    return [inverse, center = centers[j]](Vector x) {
      const Vector exponent = (center - x) * inverse;
      return exponent > tail ? Vector{} : 1 / (1 + decay(-exponent));
    };
  });
}

// a − count · step, with the product unrounded.
Vector reduced(Vector a, Vector count, double step) {
  const Double<Vector> product = exact_product(count, broadcast(step));
  return (a - product.high) - product.low;
}

// Parameters: the origin and the period. Whole periods are taken off in the input's own unit, so
// Unix times keep their phase, and a sine that vanishes at every whole number is exactly 0 there.
Operation fourier(const Request& request) {
  request.require_counts(1, request.width / 2 * 2, 2);
  request.require_finite();
  const double origin = request.parameters[0];
  const double period = request.parameters[1];
  const double frequency = reciprocals(request, request.parameters.last(1))[0];
  Apply apply = [=](Columns arguments, Columns results, Index rows) {
    for (Index row = 0; row < rows; row += lanes) {
      const auto [high, low] = exact_sum(load(arguments[0].high + row), broadcast(-origin));
      Vector phase = reduced(high, nearest_whole(high * frequency), period) + low;
      // Beyond 2⁵¹ periods the first count is too rough.
      phase = reduced(phase, nearest_whole(phase * frequency), period);
      for (Index j = 0; j < std::ssize(results); j += 2) {
        const Vector multiple = phase * (0.5 * static_cast<double>(j + 2));
        const Vector quarters = nearest_whole(multiple * frequency * 4);
        const Vector turns = reduced(multiple, quarters, period / 4) * frequency;
        const auto [sine, cosine] = sin_cos_lanes(quarters, turns * (2 * std::numbers::pi));
        store(results[j].high + row, sine);
        store(results[j + 1].high + row, cosine);
      }
    }
  };
  return {std::move(apply)};
}

// Parameters: the bounds. Column 0 spans them, columns 1 and 2 their halves, and so on.
// `mother` is given a position that runs from −1 to 1 across a column's interval, and whether
// that interval is the last of its level.
template <typename Mother>
Operation wavelet(const Request& request, Mother mother) {
  const auto width = static_cast<std::size_t>(request.width);
  request.require_counts(1, static_cast<Index>(std::bit_ceil(width + 1) - 1), 2);
  const double low = request.parameters[0];
  const double length = request.parameters[1] - low;
  request.require(length > 0 && std::isfinite(length));
  return column_by_column([=](Index j) {
    const auto count = static_cast<double>(std::bit_floor(static_cast<std::size_t>(j + 1)));
    const double place = static_cast<double>(j + 1) - count;
    return [=](Vector x) {
      return mother(((x - low) / length * (2 * count)) - ((2 * place) + 1), place + 1 == count);
    };
  });
}

Vector haar(Vector position, bool includes_end) {
  const double end = includes_end ? 1 : 1 - 0x1p-53;
  const Vector right = position >= 0 ? broadcast(-1) : position;  // or NaN
  const Vector inside = position < 0 ? broadcast(1) : right;
  return position < -1 || position > end ? Vector{} : inside;
}

Vector ricker(Vector position) {
  const Vector square = clamp_lanes(position * position, 0, 4 * tail);
  return (1 - square) * decay(0.5 * square);
}

}  // namespace

std::optional<Operation> make_basis(const Request& request) {
  const std::string_view name = request.name;
  if (name == "orthogonal_polynomial") return orthogonal_polynomial(request);
  if (name == "gauss") return gaussian(request);
  if (name == "sigmoid") return sigmoid(request);
  if (name == "fourier") return fourier(request);
  if (name == "haar") return wavelet(request, [](Vector t, bool last) { return haar(t, last); });
  if (name == "ricker") return wavelet(request, [](Vector t, bool) { return ricker(t); });
  return std::nullopt;
}

}  // namespace gramfit::operations
