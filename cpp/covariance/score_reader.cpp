#include "covariance/score_reader.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "covariance/score_columns.hpp"
#include "kernels/transpose.hpp"
#include "predict/predictor.hpp"
#include "solve/working_rows.hpp"

namespace gramfit {
namespace {

void add_entry(ScoreRows& rows, const ScoreColumns& columns, Index row, Index column,
               DoubleDouble value) {
  const Index place = columns.places[column];
  place == none ? rows.add_cell(row, column, value) : rows.add_at(row, place, value);
}

// A solution with the coefficients of its group's step, if there is one.
std::optional<Solution> solution_of_step(const GroupRows& rows, const GroupScores* steps) {
  if (steps == nullptr) return std::nullopt;
  const SparseRow& step = steps->list.at(rows.group)->rows.at(0);
  std::vector<DoubleDouble> coefficients(step.size());
  std::ranges::transform(step, coefficients.begin(), &Entry::value);
  Solution solution = rows.solution.as_least_squares();
  solution.adopt(coefficients);
  solution.term_size = INFINITY;  // The response's origin cancels in the fits.
  return solution;
}

class TileScores {
 public:
  TileScores(const Plan& plan, const GroupRows& rows, const Labels& labels,
             const ScoreFormat& format, const GroupScores* steps)
      : plan_(plan),
        working_(rows.solution, plan, rows.segment, labels),
        step_(solution_of_step(rows, steps)),
        predictor_(step_ ? *step_ : working_.solution, plan, labels, rows.segment.rows),
        columns_(*working_.solution.design, format),
        format_(format),
        length_(std::min(rows.segment.rows, best_tile_length(format.dense))),
        next_(rows.segment.first),
        scale_(residual_scale(working_.solution)),
        products_(length_, (format.stride() * (format.is_exact ? 2 : 1)) + 1) {
    std::fill(products_[0], scores(), 0);
  }

  bool append(ScoreRows& rows, CodeColumns& codes) {
    const Segment& segment = working_.segment;
    const Index count = std::min(length_, segment.first + segment.rows - next_);
    if (count == 0) return false;
    const Tile& tile = segment.reader.read(next_, count);
    next_ += count;
    predictor_.load(tile);
    if (predictor_.any_unseen()) refuse_changed_rows();
    multiply(tile);
    const Index first = rows.size();
    append_dense(tile, rows);
    if (has_other_entries()) add_other_entries(tile, rows, first);
    for (std::size_t way = 0; way < codes.size(); ++way) {
      const std::int32_t* given = tile.codes[plan_.clusters[way]];
      codes[way].insert(codes[way].end(), given, given + count);
      std::int32_t* kept = &codes[way].back() + 1 - count;
      for (Index row = 0; tile.weight != nullptr && row < count; ++row) {
        *kept = given[row];
        kept += tile.keeps(row) ? 1 : 0;
      }
      codes[way].resize(codes[way].size() - count + (rows.size() - first));
    }
    return true;
  }

 private:
  double* scores() const { return products_[format_.stride() * (format_.is_exact ? 2 : 1)]; }

  // Fills `products_` with w·e times the intercept and the dense numbers.
  void multiply(const Tile& tile) {
    const double* residuals = step_ ? predictor_.fit() : predictor_.residuals();
    const double* weights = tile.weight == nullptr ? ones.data() : tile.weight;
    double* score = scores();
    const Index count = tile.rows;
    const double scale = scale_;
    for (Index row = 0; row < count; row += lanes) {
      store(score + row, load(residuals + row) * scale * load(weights + row));
    }
    if (columns_.design.layout->intercept) std::copy_n(score, count, products_[0]);
    for (const ScoreColumns::Number& number : columns_.numbers) {
      const Index place = columns_.places[number.column];
      if (place == none) continue;
      const Values values = tile.dense[number.dense_column - 1];
      const double* lows = values.low == nullptr ? zeros.data() : values.low;
      const Vector origin = broadcast(number.origin);
      double* high = products_[place];
      if (!format_.is_exact) {
        for (Index row = 0; row < count; row += lanes) {
          const Vector value = (load(values.high + row) - origin) + load(lows + row);
          store(high + row, load(score + row) * value);
        }
        continue;
      }
      double* low = products_[format_.stride() + place];
      for (Index row = 0; row < count; row += lanes) {
        const auto value =
            Double<Vector>{load(values.high + row), load(lows + row)} - Double<Vector>{origin};
        const auto product = value * Double<Vector>{load(score + row)};
        store(high + row, product.high);
        store(low + row, product.low);
      }
    }
  }

  void append_dense(const Tile& tile, ScoreRows& rows) const {
    const Index stride = format_.stride();
    const Index first = rows.size();
    Index kept = tile.rows;
    if (tile.weight != nullptr) kept -= std::count(tile.weight, tile.weight + tile.rows, 0.0);
    rows.resize(first + kept + 1);  // A row that is left out is overwritten by the next.
    transpose_kept(tile, 0, &rows.high[first * stride]);
    if (format_.is_exact) transpose_kept(tile, stride, &rows.low[first * stride]);
    rows.resize(first + kept);
  }

  void transpose_kept(const Tile& tile, Index first_column, double* next) const {
    const Index stride = format_.stride();
    const Index gap = products_.stride();
    const double* columns = products_[first_column];
    const double* weights = tile.weight == nullptr ? ones.data() : tile.weight;
    for (Index row = 0, count = tile.rows; row < count; row += short_lanes) {
      std::array<double*, short_lanes> out;
      for (Index k = 0; k < short_lanes; ++k) {
        out[k] = next;
        next += row + k < count && weights[row + k] != 0 ? stride : 0;
      }
      for (Index j = 0; j < stride; j += short_lanes) {
        std::array<Short, short_lanes> square;
        for (Index k = 0; k < short_lanes; ++k)
          square[k] = load<Short>(columns + ((j + k) * gap) + row);
        transpose(square);
        for (Index k = 0; k < short_lanes; ++k) store(out[k] + j, square[k]);
      }
    }
  }

  bool has_other_entries() const {
    const Layout& layout = *columns_.design.layout;
    return !format_.has_dense_numbers ||
           layout.width > std::ssize(columns_.numbers) + (layout.intercept ? 1 : 0);
  }

  void add_other_entries(const Tile& tile, ScoreRows& rows, Index first) const {
    std::array<Index, tile_rows> targets;
    for (Index row = 0, next = first; row < tile.rows; ++row) {
      targets[row] = next;
      next += Index{tile.keeps(row)};
    }
    const auto add = [&, score = scores()](Index row, Index column, DoubleDouble value) {
      if (value.high == 0) return;
      add_entry(rows, columns_, targets[row], column,
                loose_product(DoubleDouble{score[row]}, value));
    };
    predictor_.for_each_factor_entry(add);
    for (const ScoreColumns::Number& number : columns_.numbers) {
      if (format_.has_dense_numbers || number.origin != 0) continue;
      for (Index row = 0; row < tile.rows; ++row) {
        if (tile.keeps(row)) add(row, number.column, dense_value(tile, number.dense_column, row));
      }
    }
  }

  const Plan& plan_;
  WorkingSegment working_;
  std::optional<Solution> step_;
  Predictor predictor_;
  ScoreColumns columns_;
  const ScoreFormat& format_;
  Index length_;
  Index next_;
  double scale_;
  Panel products_;  // each dense value's high parts, then any low parts, then w·e
};

void visit_sparse(const Plan& plan, const SparseFit& fit, const ScoreFormat& format,
                  const std::function<void(const ScoreSegment&)>& visit) {
  const ScoreColumns columns(*fit.solution.design, format);
  std::vector<ScoreColumns::Number> shifted = columns.numbers;
  std::erase_if(shifted, [](const ScoreColumns::Number& each) { return each.origin == 0; });
  const double scale = residual_scale(fit.solution);
  const Index count = fit.rows.block.rows();
  DoubleDoubleMatrix values(1, format.dense);
  Index row = 0;
  const auto append = [&](ScoreRows& rows, CodeColumns& codes) {
    const Index first = row;
    for (; row < std::min(count, first + tile_rows); ++row) {
      if (fit.weights[row] == 0) continue;
      const DoubleDouble score{fit.residuals[row] * scale * fit.weights[row]};
      const Index target = rows.size();
      rows.resize(target + 1);
      values.set_zero();
      if (columns.design.layout->intercept) values[0].set(0, {1});
      for (const auto& each : shifted) values[0].set(columns.places[each.column], {-each.origin});
      fit.for_each_stored(row, [&](Index column, double value) {
        const Index place = columns.places[column];
        place == none ? rows.add_cell(target, column, exact_product(score.high, value))
                      : values[0].add(place, {value});
      });
      for (Index j = 0; j < format.dense; ++j) rows.add_at(target, j, score * values[0][j]);
      for (std::size_t way = 0; way < codes.size(); ++way) {
        codes[way].push_back(fit.rows.codes(plan.clusters[way])[row]);
      }
    }
    return row > first;
  };
  visit({0, count, append});
}

}  // namespace

void for_each_score_segment(const Plan& plan, const FittedPart& part, const ScoreFormat& format,
                            const std::function<void(const ScoreSegment&)>& visit,
                            const GroupScores* steps) {
  if (part.sparse) {
    visit_sparse(plan, *part.sparse, format, visit);
    return;
  }
  part.for_each_group([&](const GroupRows& rows) {
    TileScores scores(plan, rows, part.labels, format, steps);
    visit({rows.group, rows.segment.rows,
           [&](ScoreRows& to, CodeColumns& codes) { return scores.append(to, codes); }});
  });
}

}  // namespace gramfit
