#include "rolling/window_design.hpp"

#include <algorithm>
#include <array>

#include "accumulate/moments.hpp"
#include "solve/level_ranks.hpp"

namespace gramfit::rolling {
namespace {

// The design columns of a term for one level of its factor at `position`.
std::vector<Index> columns_of_level(const TermColumns& term, std::size_t position, Index code) {
  std::vector<Index> columns = term.positions;
  for (std::size_t j = 0; j < term.factors.size(); ++j) {
    std::vector<Index> moved;
    for (Index level = 0; level < std::ssize(term.level_offsets[j]); ++level) {
      const Index offset = term.level_offsets[j][level];
      if (offset < 0 || (j == position && level != code)) continue;
      for (const Index column : columns) moved.push_back(column + offset);
    }
    columns = std::move(moved);
  }
  return columns;
}

}  // namespace

class WindowDesign::PartReader {
 public:
  PartReader(const WindowDesign& design, const Part& part, const Batch& batch, Job& job)
      : design_(design),
        plan_(design.plan_),
        part_(part),
        rows_(batch.rows),
        builder_(plan_, part, batch, job, plan_.drop_missing),
        model_codes_(plan_.factor_count) {}

  DesignRows read() {
    DesignRows result;
    result.values.reserve((rows_ * design_.stride()) + lanes);
    Segment{builder_, 0, rows_}.for_each_tile([&](const Tile& tile, Index start) {
      result.values.resize(((start + tile.rows) * design_.stride()) + lanes);
      tile_ = &tile;
      start_ = start;
      out_ = result.values.data() + (start * design_.stride());
      write_tile();
      append_groups(result.groups);
    });
    result.labels = builder_.labels();
    result.missing_by_input = builder_.omissions().dropped_by_input;
    for (Index j = 0; j < design_.slopes(); ++j) {
      const Index column = design_.layout_.plain.dense_columns[j];
      result.resolution.push_back(column == 0 ? 0 : builder_.resolution(column));
    }
    return result;
  }

 private:
  void write_tile() {
    const auto everywhere = [](Index /*row*/) { return Index{0}; };
    write(0, -1, everywhere);
    write(plan_.width() - 1, design_.slopes(), everywhere);
    std::array<Index, tile_rows> offsets;
    for (const TermColumns& term : design_.layout_.terms) {
      for (Index row = 0; row < tile_->rows && !term.factors.empty(); ++row) {
        if (!tile_->keeps(row)) continue;
        offsets[row] = term.offset([&](std::size_t j) { return model_code(term.factors[j], row); });
      }
      for (std::size_t i = 0; i < term.columns.size(); ++i) {
        const Index slope = design_.slope_at(term.positions[i]);
        if (term.factors.empty()) {
          write(term.columns[i], slope, everywhere);
        } else {
          write(term.columns[i], slope, [&](Index row) { return offsets[row]; });
        }
      }
    }
    for (const Contrast& contrast : design_.contrasts_) {
      write(0, contrast.first_indicator,
            [&](Index row) { return contrast.ranks[model_code(contrast.factor, row)]; });
    }
    for (Index row = 0; tile_->weight != nullptr && row < tile_->rows; ++row) {
      out_[row * design_.stride()] = tile_->weight[row];
    }
  }

  // Copies a dense column to `column` plus each row's offset, unless that is `none`.
  template <typename Offset>
  void write(Index dense, Index column, Offset&& offset_of) {
    constexpr double most_square = 1 / (least_magnitude * least_magnitude);
    const double* high = dense == 0 ? ones.data() : tile_->dense[dense - 1].high;
    const double* low = dense == 0 ? nullptr : tile_->dense[dense - 1].low;
    const double* weight = tile_->weight == nullptr ? ones.data() : tile_->weight;
    const Index stride = design_.stride();
    for (Index row = 0; row < tile_->rows; ++row) {
      const Index offset = weight[row] == 0 ? none : offset_of(row);
      if (offset == none) continue;
      if (!(weight[row] * high[row] * high[row] < most_square)) refuse_size(dense, row);
      double* to = out_ + (row * stride) + 1 + column + offset;
      *to = high[row];
      if (low != nullptr) to[stride / 2] = low[row];
    }
  }

  void append_groups(std::vector<std::int32_t>& groups) const {
    if (plan_.group == none) {
      groups.resize(start_ + tile_->rows);
    } else {
      const std::int32_t* codes = tile_->codes[plan_.group];
      groups.insert(groups.end(), codes, codes + tile_->rows);
    }
    const double* condition = builder_.condition();
    for (Index row = 0; condition != nullptr && row < tile_->rows; ++row) {
      if (condition[row] == 0) groups[start_ + row] = -1;
    }
  }

  Index model_code(Index factor, Index row) {
    const LabelList& labels = builder_.labels()[factor];
    const std::int32_t code = tile_->codes[factor][row];
    std::vector<Index>& known = model_codes_[factor];
    if (code >= std::ssize(known)) known.resize(labels.size(), none);
    if (known[code] == none) known[code] = (*design_.layout_.labels)[factor].find(labels[code]);
    if (known[code] != none) return known[code];
    throw DataError(part_.locate(start_ + row) + ": the level " + quote(labels[code]) +
                    " was not there when the rows were first read. Try again when nothing is "
                    "writing to them.");
  }

  [[noreturn]] void refuse_size(Index dense, Index row) const {
    const std::string subject = dense == 0 ? "the weight" : quote(plan_.column_names[dense - 1]);
    throw DataError(part_.locate(start_ + row) + ": " + subject +
                    " is too large: a value times the root of its weight must be under 1e125. "
                    "Change its unit.");
  }

  const WindowDesign& design_;
  const Plan& plan_;
  const Part& part_;
  Index rows_;
  TileBuilder builder_;
  std::vector<std::vector<Index>> model_codes_;  // for each factor, by the part's code
  const Tile* tile_ = nullptr;
  Index start_ = 0;
  double* out_ = nullptr;
};

WindowDesign::WindowDesign(const Plan& plan, const Layout& layout,
                           const std::vector<bool>& requires_baseline)
    : plan_(plan), layout_(layout), columns_(width()) {
  if (layout.width > most_coefficients) {
    throw DataError("the model has " + std::to_string(layout.width) +
                    " coefficients, and the limit for a rolling fit is " +
                    std::to_string(most_coefficients) +
                    ". Use fewer terms, or give a factor as by=.");
  }
  for (const TermColumns& term : layout.terms) {
    for (std::size_t j = 0; j < term.factors.size(); ++j) {
      if (std::ranges::count(term.level_offsets[j], none) == 0) continue;
      add_contrast(term, j, requires_baseline.at(term.factors[j]));
    }
  }
}

void WindowDesign::add_contrast(const TermColumns& term, std::size_t position,
                                bool requires_baseline) {
  const std::vector<Index>& offsets = term.level_offsets[position];
  auto contrast = std::ranges::find(contrasts_, term.factors[position], &Contrast::factor);
  if (contrast == contrasts_.end()) {
    contrast = contrasts_.insert(
        contrast, {term.factors[position], requires_baseline, level_ranks(offsets), columns_,
                   std::vector<std::vector<Index>>(offsets.size())});
    columns_ += std::ssize(offsets);
  }
  for (Index code = 0; code < std::ssize(offsets); ++code) {
    for (const Index column : columns_of_level(term, position, code)) {
      contrast->slopes[contrast->ranks[code]].push_back(slope_at(column));
    }
  }
}

DesignRows WindowDesign::read(const Part& part, const Batch& batch, Job& job) const {
  return PartReader(*this, part, batch, job).read();
}

}  // namespace gramfit::rolling
