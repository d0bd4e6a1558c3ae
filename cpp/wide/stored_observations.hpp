#pragma once

#include "validation/observations.hpp"
#include "wide/stored_rows.hpp"

namespace gramfit {

// Wide rows are as few as rows can be, so to reduce them is just to centre and weight them.
// The rows and the layout must outlive it.
class StoredObservations final : public Observations {
 public:
  StoredObservations(const StoredRows& stored, const Layout& layout);

  const Plan& plan() const override { return stored_.plan(); }
  Index rows() const override { return stored_.kept.size(); }
  std::vector<Index> folds() const override { return stored_.kept.folds; }
  Index reduced_size() const override { return rows() * layout_.width; }
  ReducedRows reduce(const Schedule& schedule) const override;
  std::pair<ReducedRows, ReducedRows> split(Index fold, const Schedule& schedule) const override;

 private:
  ReducedRows reduce(const Selection& selection, const Schedule& schedule) const;

  // The arrangement's columns that start at `first`, which are as many as the `means` to be filled.
  Columns reduce(Index first, std::vector<DoubleDouble>& means, const Selection& selection,
                 const Schedule& schedule) const;

  const StoredRows& stored_;
  const Layout& layout_;
};

// Throws DataError unless the layout's columns are among the stored ones.
void require_stored(const StoredRows& stored, const Layout& layout);

}  // namespace gramfit
