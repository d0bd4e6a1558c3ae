// B-splines and natural cubic splines, column for column those of R's `bs` and `ns`.
//
// Parameters: the degree, the lower bound, the interior knots, the upper bound. The width says
// whether the first B-spline is kept or left to the intercept.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "design/operations/request.hpp"
#include "kernels/elementary.hpp"

namespace gramfit::operations {
namespace {

constexpr Index most_degree = 20;
constexpr double infinity = std::numeric_limits<double>::infinity();

// The intervals between knots, from `first` to `last`, in which some rows lie.
struct Reach {
  Index first;
  Index last;
};

class BSplines {
 public:
  explicit BSplines(const Request& request) {
    const std::span<const double> numbers = request.parameters;
    request.require_finite();
    request.require(request.argument_count == 1 && numbers.size() >= 3);
    request.require(numbers[0] >= 1 && numbers[0] <= most_degree);
    degree_ = static_cast<Index>(numbers[0]);
    const auto given = numbers.subspan(1);
    request.require(static_cast<double>(degree_) == numbers[0] && std::ranges::is_sorted(given));
    request.require(given[0] < given[1] && given[given.size() - 2] < given.back());
    request.require(std::isfinite(given.back() - given.front()));
    knots_.assign(degree_, given.front());
    knots_.insert(knots_.end(), given.begin(), given.end());
    knots_.insert(knots_.end(), degree_, given.back());
    for (const double knot : knots_) {
      edges_.push_back(knot == given.front() ? -infinity : knot);
      if (knot == given.back()) edges_.back() = infinity;
    }
    for (Index degree = 1; degree <= degree_; ++degree) {
      for (Index i = 0; i < std::ssize(knots_); ++i) {
        const double length = i + degree < std::ssize(knots_) ? knots_[i + degree] - knots_[i] : 0;
        inverse_lengths_.push_back(length > 0 ? 1 / length : 0);
        request.require(std::isfinite(inverse_lengths_.back()));
      }
    }
  }

  Index degree() const { return degree_; }
  Index count() const { return std::ssize(knots_) - degree_ - 1; }
  const std::vector<double>& knots() const { return knots_; }

  // Sorted rows reach few intervals. NaN reaches any.
  Reach reach(const double* x, Index rows) const {
    Vector least = broadcast(infinity);
    Vector most = broadcast(-infinity);
    for (Index row = 0; row < rows; row += lanes) {
      const Vector values = load(x + row);
      least = values < least ? values : least;
      most = values > most ? values : most;
    }
    for (Index i = 1; i < lanes; ++i) {
      least[0] = std::min(least[0], least[i]);
      most[0] = std::max(most[0], most[i]);
    }
    const auto interval_of = [&](double value) {
      return std::min<Index>(std::ranges::upper_bound(edges_, value) - edges_.begin(), count()) - 1;
    };
    return {interval_of(std::min(least[0], most[0])), interval_of(most[0])};
  }

  // The Cox-de Boor recursion, on all those intervals at once so that rows share instructions.
  // `values` has room for one vector a knot, and is left with the splines at its start.
  void evaluate(Vector x, Reach reach, Vector* values) const {
    for (Index i = 0; i < reach.first; ++i) values[i] = in_register(Vector{});
    for (Index i = reach.last + 1; i <= count(); ++i) values[i] = in_register(Vector{});
    for (Index i = reach.first; i <= reach.last; ++i) {
      values[i] = x >= edges_[i] && x < edges_[i + 1] ? broadcast(1) : Vector{};
    }
    for (Index degree = 1; degree <= degree_; ++degree) {
      const double* inverse = &inverse_lengths_[(degree - 1) * knots_.size()];
      Vector left{};
      for (Index i = reach.first - degree; i <= reach.last; ++i) {
        const Vector right = values[i + 1] * inverse[i + 1];
        values[i] = multiply_add(x - knots_[i], left, (knots_[i + degree + 1] - x) * right);
        left = right;
      }
    }
  }

 private:
  Index degree_ = 0;
  std::vector<double> knots_;  // with each bound degree + 1 times
  std::vector<double> edges_;  // the same with infinite bounds, so that the end pieces continue
  std::vector<double> inverse_lengths_;
};

// Cubic B-splines, continued as straight lines, in the combinations that do not bend at the bounds.
class NaturalSplines {
 public:
  NaturalSplines(BSplines splines, bool keeps_first)
      : splines_(std::move(splines)), first_(keeps_first ? 0 : 1) {
    const std::vector<double>& knots = splines_.knots();
    const Index count = splines_.count();
    low_gap_ = knots[4] - knots.front();
    high_gap_ = knots.back() - knots[count - 1];
    // Multiples of the splines' second derivatives at each bound.
    const double low_ratio = low_gap_ / (knots[5] - knots.front());
    const double high_ratio = high_gap_ / (knots.back() - knots[count - 2]);
    auto& [low, high] = reflections_;
    low = {1, -1 - low_ratio, low_ratio};
    low.resize(count);
    high.resize(count - 3);
    high.insert(high.end(), {high_ratio, -1 - high_ratio, 1});
    // Their Householder QR. The rest of Q is orthogonal to both.
    make_reflection(low, first_);
    reflect(low, high.data());
    make_reflection(high, first_ + 1);
  }

  Index count() const { return splines_.count(); }
  const std::vector<double>& knots() const { return splines_.knots(); }
  Reach reach(const double* x, Index rows) const { return splines_.reach(x, rows); }

  // As for BSplines. The natural splines are the last of the `count` values.
  void evaluate(Vector x, Reach reach, Vector* values) const {
    const Vector inside = clamp_lanes(x, knots().front(), knots().back());
    splines_.evaluate(inside, reach, values);
    const Vector below = clamp_lanes(x - inside, -infinity, 0) * (3 / low_gap_);
    const Vector above = clamp_lanes(x - inside, 0, infinity) * (3 / high_gap_);
    values[0] -= below;
    values[1] += below;
    values[count() - 2] -= above;
    values[count() - 1] += above;
    for (const std::vector<double>& reflection : reflections_) reflect(reflection, values);
  }

 private:
  // Turns a column into the v of the I − vvᵀ that clears it below `pivot`.
  static void make_reflection(std::vector<double>& column, Index pivot) {
    std::fill_n(column.begin(), pivot, 0);
    const double norm =
        std::sqrt(std::inner_product(column.begin(), column.end(), column.begin(), 0.0));
    const double scale = 1 / std::sqrt(norm * (norm + std::abs(column[pivot])));
    column[pivot] += column[pivot] < 0 ? -norm : norm;
    for (double& entry : column) entry *= scale;
  }

  template <typename Value>
  static void reflect(const std::vector<double>& normal, Value* values) {
    const Value along = std::inner_product(normal.begin(), normal.end(), values, Value{});
    for (std::size_t i = 0; i < normal.size(); ++i) values[i] -= along * normal[i];
  }

  BSplines splines_;
  Index first_;
  double low_gap_ = 0;
  double high_gap_ = 0;
  std::array<std::vector<double>, 2> reflections_;
};

// Gives as many of the last splines as there are results.
template <typename Splines>
Operation last_of(Splines splines) {
  Apply apply = [splines = std::move(splines)](Columns arguments, Columns results, Index rows) {
    std::vector<Vector> values(splines.knots().size());
    const Vector* const kept = values.data() + (splines.count() - std::ssize(results));
    const Reach reach = splines.reach(arguments[0].high, rows);
    for (Index row = 0; row < rows; row += lanes) {
      splines.evaluate(load(arguments[0].high + row), reach, values.data());
      for (std::size_t j = 0; j < results.size(); ++j) store(results[j].high + row, kept[j]);
    }
  };
  return {std::move(apply)};
}

}  // namespace

std::optional<Operation> make_spline(const Request& request) {
  const bool is_natural = request.name == "natural_spline";
  if (!is_natural && request.name != "b_spline") return std::nullopt;
  BSplines splines(request);
  const Index left_out = splines.count() - (is_natural ? 2 : 0) - request.width;
  request.require(left_out == 0 || left_out == 1);
  if (!is_natural) return last_of(std::move(splines));
  request.require(splines.degree() == 3);
  return last_of(NaturalSplines(std::move(splines), left_out == 0));
}

}  // namespace gramfit::operations
