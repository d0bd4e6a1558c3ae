#pragma once

#include <string>

#include "columns/batch.hpp"

namespace gramfit {

// The batch as lines of CSV. Numbers have the shortest spelling that reads back exactly.
// A label that a spreadsheet would run as a formula gets an apostrophe in front.
std::string format_csv(const Batch& batch, char separator);

}  // namespace gramfit
