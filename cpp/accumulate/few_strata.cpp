#include "accumulate/few_strata.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace gramfit {
namespace {

constexpr Index values_in_piece = Index{1} << 15;
constexpr Index most_values_in_piece = Index{1} << 20;
constexpr double most_strata = 64;

// While the kernel works on one piece, it brings the next into the cache.
class PieceReader final : public StrataReader {
 public:
  PieceReader(const Sorting& part, const Strata& piece)
      : StrataReader(part.plan, piece, part.rows), source_(part.builder) {}

  void start(Index next_piece) {
    forget();
    next_ = next_piece;
  }

  void share_fetching(Index /*first*/, Index count, Index /*own*/, Lines& lines) override {
    source_.share_fetching(next_, count, 0, lines);
    next_ += count;
  }

 private:
  TileReader& source_;
  Index next_ = 0;
};

struct Open {
  Stratum stratum;
  std::vector<std::int32_t> codes;  // of its first row
  std::optional<RoundedSums> sums;
};

// Only a stratum that fails the test needs its rows again, and then the whole part is sorted.
std::vector<StratumSums> settle(const Sorting& part, std::map<Index, Open>& open, Summer& summer) {
  std::optional<Strata> strata;
  std::optional<StrataReader> reader;
  std::vector<StratumSums> result;
  for (auto& entry : open) {
    Open& each = entry.second;
    if (!each.sums) continue;
    Moments moments = summer.settle(*each.sums, [&] {
      if (!strata || !reader) {
        strata.emplace(part.plan, Segment{part.builder, 0, part.rows}, part.first_row_number,
                       part.memory, part.by_cell);
        reader.emplace(part.plan, *strata, part.rows);
      }
      const Stratum& rows = *std::ranges::find(strata->list(), entry.first, &Stratum::number);
      return Segment{*reader, rows.first, rows.rows};
    });
    each.sums.reset();
    if (part.by_cell) put_in_cell(moments, each.codes.data());
    result.push_back({each.stratum.group, each.stratum.fold, std::move(moments)});
  }
  return result;
}

}  // namespace

std::optional<std::vector<StratumSums>> sum_few_strata(const Sorting& part, Summer& summer,
                                                       Job& job) {
  const Plan& plan = part.plan;
  // Labels that a step computes are not known until their rows are read.
  const auto bound = [&] { return Strata::bound(plan, part.builder.labels(), part.by_cell); };
  if (bound() > most_strata) return std::nullopt;
  const Index count = std::max<Index>(1, static_cast<Index>(bound()));
  const Index length = fast_tile_length(plan.width());
  const Index values = std::max(values_in_piece, count * length * plan.width() * 7 / 8);
  if (values > most_values_in_piece || !summer.tries_fast(part.rows / count / 2)) {
    return std::nullopt;
  }
  const Index piece_rows = std::min(part.rows, round_up(values / plan.width(), row_padding));
  Strata piece(plan, piece_rows, part.memory, part.by_cell);
  PieceReader reader(part, piece);
  ScaledTiles tiles(reader, plan.width(), length);
  std::map<Index, Open> open;
  for (Index first = 0; first < part.rows; first += piece_rows) {
    piece.sort({part.builder, first, std::min(piece_rows, part.rows - first)},
               part.first_row_number + first);
    if (bound() > most_strata) return std::nullopt;
    reader.start(first + piece_rows);
    for (const Stratum& stratum : piece.list()) {
      Open& each = open[stratum.number];
      if (!each.sums) {
        const std::int32_t* codes = piece.row(stratum.first).codes;
        each = {stratum,
                {codes, codes + plan.factor_count},
                summer.start({reader, stratum.first, stratum.rows}, part.rows / count)};
      }
      if (each.sums) each.sums->add(tiles, stratum.first, stratum.rows, job);
    }
  }
  return settle(part, open, summer);
}

}  // namespace gramfit
