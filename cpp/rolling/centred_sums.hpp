// The weight, means and centred cross-products of some rows, and their merge (Chan, Golub and
// LeVeque, 1983). Errors are relative to the spread of the rows that were merged, so offsets cost
// nothing, and a constant column has products of exactly 0.
#pragma once

#include <vector>

#include "rolling/precision.hpp"

namespace gramfit::rolling {

// Where row `i` of a packed lower triangle starts.
constexpr Index triangle_start(Index i) { return i * (i + 1) / 2; }

template <typename Number>
struct CentredSums {
  using Value = ValueOf<Number>;

  // The sums of no rows. The first `width` of the columns have products.
  void reset(Index columns, Index width) {
    weight = Number{};
    rows = count = Value{};
    means.assign(columns, {});
    products.assign(triangle_start(width), Number{});
  }

  Number weight{};
  Value rows{};
  Value count{};  // the rows, each as far as it has not decayed
  std::vector<Double<Value>> means;
  std::vector<Number> products;  // the packed lower triangle; empty for a single row
};

// Each thread needs its own.
template <typename Number>
class Merger {
 public:
  explicit Merger(Index width) : gaps_(width) {}

  // Sets `out`, which may be either of the others, to `b` and `a` with its weights times `decay`.
  // Only `b` may be a single row.
  void operator()(CentredSums<Number>& out, const CentredSums<Number>& a, double decay,
                  const CentredSums<Number>& b) {
    constexpr double least_weight = 1e-280;
    const Index width = std::ssize(gaps_);
    const auto factor = constant<Number>(decay);
    const Number a_weight = decay == 1 ? a.weight : a.weight * factor;
    const Number total = a_weight + b.weight;
    const Number inverse = reciprocal_where(rounded(total) > least_weight, total);
    const Number b_share = b.weight * inverse;
    const Number between = a_weight * b_share;

    // Stepping from the heavier mean keeps a light, distant row from costing any digits.
    const auto b_is_heavier = rounded(b.weight) > rounded(a_weight);
    const Number share = either(b_is_heavier, -(a_weight * inverse), b_share);
    for (Index j = 0; j < std::ssize(out.means); ++j) {
      const auto gap = difference<Number>(b.means[j], a.means[j]);
      out.means[j] = stepped(either(b_is_heavier, b.means[j], a.means[j]), share, gap);
      if (j < width) gaps_[j] = gap;
    }
    out.weight = total;
    out.rows = a.rows + b.rows;
    out.count = (a.count * decay) + b.count;

    const bool is_one_row = b.products.empty();
    for (Index i = 0, at = 0; i < width; ++i) {
      const Number scaled = between * gaps_[i];
      for (Index k = 0; k <= i; ++k, ++at) {
        Number sum = a.products[at];
        if (decay != 1) sum = sum * factor;
        if (!is_one_row) sum = sum + b.products[at];
        out.products[at] = plus_product(sum, scaled, gaps_[k]);
      }
    }
  }

 private:
  std::vector<Number> gaps_;
};

}  // namespace gramfit::rolling
