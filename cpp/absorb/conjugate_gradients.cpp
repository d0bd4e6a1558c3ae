#include "absorb/conjugate_gradients.hpp"

#include <algorithm>

namespace gramfit {
namespace {

constexpr double reduction = 1e-22;  // of the squared norm
constexpr Index most_steps = 2'500;

// Follows each column's squared norm, and says when to stop.
class Progress {
 public:
  Progress(Short start, Short negligible) : start_(start), negligible_(negligible), least_(start) {
    for (Index j = 0; j < short_lanes; ++j) active[j] = start[j] > negligible[j] ? 1 : 0;
  }

  void record(Short norms) {
    double worst = 0;
    for (Index j = 0; j < short_lanes; ++j) {
      least_[j] = std::min(least_[j], norms[j]);
      // Rounding gives the residual a part that a singular S cannot remove, and it then grows.
      const bool diverges = least_[j] < 1e-10 * start_[j] && norms[j] > 1e4 * least_[j];
      if (!(norms[j] > std::max(reduction * start_[j], negligible_[j])) || diverges) active[j] = 0;
      if (active[j] != 0) worst = std::max(worst, norms[j] / start_[j]);
    }
    worst_.push_back(worst);
  }

  bool is_done() const {
    for (Index j = 0; j < short_lanes; ++j) {
      if (active[j] != 0) return std::ssize(worst_) == most_steps;
    }
    return true;
  }

  // Whether a stronger preconditioner is likely to repay its making.
  bool is_slow(Index strength) const {
    const Index steps = std::ssize(worst_);
    if (strength == 0) return steps >= 5 && worst_.back() > 0.05 * worst_[steps - 4];
    return strength == 1 && steps >= 120;
  }

  Short active{};  // 1 or 0

 private:
  Short start_;
  Short negligible_;
  Short least_;
  std::vector<double> worst_;
};

}  // namespace

Short dot_levels(const Buffer& a, const Buffer& b) {
  Short sum{};
  for (Index i = 0; i < std::ssize(a) / short_lanes; ++i) sum += level_of(a, i) * level_of(b, i);
  return sum;
}

Buffer conjugate_gradients(const ReducedSystem& system, Preconditioner& preconditioner,
                           Buffer residual, Short negligible) {
  Buffer x(residual.size());
  Buffer direction(residual.size());
  Buffer work(residual.size());
  Progress progress(preconditioner.squared_norm(residual), negligible);
  Short previous{};  // rᵀM⁻¹r, or 0 to start afresh
  while (!progress.is_done()) {
    if (progress.is_slow(preconditioner.strength())) {
      preconditioner.strengthen();
      previous = Short{};
    }
    preconditioner.apply(residual, work);
    const Short current = dot_levels(residual, work);
    const Short kept = previous > 0 ? current / previous : Short{};
    previous = current;
    Short length{};
    for (Index i = 0; i < system.size(); ++i) {
      const Short own = (level_of(work, i) + (kept * level_of(direction, i))) * progress.active;
      set_level(direction, i, own);
      length += own * (own * preconditioner.diagonal()[i]);
    }
    system.multiply(direction, work);
    const Short curvature = dot_levels(direction, work);
    progress.active = curvature > 0x1p-52 * length ? progress.active : Short{};
    const Short step = progress.active != 0 ? current / curvature : Short{};
    for (Index i = 0; i < system.size(); ++i) {
      set_level(x, i, level_of(x, i) + (step * level_of(direction, i)));
      set_level(residual, i, level_of(residual, i) - (step * level_of(work, i)));
    }
    progress.record(preconditioner.squared_norm(residual));
  }
  return x;
}

}  // namespace gramfit
