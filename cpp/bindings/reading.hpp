// What every pass takes from Python: its sources, threads and progress.
#pragma once

#include <algorithm>
#include <memory>

#include "bindings/bindings.hpp"
#include "run/scheduler.hpp"

namespace gramfit {

// The sources of a Python iterable, one after another. Made and destroyed with the GIL.
class Chain final : public Source {
 public:
  explicit Chain(const py::object& sources) : sources_(py::iter(sources)) {}

  std::unique_ptr<Part> next(Index least_rows) override {
    while (true) {
      if (auto part = current_ ? current_->next(least_rows) : nullptr) return part;
      const py::gil_scoped_acquire gil;
      current_.reset();
      const auto item = py::reinterpret_steal<py::object>(PyIter_Next(sources_.ptr()));
      if (PyErr_Occurred() != nullptr || PyErr_CheckSignals() != 0) throw py::error_already_set();
      if (!item) return nullptr;
      current_ = item.cast<std::shared_ptr<Source>>();
    }
  }

 private:
  py::object sources_;
  std::shared_ptr<Source> current_;
};

// `progress` must outlive the result.
inline Schedule make_schedule(Index threads, const py::object& progress) {
  Schedule schedule{std::max<Index>(threads, 1), check_signals, {}};
  if (progress.is_none()) return schedule;
  schedule.progress = [&progress](Index bytes) {
    const py::gil_scoped_acquire gil;
    progress(bytes);
  };
  return schedule;
}

// Calls `pass(source, schedule)` without the GIL.
template <typename Pass>
auto read_rows(const py::object& sources, Index threads, const py::object& progress, Pass&& pass) {
  Chain chain(sources);
  const Schedule schedule = make_schedule(threads, progress);
  return without_gil([&] { return pass(chain, schedule); });
}

}  // namespace gramfit
