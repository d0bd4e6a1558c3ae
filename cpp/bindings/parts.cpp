// Sources whose parts Python loads on the scheduler's workers. The libraries that it calls there
// do their work without the GIL, so parts are read and decoded in parallel.
#include <pybind11/stl.h>

#include <algorithm>
#include <exception>
#include <limits>
#include <mutex>
#include <vector>

#include "bindings/bindings.hpp"
#include "columns/errors.hpp"
#include "columns/source.hpp"

namespace gramfit {
namespace {

using Held = std::shared_ptr<py::object>;

// Rows [first, first + rows) as one part, from the array source that `load` gives. Null if none.
std::unique_ptr<Part> load_rows(const Held& load, Index first, Index rows) {
  std::shared_ptr<Source> source;
  {
    const py::gil_scoped_acquire gil;
    source = (*load)(first, first + rows).cast<std::shared_ptr<Source>>();
  }
  return source->next(std::numeric_limits<Index>::max());
}

class DeferredPart final : public Part {
 public:
  DeferredPart(Held load, Index first, Index rows, Index bytes)
      : load_(std::move(load)), first_(first), bytes_(bytes), no_columns_{rows, {}} {}

  const Batch& decode() override {
    loaded_ = load_rows(load_, first_, no_columns_.rows);
    return loaded_ ? loaded_->decode() : no_columns_;
  }
  std::string locate(Index row) const override {
    return loaded_ ? loaded_->locate(row) : "row " + std::to_string(first_ + row);
  }
  Index bytes() const override { return bytes_; }

 private:
  Held load_;
  Index first_;
  Index bytes_;
  Batch no_columns_;
  std::unique_ptr<Part> loaded_;
};

class DeferredSource final : public Source {
 public:
  DeferredSource(Held load, Index rows, Index columns, Index bytes, Index most_rows)
      : load_(std::move(load)), rows_(rows), columns_(columns), bytes_(bytes), most_(most_rows) {}

  std::unique_ptr<Part> next(Index least_rows) override {
    if (exhausted()) return nullptr;
    Index rows = columns_ == 0 ? rows_ : rows_per_part(rows_, columns_, least_rows);
    rows = std::min({rows, rows_ - position_, most_ == 0 ? rows : most_});
    const Index first = std::exchange(position_, position_ + rows);
    return std::make_unique<DeferredPart>(load_, first, rows,
                                          bytes_before(position_) - bytes_before(first));
  }
  bool exhausted() const { return position_ == rows_; }

 private:
  Index bytes_before(Index row) const {
    const double share = static_cast<double>(row) / static_cast<double>(rows_);
    return static_cast<Index>(share * static_cast<double>(bytes_));
  }

  Held load_;
  Index rows_;
  Index columns_;
  Index bytes_;
  Index most_;
  Index position_ = 0;
};

// Where a part's rows lie among all rows, which is known once the earlier parts are decoded.
// Whoever asks first does the decoding, so nobody waits for a part that a cancelled pass drops.
class Placement {
 public:
  Placement(Part* part, std::shared_ptr<Placement> previous)
      : part_(part), previous_(std::move(previous)) {}

  // The count of rows up to the part's end. It recurses over the parts in flight at most.
  Index end() {  // NOLINT(misc-no-recursion)
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    if (batch_ != nullptr) return end_;
    try {
      if (part_ == nullptr) throw DataError("the pass was stopped");
      const Batch& batch = part_->decode();
      end_ = batch.rows + (previous_ ? previous_->end() : 0);
      batch_ = &batch;
      previous_.reset();
      return end_;
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }
  const Batch& batch() const { return *batch_; }
  void forget_part() {
    const std::scoped_lock lock(mutex_);
    part_ = nullptr;
  }

 private:
  std::mutex mutex_;
  Part* part_;
  std::shared_ptr<Placement> previous_;
  const Batch* batch_ = nullptr;
  Index end_ = 0;
  std::exception_ptr failure_;
};

struct Addition {
  Held load;
  std::vector<Index> positions;  // of the added columns in the result, ascending
};

class WidenedPart final : public Part {
 public:
  WidenedPart(std::unique_ptr<Part> part, std::shared_ptr<Placement> placement, Addition addition)
      : part_(std::move(part)), placement_(std::move(placement)), addition_(std::move(addition)) {}
  ~WidenedPart() override { placement_->forget_part(); }

  const Batch& decode() override {
    const Index end = placement_->end();
    if (addition_.positions.empty()) return placement_->batch();
    batch_ = placement_->batch();
    // A part with no rows still has every column, so the first row stands in.
    added_ = batch_.rows == 0 ? load_rows(addition_.load, 0, 1)
                              : load_rows(addition_.load, end - batch_.rows, batch_.rows);
    auto position = addition_.positions.begin();
    for (const Column& column : added_->decode().columns) {
      batch_.columns.insert(batch_.columns.begin() + *position++, column);
    }
    return batch_;
  }
  std::string locate(Index row) const override { return part_->locate(row); }
  Index bytes() const override { return part_->bytes(); }

 private:
  std::unique_ptr<Part> part_;
  std::shared_ptr<Placement> placement_;
  Addition addition_;
  std::unique_ptr<Part> added_;
  Batch batch_;
};

class WidenedSource final : public Source {
 public:
  WidenedSource(Held sources, Addition addition, Held finish)
      : sources_(std::move(sources)), addition_(std::move(addition)), finish_(std::move(finish)) {}

  std::unique_ptr<Part> next(Index least_rows) override {
    do {
      if (auto part = current_ ? current_->next(least_rows) : nullptr) {
        last_ = std::make_shared<Placement>(part.get(), last_);
        return std::make_unique<WidenedPart>(std::move(part), last_, addition_);
      }
    } while (advance());
    if (!finish_->is_none()) {
      const Index rows = last_ ? last_->end() : 0;
      const py::gil_scoped_acquire gil;
      (*finish_)(rows);
    }
    return nullptr;
  }

 private:
  bool advance() {
    current_.reset();
    const py::gil_scoped_acquire gil;
    const py::object source = py::module_::import("builtins").attr("next")(*sources_, py::none());
    if (!source.is_none()) current_ = source.cast<std::shared_ptr<Source>>();
    return current_ != nullptr;
  }

  Held sources_;
  Addition addition_;
  Held finish_;
  std::shared_ptr<Source> current_;
  std::shared_ptr<Placement> last_;
};

std::shared_ptr<Source> deferred_source(py::object load, Index rows, Index columns, Index bytes,
                                        Index most_rows) {
  return std::make_shared<DeferredSource>(hold(std::move(load)), rows, columns, bytes, most_rows);
}

std::shared_ptr<Source> widened_source(const py::iterable& sources, py::object load,
                                       std::vector<Index> positions, py::object finish) {
  return std::make_shared<WidenedSource>(hold(py::iter(sources)),
                                         Addition{hold(std::move(load)), std::move(positions)},
                                         hold(std::move(finish)));
}

}  // namespace

void bind_parts(py::module_& module) {
  module.def("deferred_source", deferred_source, py::arg("load"), py::arg("rows"),
             py::arg("columns"), py::arg("bytes"), py::arg("most_rows") = 0);
  module.def("drained_source", [](const py::iterable& sources) {
    // Counting the rows decodes them.
    return widened_source(sources, py::none(), {}, py::cpp_function([](Index /*rows*/) {}));
  });
  module.def("widened_source", widened_source, py::arg("sources"), py::arg("load"),
             py::arg("positions"), py::arg("finish") = py::none());
}

}  // namespace gramfit
