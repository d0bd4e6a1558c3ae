#include "predict/residual_rows.hpp"

#include <algorithm>

#include "predict/predictor.hpp"
#include "solve/meat.hpp"

namespace gramfit {
namespace {

// A row nearer than this to a leverage of 1 is fitted exactly, and tells nothing of the variance.
constexpr double least_freedom = 1e-10;

class ResidualRows final : public TileReader {
 public:
  ResidualRows(const Plan& plan, const Solution& solution, const Segment& segment,
               const Labels& labels, ResidualUse use)
      : rows_(segment.reader),
        predictor_(solution, plan, labels, segment.rows),
        use_(use),
        frequency_(plan.frequency_weights),
        response_(solution.design->arrangement->dense_columns[solution.position()]),
        storage_(std::min(segment.rows, tile_rows), 2) {
    const double unit = residual_unit(solution);
    scale_ = unit == 0 ? 0 : 1 / unit;
    std::fill(storage_[0], storage_[2], 0);
  }

  const Tile& read(Index first, Index count) override {
    const Tile& tile = rows_.read(first, count);
    predictor_.load(tile);
    if (predictor_.any_unseen()) refuse_changed_rows();
    tile_ = tile;
    double* weights = storage_[0];
    if (tile.weight == nullptr) {
      std::fill_n(weights, count, 1);
    } else {
      std::copy_n(tile.weight, count, weights);
    }
    tile_.weight = weights;
    use_ == ResidualUse::response ? replace_response(weights, count) : reweight(weights, count);
    return tile_;
  }

  void share_fetching(Index first, Index count, Index own, Lines& lines) override {
    rows_.share_fetching(first, count, own, lines);
  }

 private:
  // A frequency weight repeats a row. A precision weight scales it.
  double precision(double weight) const { return frequency_ ? 1 : weight; }

  void replace_response(double* weights, Index count) {
    const double* residuals = predictor_.residuals();
    double* response = storage_[1];
    for (Index row = 0; row < count; ++row) {
      response[row] = precision(weights[row]) * residuals[row] * residuals[row];
      if (!frequency_ && weights[row] != 0) weights[row] = 1;
    }
    tile_.dense[response_ - 1] = {response, nullptr};
  }

  void reweight(double* weights, Index count) {
    const double* residuals = predictor_.residuals();
    double* factors = storage_[1];
    for (Index row = 0; row < count; ++row) {
      const double scaled = residuals[row] * scale_;
      factors[row] = precision(weights[row]) * scaled * scaled;
    }
    if (use_ != ResidualUse::hc0) {
      const double* variances = predictor_.variance();
      for (Index row = 0; row < count; ++row) {
        const double freedom = 1 - (precision(weights[row]) * variances[row]);
        const double divisor = use_ == ResidualUse::hc2 ? freedom : freedom * freedom;
        factors[row] = freedom > least_freedom ? factors[row] / divisor : 0;
      }
    }
    for (Index row = 0; row < count; ++row) {
      weights[row] = weights[row] == 0 ? 0 : weights[row] * factors[row];
    }
  }

  TileReader& rows_;
  Predictor predictor_;
  ResidualUse use_;
  bool frequency_;
  Index response_;
  double scale_ = 0;
  Panel storage_;
  Tile tile_;
};

}  // namespace

void refuse_changed_rows() {
  throw DataError(
      "the rows hold a level or group that the fitted rows did not. If a file changed "
      "after it was fitted, fit it again when nothing is writing to it.");
}

const Solution& solution_of(const Solutions& solutions, const std::string& group) {
  const auto found = solutions.find(group);
  if (found == solutions.end()) refuse_changed_rows();
  return *found->second;
}

Rewrite with_residuals(const Plan& plan, const Solutions& solutions, ResidualUse use) {
  return [&, use](const Segment& segment, const Labels& labels, const std::string& group) {
    return std::make_unique<ResidualRows>(plan, solution_of(solutions, group), segment, labels,
                                          use);
  };
}

}  // namespace gramfit
