// The working rows of two-stage least squares. Each endogenous column is replaced by its fit from
// the first stage, and the response by its residual from the actual columns.
#pragma once

#include <vector>

#include "instruments/instrument_tests.hpp"
#include "solve/working_rows.hpp"

namespace gramfit {

class ProjectedRows final : public WorkingRows {
 public:
  // `fit` is the second stage of the `index`th of the first stage's responses. It still has the
  // working rows that least squares gave it, which these are made from.
  ProjectedRows(const Plan& plan, const FirstStage& first, Index index, const Solution& fit,
                InstrumentTests its_tests);

  std::unique_ptr<TileReader> reader(const Plan& plan, const Segment& segment,
                                     const Labels& labels) const override;

  InstrumentTests tests;

 private:
  class Reader;

  // An endogenous column's projection, which is `origin` plus the solution's fit.
  struct Projection {
    Solution solution;
    double origin;
    bool keeps_low;
  };

  // The last two apply to the working rows of the first.
  Solution reduced_form_;
  Solution residuals_;
  std::vector<Projection> projections_;
};

}  // namespace gramfit
