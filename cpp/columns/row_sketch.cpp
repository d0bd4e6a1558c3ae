#include "columns/row_sketch.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

#include "columns/label_list.hpp"
#include "kernels/buffer.hpp"

namespace gramfit {
namespace {

// Saved files hold hashes of these hashes, so a change to any constant here makes them forget.
using Hash = RowSketch::Hash;
constexpr Hash odd = 0x9e3779b97f4a7c15;
constexpr Index block_rows = RowSketch::head_rows;
constexpr Index key_columns = 4;
constexpr Index rows_for_runs = Index{1} << 16;
constexpr Index changes_in_run = 64;  // one for each bit of the rolling hash

using Block = std::array<Hash, block_rows>;

Hash mix(Hash x) {
  x = (x ^ (x >> 32U)) * odd;
  return x ^ (x >> 29U);
}

double load(const std::byte* data) {
  double value = 0;
  std::memcpy(&value, data, sizeof value);
  return value;
}

// Every NaN is one value, and so are both zeros.
Hash exact_bits(double value) {
  const Hash bits = std::isnan(value) ? 1 : std::bit_cast<Hash>(value + 0.0);
  return bits ^ ((bits >> 32U) * (odd >> 32U));  // or one change could make up for another
}
Hash rounded_bits(double value) {
  return std::isnan(value) ? 1 : std::bit_cast<std::uint32_t>(static_cast<float>(value) + 0.0F);
}

// A column as numbers. A label stands for a number made from its hash (FNV-1a).
class Values {
 public:
  explicit Values(const Column& column) : column_(column) {
    const auto* levels = std::get_if<LevelColumn>(&column);
    if (levels == nullptr) return;
    of_code_.push_back(std::numeric_limits<double>::quiet_NaN());
    for (Index code = 0; code < levels->labels->size(); ++code) {
      const std::string label = (*levels->labels)[code];
      Hash hash = odd;
      for (const char byte : label) hash = (hash ^ static_cast<std::uint8_t>(byte)) * 0x100000001b3;
      of_code_.push_back(static_cast<double>(mix(hash) >> 11U));
    }
  }

  // The column if it is plain float64, or else null.
  const NumberColumn* plain() const {
    const auto* numbers = std::get_if<NumberColumn>(&column_);
    const bool is_plain = numbers != nullptr && numbers->type == NumberType::float64 &&
                          !numbers->swapped && numbers->validity == nullptr &&
                          numbers->ticks_per_day == 0;
    return is_plain ? numbers : nullptr;
  }

  // Contiguous float64 values, in place or in `scratch`.
  const std::byte* read(Index first, Index count, double* scratch) const {
    const NumberColumn* numbers = plain();
    if (numbers != nullptr && numbers->stride == sizeof(double)) {
      return numbers->data + (first * numbers->stride);
    }
    if (const auto* levels = std::get_if<LevelColumn>(&column_)) {
      for (Index i = 0; i < count; ++i) {
        scratch[i] = of_code_[std::max(levels->codes[first + i], -1) + 1];
      }
    } else {
      read_numbers(std::get<NumberColumn>(column_), first, count, scratch);
    }
    return NumberColumn::of(scratch).data;
  }

 private:
  const Column& column_;
  std::vector<double> of_code_;
};

// The total of every `period`th value, from each start. Four stretches are read side by side,
// which is twice as fast as one.
std::vector<Hash, LineAllocator<Hash>> periodic_totals(const std::byte* values, Index count,
                                                       Index period) {
  std::vector<Hash, LineAllocator<Hash>> sums(period);
  Hash* __restrict into = sums.data();
  const auto bits_at = [values](Index i) {
    return exact_bits(load(values + (i * sizeof(double))));
  };
  const Index quarter = count / (4 * period) * period;
  for (Index first = 0; first < quarter; first += period) {
    for (Index i = 0; i < period; ++i) {
      const Index at = first + i;
      into[i] += bits_at(at) + bits_at(at + quarter) + bits_at(at + (2 * quarter)) +
                 bits_at(at + (3 * quarter));
    }
  }
  for (Index first = 4 * quarter; first < count; first += period) {
    for (Index i = 0; i < std::min(period, count - first); ++i) into[i] += bits_at(first + i);
  }
  return sums;
}

// The totals of columns that make up much of a C-order matrix, which is read from end to end.
// Empty for any other columns.
std::vector<Hash> matrix_totals(std::span<const Values> columns, Index rows) {
  constexpr Index size = sizeof(double);
  if (!std::ranges::all_of(columns, &Values::plain)) return {};
  const auto address = [](const Values& each) { return std::bit_cast<Index>(each.plain()->data); };
  const Values& leftmost = *std::ranges::min_element(columns, {}, address);
  const Index stride = leftmost.plain()->stride;
  const Index width = stride / size;
  if (stride % size != 0 || width < 2 || width > 4 * std::ssize(columns)) return {};
  std::vector<Index> places;
  for (const Values& column : columns) {
    const Index offset = address(column) - address(leftmost);
    if (column.plain()->stride != stride || offset >= stride || offset % size != 0) return {};
    places.push_back(offset / size);
  }
  // Whole rows that fill whole vectors.
  const Index period = width * 8 * std::max<Index>(32 / width, 1);
  const Index count = ((rows - 1) * width) + std::ranges::max(places) + 1;
  const auto sums = periodic_totals(leftmost.plain()->data, count, period);
  std::vector<Hash> totals;
  for (const Index place : places) {
    Hash& total = totals.emplace_back();
    for (Index i = place; i < period; i += width) total += sums[i];
  }
  return totals;
}

std::vector<Hash> column_totals(std::span<const Values> columns, Index rows) {
  std::vector<Hash> totals = matrix_totals(columns, rows);
  if (!totals.empty()) return totals;
  totals.resize(columns.size());
  std::array<double, block_rows> scratch{};
  for (std::size_t j = 0; j < columns.size(); ++j) {
    if (const NumberColumn* plain = columns[j].plain();
        plain != nullptr && plain->stride == sizeof(double)) {
      const auto sums = periodic_totals(plain->data, rows, block_rows);
      totals[j] = std::reduce(sums.begin(), sums.end());
      continue;
    }
    for (Index first = 0; first < rows; first += block_rows) {
      const Index count = std::min(block_rows, rows - first);
      const std::byte* data = columns[j].read(first, count, scratch.data());
      Hash total = 0;
      for (Index i = 0; i < count; ++i) total += exact_bits(load(data + (i * sizeof(double))));
      totals[j] += total;
    }
  }
  return totals;
}

void hash_rows(std::span<const Values> columns, Index first, Index count, Block& keys,
               Block& responses) {
  std::array<double, block_rows> scratch{};
  const std::byte* data = columns[0].read(first, count, scratch.data());
  for (Index i = 0; i < count; ++i) {
    keys[i] = responses[i] = rounded_bits(load(data + (i * sizeof(double))));
  }
  for (Index j = 1; j < std::min(key_columns, std::ssize(columns)); ++j) {
    const Hash weight = mix(j) | 1U;
    data = columns[j].read(first, count, scratch.data());
    for (Index i = 0; i < count; ++i) {
      keys[i] += weight * rounded_bits(load(data + (i * sizeof(double))));
    }
  }
  for (Index i = 0; i < count; ++i) keys[i] = mix(keys[i] + odd);
}

struct Watch {
  std::vector<Index> columns;
  std::shared_ptr<RowSketch> sketch;
};

class SketchedPart final : public Part {
 public:
  SketchedPart(std::unique_ptr<Part> part, std::shared_ptr<const Watch> watch)
      : part_(std::move(part)),
        watch_(std::move(watch)),
        may_be_at_start_(watch_->sketch->rows < RowSketch::head_rows) {}
  // A pass destroys its parts in their order, on one thread.
  ~SketchedPart() override {
    if (own_) watch_->sketch->append(*own_);
  }

  const Batch& decode() override {
    const Batch& batch = part_->decode();
    own_.emplace(batch, watch_->columns, may_be_at_start_);
    return batch;
  }
  std::string locate(Index row) const override { return part_->locate(row); }
  Index bytes() const override { return part_->bytes(); }

 private:
  std::unique_ptr<Part> part_;
  std::shared_ptr<const Watch> watch_;
  bool may_be_at_start_;
  std::optional<RowSketch> own_;
};

class SketchedSource final : public Source {
 public:
  SketchedSource(std::shared_ptr<Source> source, Watch watch)
      : source_(std::move(source)), watch_(std::make_shared<Watch>(std::move(watch))) {}

  std::unique_ptr<Part> next(Index least_rows) override {
    auto part = source_->next(least_rows);
    return part ? std::make_unique<SketchedPart>(std::move(part), watch_) : nullptr;
  }

 private:
  std::shared_ptr<Source> source_;
  std::shared_ptr<const Watch> watch_;
};

}  // namespace

RowSketch::RowSketch(const Batch& batch, const std::vector<Index>& columns, bool is_at_start)
    : RowSketch() {
  rows = batch.rows;
  if (rows == 0) return;
  std::vector<Values> readers;
  readers.reserve(columns.size());
  for (const Index column : columns) readers.emplace_back(batch.columns.at(column));
  for (const Hash total : column_totals(readers, rows)) checksum = (checksum * odd) + total;
  if (!is_at_start) return;

  Block keys{};
  Block responses{};
  Hash run = 0;
  Hash previous = 0;
  Index changes = 0;
  for (Index first = 0; first < std::min(rows, rows_for_runs); first += block_rows) {
    const Index count = std::min(block_rows, rows - first);
    hash_rows(readers, first, count, keys, responses);
    if (first == 0) {
      head = keys;
      head_responses = responses;
    }
    for (Index i = 0; i < count; ++i) {
      const bool differs = std::exchange(previous, responses[i]) != responses[i];
      changes += Index{differs};
      run = (run << unsigned{differs}) + keys[i];
      if (run < runs.back() && differs && changes > changes_in_run) offer_run(run);
    }
  }
}

void RowSketch::append(const RowSketch& later) noexcept {
  if (rows < head_rows) {
    const Index count = std::min(head_rows - rows, later.rows);
    std::copy_n(later.head.begin(), count, head.begin() + rows);
    std::copy_n(later.head_responses.begin(), count, head_responses.begin() + rows);
    for (const Hash run : later.runs) offer_run(run);
  }
  rows += later.rows;
  checksum += later.checksum;
}

void RowSketch::offer_run(Hash run) noexcept {
  if (run >= runs.back() || std::ranges::binary_search(runs, run)) return;
  runs.back() = run;
  std::ranges::sort(runs);
}

std::shared_ptr<Source> sketched_source(std::shared_ptr<Source> source, std::vector<Index> columns,
                                        std::shared_ptr<RowSketch> sketch) {
  return std::make_shared<SketchedSource>(std::move(source),
                                          Watch{std::move(columns), std::move(sketch)});
}

}  // namespace gramfit
