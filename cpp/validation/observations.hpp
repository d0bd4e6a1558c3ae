#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "validation/reduced_rows.hpp"

namespace gramfit {

// The rows of a model, whole and fold by fold, however they are kept.
class Observations {
 public:
  virtual ~Observations() = default;

  virtual const Plan& plan() const = 0;
  virtual Index rows() const = 0;
  virtual std::vector<Index> folds() const = 0;  // the codes of those that have rows, with repeats
  virtual Index reduced_size() const = 0;        // about how many numbers `reduce` gives

  virtual ReducedRows reduce(const Schedule& schedule) const = 0;

  // One fold, and all the others.
  virtual std::pair<ReducedRows, ReducedRows> split(Index fold, const Schedule& schedule) const = 0;
};

// The sums and the layout must outlive it.
class SummedObservations final : public Observations {
 public:
  // Those of one group or, for `none`, all.
  SummedObservations(const Sums& sums, const Layout& layout, Index group = none);
  SummedObservations(const SummedObservations&) = delete;

  const Sums& sums() const { return sums_; }
  const Moments& total() const { return total_; }
  std::pair<Moments, Moments> split_moments(Index fold) const;  // as `split` divides them

  const Plan& plan() const override { return sums_.plan(); }
  Index rows() const override { return sums_.totals().rows; }
  std::vector<Index> folds() const override;
  Index reduced_size() const override;
  ReducedRows reduce(const Schedule& schedule) const override;
  std::pair<ReducedRows, ReducedRows> split(Index fold, const Schedule& schedule) const override;

 private:
  std::optional<Sums> of_group_;
  const Sums& sums_;
  const Layout& layout_;
  std::optional<Moments> merged_;
  const Moments& total_;
};

}  // namespace gramfit
