#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "columns/arrow_abi.hpp"
#include "columns/encoded_text.hpp"

namespace gramfit {

// One column of consecutive Arrow batches. Each reader takes rows [first, first + count), sees
// through a dictionary to its values, and may run beside the others.
class ArrowColumn {
 public:
  // `format` is that of the values. `index_format` is that of a dictionary's indices, or 0.
  ArrowColumn(std::string format, char index_format);

  // Adds `length` rows of `array` from `offset`, which counts beyond the array's own offset.
  void append(std::shared_ptr<const ArrowArray> array, Index offset, Index length);

  Index rows() const { return starts_.back(); }
  bool may_be_missing(Index first, Index count) const;
  void find_missing(Index first, Index count, bool* out) const;

  // Values of `width` bytes each where they lie side by side in one batch, or else null.
  const std::byte* borrow(Index first, Index count, Index width) const;

  // Values of `width` bytes each. A boolean becomes a byte. What a missing row holds is arbitrary.
  void copy(Index first, Index count, Index width, std::byte* out) const;

  EncodedText encode_text(Index first, Index count) const;

  // The text of each row in turn, or null if one is missing.
  std::shared_ptr<LabelList> texts() const;

  // The values of each batch's dictionary.
  std::vector<ArrowColumn> dictionaries() const;

 private:
  // A dictionary's text, which is copied once for all the batches that share it.
  struct Dictionary {
    std::once_flag copied;
    std::shared_ptr<const LabelList> labels;
  };

  struct Piece {
    std::shared_ptr<const ArrowArray> array;
    Index offset;  // of its first row in the array's buffers
    std::shared_ptr<Dictionary> dictionary;
  };

  // Calls `visit(array, offset in its buffers, rows, rows done before)` for each batch.
  template <typename Visit>
  void for_each_piece(Index first, Index count, Visit visit) const;

  // Where the row's value is in the buffers of the array or its dictionary; -1 if it is missing.
  Index value_position(const ArrowArray& array, Index position) const;

  const Piece& piece_at(Index row) const;
  ArrowColumn dictionary_of(const Piece& piece) const;

  // Null unless the rows share a dictionary that is worth copying.
  std::shared_ptr<const LabelList> shared_dictionary(Index first, Index count) const;
  EncodedText encode_indices(std::shared_ptr<const LabelList> dictionary, Index first,
                             Index count) const;

  std::string format_;
  char index_format_;
  std::vector<Piece> pieces_;
  std::vector<Index> starts_{0};
};

}  // namespace gramfit
