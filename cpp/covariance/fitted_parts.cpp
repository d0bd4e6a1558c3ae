#include "covariance/fitted_parts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "accumulate/pass.hpp"
#include "accumulate/sparse_weights.hpp"
#include "covariance/stored_tiles.hpp"
#include "run/ranges.hpp"

namespace gramfit {
namespace {

// The job of one response, while the threads have a response each.
class LoneJob final : public Job {
 public:
  void check() override {}
  Index rows_before() override { return 0; }
  void share(Index count, const std::function<void(Index)>& work) override {
    for (Index i = 0; i < count; ++i) work(i);
  }
};

// A part may have several codes for one label, and a group's rows must stay in their order.
class DistinctGroups final : public TileReader {
 public:
  DistinctGroups(TileBuilder& builder, const Plan& plan) : builder_(builder), slot_(plan.group) {
    if (slot_ == none || !plan.is_level_input(plan.level_slots[slot_].slot)) return;
    LevelTable table;
    const std::vector<std::int32_t> numbers = table.add_each(builder.labels()[slot_]);
    if (table.size() == std::ssize(numbers)) return;
    std::vector<std::int32_t> by_number(table.size());
    for (std::int32_t code = 0; const std::int32_t number : numbers) by_number[number] = code++;
    for (const std::int32_t number : numbers) standing_.push_back(by_number[number]);
  }

  const Tile& read(Index first, Index count) override {
    const Tile& tile = builder_.read(first, count);
    if (standing_.empty()) return tile;
    std::transform(tile.codes[slot_], tile.codes[slot_] + count, codes_.begin(),
                   [&](std::int32_t code) { return code < 0 ? code : standing_[code]; });
    tile_ = tile;
    tile_.codes[slot_] = codes_.data();
    return tile_;
  }

 private:
  TileBuilder& builder_;
  Index slot_;
  std::vector<std::int32_t> standing_;  // for each code; empty if all stand for themselves
  std::array<std::int32_t, tile_rows> codes_{};
  Tile tile_;
};

class PartRows {
 public:
  PartRows(const FittedPass& pass, const Plan& unfolded, const Part& part, const Batch& batch,
           Job& job, RowMemory& memory)
      : pass_(pass),
        rows_(batch.rows),
        builder_(pass.plan, part, batch, job, pass.plan.drop_missing),
        sparse_(find_sparse(pass, batch)),
        by_cell_(pass.may_sort_by_cell && is_worth_sorting_by_cell(unfolded, builder_, rows_)) {
    if (sparse_) weights_ = SparseWeights(*sparse_, builder_).weights;
    if (pass.plan.group != none || by_cell_) {
      DistinctGroups distinct(builder_, pass.plan);
      strata_.emplace(unfolded, Segment{distinct, 0, rows_},
                      StratumNumbers(unfolded, rows_, 0, by_cell_), memory);
      sorted_.emplace(unfolded, *strata_, rows_);
    }
    merges = pass.work_together ? pass.work_together(builder_, rows_, job)
                                : std::vector<Finish>(pass.fits.size());
    const bool are_done =
        std::ranges::all_of(merges, [](const Finish& each) { return each != nullptr; });
    if (pass.fits.size() > 1 && !sparse_ && !are_done) {
      const Index kept = strata_ ? strata_->store().size() : rows_;
      stored_.emplace(Segment{reader(), 0, kept}, pass.plan, memory);
    }
  }

  // Whether several threads may read these rows.
  bool is_stored() const { return stored_.has_value(); }

  FittedPart of_response(Index response, Job& job) {
    const auto for_each_group = [this, response](const auto& visit) { read(response, visit); };
    return {response, rows_,          builder_.labels(),   job,
            by_cell_, for_each_group, sparse_fit(response)};
  }

  std::vector<Finish> merges;  // of each response; empty until its work is done

 private:
  static std::optional<SparseDesign> find_sparse(const FittedPass& pass, const Batch& batch) {
    if (!pass.is_sparse || pass.plan.group != none) return std::nullopt;
    return SparseDesign::find(pass.plan, batch);
  }

  TileReader& reader() { return sorted_ ? static_cast<TileReader&>(*sorted_) : builder_; }

  void read(Index response, const std::function<void(const GroupRows&)>& visit) {
    const Solutions& solutions = *pass_.fits[response];
    std::optional<StoredTiles::Reader> own;
    const auto visit_rows = [&](std::int32_t code, Index first, Index count) {
      const Index group = solutions.position(group_label(pass_.plan, builder_.labels(), code));
      if (group == none) refuse_changed_rows();
      const Solution* solution = solutions.find(group);
      if (solution == nullptr) return;
      if (stored_ && !own)
        own.emplace(*stored_, solution->design->arrangement->dense_columns[solution->position()]);
      const Segment segment{own ? *own : reader(), first, count};
      visit({group, code, *solution, segment, by_cell_ ? strata_->row(first).codes : nullptr});
    };
    if (!strata_) {
      if (rows_ > 0) visit_rows(0, 0, rows_);
      return;
    }
    for (const Stratum& each : strata_->list()) visit_rows(each.group, each.first, each.rows);
  }

  std::optional<SparseFit> sparse_fit(Index response) const {
    if (!sparse_) return std::nullopt;
    const Solution& solution = *pass_.fits[response]->find(0);
    if (solution.working) return std::nullopt;
    const Arrangement& arrangement = *solution.design->arrangement;
    SparseFit fit{*sparse_, solution, weights_, std::vector<double>(rows_),
                  std::vector<Index>(sparse_->block.width, none)};
    for (Index j = 0; j < arrangement.slope_count(); ++j) {
      const NumberColumn& column = sparse_->column(arrangement.dense_columns[j]);
      if (column.sparse != &sparse_->block || fit.design_columns[column.sparse_column] != none)
        return std::nullopt;
      fit.design_columns[column.sparse_column] = arrangement.slope_columns[j];
    }
    std::vector<DoubleDouble> coefficients = solution.coefficients();
    std::ranges::replace_if(
        coefficients, [](DoubleDouble each) { return std::isnan(each.high); }, DoubleDouble{});
    const DoubleDouble intercept =
        solution.design->layout->intercept ? coefficients[0] : DoubleDouble{};
    read_numbers(sparse_->column(arrangement.dense_columns[solution.position()]), 0, rows_,
                 fit.residuals.data());
    for (Index row = 0; row < rows_; ++row) {
      DoubleDouble rest = DoubleDouble{fit.residuals[row]} - intercept;
      fit.for_each_stored(row, [&](Index column, double value) {
        rest = rest - loose_product(coefficients[column], {value});
      });
      fit.residuals[row] = rest.high;
    }
    return fit;
  }

  const FittedPass& pass_;
  Index rows_;
  TileBuilder builder_;
  std::optional<SparseDesign> sparse_;
  bool by_cell_;
  std::vector<double> weights_;
  std::optional<Strata> strata_;
  std::optional<StrataReader> sorted_;
  std::optional<StoredTiles> stored_;
};

}  // namespace

Index read_fitted(const FittedPass& pass, Source& source, const Schedule& schedule,
                  const std::function<Finish(const FittedPart&)>& work) {
  Plan unfolded = pass.plan;
  unfolded.fold = none;
  unfolded.hashed_folds = 1;
  const Index responses = std::ssize(pass.fits);
  RowMemory memory;
  Index rows_read = 0;
  // Results for many responses are large, so each that is left is merged as soon as it is made.
  const auto work_on_each = [&](const std::vector<Finish>& merges, PartRows& rows, Job& job) {
    constexpr Index between_checks = 64;
    for (Index first = 0; first < responses; first += between_checks) {
      job.check();
      job.share(std::min(between_checks, responses - first), [&](Index i) {
        LoneJob lone;
        merges[first + i] ? merges[first + i]() : work(rows.of_response(first + i, lone))();
      });
    }
  };
  const auto merge_each = [&](const std::vector<Finish>& merges, Job& job) {
    run_ranges(responses, {1, {}, {}, &job}, [&](Index first, Index last) {
      for (Index i = first; i < last; ++i) merges[i]();
    });
  };
  run_pass(source, least_rows_for(unfolded), schedule,
           [&](const Part& part, const Batch& batch, Job& job) -> Finish {
             auto rows = std::make_shared<PartRows>(pass, unfolded, part, batch, job, memory);
             std::vector<Finish> merges = std::move(rows->merges);
             for (Index i = 0; !rows->is_stored() && i < responses; ++i) {
               if (!merges[i]) merges[i] = work(rows->of_response(i, job));
             }
             if (!rows->is_stored()) rows.reset();
             return [&, rows, merges = std::move(merges)] {
               rows_read += batch.rows;
               rows ? work_on_each(merges, *rows, job) : merge_each(merges, job);
             };
           });
  return rows_read;
}

}  // namespace gramfit
