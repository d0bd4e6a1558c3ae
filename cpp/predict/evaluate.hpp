// A row of results for each row of a part.
#pragma once

#include <cstdint>
#include <span>

#include "design/tile_builder.hpp"
#include "estimate/solutions.hpp"

namespace gramfit {

enum class Output : std::uint8_t {
  fit,
  residual,
  variance,
  error_variance,
  mse,
  df,
  response,
  weight,
  dense,
  design
};

// What becomes of a row that the fit cannot determine. `ignore` takes redundant columns as 0.
// `require` is `raise` for rows that should be the fitted ones.
enum class Unseen : std::uint8_t { raise, nan, ignore, require };

struct Evaluation {
  // The numbers in a row of an output. Throws DataError if it needs a solution that is not there.
  Index width(Output output) const;

  // Fills a row-major array for each output. A row that is left out is NaN in all.
  void run(const Part& part, const Batch& batch, Job& job, std::span<double* const> arrays) const;

  const Plan& plan;
  std::vector<Output> outputs;
  const Solutions* solutions = nullptr;  // with groups, each row goes to its own
  Unseen unseen = Unseen::raise;
};

}  // namespace gramfit
