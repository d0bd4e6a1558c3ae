#pragma once

#include <cstdint>

namespace gramfit {

// How a pass sums its rows.
enum class Method : std::uint8_t {
  automatic,  // with the cheapest kernel that keeps the promised accuracy
  qr,         // Householder's R of each block stands in for its rows; exact if there are factors
  exact,      // always with the exact kernel
};

}  // namespace gramfit
