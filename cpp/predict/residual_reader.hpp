// Second passes, which sum the fitted rows again with their residuals put in.
#pragma once

#include <functional>
#include <memory>

#include "accumulate/pass.hpp"
#include "estimate/solutions.hpp"
#include "predict/predictor.hpp"
#include "solve/working_rows.hpp"

namespace gramfit {

// Reads a segment's working rows, and lets a subclass change each tile's weights and columns.
class ResidualReader : public TileReader {
  WorkingSegment rows_;

 public:
  // Its tiles have the first so many `columns`, or all of them.
  ResidualReader(const Plan& plan, const Solution& solution, const Segment& segment,
                 const Labels& labels, Index columns = none);

  const Tile& read(Index first, Index count) final;
  void share_fetching(Index first, Index count, Index own, Lines& lines) final {
    rows_.segment.reader.share_fetching(first, count, own, lines);
  }

 protected:
  // `weights` are the tile's own, and `scratch` is a column that lasts as long as the tile.
  virtual void rewrite(Index first, Tile& tile, double* weights, double* scratch) = 0;

  // A frequency weight repeats a row. A precision weight scales it.
  double precision(double weight) const { return has_frequencies ? 1 : weight; }

  const Tile& unchanged() const { return *unchanged_; }

  Predictor predictor;
  bool has_frequencies;
  Index response_column;

 private:
  Panel storage_;
  const Tile* unchanged_ = nullptr;
  Tile tile_;
};

// `make` is called for each segment of a group that has a model, with the group's position.
// The solutions must outlive the result.
Rewrite for_each_solution(
    const Solutions& solutions,
    std::function<std::unique_ptr<TileReader>(Index, const Segment&, const Labels&)> make);

// Each group's working rows.
Rewrite as_working_rows(const Plan& plan, const Solutions& solutions);

// The squared residual replaces the response, to test for unequal variance.
Rewrite with_squared_residuals(const Plan& plan, const Solutions& solutions);

}  // namespace gramfit
