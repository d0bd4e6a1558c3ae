#include "predict/evaluate.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include "absorb/row_effects.hpp"
#include "predict/flat_predictor.hpp"
#include "predict/group_router.hpp"
#include "predict/predictor.hpp"
#include "predict/sparse_fits.hpp"

namespace gramfit {
namespace {

bool needs_solution(Output output) {
  return output != Output::response && output != Output::weight && output != Output::dense;
}

// Taking up a group's model costs as much as predicting some dozens of rows.
Index rows_to_collect(const Evaluation& request) {
  constexpr Index rows_for_each_group = 256;
  constexpr Index most_values = Index{1} << 20;
  const Index width = request.plan.width() + std::ssize(request.plan.level_slots);
  return std::max(tile_rows,
                  std::min(rows_for_each_group * request.solutions->size(), most_values / width));
}

void copy_with_offset(const double* values, const Tile& tile, double* out) {
  if (tile.offset == nullptr) {
    std::copy_n(values, tile.rows, out);
  } else {
    std::transform(values, values + tile.rows, tile.offset, out, std::plus());
  }
}

class PartEvaluation {
 public:
  PartEvaluation(const Evaluation& request, const Part& part, const Batch& batch, Job& job)
      : request_(request), part_(part), job_(job), builder_(request.plan, part, batch, job, true) {
    if (request.solutions == nullptr) return;
    if (request.solutions->has_groups()) {
      if (request.plan.group == none) throw DataError("the rows have no groups");
      router_ = std::make_unique<GroupRouter>(request.plan,
                                              std::min(batch.rows, rows_to_collect(request)));
      if (asks_only(Output::fit) && request.solutions->flat_fits() != nullptr) {
        flat_ = std::make_unique<FlatPredictor>(*request.solutions, request.plan,
                                                builder_.labels()[request.plan.group], job);
      }
      return;
    }
    solution_ = request.solutions->find(0);
    if (std::ranges::any_of(request.outputs, needs_solution)) {
      predictor_ =
          std::make_unique<Predictor>(*solution_, request.plan, builder_.labels(), batch.rows);
    }
  }

  void run(RowRange range, std::span<double* const> arrays) {
    const Index rows = range.end - range.first;
    // Fits alone take so little time that memory is the limit, and must be kept busy throughout.
    const bool shares_fetching =
        !router_ && predictor_ && rows > tile_rows && asks_only(Output::fit);
    Segment{builder_, range.first, rows}.for_each_tile(
        [&](const Tile& tile, Index start) {
          if (router_) {
            route(tile, start, arrays);
            return;
          }
          if (shares_fetching) {
            builder_.share_fetching(start + tile.rows, tile.rows, tile.rows * 3 / 5,
                                    predictor_->ahead());
          }
          load(tile, [start](Index row) { return start + row; });
          for (std::size_t i = 0; i < arrays.size(); ++i) {
            const Index width = request_.width(request_.outputs[i]);
            double* out = arrays[i] + (start * width);
            // Waiting for the next tile's place in memory would hold up all later stores.
            const Index end = width == 1 ? std::min(2 * tile.rows, range.end - start) : 0;
            for (Index row = tile.rows; row < end; row += row_padding)
              __builtin_prefetch(out + row, 0, 2);
            write(request_.outputs[i], tile, width, out);
          }
        },
        best_tile_length(request_.plan.width()));
    if (router_) serve_groups(arrays);
  }

 private:
  bool asks_only(Output output) const {
    return request_.outputs.size() == 1 && request_.outputs[0] == output;
  }

  bool refuses() const {
    return request_.unseen == Unseen::raise || request_.unseen == Unseen::require;
  }

  void route(const Tile& whole, Index start, std::span<double* const> arrays) {
    const Tile* left = &whole;
    if (flat_) {
      left = flat_->run(whole, arrays[0] + start);
      if (left == nullptr) return;
    } else {
      for (double* array : arrays) std::fill_n(array + start, whole.rows, NAN);
    }
    if (!router_->has_room(left->rows)) serve_groups(arrays);
    router_->add(*left, start);
  }

  void serve_groups(std::span<double* const> arrays) {
    const LabelList& labels = builder_.labels()[request_.plan.group];
    Index current = none;
    job_.check();
    router_->empty(labels.size(), [&](Index code, const Tile& tile, std::span<const Index> rows) {
      if (std::exchange(current, code) != code) {
        solution_ = request_.solutions->find(request_.solutions->position(labels[code]));
        if (solution_ != nullptr)
          predictor_ =
              std::make_unique<Predictor>(*solution_, request_.plan, builder_.labels(), tile.rows);
      }
      if (solution_ == nullptr) {
        if (!refuses()) return;
        refuse(rows[0], "there is no model for the group " + quote(labels[code]));
      }
      load(tile, [&](Index row) { return rows[row]; });
      std::array<double, tile_rows> values;
      for (std::size_t i = 0; i < arrays.size(); ++i) {
        write(request_.outputs[i], tile, 1, values.data());
        for (Index row = 0; row < tile.rows; ++row) arrays[i][rows[row]] = values[row];
      }
    });
  }

  // Also lists the rows that get NaN. `place_of(row)` is a row's number in the part.
  template <typename Place>
  void load(const Tile& tile, Place&& place_of) {
    if (predictor_) predictor_->load(tile);
    blanks_.clear();
    const bool checks =
        predictor_ && request_.unseen != Unseen::ignore && !asks_only(Output::design);
    const double* undetermined = checks ? predictor_->undetermined(builder_) : nullptr;
    const bool any_unseen = predictor_ && predictor_->any_unseen();
    // The fitted rows are those that are not singletons.
    const RowEffects* absorbed = predictor_ ? predictor_->absorbed() : nullptr;
    if (absorbed != nullptr && request_.unseen == Unseen::require)
      absorbed->for_each_singleton([&](Index row) { blanks_.push_back(row); });
    if (tile.weight == nullptr && undetermined == nullptr && !any_unseen) return;
    for (Index row = 0; row < tile.rows; ++row) {
      const Index factor = any_unseen ? predictor_->unseen_factor(row) : none;
      const bool unknown = factor != none || (undetermined != nullptr && undetermined[row] != 0);
      if (tile.keeps(row) && !unknown) continue;
      if (tile.keeps(row) && refuses()) refuse(place_of(row), why_unknown(tile, row, factor));
      blanks_.push_back(row);
    }
  }

  std::string why_unknown(const Tile& tile, Index row, Index factor) const {
    if (factor == none) {
      return "the fitted data cannot determine this row, because they hold no such combination of "
             "levels or values";
    }
    return "the fitted data did not have the level " +
           quote(builder_.labels()[factor][tile.codes[factor][row]]) + " of " +
           quote(request_.plan.level_slots[factor].name);
  }

  [[noreturn]] void refuse(Index row, const std::string& cause) const {
    throw DataError(part_.locate(row) + ": " + cause +
                    (request_.unseen == Unseen::raise
                         ? ". Pass unseen='nan' to get NaN for such rows."
                         : ". Give the rows that the model was fitted to."));
  }

  void write(Output output, const Tile& tile, Index width, double* out) {
    switch (output) {
      case Output::fit:
        copy_with_offset(predictor_->fit(), tile, out);
        break;
      case Output::residual:
        std::copy_n(predictor_->residuals(), tile.rows, out);
        break;
      case Output::variance:
        std::copy_n(predictor_->variance(), tile.rows, out);
        break;
      case Output::error_variance:
        std::ranges::copy(predictor_->error_variances(), out);
        break;
      case Output::mse:
        std::fill_n(out, tile.rows, solution_->mse());
        break;
      case Output::df:
        std::fill_n(out, tile.rows, solution_->df_test());
        break;
      case Output::response:
        copy_with_offset(tile.dense[response_column() - 1].high, tile, out);
        break;
      case Output::weight:
        std::copy_n(tile.weight == nullptr ? ones.data() : tile.weight, tile.rows, out);
        break;
      case Output::dense:
        for (Index row = 0; row < tile.rows; ++row) {
          for (Index j = 0; j < width; ++j) out[(row * width) + j] = tile.dense[j].high[row];
        }
        break;
      case Output::design:
        std::fill_n(out, tile.rows * width, 0);
        for (Index row = 0; row < tile.rows; ++row) {
          predictor_->for_each_entry(row, [&](Index column, DoubleDouble value) {
            out[(row * width) + column] = value.high;
          });
        }
        break;
    }
    for (const Index row : blanks_) std::fill_n(out + (row * width), width, NAN);
  }

  Index response_column() const {
    const Index column = solution_ == nullptr
                             ? request_.plan.width() - 1
                             : solution_->design->arrangement->dense_columns[solution_->position()];
    if (column <= 0 || column >= request_.plan.width()) throw DataError("there is no response");
    return column;
  }

  const Evaluation& request_;
  const Part& part_;
  Job& job_;
  TileBuilder builder_;
  std::unique_ptr<GroupRouter> router_;
  std::unique_ptr<FlatPredictor> flat_;
  const Solution* solution_ = nullptr;  // of the rows at hand
  std::unique_ptr<Predictor> predictor_;
  std::vector<Index> blanks_;
};

}  // namespace

Index Evaluation::width(Output output) const {
  if (needs_solution(output) && solutions == nullptr)
    throw DataError("this output needs a solution");
  if (output < Output::dense) return 1;
  if (solutions != nullptr && solutions->has_groups())
    throw DataError("groups have no common design");
  return output == Output::dense ? plan.width() - 1 : solutions->find(0)->design->layout->width;
}

void Evaluation::run(const Part& part, const Batch& batch, Job& job,
                     std::span<double* const> arrays) const {
  PartEvaluation tiles(*this, part, batch, job);
  if (const auto left = evaluate_sparse(*this, batch, arrays)) {
    for (const RowRange range : *left) tiles.run(range, arrays);
  } else {
    tiles.run({0, batch.rows}, arrays);
  }
}

}  // namespace gramfit
