#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "kernels/panel.hpp"

namespace gramfit {

// Lends long columns to the parts of one pass. Clearing fresh pages for each part would cost as
// much as filling them.
class RowMemory {
 public:
  // It comes back when its last owner lets go, which must be before this is destroyed.
  std::shared_ptr<Panel> borrow(Index length) {
    auto panel = std::make_unique<Panel>();
    {
      const std::scoped_lock lock(mutex_);
      if (idle_.empty()) {
        idle_.reserve(++count_);  // so that a return cannot fail
      } else {
        panel = std::move(idle_.back());
        idle_.pop_back();
      }
    }
    if (panel->stride() < length) *panel = Panel(length, 1);
    return {panel.release(), [this](Panel* returned) {
              const std::scoped_lock lock(mutex_);
              idle_.emplace_back(returned);
            }};
  }

 private:
  std::mutex mutex_;
  std::size_t count_ = 0;
  std::vector<std::unique_ptr<Panel>> idle_;
};

}  // namespace gramfit
