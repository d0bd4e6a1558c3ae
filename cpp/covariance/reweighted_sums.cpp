#include "covariance/reweighted_sums.hpp"

#include <algorithm>
#include <set>

#include "accumulate/cell_totals.hpp"
#include "accumulate/few_strata.hpp"
#include "accumulate/sparse_products.hpp"
#include "covariance/reweighted_responses.hpp"
#include "covariance/reweighting.hpp"
#include "covariance/score_columns.hpp"
#include "predict/residual_reader.hpp"

namespace gramfit {
namespace {

// What one part adds for one response.
struct PartResult {
  std::vector<StratumSums> strata;
  std::vector<HighLeverageRow> set_aside;
};

class ReweightedRows final : public ResidualReader {
 public:
  ReweightedRows(const Plan& plan, const Plan& summed, const GroupRows& rows, const Labels& labels,
                 int power, std::vector<HighLeverageRow>& set_aside)
      : ResidualReader(plan, rows.solution, rows.segment, labels, std::ssize(summed.columns)),
        group_(rows.group),
        reweighting_{power, has_frequencies, residual_scale(rows.solution.as_least_squares())},
        set_aside_(set_aside) {}

 protected:
  void rewrite(Index first, Tile& tile, double* weights, double* factors) override {
    const Reweighting reweighting = reweighting_;
    const Index count = tile.rows;
    const double* residuals = predictor.residuals();
    if (reweighting.needs_leverages()) find_factors(first, tile, weights, factors);
    const double* for_leverage = reweighting.needs_leverages() ? factors : ones.data();
    for (Index row = 0; row < count; ++row) {
      weights[row] =
          reweighting.times_squared_residual(weights[row], residuals[row]) * for_leverage[row];
    }
  }

 private:
  void find_factors(Index first, const Tile& tile, const double* weights, double* factors) {
    const double* variances = predictor.variance();
    for (Index row = 0; row < tile.rows; ++row) {
      factors[row] = reweighting_.for_leverage(weights[row], variances[row]);
      // A tile may be read several times.
      if (factors[row] != 0 || weights[row] == 0 || !rows_set_aside_.insert(first + row).second)
        continue;
      SparseRow design;
      predictor.for_each_entry(
          row, [&](Index column, DoubleDouble value) { design.push_back({column, value}); });
      set_aside_.push_back({group_, std::move(design),
                            dense_value(unchanged(), response_column, row), weights[row]});
    }
  }

  Index group_;
  Reweighting reweighting_;
  std::vector<HighLeverageRow>& set_aside_;
  std::set<Index> rows_set_aside_;
};

PartResult sum_tiles(const Plan& plan, const Plan& summed, const FittedPart& part, int power) {
  PartResult result;
  Summer summer(summed, part.rows, Method::automatic, part.job, part.by_cell, &part.labels);
  part.for_each_group([&](const GroupRows& rows) {
    ReweightedRows reader(plan, summed, rows, part.labels, power, result.set_aside);
    Moments moments = summer.sum({reader, rows.segment.first, rows.segment.rows});
    if (moments.totals.rows == 0) return;
    if (part.by_cell) put_in_cell(moments, rows.cell);
    result.strata.push_back({rows.code, 0, std::move(moments)});
  });
  return result;
}

void divide_by_freedom(const SparseFit& fit, const ExplicitInverse& inverse,
                       const Reweighting& reweighting, std::vector<double>& weights,
                       std::vector<HighLeverageRow>& set_aside) {
  const Design& design = *fit.solution.design;
  const double of_mean = design.level_count() == 0 ? 0 : 1 / design.level_weights[0].high;
  const NumberColumn& responses =
      fit.rows.column(design.arrangement->dense_columns[fit.solution.position()]);
  std::vector<std::pair<Index, double>> entries;
  for (Index row = 0; row < fit.rows.block.rows(); ++row) {
    if (fit.weights[row] == 0) continue;
    entries.clear();
    fit.for_each_stored(row, [&](Index column, double value) {
      entries.emplace_back(design.arrangement->places[column], value);
    });
    const double factor =
        reweighting.for_leverage(fit.weights[row], of_mean + inverse.form(entries));
    weights[row] *= factor;
    if (factor != 0) continue;
    HighLeverageRow& kept = set_aside.emplace_back(HighLeverageRow{0, {}, {}, fit.weights[row]});
    read_numbers(responses, row, 1, &kept.response.high);
    if (design.layout->intercept) kept.design.push_back({0, {1}});
    fit.for_each_stored(
        row, [&](Index column, double value) { kept.design.push_back({column, {value}}); });
  }
}

// Nothing if the rows must be read as tiles after all.
std::optional<PartResult> sum_stored_values(const Plan& summed, const SparseFit& fit, int power,
                                            Job& job) {
  const Reweighting reweighting{power, summed.frequency_weights, residual_scale(fit.solution)};
  const Index rows = fit.rows.block.rows();
  PartResult result;
  std::vector<double> weights = fit.weights;
  for (Index row = 0; row < rows; ++row) {
    weights[row] = reweighting.times_squared_residual(weights[row], fit.residuals[row]);
  }
  if (reweighting.needs_leverages()) {
    const ExplicitInverse* inverse = fit.solution.design->inverse_for_sparse_matrix();
    if (inverse == nullptr) return std::nullopt;
    divide_by_freedom(fit, *inverse, reweighting, weights, result.set_aside);
  }
  Moments moments(summed);
  for (Index first = 0; first < rows; first += tile_rows) {
    moments.totals.add(&weights[first], std::min(tile_rows, rows - first));
  }
  if (moments.totals.rows == 0) return result;
  SparseDesign design{summed, fit.rows.block, fit.rows.inputs, fit.rows.dense_columns,
                      fit.rows.others};
  const auto is_later = [&](Index column) { return column >= summed.width(); };
  std::erase_if(design.others, is_later);
  std::ranges::replace_if(design.dense_columns, is_later, 0);
  if (!add_sparse_products(design, weights, moments, job)) return std::nullopt;
  moments.centred_weight = moments.weight();
  result.strata.push_back({0, 0, std::move(moments)});
  return result;
}

}  // namespace

std::vector<ReweightedSums> sum_reweighted(FittedPass pass,
                                           const std::shared_ptr<const Plan>& summed, int power,
                                           Source& source, const Schedule& schedule) {
  pass.may_sort_by_cell = true;
  std::vector<ReweightedSums> result(pass.fits.size(), {Sums(summed), {}});
  // One model's levels keep their codes, which spares aligning them.
  for (std::size_t i = 0; pass.plan.group == none && i < result.size(); ++i) {
    result[i].sums.levels = *pass.fits[i]->find(0)->design->layout->labels;
  }
  const auto adding = [&](Index response, PartResult own, const Labels& labels) -> Finish {
    const auto added = std::make_shared<PartResult>(std::move(own));
    return [&total = result[response], added, labels] {
      Sums::Recoders recoders = total.sums.recoders_for(labels);
      Workspace workspace(total.sums.plan());
      for (StratumSums& each : added->strata) {
        total.sums.add(each.group, 0, std::move(each.moments), recoders, workspace);
      }
      std::ranges::move(added->set_aside, std::back_inserter(total.set_aside));
    };
  };
  const auto together = [&](TileBuilder& builder, Index rows, Job& job) {
    std::vector<Finish> merges;
    for (auto& moments : reweight_together(pass, *summed, power, {builder, 0, rows}, job)) {
      PartResult own;
      if (moments && moments->totals.rows > 0) own.strata.push_back({0, 0, std::move(*moments)});
      merges.push_back(moments ? adding(std::ssize(merges), std::move(own), builder.labels())
                               : Finish{});
    }
    return merges;
  };
  if (can_reweight_together(pass)) pass.work_together = together;
  const Index rows_read = read_fitted(pass, source, schedule, [&](const FittedPart& part) {
    std::optional<PartResult> own;
    if (part.sparse) own = sum_stored_values(*summed, *part.sparse, power, part.job);
    return adding(part.response, own ? std::move(*own) : sum_tiles(pass.plan, *summed, part, power),
                  part.labels);
  });
  for (ReweightedSums& each : result) {
    each.sums.rows_read = rows_read;
    each.sums.threads = schedule.threads;
  }
  return result;
}

}  // namespace gramfit
