#include "predict/residual_reader.hpp"

#include <algorithm>

#include "absorb/row_effects.hpp"

namespace gramfit {
namespace {

class UnchangedRows final : public TileReader {
 public:
  explicit UnchangedRows(const Segment& segment) : rows_(segment.reader) {}
  const Tile& read(Index first, Index count) override { return rows_.read(first, count); }

 private:
  TileReader& rows_;
};

// A solution that reads the rows as they stand.
struct ActualRows {
  explicit ActualRows(Solution solution) : actual(std::move(solution)) { actual.working = nullptr; }
  Solution actual;
};

// The variance may follow the columns themselves, and not just their working rows.
// `ActualRows` is a base so that it is made before the reader that refers to it.
class SquaredResiduals final : ActualRows, public ResidualReader {  // NOLINT(misc-multiple-*)
 public:
  SquaredResiduals(const Plan& plan, const Solution& solution, const Segment& segment,
                   const Labels& labels)
      : ActualRows(solution), ResidualReader(plan, actual, segment, labels) {}

 protected:
  void rewrite(Index /*first*/, Tile& tile, double* weights, double* scratch) override {
    const double* residuals = predictor.residuals();
    for (Index row = 0; row < tile.rows; ++row) {
      scratch[row] = precision(weights[row]) * residuals[row] * residuals[row];
      if (!has_frequencies && weights[row] != 0) weights[row] = 1;
    }
    if (const RowEffects* absorbed = predictor.absorbed())
      absorbed->for_each_singleton([weights](Index row) { weights[row] = 0; });
    tile.dense[response_column - 1] = {scratch, nullptr};
  }
};

}  // namespace

ResidualReader::ResidualReader(const Plan& plan, const Solution& solution, const Segment& segment,
                               const Labels& labels, Index columns)
    : rows_(solution, plan, segment, labels),
      predictor(rows_.solution, plan, labels, segment.rows),
      has_frequencies(plan.frequency_weights),
      response_column(rows_.solution.design->arrangement->dense_columns[solution.position()]),
      storage_(std::min(segment.rows, tile_rows), 2) {
  std::fill(storage_[0], storage_[2], 0);
  tile_.dense.resize(columns == none ? plan.width() - 1 : columns);
}

const Tile& ResidualReader::read(Index first, Index count) {
  const Tile& tile = rows_.segment.reader.read(first, count);
  predictor.load(tile);
  if (predictor.any_unseen()) refuse_changed_rows();
  unchanged_ = &tile;
  tile_.rows = count;
  tile_.codes = tile.codes;
  std::copy_n(tile.dense.begin(), tile_.dense.size(), tile_.dense.begin());
  double* weights = storage_[0];
  std::copy_n(tile.weight == nullptr ? ones.data() : tile.weight, count, weights);
  tile_.weight = weights;
  rewrite(first, tile_, weights, storage_[1]);
  return tile_;
}

Rewrite for_each_solution(
    const Solutions& solutions,
    std::function<std::unique_ptr<TileReader>(Index, const Segment&, const Labels&)> make) {
  return [&solutions, make = std::move(make)](
             const Segment& segment, const Labels& labels,
             const std::string& label) -> std::unique_ptr<TileReader> {
    const Index group = solutions.position(label);
    if (group == none) refuse_changed_rows();
    if (solutions.find(group) == nullptr) return std::make_unique<UnchangedRows>(segment);
    return make(group, segment, labels);
  };
}

Rewrite as_working_rows(const Plan& plan, const Solutions& solutions) {
  return for_each_solution(solutions,
                           [&](Index group, const Segment& segment, const Labels& labels) {
                             const auto& working = solutions.find(group)->working;
                             return working ? working->reader(plan, segment, labels)
                                            : std::make_unique<UnchangedRows>(segment);
                           });
}

Rewrite with_squared_residuals(const Plan& plan, const Solutions& solutions) {
  return for_each_solution(
      solutions, [&](Index group, const Segment& segment, const Labels& labels) {
        return std::make_unique<SquaredResiduals>(plan, *solutions.find(group), segment, labels);
      });
}

}  // namespace gramfit
