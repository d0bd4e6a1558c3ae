#include "absorb/reduced_system.hpp"

#include <algorithm>

#include "run/each.hpp"

namespace gramfit {
namespace {

using Exact = Double<Short>;

constexpr Index most_chunks = 16;
constexpr Index least_chunk_work = 100'000;

Exact in_lanes(DoubleDouble value) {
  return {broadcast<Short>(value.high), broadcast<Short>(value.low)};
}

Exact lanes_of(ConstDoubleDoubleRow row, Index first) {
  return {load<Short>(row.high + first), load<Short>(row.low + first)};
}

// A table as the sweeps read it. Copies of its pointers stay in registers.
template <bool Weighted>
struct Pairs {
  explicit Pairs(const PairTable& table)
      : starts(table.starts.data()), pairs(table.pairs.data()), weights(table.values.data()) {}

  // sum + weight·value
  Short add(Index pair, Short value, Short sum) const {
    return multiply_add(broadcast<Short>(weight(pair)), value, sum);
  }
  Exact add(Index pair, Short value, Exact sum) const {
    if constexpr (Weighted)
      return sum + loose_product(in_lanes(weights[pair]), Exact{value, Short{}});
    if (pairs[pair].rows == 1) return sum + Exact{value, Short{}};
    return sum + exact_product(broadcast<Short>(weight(pair)), value);
  }
  Exact add(Index pair, Exact value, Exact sum) const {
    if constexpr (Weighted) return sum + loose_product(in_lanes(weights[pair]), value);
    if (pairs[pair].rows == 1) return sum + value;
    return sum + loose_product(in_lanes({weight(pair)}), value);
  }

  // The CPU's own prefetcher loses track of several tables among the effects' scattered reads.
  [[gnu::always_inline]] void fetch_ahead(Index level) const {
    constexpr Index distance = 256;
    __builtin_prefetch(pairs + starts[level] + distance);
    __builtin_prefetch(pairs + starts[level] + distance + 8);
  }

  double weight(Index pair) const { return Weighted ? weights[pair].high : pairs[pair].rows; }

  const Index* starts;
  const PairTable::Pair* pairs;
  const DoubleDouble* weights;
};

}  // namespace

ReducedSystem::ReducedSystem(const AbsorbedSums& sums, const PairTables& tables,
                             const Schedule& schedule)
    : sums_(sums), schedule_(schedule) {
  const Index count = sums.shape.absorbed_count;
  const std::vector<Index> sizes = sums.sizes();
  largest_ = std::max_element(sizes.begin(), sizes.begin() + count) - sizes.begin();
  for (Index factor = 0; factor < count; ++factor) {
    offsets_.push_back(factor == largest_ ? none : size());
    for (Index level = 0; factor != largest_ && level < sizes[factor]; ++level) {
      weights_.push_back(sums.sums_of(factor, level)[0]);
    }
  }
  inverse_weights_.resize(count == 1 ? 0 : sizes[largest_]);
  for (Index level = 0; double& each : inverse_weights_) {
    each = 1 / *sums.sums_of(largest_, level++).high;
  }
  Index work = sizes[largest_];
  for (const auto& table : tables) {
    if (std::max(table->major, table->minor) >= count) continue;
    (table->major == largest_ ? with_largest_ : among_others_).push_back(table.get());
    work += table->size();
  }
  const Index wanted = std::clamp<Index>(work / (least_chunk_work + (32 * size())),
                                         work > 4 * least_chunk_work ? 2 : 1, most_chunks);
  chunks_ = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(wanted)));
}

std::vector<double> ReducedSystem::diagonal() const {
  std::vector<double> result(size());
  run_each(std::ssize(with_largest_), schedule_, [&](Index i) {
    const PairTable& table = *with_largest_[i];
    double* own = result.data() + offsets_[table.minor];
    for (Index level = 0; level < table.major_levels(); ++level) {
      const Index first = table.starts[level];
      const Index last = table.starts[level + 1];
      if (last - first == 1) continue;
      const auto [high, low] = sums_.sums_of(largest_, level)[0];
      for (Index pair = first; pair < last; ++pair) {
        const DoubleDouble weight = table.value(pair, table.value_count == 0 ? none : 0);
        const double rest = (high - weight.high) + (low - weight.low);
        own[table.pairs[pair].code] += weight.high * (rest * inverse_weights_[level]);
      }
    }
  });
  return result;
}

// Adds to each level's sum the effects of its rows' other levels, times the rows' weights.
// `effect_of(level, sum)` gives the largest factor's, from such a sum of x.
template <bool Weighted, typename Number, typename Effect>
void ReducedSystem::sweep(Index chunk, bool is_zero, Level<Number>* levels,
                          Effect&& effect_of) const {
  const auto gather = [](const Pairs<Weighted> table, Index level, const auto* from, Number sum) {
    table.fetch_ahead(level);
    for (Index pair = table.starts[level], end = table.starts[level + 1]; pair < end; ++pair) {
      sum = table.add(pair, from[table.pairs[pair].code].x, sum);
    }
    return sum;
  };
  const auto scatter = [](const Pairs<Weighted> table, Index level, auto effect, auto* to) {
    for (Index pair = table.starts[level], end = table.starts[level + 1]; pair < end; ++pair) {
      Number& sum = to[table.pairs[pair].code].sum;
      sum = table.add(pair, effect, sum);
    }
  };
  const auto start_of = [&](Index count, Index which) { return count * which / chunks_; };
  const Index count = sums_.levels[largest_].size();
  for (Index level = start_of(count, chunk), end = start_of(count, chunk + 1); level < end;
       ++level) {
    Number sum{};
    for (const PairTable* table : with_largest_) {
      if (!is_zero)
        sum = gather(Pairs<Weighted>(*table), level, levels + offsets_[table->minor], sum);
    }
    const Number effect = effect_of(level, sum);
    for (const PairTable* table : with_largest_) {
      scatter(Pairs<Weighted>(*table), level, effect, levels + offsets_[table->minor]);
    }
  }
  for (const PairTable* table : among_others_) {
    const Pairs<Weighted> pairs(*table);
    const Index end = is_zero ? 0 : start_of(table->major_levels(), chunk + 1);
    for (Index level = start_of(table->major_levels(), chunk); level < end; ++level) {
      Level<Number>& own = levels[offsets_[table->major] + level];
      own.sum = gather(pairs, level, levels + offsets_[table->minor], own.sum);
      scatter(pairs, level, own.x, levels + offsets_[table->minor]);
    }
  }
}

// `effect_of` takes the chunk first.
template <typename Number, typename Effect>
auto ReducedSystem::sweep_all(const Buffer& x, Effect&& effect_of) const {
  const bool is_zero = std::ranges::all_of(x, [](double value) { return value == 0; });
  std::vector<LongList<Level<Number>>> parts(chunks_);
  if (schedule_.poll) schedule_.poll();
  run_each(chunks_, schedule_, [&](Index chunk) {
    LongList<Level<Number>>& levels = parts[chunk];
    levels.reserve(size());
    for (Index i = 0; i < size(); ++i) levels.push_back({level_of(x, i), Number{}});
    const auto effect = [&](Index level, Number sum) { return effect_of(chunk, level, sum); };
    sums_.shape.is_weighted ? sweep<true>(chunk, is_zero, levels.data(), effect)
                            : sweep<false>(chunk, is_zero, levels.data(), effect);
  });
  for (Index chunk = 1; chunk < chunks_; ++chunk) {
    for (Index i = 0; i < size(); ++i) parts[0][i].sum = parts[0][i].sum + parts[chunk][i].sum;
  }
  return std::move(parts[0]);
}

void ReducedSystem::multiply(const Buffer& x, Buffer& product) const {
  const auto sums = sweep_all<Short>(
      x, [&](Index /*chunk*/, Index level, Short sum) { return sum * -inverse_weights_[level]; });
  for (Index i = 0; i < size(); ++i) {
    set_level(product, i,
              multiply_add(broadcast<Short>(weights_[i].high), level_of(x, i), sums[i].sum));
  }
}

std::vector<Exact> ReducedSystem::residual(const Buffer& x, const Columns& columns,
                                           Buffer& result) const {
  const Index count = std::ssize(columns.others);
  const auto add_products = [&](Exact* to, ConstDoubleDoubleRow sums, Exact effect) {
    for (Index i = 0; i < count; ++i) {
      const DoubleDouble sum = sums[columns.others[i]];
      if (sum.high != 0) to[i] = to[i] + loose_product(in_lanes(sum), effect);
    }
  };
  std::vector<LongList<Exact>> parts(chunks_, LongList<Exact>(count));
  const DoubleDoubleMatrix& own_sums = columns.sums[largest_];
  const Index stride = std::ssize(columns.effects) / own_sums.rows();
  const auto others = sweep_all<Exact>(x, [&](Index chunk, Index level, Exact sum) {
    const DoubleDouble inverse = DoubleDouble{1} / sums_.sums_of(largest_, level)[0];
    const Exact effect = (lanes_of(own_sums[level], columns.first) - sum) * in_lanes(inverse);
    const Index place = (level * stride) + columns.first;
    store(columns.effects.data() + place, effect.high);
    if (columns.lows != nullptr) store(columns.lows->data() + place, effect.low);
    add_products(parts[chunk].data(), own_sums[level], effect);
    return effect;
  });
  std::vector<Exact> products(count);
  for (const LongList<Exact>& part : parts) {
    for (Index i = 0; i < count; ++i) products[i] = products[i] + part[i];
  }
  for (Index factor = 0; factor < std::ssize(offsets_); ++factor) {
    const DoubleDoubleMatrix& sums = columns.sums[factor];
    for (Index level = 0; factor != largest_ && level < sums.rows(); ++level) {
      const Index i = offsets_[factor] + level;
      const Exact effect{level_of(x, i), {}};
      const Exact fitted = others[i].sum + loose_product(in_lanes(weights_[i]), effect);
      set_level(result, i, (lanes_of(sums[level], columns.first) - fitted).high);
      add_products(products.data(), sums[level], effect);
    }
  }
  return products;
}

void ReducedSystem::adjust_lows(const Buffer& step, const Columns& columns) const {
  if (size() == 0) return;
  const Index stride = std::ssize(columns.effects) / std::ssize(inverse_weights_);
  sweep_all<Short>(step, [&](Index /*chunk*/, Index level, Short sum) {
    double* low = columns.lows->data() + (level * stride) + columns.first;
    store(low, load<Short>(low) - (sum * inverse_weights_[level]));
    return Short{};
  });
}

}  // namespace gramfit
