#pragma once

#include <mutex>
#include <optional>

namespace gramfit {

// A value that is made on first use, by whichever thread comes first.
template <typename Value>
class Lazy {
 public:
  Lazy() = default;
  Lazy(const Lazy& /*other*/) {}  // a copy makes its own
  Lazy& operator=(const Lazy&) = delete;

  template <typename Make>
  const Value& get(Make&& make) const {
    const std::scoped_lock lock(mutex_);
    return value_ ? *value_ : value_.emplace(make());
  }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<Value> value_;
};

}  // namespace gramfit
