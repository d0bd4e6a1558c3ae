#include "accumulate/response_strips.hpp"

#include <algorithm>
#include <atomic>

#include "kernels/fast_gram.hpp"

namespace gramfit {
namespace {

// Memory is quickest in long runs, but two bands of a tile must fit the second cache.
constexpr Index band_responses = 64;

// Long enough to be worth waking a thread for.
constexpr Index piece_responses = 1024;

}  // namespace

// A whole tile does as well while it fits the cache, or has many products for each value.
bool is_worth_summing_in_strips(const Plan& plan) {
  constexpr Index least_responses = 100;
  const Index leading = plan.dense_shape.height();
  return !plan.stratified() && plan.width() - leading >= std::max(least_responses, 4 * leading);
}

ResponseStrips::ResponseStrips(const Plan& plan, TileReader& reader, Index left_width, Job& job)
    : products(left_width, plan.response_count),
      reader_(reader),
      job_(job),
      leading_(plan.width() - plan.response_count),
      responses_(plan.response_count),
      tiles_(*this, leading_, tile_length) {
  const DirectColumns* all = reader.direct();
  if (all == nullptr) return;
  strips_ = all->dense.split(leading_ - 1, strip_width);
  bands_ = all->dense.split(leading_ - 1, band_responses);
  pieces_ = all->dense.split(leading_ - 1, piece_responses);
  direct_.emplace(*all).dense = strips_.front();
}

const Tile& ResponseStrips::read(Index first, Index count) {
  whole_ = &reader_.read(first, count);
  predictors_.rows = count;
  predictors_.weight = whole_->weight;
  predictors_.dense.assign(whole_->dense.begin(), whole_->dense.begin() + leading_ - 1);
  return predictors_;
}

const DirectColumns* ResponseStrips::direct() const {
  return direct_ && may_read_directly_ ? &*direct_ : nullptr;
}

// False if a value that was read directly may not be finite.
bool ResponseStrips::pack_strip(Index response, Index first, Index count,
                                const Destination& to) const {
  const Index width = std::min(strip_width, responses_ - response);
  std::fill(to.data + (width * to.stride), to.data + (strip_width * to.stride), 0);
  if (whole_ == nullptr) return strips_[1 + (response / strip_width)].gather(first, count, to);
  for (Index j = 0; j < width; ++j) {
    copy_padded(whole_->dense[leading_ - 1 + response + j], count,
                {to.data + (j * to.stride), 0, to.shift + j, to.scale});
  }
  return true;
}

void ResponseStrips::list_band_after(Index response, Index first, Index count, Lines& lines) const {
  lines.clear();
  if (whole_ != nullptr) return;
  if (response + band_responses < responses_) {
    bands_[2 + (response / band_responses)].list_all_lines(first, count, lines);
  } else {
    for (const Index band : {0, 1}) bands_[band].list_all_lines(first + count, count, lines);
  }
}

// False if a value that was read directly may not be finite.
bool ResponseStrips::set_piece(Index piece, const Work& work) {
  const auto& [first, count, shift, predictors, left, change] = work;
  const double* scale = tiles_.weighted() ? predictors[0] : nullptr;
  Index response = piece * piece_responses;
  const Index end = std::min(responses_, response + piece_responses);
  const bool are_plain = whole_ == nullptr && scale == nullptr && !change;
  const auto rows = are_plain ? pieces_[1 + piece].in_place(first, count) : std::nullopt;
  if (rows) {
    const auto done = products.set_in_place(response, left, *rows, shift + leading_ + response);
    if (!done) return false;
    response += *done;
  }
  const Panel strip(tile_length, strip_width);
  Lines ahead;
  while (response < end) {
    const Index width = round_up(std::min(band_responses, end - response), strip_width);
    if (!rows) list_band_after(response, first, count, ahead);
    Prefetcher prefetcher(ahead, width / strip_width * products.steps(count));
    for (const Index last = response + width; response < last; response += strip_width) {
      const Destination to{strip[0], strip.stride(), shift + leading_ + response, scale};
      if (!pack_strip(response, first, count, to)) return false;
      if (change) change(predictors, response, strip, count);
      products.set(response, left, strip, count, prefetcher);
    }
  }
  return true;
}

const Panel& ResponseStrips::add(Index first, Index count, const double* shift, const Left& left,
                                 const Change& change) {
  job_.check();
  for (may_read_directly_ = true;; may_read_directly_ = false) {
    whole_ = nullptr;
    WeightTotals added;
    const Panel& predictors = tiles_.read(first, count, shift, added);
    const Work work{first, count, shift, predictors, left ? left(predictors, count) : predictors,
                    change};
    std::atomic<bool> is_finite = true;
    job_.share((responses_ + piece_responses - 1) / piece_responses, [&](Index piece) {
      if (is_finite && !set_piece(piece, work)) is_finite = false;
    });
    if (!is_finite) continue;
    products.add_tile();
    totals.add(added);
    return predictors;
  }
}

void sum_in_strips(const Segment& segment, Moments& moments, Job& job) {
  const Trapezoid& shape = moments.plan().dense_shape;
  const Index leading = shape.height();
  ResponseStrips strips(moments.plan(), segment.reader, leading, job);
  FastGram kernel(leading);

  for (Index done = 0; done < segment.rows; done += ResponseStrips::tile_length) {
    const Index count = std::min(ResponseStrips::tile_length, segment.rows - done);
    const Panel& predictors = strips.add(segment.first + done, count, moments.shift());
    const auto add = [&](Index piece) { kernel.add(piece, predictors, count, {}); };
    job.share(kernel.pieces(), std::ref(add));
  }
  moments.totals = strips.totals;
  kernel.write(shape, moments.dense());
  for (Index a = 0; a <= leading; ++a) {
    const DoubleDoubleRow row =
        a < leading ? shape.row(moments.dense(), a) : shape.diagonal(moments.dense());
    for (Index b = leading; b < shape.width(); ++b) row.set(b, strips.products.at(a, b - leading));
  }
}

}  // namespace gramfit
