#include "predict/evaluate.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "predict/predictor.hpp"

namespace gramfit {
namespace {

bool needs_solution(Output output) {
  return output != Output::response && output != Output::weight && output != Output::dense;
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
      : request_(request), part_(part), builder_(request.plan, part, batch, job, true) {
    if (request.solution != nullptr && std::ranges::any_of(request.outputs, needs_solution)) {
      predictor_ = std::make_unique<Predictor>(*request.solution, request.plan, builder_.labels(),
                                               batch.rows);
    }
  }

  void run(Index rows, std::span<double* const> arrays) {
    // Fits alone take so little time that memory is the limit, and must be kept busy throughout.
    const bool shares_fetching = predictor_ && rows > tile_rows && asks_only(Output::fit);
    Segment{builder_, 0, rows}.for_each_tile(
        [&](const Tile& tile, Index start) {
          if (shares_fetching) {
            builder_.share_fetching(start + tile.rows, tile.rows, tile.rows * 3 / 5,
                                    predictor_->ahead());
          }
          if (predictor_) predictor_->load(tile);
          find_blanks(tile, start);
          for (std::size_t i = 0; i < arrays.size(); ++i) {
            const Index width = request_.width(request_.outputs[i]);
            double* out = arrays[i] + (start * width);
            // Waiting for the next tile's place in memory would hold up all later stores.
            const Index end = width == 1 ? std::min(2 * tile.rows, rows - start) : 0;
            for (Index row = tile.rows; row < end; row += row_padding)
              __builtin_prefetch(out + row, 0, 2);
            write(request_.outputs[i], tile, width, out);
            for (const Index row : blanks_) std::fill_n(out + (row * width), width, NAN);
          }
        },
        best_tile_length(request_.plan.width()));
  }

 private:
  bool asks_only(Output output) const {
    return request_.outputs.size() == 1 && request_.outputs[0] == output;
  }

  void find_blanks(const Tile& tile, Index start) {
    blanks_.clear();
    const bool checks =
        predictor_ && request_.unseen != Unseen::ignore && !asks_only(Output::design);
    const double* undetermined = checks ? predictor_->undetermined() : nullptr;
    const bool any_unseen = predictor_ && predictor_->any_unseen();
    if (tile.weight == nullptr && undetermined == nullptr && !any_unseen) return;
    for (Index row = 0; row < tile.rows; ++row) {
      const Index factor = any_unseen ? predictor_->unseen_factor(row) : none;
      const bool unknown = factor != none || (undetermined != nullptr && undetermined[row] != 0);
      if (tile.keeps(row) && !unknown) continue;
      if (tile.keeps(row) && request_.unseen == Unseen::raise) refuse(tile, start, row, factor);
      blanks_.push_back(row);
    }
  }

  [[noreturn]] void refuse(const Tile& tile, Index start, Index row, Index factor) const {
    const std::string cause =
        factor == none
            ? "the fitted data cannot determine this row, because they hold no such combination of "
              "levels or values"
            : "the fitted data did not have the level " +
                  quote(builder_.labels()[factor][tile.codes[factor][row]]) + " of " +
                  quote(request_.plan.level_slots[factor].name);
    throw DataError(part_.locate(start + row) + ": " + cause +
                    ". Pass unseen='nan' to get NaN for such rows.");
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
        std::copy_n(predictor_->variance(request_.meat), tile.rows, out);
        break;
      case Output::response:
        copy_with_offset(tile.dense[response_column() - 1].high, tile, out);
        break;
      case Output::weight:
        for (Index row = 0; row < tile.rows; ++row) {
          out[row] = tile.weight == nullptr ? 1 : tile.weight[row];
        }
        break;
      case Output::dense:
        for (Index row = 0; row < tile.rows; ++row) {
          for (const Values& column : tile.dense) *out++ = column.high[row];
        }
        break;
      case Output::design:
        std::fill_n(out, tile.rows * width, 0);
        for (Index row = 0; row < tile.rows; ++row)
          predictor_->write_design(row, out + (row * width));
        break;
    }
  }

  Index response_column() const {
    const Solution* solution = request_.solution;
    const Index column = solution == nullptr
                             ? request_.plan.width() - 1
                             : solution->design->arrangement->dense_columns[solution->position()];
    if (column <= 0 || column >= request_.plan.width()) throw DataError("there is no response");
    return column;
  }

  const Evaluation& request_;
  const Part& part_;
  TileBuilder builder_;
  std::unique_ptr<Predictor> predictor_;
  std::vector<Index> blanks_;
};

}  // namespace

Index Evaluation::width(Output output) const {
  if (!needs_solution(output)) return output == Output::dense ? plan.width() - 1 : 1;
  if (solution == nullptr) throw DataError("this output needs a solution");
  return output == Output::design ? solution->design->layout->width : 1;
}

void Evaluation::run(const Part& part, const Batch& batch, Job& job,
                     std::span<double* const> arrays) const {
  PartEvaluation(*this, part, batch, job).run(batch.rows, arrays);
}

}  // namespace gramfit
