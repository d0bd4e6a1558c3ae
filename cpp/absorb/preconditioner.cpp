#include "absorb/preconditioner.hpp"

#include <algorithm>

namespace gramfit {
namespace {

// Few levels in many pairs, such as years, slow the iteration less than their graph would take.
bool is_dense(const PairTable& table) {
  return 16 * table.minor_levels * table.minor_levels < table.size();
}

}  // namespace

Preconditioner::Preconditioner(const ReducedSystem& system)
    : system_(system), diagonal_(system.diagonal()) {
  for (const double each : diagonal_) inverse_diagonal_.push_back(each > 0 ? 1 / each : 0);
  scales_ = inverse_diagonal_;
}

Short Preconditioner::squared_norm(const Buffer& residual) const {
  Short sum{};
  for (Index i = 0; i < system_.size(); ++i) {
    sum += level_of(residual, i) * (level_of(residual, i) * inverse_diagonal_[i]);
  }
  return sum;
}

void Preconditioner::add_own_block(const PairTable& table) {
  WeightedGraph graph(table.minor_levels);
  std::vector<WeightedGraph::Neighbour> neighbours;
  for (Index level = 0; level < table.major_levels(); ++level) {
    neighbours.clear();
    for (Index pair = table.starts[level]; pair < table.starts[level + 1]; ++pair) {
      neighbours.push_back({table.pairs[pair].code, table.weight(pair)});
    }
    graph.add_eliminated(neighbours);
  }
  const Index first = system_.offset(table.minor);
  std::fill_n(scales_.begin() + first, table.minor_levels, 0);
  blocks_.push_back({first, table.minor_levels, 0, 0, {std::move(graph), system_.schedule().poll}});
}

void Preconditioner::add_joint_block(const PairTable& table) {
  const auto count = static_cast<std::int32_t>(table.major_levels());
  WeightedGraph graph(count + table.minor_levels);
  table.for_each([&](std::int32_t major, std::int32_t minor, Index pair) {
    graph.add_edge(major, count + minor, table.weight(pair));
  });
  blocks_.push_back({system_.offset(table.major),
                     count,
                     system_.offset(table.minor),
                     table.minor_levels,
                     {std::move(graph), system_.schedule().poll}});
}

void Preconditioner::strengthen() {
  const bool is_first = strength_++ == 0;
  for (const PairTable* table : system_.with_largest()) {
    if (is_dense(*table) != is_first) add_own_block(*table);
  }
  for (const PairTable* table : system_.among_others()) {
    if (!is_first) add_joint_block(*table);
  }
}

void Preconditioner::apply(const Buffer& residual, Buffer& result) const {
  for (Index i = 0; i < system_.size(); ++i) {
    set_level(result, i, level_of(residual, i) * scales_[i]);
  }
  Buffer values;
  for (const Block& block : blocks_) {
    const auto for_each_vertex = [&](auto&& visit) {
      for (Index i = 0; i < block.count; ++i) visit(i, block.first + i, 1.0);
      for (Index i = 0; i < block.reversed_count; ++i) {
        visit(block.count + i, block.reversed_first + i, -1.0);
      }
    };
    values.resize((block.count + block.reversed_count) * short_lanes);
    for_each_vertex([&](Index vertex, Index level, double sign) {
      set_level(values, vertex, sign * level_of(residual, level));
    });
    block.factor.solve(values.data());
    for_each_vertex([&](Index vertex, Index level, double sign) {
      set_level(result, level, level_of(result, level) + (sign * level_of(values, vertex)));
    });
  }
}

}  // namespace gramfit
