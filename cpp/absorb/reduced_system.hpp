// The normal equations of the effects, DᵀWD·F = DᵀWZ, with the largest factor eliminated. Given the
// other factors' effects x, each of its own is a mean. That leaves S·x = r, whose matrix is never
// formed: a product with it is one sweep of the pairs.
//
// Vectors hold `short_lanes` columns side by side, for each level of the other factors in turn.
#pragma once

#include "absorb/singletons.hpp"

namespace gramfit {

inline Short level_of(const Buffer& vector, Index level) {
  return load<Short>(vector.data() + (level * short_lanes));
}
inline void set_level(Buffer& vector, Index level, Short value) {
  store(vector.data() + (level * short_lanes), value);
}

class ReducedSystem {
 public:
  ReducedSystem(const AbsorbedSums& sums, const PairTables& tables, const Schedule& schedule);

  Index size() const { return std::ssize(weights_); }
  Index largest() const { return largest_; }
  Index offset(Index factor) const { return offsets_[factor]; }  // of its first level in a vector
  const Schedule& schedule() const { return schedule_; }

  // The pairs of the largest factor with each other one, and those among the others.
  const std::vector<const PairTable*>& with_largest() const { return with_largest_; }
  const std::vector<const PairTable*>& among_others() const { return among_others_; }

  // S's, which is 0 for a level that the largest factor's levels make up exactly.
  std::vector<double> diagonal() const;

  // Gives S·x.
  void multiply(const Buffer& x, Buffer& product) const;

  // What x gives for the columns from `first` on, of which `sums` are DᵀWZ by factor.
  struct Columns {
    const std::vector<DoubleDoubleMatrix>& sums;
    Index first;
    std::span<const Index> others;  // the columns whose products with these are wanted
    Buffer& effects;                // the largest factor's, by level and then by column
    Buffer* lows;                   // what rounding takes from those; may be null
  };

  // Gives r − S·x, computed in double-double, and fills the effects. Returns the products of each
  // of the others' fits with these columns, DᵀWZ·F.
  std::vector<Double<Short>> residual(const Buffer& x, const Columns& columns,
                                      Buffer& result) const;

  // Changes the low parts of the largest factor's effects to suit x + `step`.
  void adjust_lows(const Buffer& step, const Columns& columns) const;

 private:
  // A sweep reads a level's x and then adds to its sum, so they share a cache line.
  template <typename Number>
  struct Level {
    Short x;
    Number sum;
  };

  template <bool Weighted, typename Number, typename Effect>
  void sweep(Index chunk, bool is_zero, Level<Number>* levels, Effect&& effect_of) const;
  template <typename Number, typename Effect>
  auto sweep_all(const Buffer& x, Effect&& effect_of) const;

  const AbsorbedSums& sums_;
  const Schedule& schedule_;
  Index largest_;
  Index chunks_;  // of the major levels, which threads take. Each adds to a vector of its own
  std::vector<Index> offsets_;
  std::vector<const PairTable*> with_largest_;
  std::vector<const PairTable*> among_others_;
  std::vector<DoubleDouble> weights_;  // of the other factors' levels
  Buffer inverse_weights_;             // of the largest one's
};

}  // namespace gramfit
