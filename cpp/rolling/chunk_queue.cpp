#include "rolling/chunk_queue.hpp"

#include <utility>

namespace gramfit::rolling {

void ChunkQueue::push(ChunkSums& chunk, const Window& window, Merger<DoubleDouble>& merge) {
  if (filled_ == 0) {
    prefix_ = chunk;
  } else {
    merge(prefix_, prefix_, window.decay(window.chunk_rows()), chunk);
  }
  ++filled_;
  if (window.expands()) return;
  if (filled_ > std::ssize(block_)) block_.emplace_back();
  std::swap(block_[filled_ - 1], chunk);
  if (filled_ < window.shared_chunks()) return;
  for (Index i = filled_ - 2; i >= 0; --i) {
    const Index age = (filled_ - 1 - i) * window.chunk_rows();
    merge(block_[i], block_[i], window.decay(age), block_[i + 1]);
  }
  filled_ = 0;
}

void ChunkQueue::total(ChunkSums& out, const Window& window, Merger<DoubleDouble>& merge) const {
  const bool has_suffix = filled_ < std::ssize(block_);
  out = has_suffix ? block_[filled_] : prefix_;
  if (has_suffix && filled_ > 0) {
    merge(out, out, window.decay(filled_ * window.chunk_rows()), prefix_);
  }
}

}  // namespace gramfit::rolling
