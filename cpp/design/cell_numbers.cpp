#include "design/cell_numbers.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "kernels/panel.hpp"

namespace gramfit {
namespace {

int bits_of(std::int32_t code) {
  return static_cast<int>(std::bit_width(static_cast<std::uint32_t>(code)));
}

}  // namespace

CellNumbers::CellNumbers(Index columns, Index rows)
    : keys_(columns),
      longest_array_(std::min(4 * rows, Index{1} << 20)),
      largest_(columns),
      key_(columns) {}

double CellNumbers::combinations() const {
  double product = 1;
  for (const std::int32_t code : largest_) product *= code + 1;
  return product;
}

void CellNumbers::fit_array(std::span<const std::int32_t* const> codes, Index rows) {
  Index bits = 0;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    std::int32_t largest = largest_[i];
    for (Index row = 0; row < rows; ++row) largest = std::max(largest, codes[i][row]);
    largest_[i] = largest;
    bits += bits_of(largest);
  }
  const Index length = bits < 32 && Index{1} << bits <= longest_array_ ? Index{1} << bits : 0;
  if (length != std::ssize(known_)) known_.assign(length, -1);
}

void CellNumbers::number(std::span<const std::int32_t* const> codes, const double* weight,
                         Index rows, std::int32_t* numbers) {
  const auto look_up = [&](Index row) {
    for (std::size_t i = 0; i < codes.size(); ++i) key_[i] = codes[i][row];
    return keys_.add(key_.data());
  };
  const auto keeps = [weight](Index row) { return weight == nullptr || weight[row] != 0; };
  fit_array(codes, rows);
  if (known_.empty()) {
    for (Index row = 0; row < rows; ++row) numbers[row] = keeps(row) ? look_up(row) : 0;
    return;
  }
  std::array<std::int32_t, tile_rows> places;
  std::fill_n(places.begin(), rows, 0);
  for (std::size_t i = 0; i < codes.size(); ++i) {
    const std::int32_t* column = codes[i];
    const int bits = bits_of(largest_[i]);
    for (Index row = 0; row < rows; ++row) {
      places[row] = (places[row] << bits) + std::max(column[row], 0);
    }
  }
  std::int32_t* known = known_.data();
  std::int32_t signs = 0;
  for (Index row = 0; row < rows; ++row) signs |= numbers[row] = known[places[row]];
  for (Index row = 0; signs < 0 && row < rows; ++row) {
    if (numbers[row] >= 0 || !keeps(row)) continue;
    std::int32_t& number = known[places[row]];
    if (number < 0) number = look_up(row);
    numbers[row] = number;
  }
  for (Index row = 0; weight != nullptr && row < rows; ++row) {
    numbers[row] = weight[row] == 0 ? 0 : numbers[row];
  }
}

}  // namespace gramfit
