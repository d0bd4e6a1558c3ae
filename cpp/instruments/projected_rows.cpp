#include "instruments/projected_rows.hpp"

#include <algorithm>
#include <set>

#include "estimate/solutions.hpp"
#include "predict/predictor.hpp"

namespace gramfit {
namespace {

// Past this many times its spread, a column's origin takes digits from a double.
constexpr double most_origin_in_double = 100;

std::set<Index> exogenous_columns(const Design& design) {
  const std::vector<Index>& columns = design.arrangement->dense_columns;
  std::set<Index> used(columns.begin(),
                       columns.begin() + design.slope_count() - design.layout->endogenous);
  used.erase(0);
  return used;
}

// The first dense columns that hold no exogenous column and no response.
std::vector<Index> free_columns(const Plan& plan, const Design& design) {
  const std::set<Index> used = exogenous_columns(design);
  std::vector<Index> free;
  for (Index column = 1; std::ssize(free) < design.layout->endogenous; ++column) {
    const bool is_response = column >= plan.width() - plan.response_count && column < plan.width();
    if (!is_response && !used.contains(column)) free.push_back(column);
  }
  return free;
}

// A solution that fits 0 everywhere, with nothing added for the response's origin.
Solution fitting_nothing(Solution solution, double response_norm) {
  const auto design = std::make_shared<Design>(*solution.design);
  design->origin[solution.position()] = 0;
  design->columns[solution.position()].norm = solution.term_size = response_norm;
  solution.design = design;
  solution.slopes.set_zero();
  std::ranges::fill(solution.effects, DoubleDouble{});
  return solution;
}

Solution on_projected_rows(const Plan& plan, const Solution& fit) {
  Solution solution = fitting_nothing(fit.as_least_squares(), std::sqrt(fit.sse));
  solution.sse = fit.sse;
  const std::vector<Index> columns = free_columns(plan, *solution.design);
  return with_dense_terms(std::move(solution), columns);
}

}  // namespace

ProjectedRows::ProjectedRows(const Plan& plan, const FirstStage& first, Index index,
                             const Solution& fit, InstrumentTests its_tests)
    : WorkingRows(on_projected_rows(plan, fit)),
      tests(std::move(its_tests)),
      reduced_form_(first.reduced_forms[index]),
      residuals_(reduced_form_.as_least_squares()) {
  const Design& design = *residuals_.design;
  std::vector<DoubleDouble> coefficients = fit.coefficients();
  coefficients.insert(coefficients.end() - first.count,
                      design.layout->width - fit.design->layout->width, DoubleDouble{});
  residuals_.adopt(coefficients);
  residuals_.sse = fit.sse;
  residuals_.term_size = fit.term_size;

  const Solution blank = fitting_nothing(reduced_form_.as_least_squares(), 1);
  const double root_weight = std::sqrt(design.observations * design.mean_weight);
  for (Index j = 0; j < first.count; ++j) {
    const Index position = first.position(j);
    // Rounding is judged against what the column adds to those before it.
    const double scale =
        fit.design->factorization.scale(fit.design->slope_count() - first.count + j);
    const double origin = design.origin[position];
    Solution stage = blank;
    add_scaled(stage.slopes[0], {1}, first.slopes[j], 0, position);
    for (Index level = 0; level < design.level_count(); ++level) {
      stage.effects[level] =
          design.means[level][position] - dot(first.slopes[j], design.means[level], position);
    }
    for (Index i = 0; i < position; ++i) {
      stage.term_size += std::abs(first.slopes[j].high[i]) * design.columns[i].norm * scale;
    }
    projections_.push_back(
        {std::move(stage), origin, std::abs(origin) * root_weight * scale > most_origin_in_double});
  }
}

class ProjectedRows::Reader final : public TileReader {
 public:
  Reader(const ProjectedRows& rows, const Plan& plan, const Segment& segment, const Labels& labels)
      : projections_(rows.projections_),
        source_(rows.reduced_form_, plan, segment, labels),
        residuals_(rows.residuals_, plan, labels, segment.rows),
        values_(std::min(segment.rows, tile_rows), (2 * std::ssize(projections_)) + 1),
        exogenous_(exogenous_columns(*rows.solution.design)) {
    const Design& design = *rows.solution.design;
    const std::vector<Index>& columns = design.arrangement->dense_columns;
    const Index count = std::ssize(projections_);
    // NOLINTNEXTLINE(*-const-cast): readers never write to a tile.
    tile_.dense.assign(plan.columns.size(), {const_cast<double*>(zeros.data()), nullptr});
    fits_.reserve(count);
    for (Index j = 0; j < count; ++j) {
      fits_.emplace_back(projections_[j].solution, plan, labels, segment.rows);
      tile_.dense.at(columns[design.slope_count() - count + j] - 1) = {
          values_[2 * j], projections_[j].keeps_low ? values_[(2 * j) + 1] : nullptr};
    }
    tile_.dense.at(columns[rows.solution.position()] - 1) = {values_[2 * count], nullptr};
  }

  const Tile& read(Index first, Index count) override {
    const Tile& tile = source_.segment.reader.read(first, count);
    const Index padded = round_up(count, lanes);
    residuals_.load(tile);
    if (residuals_.any_unseen()) refuse_changed_rows();
    std::copy_n(residuals_.residuals(), padded, values_[2 * std::ssize(fits_)]);
    for (Index j = 0; j < std::ssize(fits_); ++j) {
      fits_[j].load(tile);
      const double* fit = fits_[j].fit();
      const Vector origin = broadcast(projections_[j].origin);
      for (Index row = 0; row < padded; row += lanes) {
        const auto [high, low] = exact_sum(load(fit + row), origin);
        store(values_[2 * j] + row, high);
        store(values_[(2 * j) + 1] + row, low);
      }
    }
    for (const Index column : exogenous_) tile_.dense[column - 1] = tile.dense[column - 1];
    tile_.rows = count;
    tile_.weight = tile.weight;
    tile_.codes = tile.codes;
    return tile_;
  }

  void share_fetching(Index first, Index count, Index own, Lines& lines) override {
    source_.segment.reader.share_fetching(first, count, own, lines);
  }

 private:
  const std::vector<Projection>& projections_;
  WorkingSegment source_;
  Predictor residuals_;
  std::vector<Predictor> fits_;
  Panel values_;  // each projection's high and low parts, and then the residuals
  std::set<Index> exogenous_;
  Tile tile_;
};

std::unique_ptr<TileReader> ProjectedRows::reader(const Plan& plan, const Segment& segment,
                                                  const Labels& labels) const {
  return std::make_unique<Reader>(*this, plan, segment, labels);
}

}  // namespace gramfit
