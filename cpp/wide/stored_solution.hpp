// Solutions for stored rows, which have no factorization.
#pragma once

#include <memory>
#include <vector>

#include "validation/path.hpp"
#include "wide/stored_rows.hpp"

namespace gramfit {

// One response's fit: y − origin = constant + Σ slopes[j]·(xⱼ − origin[j]).
struct StoredFit {
  std::vector<DoubleDouble> slopes;
  DoubleDouble constant;
  double sse = 0;
};

// With a free intercept the origin is at the rounded means, and otherwise at 0.
std::shared_ptr<const Design> design_of(const StoredRows& stored,
                                        const std::shared_ptr<const Layout>& layout,
                                        bool has_free_intercept);

Solution solution_of(const std::shared_ptr<const Design>& design, Index response,
                     const StoredFit& fit, double alpha, double df);

Solution solution_of(const std::shared_ptr<const Design>& design, Index response, const Path& path,
                     double alpha);

}  // namespace gramfit
