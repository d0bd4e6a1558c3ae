// Second passes, which sum the fitted rows again with their residuals put in.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "accumulate/pass.hpp"
#include "solve/solution.hpp"

namespace gramfit {

// By the label of the group, which is empty without groups.
using Solutions = std::unordered_map<std::string, const Solution*>;

// These throw DataError, since the rows are not those that were fitted.
const Solution& solution_of(const Solutions& solutions, const std::string& group);
[[noreturn]] void refuse_changed_rows();

enum class ResidualUse : std::uint8_t {
  hc0,  // the first three are weights, for a sandwich's meat
  hc2,
  hc3,
  response,  // the squared residual replaces the response, to test for unequal variance
};

// The plan and the solutions must outlive the result.
Rewrite with_residuals(const Plan& plan, const Solutions& solutions, ResidualUse use);

}  // namespace gramfit
