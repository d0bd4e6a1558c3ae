// Quantiles of a stream in constant memory, whatever the order and chunking of its values.
//
// A pass counts the values in a histogram, whose bins widen when they are too many. For exact
// quantiles, the next pass looks only inside the bins that hold a wanted rank, until each is one
// value. That takes one pass for few values, or few distinct ones, and as a rule two.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "describe/histogram.hpp"

namespace gramfit {

// Finds R's default quantiles (type 7) of the values from `low` to `high`. A count stands for
// repeated values.
class QuantileSearch {
 public:
  QuantileSearch(std::vector<double> probabilities, double low, double high);

  // What the next pass must count. Empty once the search is done.
  std::vector<std::pair<double, double>> intervals() const;

  // Throws DataError if the values are not those of the pass before.
  void narrow(Histogram& histogram);

  // NaN without values. Until the search is done, the middle of a bin stands for its values.
  std::vector<double> quantiles() const;

 private:
  // A wanted order statistic: the interval that holds it, and its rank in there.
  struct Target {
    double low;
    double high;
    double rank;
  };

  void set_ranks(double count, const Histogram& histogram);
  void select(std::vector<double> values);

  std::vector<double> probabilities_;
  std::pair<double, double> bounds_;  // as given, and from the first pass on those of the values
  bool has_started_ = false;
  std::vector<Target> targets_;  // for each probability, the one below and the one above
  std::vector<double> fractions_;
};

}  // namespace gramfit
