#include "absorb/pair_table.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace gramfit {
namespace {

constexpr std::uint64_t most_pair_rows = std::numeric_limits<std::uint32_t>::max();

// Calls `visit(major level, pair, value)` with the levels of `result`, where `value(i)` gives the
// pair's i-th value.
template <typename Visit>
void for_each_source(const AbsorbedShape& shape, Index pairing, const PairTable& result,
                     const PairSources& sources, Visit&& visit) {
  const auto visit_table = [&](const PairTable& table, auto&& recode) {
    const bool is_transposed = table.major != result.major;
    table.for_each([&](std::int32_t major, std::int32_t minor, Index pair) {
      major = recode(table.major, major);
      minor = recode(table.minor, minor);
      if (is_transposed) std::swap(major, minor);
      visit(major, PairTable::Pair{minor, table.pairs[pair].rows},
            [&](Index i) { return table.value(pair, i); });
    });
  };
  if (sources.own != nullptr)
    visit_table(*sources.own, [](Index /*factor*/, std::int32_t code) { return code; });
  const Index* places = shape.pairings[pairing].values.data();
  const Index stride = std::ssize(shape.value_columns);
  for (const auto& rows : sources.rows) {
    const std::int32_t* majors = rows->codes[result.major].data();
    const std::int32_t* minors = rows->codes[result.minor].data();
    for (Index row = 0, count = rows->size(); row < count; ++row) {
      visit(majors[row], PairTable::Pair{minors[row], 1},
            [&](Index i) { return rows->values[(row * stride) + places[i]]; });
    }
  }
  if (sources.other == nullptr) return;
  visit_table(*sources.other,
              [&](Index factor, std::int32_t code) { return sources.other_codes[factor][code]; });
}

// Joins the pairs of each major level that have the same minor level, up to `most_rows` in each.
// Gives whether that left any apart.
bool join_repeats(PairTable& table, std::uint64_t most_rows) {
  bool any_apart = false;
  const Index count = table.value_count;
  LongList<Index> places(table.minor_levels, none);
  PairTable::Pair* pairs = table.pairs.data();
  DoubleDouble* values = table.values.data();
  Index kept = 0;
  for (Index level = 0, next = 0; level < table.major_levels(); ++level) {
    const Index start = table.starts[level] = kept;
    for (const Index end = table.starts[level + 1]; next < end; ++next) {
      const PairTable::Pair pair = pairs[next];
      Index& place = places[pair.code];
      if (place < start || std::uint64_t{pairs[place].rows} + pair.rows > most_rows) {
        any_apart |= place >= start;
        for (Index i = 0; i < count; ++i) values[(kept * count) + i] = values[(next * count) + i];
        pairs[place = kept++] = pair;
        continue;
      }
      pairs[place].rows += pair.rows;
      for (Index i = 0; i < count; ++i) {
        values[(place * count) + i] = values[(place * count) + i] + values[(next * count) + i];
      }
    }
  }
  table.starts.back() = kept;
  table.pairs.resize(kept);
  table.values.resize(kept * count);
  return any_apart;
}

// Tied rows' rounding errors all have one sign, so long sums of values are made in stages.
void join_repeats(PairTable& table) {
  const Index before = table.size();
  const bool has_values = table.value_count > 0;
  if (!has_values || (join_repeats(table, 1U << 10U) && join_repeats(table, 1U << 20U)))
    join_repeats(table, most_pair_rows);
  if (4 * table.size() >= 3 * before) return;
  table.pairs.shrink_to_fit();
  table.values.shrink_to_fit();
}

// Counts the rows in an array with a place for every possible pair.
void count_pairs(const AbsorbedShape& shape, Index pairing, const PairSources& sources,
                 Index major_levels, PairTable& table) {
  const Index width = table.minor_levels;
  LongList<std::uint64_t> counts(major_levels * width);
  for_each_source(shape, pairing, table, sources,
                  [width, places = counts.data()](Index major, PairTable::Pair pair, auto&&) {
                    places[(major * width) + pair.code] += pair.rows;
                  });
  for (Index level = 0; level < major_levels; ++level) {
    for (std::int32_t code = 0; code < width; ++code) {
      for (std::uint64_t left = counts[(level * width) + code]; left > 0;) {
        table.pairs.push_back({code, static_cast<std::uint32_t>(std::min(left, most_pair_rows))});
        left -= table.pairs.back().rows;
      }
    }
    table.starts.push_back(table.size());
  }
}

}  // namespace

PairTable empty_table(const AbsorbedShape::Pairing& pairing, std::span<const Index> sizes) {
  PairTable table;
  const bool is_reversed = sizes[pairing.second] > sizes[pairing.first];
  table.major = is_reversed ? pairing.second : pairing.first;
  table.minor = is_reversed ? pairing.first : pairing.second;
  table.minor_levels = sizes[table.minor];
  table.value_count = std::ssize(pairing.values);
  return table;
}

// A counting sort, unless few pairs are possible.
PairTable sort_pairs(const AbsorbedShape& shape, Index pairing, std::span<const Index> sizes,
                     const PairSources& sources) {
  PairTable table = empty_table(shape.pairings[pairing], sizes);
  Index rows = 0;
  for (const auto& each : sources.rows) rows += each->size();
  if (table.value_count == 0 && sizes[table.major] * table.minor_levels <= rows / 2) {
    count_pairs(shape, pairing, sources, sizes[table.major], table);
    return table;
  }
  table.starts.resize(sizes[table.major] + 2);
  Index* starts = table.starts.data();
  for_each_source(shape, pairing, table, sources,
                  [starts](Index major, PairTable::Pair, auto&&) { ++starts[major + 2]; });
  std::partial_sum(table.starts.begin(), table.starts.end(), starts);
  const Index count = table.value_count;
  table.pairs.resize(table.starts.back());
  table.values.resize(table.size() * count);
  for_each_source(shape, pairing, table, sources,
                  [starts, count, pairs = table.pairs.data(), values = table.values.data()](
                      Index major, PairTable::Pair pair, auto&& value) {
                    const Index place = starts[major + 1]++;
                    pairs[place] = pair;
                    for (Index i = 0; i < count; ++i) values[(place * count) + i] = value(i);
                  });
  table.starts.pop_back();
  join_repeats(table);
  return table;
}

}  // namespace gramfit
