#pragma once

#include <memory>
#include <string>

#include "columns/batch.hpp"

namespace gramfit {

// Some consecutive rows. It is made and destroyed on the thread that called the pass, without
// the GIL, and keeps alive whatever it borrows: it may outlive its source.
class Part {
 public:
  virtual ~Part() = default;

  // Does the costly work, once, on any thread, beside other parts. The part owns the batch.
  virtual const Batch& decode() = 0;

  // Places one of the batch's rows for an error message, such as "sales.csv, line 12".
  virtual std::string locate(Index row) const = 0;

  // How far this part advances the progress bar.
  virtual Index bytes() const = 0;
};

// Cuts rows into parts. The cuts depend on the data and the arguments alone, never on timing or
// threads, so that results have the same bits on every run.
class Source {
 public:
  virtual ~Source() = default;

  // The next part, or null at the end. Runs on the thread that called the pass, without the GIL.
  // A part should have `least_rows` if memory allows: fewer make a wide fit slow.
  virtual std::unique_ptr<Part> next(Index least_rows) = 0;
};

// The length of the near-equal parts into which rows that are already in memory are cut.
Index rows_per_part(Index rows, Index columns, Index least_rows);

}  // namespace gramfit
