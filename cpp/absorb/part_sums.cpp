#include "absorb/part_sums.hpp"

#include <array>
#include <optional>

#include "absorb/absorbed_sums.hpp"
#include "absorb/long_sums.hpp"
#include "design/strata.hpp"

namespace gramfit {
namespace {

std::uint64_t hash_of(LabelView label) {
  return mix_bits(label.is_number() ? static_cast<std::uint64_t>(label.number) + golden_ratio
                                    : std::hash<std::string_view>()(label.text));
}

// Numbers the levels that one factor has in the kept rows of a segment from 0.
class LevelNumbers {
 public:
  LevelNumbers(const std::vector<Index>& slots, const Labels& labels)
      : slots_(&slots), labels_(&labels), columns_(slots.size()) {}

  Index size() const { return cells_ ? cells_->size() : std::ssize(codes_); }

  void start(Index rows) {
    if (slots_->size() > 1) cells_.emplace(std::ssize(*slots_), rows);
  }

  // Writes a number for each kept row.
  void number(const Tile& tile, std::int32_t* numbers) {
    for (std::size_t j = 0; j < columns_.size(); ++j) columns_[j] = tile.codes[(*slots_)[j]];
    if (cells_) {
      cells_->number(columns_, tile.weight, tile.rows, numbers);
      for (Index row = 0, kept = 0; tile.weight != nullptr && row < tile.rows; ++row) {
        if (tile.keeps(row)) numbers[kept++] = numbers[row];
      }
      return;
    }
    by_code_.resize((*labels_)[(*slots_)[0]].size(), -1);
    const std::int32_t* codes = columns_[0];
    for (Index row = 0; row < tile.rows; ++row) {
      if (!tile.keeps(row)) continue;
      std::int32_t& number = by_code_[codes[row]];
      if (number < 0) {
        number = static_cast<std::int32_t>(codes_.size());
        codes_.push_back(codes[row]);
      }
      *numbers++ = number;
    }
  }

  // For each slot, the part's code of each level.
  std::vector<LevelCodes> finish() {
    std::vector<LevelCodes> result(slots_->size());
    for (Index level = 0; cells_ && level < size(); ++level) {
      for (std::size_t j = 0; j < result.size(); ++j) result[j].push_back(cells_->key(level)[j]);
    }
    for (const std::int32_t code : codes_) by_code_[code] = -1;
    if (!cells_) result[0] = std::exchange(codes_, {});
    return result;
  }

 private:
  const std::vector<Index>* slots_;
  const Labels* labels_;
  std::vector<const std::int32_t*> columns_;
  std::optional<CellNumbers> cells_;  // for several slots
  LevelCodes by_code_;                // for one, as is the next
  LevelCodes codes_;
};

class LevelSummer {
 public:
  LevelSummer(const Plan& plan, const Labels& labels, RowMemory& memory)
      : plan_(plan),
        labels_(labels),
        shape_(plan),
        long_sums_(shape_.padded_width),
        rows_(plan, tile_rows, memory),
        products_(tile_rows, plan.width()),
        hashes_(plan.clusters.size()),
        row_hashes_(plan.clusters.size() * tile_rows) {
    for (const std::vector<Index>& slots : shape_.factors) numbers_.emplace_back(slots, labels);
  }

  PartLevels sum(const Segment& segment, std::int32_t group) {
    PartLevels part{group, {}, std::vector<LevelSums>(shape_.absorbed_count), {}};
    part.rows.codes.resize(shape_.pairings.empty() ? 0 : shape_.factors.size());
    for (auto& codes : part.rows.codes) codes.reserve(segment.rows);
    part.rows.values.reserve(segment.rows * shape_.value_columns.size());
    for (LevelNumbers& numbers : numbers_) numbers.start(segment.rows);
    for (Index factor = 0; factor < shape_.absorbed_count; ++factor) {
      const Index known = labels_[shape_.factors[factor][0]].size();
      part.sums[factor].sums.reserve(2 * shape_.padded_width * std::min(known, segment.rows));
    }
    segment.for_each_tile([&](const Tile& tile, Index /*start*/) { add(tile, part); },
                          best_tile_length(plan_.width()));
    long_sums_.restore(part.sums);
    for (LevelNumbers& numbers : numbers_) part.codes.push_back(numbers.finish());
    return part;
  }

 private:
  void add(const Tile& tile, PartLevels& part) {
    ++tiles_;
    rows_.clear();
    rows_.append(tile);
    weigh_rows();
    hash_clusters();
    std::array<std::int32_t, tile_rows> levels;
    for (Index factor = 0; factor < std::ssize(numbers_); ++factor) {
      numbers_[factor].number(tile, levels.data());
      if (factor < shape_.absorbed_count) {
        part.sums[factor].resize(numbers_[factor].size(), shape_);
        add_to_levels(levels.data(), part.sums[factor]);
        if (tiles_ % 8 == 0) long_sums_.set_aside(factor, levels.data(), rows_, part.sums[factor]);
      }
      if (part.rows.codes.empty()) continue;
      auto& codes = part.rows.codes[factor];
      codes.insert(codes.end(), levels.data(), levels.data() + rows_.size());
    }
    for (Index row = 0; !shape_.value_columns.empty() && row < rows_.size(); ++row) {
      for (const Index column : shape_.value_columns) {
        part.rows.values.push_back(products_[row][column]);
      }
    }
  }

  // Makes each row's w·x, with w for the constant.
  void weigh_rows() {
    for (Index i = 0; i < rows_.size(); ++i) {
      const Row row = rows_[i];
      const DoubleDoubleRow out = products_[i];
      for (Index j = 0; j < shape_.padded_width; j += short_lanes) {
        Double<Short> value{load<Short>(row.high + j),
                            row.low == nullptr ? Short{} : load<Short>(row.low + j)};
        if (shape_.is_weighted) {
          if (j == 0) value.high[0] = 1;
          value = value * Double<Short>{broadcast<Short>(row.weight()), {}};
        }
        store(out.high + j, value.high);
        store(out.low + j, value.low);
      }
    }
  }

  void hash_clusters() {
    for (std::size_t way = 0; way < hashes_.size(); ++way) {
      const Index slot = plan_.clusters[way];
      std::vector<std::uint64_t>& hashes = hashes_[way];
      for (Index code = std::ssize(hashes); code < labels_[slot].size(); ++code) {
        hashes.push_back(hash_of(labels_[slot].view(code)));
      }
      for (Index row = 0; row < rows_.size(); ++row) {
        row_hashes_[(way * tile_rows) + row] = hashes[rows_[row].codes[slot]];
      }
    }
  }

  void add_to_levels(const std::int32_t* levels, LevelSums& to) {
    constexpr Index ahead = 16;
    const Index width = shape_.padded_width;
    const Index count = rows_.size();
    double* sums = to.sums.data();
    const double* products = products_[0].high;
    for (Index row = 0; row < count; ++row) {
      __builtin_prefetch(level_row(sums, levels[std::min(row + ahead, count - 1)], width).high);
      const DoubleDoubleRow total = level_row(sums, levels[row], width);
      const ConstDoubleDoubleRow added = level_row(products, row, width);
      for (Index j = 0; j < width; j += short_lanes) {
        const Double<Short> sum =
            Double<Short>{load<Short>(total.high + j), load<Short>(total.low + j)} +
            Double<Short>{load<Short>(added.high + j), load<Short>(added.low + j)};
        store(total.high + j, sum.high);
        store(total.low + j, sum.low);
      }
    }
    const Index tallies = shape_.tally_count;
    std::uint64_t* totals = to.tallies.data();
    for (Index row = 0; tallies > 0 && row < count; ++row) ++totals[levels[row] * tallies];
    const std::uint64_t* hashes = row_hashes_.data();
    for (Index i = 1; i < tallies; i += 2, hashes += tile_rows) {
      for (Index row = 0; row < count; ++row) {
        std::uint64_t* own = totals + (levels[row] * tallies) + i;
        const std::uint64_t hash = hashes[row];
        own[0] += hash;
        own[1] += hash * hash;
      }
    }
  }

  const Plan& plan_;
  const Labels& labels_;
  AbsorbedShape shape_;
  std::vector<LevelNumbers> numbers_;
  LongSums long_sums_;
  Index tiles_ = 0;
  RowStore rows_;  // the kept rows of a tile
  DoubleDoubleMatrix products_;
  std::vector<std::vector<std::uint64_t>> hashes_;  // of each column's cluster labels
  std::vector<std::uint64_t> row_hashes_;           // by column, then by row
};

}  // namespace

AddAbsorbed sum_absorbed(const Plan& plan, TileBuilder& builder, Index rows, RowMemory& memory,
                         Job& job) {
  LevelSummer summer(plan, builder.labels(), memory);
  const Segment whole{builder, 0, rows};
  const auto parts = std::make_shared<std::vector<PartLevels>>();
  if (plan.group == none) {
    parts->push_back(summer.sum(whole, 0));
  } else {
    const Strata strata(plan, whole, 0, memory);
    StrataReader reader(plan, strata, rows);
    for (const Stratum& each : strata.list()) {
      parts->push_back(summer.sum({reader, each.first, each.rows}, each.group));
    }
  }
  return [&, parts](Sums& sums, Sums::Recoders& recoders) {
    for (PartLevels& part : *parts) {
      if (part.sums[0].sums.empty()) continue;
      AbsorbedSums& own =
          absorbed_for_change(sums, recoders.group ? (*recoders.group)(part.group) : 0);
      own.add(std::move(part), builder.labels(), job);
      own.refuse_excess(plan);
    }
  };
}

}  // namespace gramfit
