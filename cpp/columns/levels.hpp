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
  std::size_t slot_of(std::string_view label) const;

  std::vector<std::string> labels_;
  std::vector<std::int32_t> slots_;
};

// The one label of a numeric level: whole numbers in full, others in their shortest spelling.
std::string number_label(double value);

// A level column that owns its codes and labels.
struct LevelBuffer {
  std::vector<std::int32_t> codes;
  LevelTable table;

  // Labels rows [first, first + count) by value, 64-bit integers exactly. Replaces the codes,
  // and keeps the labels of earlier calls.
  void encode(const NumberColumn& column, Index first, Index count);
  LevelColumn view() const { return {codes.data(), &table.labels()}; }
};

}  // namespace gramfit
