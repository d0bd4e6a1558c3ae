// From sums of scores u to a meat Σ u uᵀ, and from that to the `Scores` that a sandwich keeps.
#pragma once

#include "covariance/outer_products.hpp"
#include "covariance/score_columns.hpp"

namespace gramfit {

// A meat has the columns of the cells, and then those of the dense values.
DoubleDoubleSymmetric empty_meat(const ScoreFormat& format);

void add_meat(DoubleDoubleSymmetric& meat, const DoubleDoubleSymmetric& other, double sign = 1);

// These multiply the meat by `factor`, and undo the unit of the residuals. A meat with
// `subtracted` is the difference of the two, and is repaired if it needs to be.
Scores scores_of(const Solution& solution, ScoreRows& rows, double factor,
                 const Schedule& schedule);
Scores scores_of(const Solution& solution, const ScoreFormat& format, DoubleDoubleSymmetric meat,
                 const DoubleDoubleSymmetric* subtracted, double factor, const Schedule& schedule);

// G / (G − 1) × (n − 1) / (n − K), for G clusters or periods. It is 0 without degrees of freedom.
double small_sample_factor(const Solution& solution, Index clusters, double parameters);

}  // namespace gramfit
