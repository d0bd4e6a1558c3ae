#pragma once

#include <memory>
#include <string>
#include <vector>

#include "columns/source.hpp"

namespace gramfit {

// Columns that lie whole in memory.
struct Arrays {
  Batch batch;
  std::vector<Index> as_levels;  // positions of number columns to deliver as levels
  std::string name;
  Index first_row = 0;
  std::shared_ptr<void> owner;  // keeps the columns' memory alive
};

std::shared_ptr<Source> make_array_source(Arrays arrays);

}  // namespace gramfit
