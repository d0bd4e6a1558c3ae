#include "rolling/rolling_fit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "accumulate/recoder.hpp"
#include "rolling/window_memory.hpp"

namespace gramfit::rolling {
namespace {

constexpr Index bytes_of_chunks = Index{8} << 20;  // that are worked on together
constexpr Index pieces_per_thread = 4;
constexpr Index least_values_to_share = Index{1} << 13;

}  // namespace

RollingFit::RollingFit(const WindowDesign& design, const Window& window, Index threads)
    : design_(design),
      window_(window),
      threads_(threads),
      sum_bytes_(chunk_bytes(design)),
      merge_(design.width()) {}

Index RollingFit::least_rows() const {
  return std::max(tile_rows, (Index{1} << 19) / design_.stride());
}

void RollingFit::add(DesignRows& rows, Job& job, double* results) {
  number_groups(rows);
  const Index width = design_.result_count();
  for (Index row = 0; row < std::ssize(rows.groups); ++row) {
    if (rows.groups[row] < 0) std::fill_n(results + (row * width), width, NAN);
  }
  const ChunkWork work{design_, window_, rows, results};
  const std::vector<Run> runs = sort_by_group(rows.groups);
  const Index length = window_.chunk_rows();
  const Index most_chunks = std::max(bytes_of_chunks / (2 * sum_bytes_), lanes * threads_);
  Index count = 0;
  for (const Run& run : runs) {
    History& history = histories_[run.group];
    const Index end = history.rows + std::ssize(run.places);
    for (Index start = history.rows / length * length; start < end; start += length) {
      Chunk& chunk = count < std::ssize(chunks_) ? chunks_[count] : chunks_.emplace_back();
      chunk.history = &history;
      chunk.places = run.places.data();
      chunk.start = start;
      chunk.first = std::max<Index>(history.rows - start, 0);
      chunk.last = std::min(end - start, length);
      if (++count == most_chunks) fit_chunks(std::exchange(count, 0), work, job);
    }
  }
  fit_chunks(count, work, job);
  for (const Run& run : runs) remember(run, rows);
}

void RollingFit::number_groups(DesignRows& rows) {
  const Plan& plan = design_.plan();
  if (plan.group != none) {
    Recoder recode(rows.labels[plan.group], groups_, plan.level_slots[plan.group].name,
                   limits::groups);
    for (std::int32_t& group : rows.groups) group = group < 0 ? group : recode(group);
  }
  histories_.resize(std::max<Index>(groups_.size(), 1));
  counts_.resize(histories_.size());
}

std::vector<RollingFit::Run> RollingFit::sort_by_group(const std::vector<std::int32_t>& groups) {
  std::vector<Run> runs;
  for (const std::int32_t group : groups) {
    if (group >= 0 && counts_[group]++ == 0) runs.push_back({group, {}});
  }
  places_.resize(groups.size());
  for (std::int32_t start = 0; Run& run : runs) {
    run.places = std::span(places_).subspan(start, counts_[run.group]);
    start += std::exchange(counts_[run.group], start);
  }
  for (std::int32_t row = 0; row < std::ssize(groups); ++row) {
    if (groups[row] >= 0) places_[counts_[groups[row]]++] = row;
  }
  for (const Run& run : runs) counts_[run.group] = 0;
  return runs;
}

void RollingFit::fit_chunks(Index count, const ChunkWork& work, Job& job) {
  const std::span<Chunk> chunks = std::span(chunks_).first(count);
  const Index pieces = pieces_per_thread * threads_;
  const Index least = least_values_to_share / (window_.chunk_rows() * design_.width());
  const Index length = round_up(std::max(least, count / pieces) + 1, lanes);
  const auto share = [&](auto step) {
    job.share((count + length - 1) / length, [&](Index piece) {
      const Index first = piece * length;
      (work.*step)(chunks.subspan(first, std::min(length, count - first)), job);
    });
  };
  if (window_.shared_chunks() > 0) {
    share(&ChunkWork::sum);
    for (Chunk& chunk : chunks) {
      ChunkQueue& queue = chunk.history->queue;
      queue.total(chunk.shared, window_, merge_);
      if (chunk.last < window_.chunk_rows()) continue;
      const Index before = queue.size();
      queue.push(chunk.own, window_, merge_);
      count_bytes((queue.size() - before) * sum_bytes_);
    }
  }
  share(&ChunkWork::fit);
}

void RollingFit::remember(const Run& run, const DesignRows& rows) {
  History& history = histories_[run.group];
  const Index stride = design_.stride();
  const Index most = window_.remembered_rows();
  const Index added = std::ssize(run.places);
  const Index size = (std::min(history.rows + added, most) * stride) + lanes;
  count_bytes((size - std::ssize(history.recent)) * Index{sizeof(double)});
  // Left to itself, the vector could end at twice the size that it needs.
  if (std::cmp_greater(size, history.recent.capacity())) {
    history.recent.reserve(std::min(size + (size / 2), (most * stride) + lanes));
  }
  history.recent.resize(size);
  for (Index i = std::max<Index>(0, added - most); i < added; ++i) {
    std::copy_n(&rows.values[run.places[i] * stride], stride,
                &history.recent[(history.rows + i) % most * stride]);
  }
  history.rows += added;
}

void RollingFit::count_bytes(Index more) {
  bytes_ += more;
  if (bytes_ > limits::sum_bytes) refuse_windows(design_, window_, groups_.size());
}

}  // namespace gramfit::rolling
