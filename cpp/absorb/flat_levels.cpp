#include "absorb/flat_levels.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gramfit {
namespace {

void require(bool condition) {
  if (!condition) throw DataError("the saved sums do not suit their absorbed effects");
}

DoubleDouble number_at(const std::vector<double>& values, Index position) {
  const DoubleDouble value{values[2 * position], values[(2 * position) + 1]};
  require(std::isfinite(value.high) && std::abs(value.low) <= std::abs(value.high));
  return value;
}

FlatLevels flatten_factor(const AbsorbedSums& sums, Index factor, Index width) {
  const CrossedLevels& levels = sums.levels[factor];
  const Index count = std::ssize(levels.columns());
  FlatLevels flat;
  flat.codes.resize(levels.is_crossed() ? levels.size() * count : 0);
  for (Index j = 0; j < count; ++j) {
    flat.labels.push_back(levels.columns()[j].labels().strings());
    if (!levels.is_crossed()) continue;
    for (Index level = 0; const auto code : levels.codes_in(j))
      flat.codes[(level++ * count) + j] = code;
  }
  if (factor >= sums.shape.absorbed_count) return flat;
  flat.sums.reserve(2 * levels.size() * width);
  for (Index level = 0; level < levels.size(); ++level) {
    const ConstDoubleDoubleRow row = sums.sums_of(factor, level);
    for (Index j = 0; j < width; ++j) flat.sums.insert(flat.sums.end(), {row.high[j], row.low[j]});
  }
  flat.tallies.assign(sums.sums[factor].tallies.begin(), sums.sums[factor].tallies.end());
  return flat;
}

FlatPairs flatten_pairs(const PairTable& table) {
  FlatPairs flat{std::vector<std::uint32_t>(table.major_levels()),
                 LevelCodes(table.size()),
                 std::vector<std::uint32_t>(table.size()),
                 {}};
  table.for_each([&](Index major, std::int32_t minor, Index pair) {
    ++flat.lengths[major];
    flat.codes[pair] = minor;
    flat.rows[pair] = table.pairs[pair].rows;
  });
  flat.values.reserve(2 * table.values.size());
  for (const auto& [high, low] : table.values) flat.values.insert(flat.values.end(), {high, low});
  return flat;
}

void restore_levels(CrossedLevels& levels, const FlatLevels& flat) {
  const Index count = std::ssize(levels.columns());
  require(std::ssize(flat.labels) == count);
  const Index size = count > 1 ? std::ssize(flat.codes) / count : std::ssize(flat.labels[0]);
  const std::vector<LabelList> lists(flat.labels.begin(), flat.labels.end());
  std::vector<const LabelList*> labels;
  std::vector<LevelCodes> codes(count, LevelCodes(size));
  for (Index j = 0; j < count; ++j) {
    labels.push_back(&lists[j]);
    for (std::int32_t level = 0; level < size; ++level) {
      const std::int32_t code = codes[j][level] =
          count > 1 ? flat.codes[(level * count) + j] : level;
      require(code >= 0 && code < lists[j].size());
    }
  }
  levels.add_each(labels, codes);
  require(size > 0 && levels.size() == size);
}

void restore_sums(AbsorbedSums& sums, Index factor, const FlatLevels& flat, Index width,
                  Index rows) {
  const Index size = sums.levels[factor].size();
  const Index tallies = sums.shape.tally_count;
  const Index given_tallies = std::ssize(flat.tallies) / size;
  require(std::ssize(flat.sums) == 2 * size * width && given_tallies >= tallies);
  LevelSums& own = sums.sums[factor];
  own.resize(size, sums.shape);
  for (Index level = 0; level < size; ++level) {
    const DoubleDoubleRow row = level_row(own.sums.data(), level, sums.shape.padded_width);
    for (Index j = 0; j < width; ++j) row.set(j, number_at(flat.sums, (level * width) + j));
    std::copy_n(flat.tallies.begin() + (level * given_tallies), tallies,
                own.tallies.begin() + (level * tallies));
    require(*row.high > 0 && (tallies > 0 || *row.high <= static_cast<double>(rows)));
    const Index own_rows = sums.rows_of(factor, level);
    require(own_rows > 0 && own_rows <= rows);
    rows -= own_rows;
  }
  require(rows == 0);
}

PairTable restore_pairs(const AbsorbedSums& sums, Index pairing, const FlatPairs& flat) {
  const std::vector<Index> sizes = sums.sizes();
  const AbsorbedShape::Pairing& factors = sums.shape.pairings[pairing];
  PairTable table = empty_table(factors, sizes);
  for (const std::uint32_t length : flat.lengths) {
    require(length > 0);
    table.starts.push_back(table.starts.back() + length);
  }
  const Index count = table.starts.back();
  require(table.major_levels() == sizes[table.major] && std::ssize(flat.codes) == count &&
          std::ssize(flat.rows) == count &&
          std::ssize(flat.values) == 2 * count * table.value_count);
  table.pairs.resize(count);
  for (Index pair = 0; pair < count; ++pair) {
    require(flat.codes[pair] >= 0 && flat.codes[pair] < table.minor_levels && flat.rows[pair] > 0);
    table.pairs[pair] = {flat.codes[pair], flat.rows[pair]};
  }
  table.values.resize(count * table.value_count);
  for (Index i = 0; DoubleDouble& value : table.values) value = number_at(flat.values, i++);
  std::vector<Index> major_rows(table.major_levels());
  std::vector<Index> minor_rows(table.minor_levels);
  table.for_each([&](Index major, Index minor, Index pair) {
    major_rows[major] += table.pairs[pair].rows;
    minor_rows[minor] += table.pairs[pair].rows;
  });
  const auto check_rows = [&](Index factor, const std::vector<Index>& rows) {
    for (Index level = 0; factor < sums.shape.absorbed_count && level < std::ssize(rows); ++level) {
      require(rows[level] == sums.rows_of(factor, level));
    }
  };
  check_rows(table.major, major_rows);
  check_rows(table.minor, minor_rows);
  return table;
}

}  // namespace

FlatAbsorbed flatten(const AbsorbedSums& sums, const Plan& plan, const Schedule& schedule) {
  FlatAbsorbed flat;
  for (Index factor = 0; factor < std::ssize(sums.levels); ++factor) {
    flat.factors.push_back(flatten_factor(sums, factor, plan.width()));
  }
  for (const auto& table : sums.sorted_pairs(schedule))
    flat.pairings.push_back(flatten_pairs(*table));
  return flat;
}

AbsorbedSums restore(const FlatAbsorbed& flat, const Plan& plan, Index rows) {
  AbsorbedSums sums(plan);
  require(!plan.absorbed.empty() && flat.factors.size() == sums.levels.size() &&
          flat.pairings.size() == sums.tables.size());
  for (Index factor = 0; factor < std::ssize(flat.factors); ++factor) {
    restore_levels(sums.levels[factor], flat.factors[factor]);
    if (factor < sums.shape.absorbed_count)
      restore_sums(sums, factor, flat.factors[factor], plan.width(), rows);
  }
  for (Index i = 0; i < std::ssize(flat.pairings); ++i) {
    sums.tables[i] = std::make_shared<const PairTable>(restore_pairs(sums, i, flat.pairings[i]));
  }
  return sums;
}

}  // namespace gramfit
