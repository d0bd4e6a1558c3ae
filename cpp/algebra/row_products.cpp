#include "algebra/row_products.hpp"

#include <algorithm>
#include <vector>

#include "kernels/fast_gram.hpp"
#include "run/each.hpp"

namespace gramfit {

// Threads fill several tiles, and then each adds its own piece of them all.
DoubleDoubleSymmetric row_products(Index rows, Index columns, const FillTile& fill,
                                   const Schedule& schedule) {
  constexpr Index length = 192;
  constexpr Index most_tiles = 8;
  FastGram kernel(rows);
  std::vector<Panel> tiles(most_tiles);
  const auto add_from = [&](Index done, const Schedule& shared) {
    const Index count = std::min(most_tiles, (columns - done + length - 1) / length);
    const auto width = [&](Index t) { return std::min(length, columns - done - (t * length)); };
    run_each(count, shared, [&](Index t) {
      if (tiles[t].empty()) tiles[t] = Panel(length, rows);
      fill(done + (t * length), width(t), tiles[t]);
      for (Index i = 0; i < rows; ++i) std::fill(tiles[t][i] + width(t), tiles[t][i] + length, 0);
    });
    run_each(kernel.pieces(), shared, [&](Index piece) {
      for (Index t = 0; t < count; ++t) kernel.add(piece, tiles[t], width(t), {});
    });
  };
  run_with_threads(schedule, [&](const Schedule& shared) {
    for (Index done = 0; done < columns; done += most_tiles * length) add_from(done, shared);
  });
  DoubleDoubleSymmetric result(rows);
  kernel.write(Trapezoid(rows, rows), result[0].high);
  return result;
}

}  // namespace gramfit
