// The rules that decide the kind and the decimal mark of values written as text: in files, in
// frames and in the names of folders.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "csv/date_formats.hpp"
#include "csv/tally.hpp"

namespace gramfit::csv {

// What a column holds.
struct Finding {
  Kind kind;
  Kind category_kind;        // under C() and the like, where numerals among words are text
  bool is_doubtful = false;  // there was so little to go on that another file may know better
  bool has_zone = false;     // of times
  std::string unit = {};     // of numbers
};

WordCounts count_words(const Tally& tally, const Options& options);

// Numbers or dates with some stray words are still that, so that the word is reported and does not
// turn the column into a factor. As a category, such numbers are codes, and so text. `values` are
// some as written.
Finding kind_in_file(const Tally& tally, const WordCounts& words, Texts values,
                     const Options& options);

// As in a file, except that plain numerals were made text on purpose, and are a factor. With a
// word or a mark for missing among them, wherever it stands, or spelt like 2,5, they are numbers
// that some reader gave up on.
class KindInFrame {
 public:
  explicit KindInFrame(const Options& options) : options_(options) {}

  // Takes the distinct texts of the next rows, and how often each occurs. True once it is sure.
  bool add(Texts texts, std::span<const Index> counts);
  Finding finding() const;

 private:
  const Options& options_;
  Tally total_;
  std::optional<Finding> settled_;
};

// Of values that are all known, such as the keys of folders: any misfit makes them text.
Finding kind_of_distinct(Texts values);

// A column's own values decide, then the marks in the file's other columns, then its separator.
NumberFormat infer_number_format(const Tally& tally, const Options& options, char separator = ',',
                                 const std::function<std::string()>& marks_elsewhere = {});

// How to read a frame's texts as a file's are read. `examples`, from the column's start, settle the
// decimal mark and the order of day and month. Where they do not, the texts themselves may.
ColumnFormat format_of_texts(Texts texts, Kind kind, const Options& options, Texts examples = {},
                             const std::string& unit = {});

}  // namespace gramfit::csv
