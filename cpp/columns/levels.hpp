#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "columns/batch.hpp"

namespace gramfit {

// Numbers distinct labels from 0, in the order met.
class LevelTable {
 public:
  std::int32_t add(std::string_view label);
  std::int32_t find(std::string_view label) const;  // -1 if absent
  const std::vector<std::string>& labels() const { return labels_; }
  Index size() const { return std::ssize(labels_); }
  void clear();

 private:
  // Part of its label's hash spares most probes a look at the label.
  struct Slot {
    std::int32_t code = -1;
    std::uint32_t hash = 0;
  };

  std::size_t slot_of(std::string_view label, std::uint32_t hash) const;
  void grow();

  std::vector<std::string> labels_;
  std::vector<Slot> slots_;
};

// The one label of a numeric level: whole numbers in full, others in their shortest spelling.
std::string number_label(double value);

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
