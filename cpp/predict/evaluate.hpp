// A row of results for each row of a part.
#pragma once

#include <cstdint>
#include <span>

#include "design/tile_builder.hpp"
#include "solve/solution.hpp"

namespace gramfit {

enum class Output : std::uint8_t { fit, residual, variance, response, weight, dense, design };

// What becomes of a row that the fit cannot determine. `ignore` takes redundant columns as 0.
enum class Unseen : std::uint8_t { raise, nan, ignore };

struct Evaluation {
  // The numbers in a row of an output. Throws DataError if it needs a solution that is not there.
  Index width(Output output) const;

  // Fills a row-major array for each output. A row that is left out is NaN in all.
  void run(const Part& part, const Batch& batch, Job& job, std::span<double* const> arrays) const;

  const Plan& plan;
  std::vector<Output> outputs;
  const Solution* solution = nullptr;
  const double* meat = nullptr;
  Unseen unseen = Unseen::raise;
};

}  // namespace gramfit
