#include "absorb/projection.hpp"

#include <algorithm>
#include <cmath>

#include "absorb/conjugate_gradients.hpp"
#include "solve/normal_equations.hpp"
#include "solve/solution.hpp"

namespace gramfit {
namespace {

constexpr Index most_rounds = 8;

// Of an error's squared norm. Residuals and robust errors depend on its root.
constexpr double most_relative_error = 1e-20;
constexpr double noise = rounding_noise * rounding_noise / 16;
constexpr double negligible = 0x1p-150;

// As many columns as are solved for side by side.
struct ColumnBlock {
  Index first;
  Index last;
  std::vector<Index> others;  // the columns up to these whose products with them are kept
  Buffer x;
  Buffer residual;
  std::vector<Double<Short>> products{};
  Short squared_norms{};
  Short errors{};         // estimates of the squared norm of D·F's
  bool is_noise = false;  // whether they all are
};

class Projection {
 public:
  Projection(const ReducedSystem& system, const std::vector<DoubleDoubleMatrix>& level_sums,
             const DoubleDoubleSymmetric& gram, std::span<const double> norms)
      : system_(system), preconditioner_(system), sums_(level_sums), gram_(gram) {
    effects_.largest = system.largest();
    effects_.stride = round_up(gram.size(), short_lanes);
    for (const DoubleDoubleMatrix& each : sums_) {
      effects_.highs.emplace_back(each.rows() * effects_.stride);
    }
    const Buffer zeros(system.size() * short_lanes);
    for (Index first = 0; first < gram.size(); first += short_lanes) {
      ColumnBlock block{first, std::min(first + short_lanes, gram.size()), {}, zeros, zeros};
      for (Index j = first; j < block.last; ++j)
        block.squared_norms[j - first] = norms[j] * norms[j];
      if (system.size() > 0) evaluate(block);
      for (Index i = 0; i < block.last; ++i) {
        if (i < gram.height() || i >= first) block.others.push_back(i);
      }
      blocks_.push_back(std::move(block));
    }
  }

  // One round of iterative refinement.
  void refine() {
    for (ColumnBlock& block : blocks_) {
      if (!block.is_noise) refine(block);
    }
  }

  DoubleDoubleSymmetric within() const {
    DoubleDoubleSymmetric result = gram_;
    for (const ColumnBlock& block : blocks_) {
      for (std::size_t place = 0; place < block.others.size(); ++place) {
        const Index i = block.others[place];
        const Double<Short> explained = block.products[place] + residual_products(block, i);
        const Index last = i < gram_.height() ? block.last : i + 1;
        for (Index j = std::max(i, block.first); j < last; ++j) {
          result[i].add(j, {-explained.high[j - block.first], -explained.low[j - block.first]});
        }
      }
    }
    result.complete();
    return result;
  }

  bool is_accurate(std::span<const double> inverse) const {
    if (std::ranges::all_of(blocks_, &ColumnBlock::is_noise)) return true;
    if (gram_.height() < gram_.size()) return false;
    for (Index j = 0; j < gram_.size(); ++j) {
      const double error = blocks_[j / short_lanes].errors[j % short_lanes];
      if (inverse[j] == 0 || !(error * inverse[j] <= most_relative_error)) return false;
    }
    return true;
  }

  // Takes one more step of refinement, which is kept apart because adding it would round it away.
  void find_lows() {
    for (const Buffer& highs : effects_.highs) effects_.lows.emplace_back(highs.size());
    for (ColumnBlock& block : blocks_) {
      evaluate(block);
      const Buffer step = step_for(block);
      system_.adjust_lows(step, columns_of(block));
      spread(step, block.first, effects_.lows);
    }
  }

  ColumnEffects take_effects() {
    for (const ColumnBlock& block : blocks_) spread(block.x, block.first, effects_.highs);
    return std::move(effects_);
  }

 private:
  // Copies a vector of the reduced system to its factors' effects.
  void spread(const Buffer& x, Index first_column, std::vector<Buffer>& effects) const {
    for (Index factor = 0; factor < std::ssize(sums_); ++factor) {
      for (Index level = 0; factor != system_.largest() && level < sums_[factor].rows(); ++level) {
        store(&effects[factor][(level * effects_.stride) + first_column],
              level_of(x, system_.offset(factor) + level));
      }
    }
  }

  ReducedSystem::Columns columns_of(const ColumnBlock& block) {
    const Index largest = system_.largest();
    return {sums_, block.first, block.others, effects_.highs[largest],
            effects_.has_lows() ? &effects_.lows[largest] : nullptr};
  }

  void evaluate(ColumnBlock& block) {
    block.products = system_.residual(block.x, columns_of(block), block.residual);
  }

  Buffer step_for(const ColumnBlock& block) {
    return conjugate_gradients(system_, preconditioner_, block.residual,
                               negligible * block.squared_norms);
  }

  // What the step gained shows the error that it started from, and the residuals how much is left.
  void refine(ColumnBlock& block) {
    const Buffer step = step_for(block);
    const Short gain = dot_levels(step, block.residual);
    const Short before = preconditioner_.squared_norm(block.residual);
    Short sizes = block.squared_norms;
    for (Index i = 0; i < system_.size(); ++i) {
      const Short x = level_of(block.x, i) + level_of(step, i);
      set_level(block.x, i, x);
      sizes += x * (x * preconditioner_.diagonal()[i]);
    }
    evaluate(block);
    const Short after = preconditioner_.squared_norm(block.residual);
    block.is_noise = true;
    for (Index j = 0; j < short_lanes; ++j) {
      const double left = after[j] < before[j] ? after[j] / before[j] : 1;
      block.errors[j] = std::max(after[j], std::abs(gain[j]) * left);
      block.is_noise &= block.errors[j] <= noise * sizes[j];
    }
  }

  // A column's row of Fᵀρ. The largest factor's part of ρ is 0.
  Double<Short> residual_products(const ColumnBlock& block, Index column) const {
    const double* x = blocks_[column / short_lanes].x.data() + (column % short_lanes);
    Double<Short> sum;
    for (Index i = 0; i < system_.size(); ++i) {
      sum = sum + exact_product(broadcast<Short>(x[i * short_lanes]), level_of(block.residual, i));
    }
    return sum;
  }

  const ReducedSystem& system_;
  Preconditioner preconditioner_;
  const std::vector<DoubleDoubleMatrix>& sums_;
  const DoubleDoubleSymmetric& gram_;
  std::vector<ColumnBlock> blocks_;
  ColumnEffects effects_;
};

// For each column, 1 over the squared norm of its residual on the others, or 0 if it is redundant.
// Responses whose products with one another are not kept are each set against the slopes alone.
std::vector<double> inverse_diagonal(const DoubleDoubleSymmetric& within,
                                     std::span<const double> norms, const Schedule& schedule) {
  const Index height = within.height();
  std::vector<double> tolerances(norms.begin(), norms.begin() + height);
  for (double& each : tolerances) each *= rounding_noise;
  const Factorization factorization(within, tolerances, schedule);
  std::vector<double> inverse = factorization.inverse_diagonal();
  if (height == within.size()) return inverse;
  const NormalEquations equations(within, height);
  for (Index j = height; j < within.size(); ++j) {
    DoubleDoubleMatrix work = equations.start(j);
    const double squares = equations.solve(factorization, work, j).high;
    inverse.push_back(std::sqrt(squares) > rounding_noise * norms[j] ? 1 / squares : 0);
  }
  return inverse;
}

bool is_ill_conditioned(std::span<const double> inverse, std::span<const double> norms) {
  for (std::size_t j = 0; j < inverse.size(); ++j) {
    if (std::sqrt(inverse[j]) * norms[j] > most_cancellation_in_double) return true;
  }
  return false;
}

}  // namespace

ColumnEffects project_out(const AbsorbedSums& sums, const PairTables& tables,
                          const std::vector<DoubleDoubleMatrix>& level_sums,
                          DoubleDoubleSymmetric& gram, std::span<const double> norms,
                          const Schedule& schedule) {
  const ReducedSystem system(sums, tables, schedule);
  Projection projection(system, level_sums, gram, norms);
  for (Index round = 0; round < most_rounds; ++round) {
    projection.refine();
    DoubleDoubleSymmetric within = projection.within();
    const std::vector<double> inverse = inverse_diagonal(within, norms, schedule);
    if (!projection.is_accurate(inverse)) continue;
    if (is_ill_conditioned(inverse, norms)) projection.find_lows();
    gram = std::move(within);
    return projection.take_effects();
  }
  throw DataError(
      "the absorbed effects did not converge, because some of their levels are almost "
      "disconnected from the rest. Look for weights of very different sizes, or absorb fewer "
      "factors.");
}

}  // namespace gramfit
