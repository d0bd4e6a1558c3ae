#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "columns/label_list.hpp"

namespace gramfit {

// Numbers distinct labels from 0, in the order met. Whole numbers that lie close together are
// looked up in a plain array, and all else is hashed. Many labels are several times faster in one
// call than one by one, since their reads from memory then overlap.
class LevelTable {
 public:
  std::int32_t add(LabelView label);
  std::int32_t add(std::string_view text) { return add(LabelView::of(text)); }

  // The code here of each label of a list, or of the `chosen` ones. What the entries of a
  // dictionary turned into is remembered for the next list of its entries.
  std::vector<std::int32_t> add_each(const LabelList& list);
  std::vector<std::int32_t> add_each(const LabelList& list, std::span<const std::int32_t> chosen);

  // Write a code for each label. `coming` counts these and those that will follow at once.
  void add_each(std::span<const LabelView> labels, std::int32_t* codes, Index coming);
  void add_each(std::span<const std::int64_t> numbers, std::int32_t* codes, Index coming);

  // -1 if absent. Threads may share these.
  std::int32_t find(LabelView label) const;
  std::int32_t find(std::string_view text) const { return find(LabelView::of(text)); }
  std::vector<std::int32_t> find_each(const LabelList& list) const;

  const LabelList& labels() const& { return labels_; }
  LabelList labels() && { return std::move(labels_); }
  Index size() const { return labels_.size(); }
  void clear();

 private:
  // Part of its label's hash spares most probes a look at the label.
  struct Slot {
    std::int32_t code = -1;
    std::uint32_t hash = 0;
  };
  using Codes = std::vector<std::int32_t, LineAllocator<std::int32_t>>;

  bool is_hashed(LabelView label) const { return !label.is_number() || by_number_.empty(); }
  std::uint64_t offset_of(std::int64_t number) const {
    return static_cast<std::uint64_t>(number) - first_number_;
  }
  void admit_numbers(std::int64_t least, std::int64_t most, Index coming);
  void hash_numbers();
  void reserve_slots(Index more);
  std::size_t slot_of(LabelView label, std::uint32_t hash) const;
  std::int32_t find(LabelView label, std::uint32_t hash) const;
  std::int32_t add_admitted(LabelView label, std::uint32_t hash);
  void hash_and_fetch(std::span<const LabelView> labels, std::uint32_t* hashes) const;
  std::vector<std::int32_t> add_chosen(const LabelList& list, std::span<const std::int32_t> chosen);

  LabelList labels_;
  std::vector<Slot, LineAllocator<Slot>> slots_;
  Index slots_used_ = 0;

  Codes by_number_;  // empty while numbers are hashed
  std::uint64_t first_number_ = 0;
  std::int64_t least_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t most_ = LabelView::no_number;
  Index first_unhashed_ = 0;  // the numbers of earlier codes are in the slots too

  std::shared_ptr<const LabelList> dictionary_;
  Codes by_entry_;
};

// A level column that owns its codes and labels.
struct LevelBuffer {
  // Labels rows [first, first + count) by value, 64-bit integers exactly. Replaces the codes,
  // and keeps the labels of earlier calls.
  void encode(const NumberColumn& column, Index first, Index count);
  LevelColumn view() const { return {codes.data(), &table.labels()}; }

  std::vector<std::int32_t> codes;
  LevelTable table;
};

}  // namespace gramfit
