// Counts of a stream's values in bounded memory, from which quantiles follow.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "kernels/simd.hpp"

namespace gramfit {

// A bin holds the floats that differ only in their lowest `dropped_bits` bits. Those are as few as
// leave at most `most_bins` bins, so the bins do not depend on the order of adding and merging.
class Histogram {
 public:
  struct Options {
    // So many values are only listed, which is exact and quicker than counting them.
    Index most_listed = 0;
    Index most_bins = 0;
    int least_dropped_bits = 0;
    // Only values within these closed intervals count. They are ascending and do not overlap.
    std::vector<std::pair<double, double>> intervals;
  };

  // `key` is the leading bits of the values, as an integer in their order. Unused if `count` is 0.
  struct Bin {
    std::int64_t key = 0;
    double count = 0;
  };

  explicit Histogram(Options wanted) : options(std::move(wanted)) {}

  // Skips NaN, and counts that are not positive. Without `counts`, each value counts once.
  void add(std::span<const double> values, const double* counts);
  void merge(const Histogram& other);
  // Adds bins whose keys lack `their_dropped_bits` bits. That ends the listing.
  void add_bins(std::span<const Bin> bins, int their_dropped_bits);

  // The bins in use, in no order, after dropping what bits must be dropped. While values are
  // listed, each has its own.
  std::vector<Bin> settle();
  bool is_listing() const { return table_.empty(); }
  // Null unless the values are listed, and each counts once.
  const std::vector<double>* single_values() const {
    return is_listing() && listed_counts_.empty() ? &listed_ : nullptr;
  }
  // The least and the greatest value that a bin may hold.
  std::pair<double, double> edges(const Bin& bin) const;

  Options options;
  int dropped_bits = 0;
  double least = INFINITY;
  double most = -INFINITY;

 private:
  void list(std::span<const double> values, const double* counts);
  void count(std::span<const double> values, const double* counts);
  void count_listed();
  std::size_t home(std::int64_t key) const;
  void insert(Bin bin);
  void make_room(Index added);
  void rebuild(int more_dropped_bits, Index room);
  void drop_bits();

  std::vector<double> listed_;
  std::vector<double> listed_counts_;  // empty while they are all 1
  std::vector<Bin> table_;             // open addressing, at most two thirds full
  Index size_ = 0;
};

}  // namespace gramfit
