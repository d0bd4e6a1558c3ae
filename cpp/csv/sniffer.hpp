// Working out how to read each column of a file, from as little of it as settles the matter.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "csv/kinds.hpp"
#include "csv/layout.hpp"

namespace gramfit::csv {

// Most columns are settled by the rows that gave the layout. For the others it looks ahead, in
// stretches of 1 MB.
class Sniffer {
 public:
  // `look_ahead` is the most stretches to look at in a stream, where they stay in memory.
  Sniffer(Content content, Options options, Index look_ahead);

  const std::string& name() const { return content_.name; }
  const Layout& layout() const { return layout_; }

  // Each column's name and position. A nameless one is an index, a gap, or x and a number.
  std::vector<std::pair<std::string, Index>> columns();

  Finding find_kind(Index position);

  // Says that a column is a category, so that numbers further down are no error.
  void declare_category(Index position) { doubtful_words_.erase(position); }

  // Whether a stream has one as far as can be seen. A file is read again if it has one.
  bool has_late_word(Index position);

  // Completes columns that have a name, a position, a kind and a role.
  Format format(std::vector<ColumnFormat> columns);

 private:
  struct Stretch {
    std::string text;
    Sample sample;
  };

  // Shows `is_enough` a tally of the first rows, of the first stretch, and then of each stretch
  // from the start, until it returns true.
  void look_until(Index position, const std::function<bool(const Tally&)>& is_enough);

  Index stretches_needed(Index numbers, Index words) const;
  NumberFormat number_format(Index position, const std::string& unit);
  DateFormat date_format(Index position);
  const std::string& decimal_marks();
  const Tally& first_tally(Index position);
  const Stretch& first_stretch();
  Index line_of(const std::string& word, Index position);

  Content content_;
  Options options_;
  Index look_ahead_;
  Layout layout_;
  std::map<Index, Tally> first_tallies_;
  std::optional<Stretch> first_stretch_;
  std::optional<std::string> decimal_marks_;
  // By position, a word of each text column that has few so far, and no number.
  std::map<Index, std::string> doubtful_words_;
};

}  // namespace gramfit::csv
