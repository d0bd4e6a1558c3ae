#include "design/row_bins.hpp"

#include <algorithm>

namespace gramfit {

bool RowBins::can_refer_to(const TileBuilder& source) {
  const DirectColumns* columns = source.direct();
  return columns != nullptr && columns->dense.lies_in_rows() && columns->weights.lies_in_rows();
}

RowBins::RowBins(const Plan& plan, TileBuilder& source, StratumNumbers& numbers, Index step,
                 RowMemory* memory)
    : plan_(plan),
      source_(source),
      numbers_(numbers),
      step_(step),
      fetched_rows_(step),
      capacity_((3 * step) + row_padding),
      ends_(std::max<Index>(1, static_cast<Index>(numbers.bound(source.labels())))),
      spare_row_(static_cast<std::int32_t>(size() * capacity_)),
      codes_(plan.factor_count, std::vector<std::int32_t>(spare_row_ + 1)),
      direct_(spare_row_),
      lows_(spare_row_),
      storage_(tile_rows, 2 * plan.width()),
      no_shift_(plan.width()) {
  for (Index bin = 0; bin < size(); ++bin) ends_[bin] = static_cast<std::int32_t>(bin * capacity_);
  if (memory != nullptr) {
    copies_ = std::make_unique<RowNumbers>(plan, spare_row_ + 1, *memory);
    read_from(*copies_);
  } else {
    positions_.resize(spare_row_);
    direct_.dense = source.direct()->dense.in_order(positions_.data());
    direct_.weights = source.direct()->weights.in_order(positions_.data());
  }
  for (const std::vector<std::int32_t>& codes : codes_) direct_.codes.push_back(codes.data());
  direct_.is_cached = true;
  for (Index j = 1; j < plan.width(); ++j) {
    tile_.dense.push_back({storage_[j], plan.keeps_low ? storage_[plan.width() + j] : nullptr});
  }
  if (plan.weight != none) tile_.weight = storage_[0];
}

void RowBins::read_from(const RowNumbers& copies) {
  const auto column = [&](Index j) {
    NumberColumn result = NumberColumn::of(copies[0] + j);
    result.stride = copies.length() * Index{sizeof(double)};
    return result;
  };
  if (plan_.weight != none) direct_.weights.add(column(0));
  for (Index j = 1; j < plan_.width(); ++j) {
    direct_.dense.add(column(j));
    if (copies.has_low()) lows_.add(column(copies.first_low() + j));
  }
}

void RowBins::deal(Index first, Index count) {
  next_ = first + count;
  copies_ ? deal_copies(first, count) : deal_positions(first, count);
}

void RowBins::deal_copies(Index first, Index count) {
  const Tile& tile = source_.read(first, count);
  have_failed_ = numbers_.bound(source_.labels()) > static_cast<double>(size());
  if (have_failed_) return;
  numbers_.number(tile.codes, tile.weight, first, count, places_.data());
  std::int32_t* ends = ends_.data();
  for (Index row = 0; row < count; ++row)
    places_[row] = tile.keeps(row) ? ends[places_[row]]++ : spare_row_;
  std::fill(places_.begin() + count, places_.begin() + round_up(count, lanes), spare_row_);
  copies_->put(tile, places_.data());
  deal_codes(tile.codes, count);
}

void RowBins::deal_positions(Index first, Index count) {
  const DirectColumns& columns = *source_.direct();
  have_failed_ |= !columns.find_codes(first, count, source_codes_);
  if (have_failed_) return;
  numbers_.number(source_codes_, nullptr, first, count, places_.data());
  ahead_.clear();
  columns.dense.list_lines(next_, fetched_rows_, ahead_);
  Prefetcher prefetcher(ahead_, count / 2);
  std::int32_t* ends = ends_.data();
  std::int32_t* positions = positions_.data();
  for (Index row = 0; row < count; ++row) {
    if (row % 2 == 1) prefetcher.step();
    const std::int32_t place = ends[places_[row]]++;
    positions[place] = static_cast<std::int32_t>(first + row);
    places_[row] = place;
  }
  deal_codes(source_codes_, count);
}

void RowBins::deal_codes(std::span<const std::int32_t* const> codes, Index count) {
  for (Index f = 0; f < plan_.factor_count; ++f) {
    for (Index row = 0; row < count; ++row) codes_[f][places_[row]] = codes[f][row];
  }
}

Index RowBins::fullest() const {
  Index result = 0;
  for (Index bin = 1; bin < size(); ++bin) result = rows_in(bin) > rows_in(result) ? bin : result;
  return result;
}

Segment RowBins::take(Index bin) {
  const Segment rows{*this, bin * capacity_, rows_in(bin)};
  ends_[bin] = static_cast<std::int32_t>(rows.first);
  return rows;
}

const Tile& RowBins::read(Index first, Index count) {
  const auto gather = [&](const Gatherer& columns, Index j) {
    return columns.gather(first, count,
                          {storage_[j], storage_.stride(), no_shift_.data(), nullptr});
  };
  bool are_kept = gather(direct_.weights, 0);
  are_kept &= gather(direct_.dense, 1);
  gather(lows_, plan_.width() + 1);
  for (Index row = 0; tile_.weight != nullptr && row < count; ++row)
    are_kept &= tile_.weight[row] > 0;
  have_failed_ |= !are_kept && !copies_;
  direct_.find_codes(first, count, tile_.codes);
  tile_.rows = count;
  return tile_;
}

void RowBins::share_fetching(Index /*first*/, Index /*count*/, Index own, Lines& lines) {
  fetched_rows_ = std::min(own, step_);
  source_.share_fetching(next_, step_, fetched_rows_, lines);
}

}  // namespace gramfit
