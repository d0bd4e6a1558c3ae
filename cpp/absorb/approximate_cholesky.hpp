// A sparse stand-in for the Cholesky factor of a graph's Laplacian (Kyng and Sachdeva, 2016).
// Eliminating a vertex would join all its neighbours to each other. A random tree among them, with
// the same expected weights, takes that clique's place, so nothing fills in.
#pragma once

#include <span>

#include "absorb/lists.hpp"
#include "kernels/double_double_row.hpp"
#include "run/scheduler.hpp"

namespace gramfit {

class WeightedGraph {
 public:
  struct Neighbour {
    std::int32_t vertex;
    double weight;
  };

  explicit WeightedGraph(Index vertices) : degrees_(vertices) {}

  void add_edge(std::int32_t one, std::int32_t other, double weight);

  // Adds what eliminating one more vertex, with these neighbours, would leave. It reorders them.
  void add_eliminated(std::span<Neighbour> neighbours);

 private:
  friend class ApproximateCholesky;
  struct Edge {
    std::int32_t one;
    std::int32_t other;
    double weight;
  };

  LongList<Edge> edges_;
  std::vector<Index> degrees_;
  std::uint64_t draws_ = 0;
};

class ApproximateCholesky {
 public:
  ApproximateCholesky(WeightedGraph graph, const Poll& poll);

  // Replaces `short_lanes` right sides, which are stored by vertex, with their solutions. These are
  // 0 at one vertex of each component.
  void solve(double* values) const;

 private:
  LevelCodes order_;  // of elimination, which the next two follow
  std::vector<double> inverse_pivots_;
  std::vector<Index> starts_{0};
  LongList<WeightedGraph::Neighbour> shares_;  // each neighbour's weight over the pivot
};

}  // namespace gramfit
