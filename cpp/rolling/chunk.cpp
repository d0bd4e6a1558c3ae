#include "rolling/chunk.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <optional>

#include "kernels/transpose.hpp"
#include "rolling/window_solver.hpp"

namespace gramfit::rolling {
namespace {

using Extended = Double<Vector>;

// For each lane, a bit for each row of its chunk.
using RowSets = std::array<std::uint64_t, lanes>;
static_assert(Window::longest_chunk < 64);

std::uint64_t in_any_lane(const RowSets& sets) {
  std::uint64_t all = 0;
  for (const std::uint64_t set : sets) all |= set;
  return all;
}

double* results_at(const ChunkWork& work, const Chunk& chunk, Index row) {
  const Index place = chunk.places[chunk.start + row - chunk.history->rows];
  return work.results + (place * work.design.result_count());
}

// Reads the same row of each lane's chunk.
template <typename Number>
class LaneReader {
 public:
  explicit LaneReader(const ChunkWork& work)
      : work_(work),
        no_row_(work.design.stride() + lanes),
        values_(round_up(work.design.stride(), lanes)) {
    row_.reset(work.design.columns(), 0);
  }

  // Finds `count` rows of each chunk from `first` on, which is negative for rows before the chunk.
  // The rows lie anywhere, so all are fetched before any is needed.
  void locate(std::span<Chunk* const> chunks, Index first, Index count) {
    const Index stride = work_.design.stride();
    const Index remembered = work_.window.remembered_rows();
    for (Index i = 0; i < count; ++i) starts_[i].fill(no_row_.data());
    for (Index lane = 0; lane < std::ssize(chunks); ++lane) {
      const Chunk& chunk = *chunks[lane];
      const History& history = *chunk.history;
      const Index origin = chunk.start + first;
      const Index end = std::min(origin + count, chunk.start + chunk.last);
      for (Index row = std::max<Index>(origin, 0); row < end; ++row) {
        const double* start = row >= history.rows
                                  ? &work_.rows.values[chunk.places[row - history.rows] * stride]
                                  : &history.recent[row % remembered * stride];
        starts_[row - origin][lane] = start;
        __builtin_prefetch(start + stride - 1);
      }
    }
  }

  // One of the rows that were located, with its weight times `decay`.
  const CentredSums<Number>& read(Index row, double decay) {
    const Index stride = work_.design.stride();
    for (Index j = 0; j < stride; j += lanes) {
      const auto square = rows_of<Vector>(starts_[row].data(), j);
      for (Index i = 0; i < lanes; ++i) values_[j + i] = square[i];
    }
    const bool has_low = work_.design.plan().keeps_low;
    for (Index j = 0; j < std::ssize(row_.means); ++j) {
      row_.means[j] = {values_[1 + j], has_low ? values_[(stride / 2) + 1 + j] : Vector{}};
    }
    row_.weight = Number{values_[0] * decay};
    row_.rows = values_[0] > 0 ? broadcast(1) : Vector{};
    row_.count = row_.rows * decay;
    return row_;
  }

 private:
  const ChunkWork& work_;
  std::vector<double> no_row_;
  std::array<std::array<const double*, lanes>, 2 * Window::longest_chunk> starts_{};
  std::vector<Vector> values_;
  CentredSums<Number> row_;
};

template <typename Number>
void set_lane(Number& to, Index lane, DoubleDouble value) {
  if constexpr (is_extended<Number>) {
    to.high[lane] = value.high;
    to.low[lane] = value.low;
  } else {
    to[lane] = value.high;
  }
}

template <typename Number>
void set_lane(CentredSums<Number>& to, Index lane, const ChunkSums& from) {
  set_lane(to.weight, lane, from.weight);
  to.rows[lane] = from.rows;
  to.count[lane] = from.count;
  for (std::size_t j = 0; j < from.means.size(); ++j) set_lane(to.means[j], lane, from.means[j]);
  for (std::size_t j = 0; j < from.products.size(); ++j) {
    set_lane(to.products[j], lane, from.products[j]);
  }
}

void get_lane(const CentredSums<Extended>& from, Index lane, ChunkSums& to) {
  const auto in_lane = [lane](const Extended& all) {
    return DoubleDouble{all.high[lane], all.low[lane]};
  };
  to.weight = in_lane(from.weight);
  to.rows = from.rows[lane];
  to.count = from.count[lane];
  to.means.resize(from.means.size());
  to.products.resize(from.products.size());
  std::ranges::transform(from.means, to.means.begin(), in_lane);
  std::ranges::transform(from.products, to.products.begin(), in_lane);
}

template <typename Number>
class LaneFitter {
 public:
  explicit LaneFitter(const ChunkWork& work)
      : work_(work),
        reader_(work),
        merge_(work.design.width()),
        solver_(work.design, work.rows.resolution, work.window.min_rows),
        suffixes_(work.window.expands() ? 1 : work.window.chunk_rows()) {
    for (CentredSums<Number>& suffix : suffixes_) reset(suffix);
    reset(whole_);
  }

  // Fits the windows that end with the rows in `wanted`, and takes out those that it settles.
  void fit(std::span<Chunk* const> chunks, RowSets& wanted) {
    const std::uint64_t any = in_any_lane(wanted);
    sum_suffixes(chunks, std::countr_zero(any));
    reset(prefix_);
    reader_.locate(chunks, 0, std::bit_width(any));
    const double decay = work_.window.decay(1);
    for (Index row = 0; (any >> row) != 0; ++row) {
      merge_(prefix_, prefix_, decay, reader_.read(row, 1));
      const std::uint64_t bit = std::uint64_t{1} << row;
      if ((any & bit) == 0) continue;
      merge_(whole_, suffix(row), work_.window.decay(row + 1), prefix_);
      const auto is_accurate = solver_.solve(whole_);
      for (Index lane = 0; lane < std::ssize(chunks); ++lane) {
        if ((wanted[lane] & bit) == 0 || !(is_extended<Number> || is_accurate[lane] != 0)) continue;
        write(*chunks[lane], row, lane);
        wanted[lane] &= ~bit;
      }
    }
  }

 private:
  void reset(CentredSums<Number>& sums) const {
    sums.reset(work_.design.columns(), work_.design.width());
  }

  // What the window that ends with this row of the chunk holds from before the chunk.
  CentredSums<Number>& suffix(Index row) {
    return suffixes_[std::min(row, std::ssize(suffixes_) - 1)];
  }

  void sum_suffixes(std::span<Chunk* const> chunks, Index first_row) {
    const Window& window = work_.window;
    reset(suffixes_.back());
    for (Index lane = 0; lane < std::ssize(chunks); ++lane) {
      set_lane(suffixes_.back(), lane, chunks[lane]->shared);
    }
    if (window.expands()) return;
    reader_.locate(chunks, 1 - window.length, window.suffix_rows());
    for (Index row = window.suffix_rows() - 1; row >= first_row; --row) {
      const double decay = window.decay(window.length - 2 - row);
      merge_(suffix(row), suffix(row + 1), 1, reader_.read(row, decay));
    }
  }

  void write(const Chunk& chunk, Index row, Index lane) const {
    double* out = results_at(work_, chunk, row);
    for (const Vector& result : solver_.results()) *out++ = result[lane];
  }

  const ChunkWork& work_;
  LaneReader<Number> reader_;
  Merger<Number> merge_;
  WindowSolver<Number> solver_;
  std::vector<CentredSums<Number>> suffixes_;
  CentredSums<Number> prefix_;
  CentredSums<Number> whole_;
};

// Calls `visit` with the chunks that are wanted, up to a vector's lanes at a time.
template <typename Wanted, typename Visit>
void for_each_bundle(std::span<Chunk> chunks, Wanted is_wanted, Job& job, Visit&& visit) {
  std::array<Chunk*, lanes> bundle{};
  Index size = 0;
  for (Chunk& chunk : chunks) {
    if (is_wanted(chunk)) bundle[size++] = &chunk;
    if (size == 0 || (size < lanes && &chunk != &chunks.back())) continue;
    job.check();
    visit(std::span(bundle).first(size));
    size = 0;
  }
}

}  // namespace

void ChunkWork::sum(std::span<Chunk> chunks, Job& job) const {
  LaneReader<Extended> reader(*this);
  Merger<Extended> merge(design.width());
  CentredSums<Extended> sums;
  const Index length = window.chunk_rows();
  const auto is_complete = [length](const Chunk& chunk) { return chunk.last == length; };
  for_each_bundle(chunks, is_complete, job, [&](std::span<Chunk* const> bundle) {
    sums.reset(design.columns(), design.width());
    reader.locate(bundle, 0, length);
    for (Index row = 0; row < length; ++row) {
      merge(sums, sums, 1, reader.read(row, window.decay(length - 1 - row)));
    }
    for (Index lane = 0; lane < std::ssize(bundle); ++lane) get_lane(sums, lane, bundle[lane]->own);
  });
}

void ChunkWork::fit(std::span<Chunk> chunks, Job& job) const {
  // A group's first windows cannot have enough rows, and in short groups they are most of them.
  for (Chunk& chunk : chunks) {
    const Index too_short = std::min(window.min_rows - 1 - chunk.start, chunk.last);
    for (; chunk.first < too_short; ++chunk.first) {
      std::fill_n(results_at(*this, chunk, chunk.first), design.result_count(), NAN);
    }
  }
  const auto has_rows = [](const Chunk& chunk) { return chunk.first < chunk.last; };
  std::optional<LaneFitter<Vector>> fast;
  std::optional<LaneFitter<Extended>> exact;
  for_each_bundle(chunks, has_rows, job, [&](std::span<Chunk* const> bundle) {
    RowSets wanted{};
    for (Index lane = 0; lane < std::ssize(bundle); ++lane) {
      const Chunk& chunk = *bundle[lane];
      wanted[lane] = (std::uint64_t{1} << chunk.last) - (std::uint64_t{1} << chunk.first);
    }
    if (!fast) fast.emplace(*this);
    fast->fit(bundle, wanted);
    if (in_any_lane(wanted) == 0) return;
    if (!exact) exact.emplace(*this);
    exact->fit(bundle, wanted);
  });
}

}  // namespace gramfit::rolling
