#include "absorb/estimator.hpp"

#include <algorithm>

#include "absorb/absorption.hpp"
#include "absorb/row_effects.hpp"
#include "estimate/solutions.hpp"
#include "predict/predictor.hpp"
#include "solve/working_rows.hpp"

namespace gramfit {
namespace {

class DemeanedReader final : public TileReader {
 public:
  // `columns` are the dense columns that get the slopes.
  DemeanedReader(const Solution& solution, std::span<const Index> columns, const Plan& plan,
                 const Segment& segment, const Labels& labels)
      : design_(*solution.design),
        response_(solution.position()),
        rows_(segment.reader),
        predictor_(solution, plan, labels, segment.rows),
        parts_(design_.absorption->effects.has_lows() ? 2 : 1),
        values_(std::min(segment.rows, tile_rows), 1 + (parts_ * (design_.slope_count() + 1))),
        dense_(plan.columns.size(), {const_cast<double*>(zeros.data()), nullptr}) {
    const Index count = design_.slope_count();
    for (Index j = 0; j < count; ++j) dense_.at(columns[j] - 1) = demeaned(j);
    dense_.at(design_.arrangement->dense_columns[response_] - 1) = demeaned(count);
  }

  const Tile& read(Index first, Index count) override {
    const Tile& tile = rows_.read(first, count);
    predictor_.load(tile);
    if (predictor_.any_unseen()) refuse_changed_rows();
    tile_ = tile;
    tile_.dense = dense_;
    demean(tile);
    if (predictor_.absorbed()->has_singletons()) leave_out_singletons(tile);
    return tile_;
  }

 private:
  // A slope or, last, the response.
  Values demeaned(Index j) const {
    return {values_[1 + (parts_ * j)], parts_ == 2 ? values_[2 + (2 * j)] : nullptr};
  }

  void demean(const Tile& tile) {
    const Arrangement& arrangement = *design_.arrangement;
    const auto demean_column = [&](Index position, Values given, Values out) {
      const Values effects = predictor_.absorbed()->of_column(position);
      const double origin = design_.origin[position];
      for (Index row = 0; row < round_up(tile.rows, row_padding); row += lanes) {
        const Double<Vector> shifted = exact_sum(load(given.high + row), broadcast(-origin));
        const Vector low = given.low == nullptr ? shifted.low : shifted.low + load(given.low + row);
        if (out.low == nullptr) {
          store(out.high + row, (shifted.high - load(effects.high + row)) + low);
          continue;
        }
        const auto within = Double<Vector>{shifted.high, low} -
                            Double<Vector>{load(effects.high + row), load(effects.low + row)};
        store(out.high + row, within.high);
        store(out.low + row, within.low);
      }
    };
    const auto dense_of = [&](Index j) { return tile.dense[arrangement.dense_columns[j] - 1]; };
    const std::vector<Index>& numbers = arrangement.numbers().positions;
    const Index count = design_.slope_count();
    if (std::ssize(numbers) < count) {
      for (Index j = 0; j < count; ++j) predictor_.absorbed()->write_negated(j, demeaned(j));
      predictor_.for_each_factor_entry([&](Index row, Index column, DoubleDouble value) {
        const auto [high, low] = demeaned(arrangement.places[column]);
        if (low == nullptr) {
          high[row] = (high[row] + value.high) + value.low;
        } else {
          DoubleDoubleRow{high, low}.add(row, value);
        }
      });
    }
    for (const Index j : numbers) demean_column(j, dense_of(j), demeaned(j));
    demean_column(response_, dense_of(response_), demeaned(count));
  }

  void leave_out_singletons(const Tile& tile) {
    double* weights = values_[0];
    std::copy_n(tile.weight == nullptr ? ones.data() : tile.weight,
                round_up(tile.rows, row_padding), weights);
    predictor_.absorbed()->for_each_singleton([weights](Index row) { weights[row] = 0; });
    tile_.weight = weights;
  }

  const Design& design_;
  Index response_;
  TileReader& rows_;
  Predictor predictor_;
  Index parts_;   // of each number: 2 if the effects have low parts
  Panel values_;  // the weights, the slopes and the response
  std::vector<Values> dense_;
  Tile tile_;
};

// The same slopes, for columns that are already measured from their origins and effects.
Solution without_effects(Solution solution, std::span<const Index> columns) {
  const auto design = std::make_shared<Design>(*solution.design);
  design->absorption = nullptr;
  std::ranges::fill(design->origin, 0);
  solution.design = design;
  return with_dense_terms(std::move(solution), columns);
}

class DemeanedRows final : public WorkingRows {
 public:
  DemeanedRows(const Solution& absorbed, std::vector<Index> columns)
      : WorkingRows(without_effects(absorbed, columns)),
        absorbed_(absorbed),
        columns_(std::move(columns)) {}

  std::unique_ptr<TileReader> reader(const Plan& plan, const Segment& segment,
                                     const Labels& labels) const override {
    return std::make_unique<DemeanedReader>(absorbed_, columns_, plan, segment, labels);
  }

 private:
  Solution absorbed_;
  std::vector<Index> columns_;
};

}  // namespace

std::shared_ptr<const WorkingRows> demeaned_rows(const Solution& solution, Index first_spare) {
  const Arrangement& arrangement = *solution.design->arrangement;
  std::vector<Index> columns(arrangement.slope_count(), none);
  for (const Index j : arrangement.numbers().positions) columns[j] = arrangement.dense_columns[j];
  for (Index& column : columns) {
    if (column == none) column = first_spare++;
  }
  return std::make_shared<const DemeanedRows>(solution, std::move(columns));
}

std::vector<Solution> AbsorbedEffects::solve(const Problem& problem,
                                             const Schedule& schedule) const {
  std::vector<Solution> solutions = LeastSquares().solve(problem, schedule);
  for (Solution& solution : solutions) {
    if (!solution.design->absorption) throw DataError("the sums hold no absorbed effects");
    solution.working = demeaned_rows(solution, problem.sums.plan().width());
  }
  return solutions;
}

}  // namespace gramfit
