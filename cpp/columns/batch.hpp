// The batch: borrowed, typed columns. Every source ends in one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace gramfit {

using Index = std::ptrdiff_t;

enum class NumberType : std::uint8_t {
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  float32,
  float64,
  long_double,
};

class LabelList;
struct SparseBlock;

// Numbers at any stride and alignment. A value is missing if it is NaN or its validity bit is 0.
struct NumberColumn {
  const std::byte* data = nullptr;
  Index stride = sizeof(double);  // in bytes
  NumberType type = NumberType::float64;
  bool swapped = false;                    // not in this machine's byte order
  const std::uint8_t* validity = nullptr;  // Arrow's bitmap, if any
  Index validity_offset = 0;               // the bit of row 0
  // Nonzero for times, which are read as days. The least int64 is then missing, as in NumPy.
  double ticks_per_day = 0;
  // If not null, the numbers are a column of this, and `type` says only how they were given.
  const SparseBlock* sparse = nullptr;
  std::int32_t sparse_column = 0;

  static NumberColumn of(const double* values) {
    return {.data = reinterpret_cast<const std::byte*>(values)};
  }
};

// Codes into labels that belong to this batch alone. A negative code is missing.
// Labels may repeat and may go unused.
struct LevelColumn {
  const std::int32_t* codes = nullptr;
  const LabelList* labels = nullptr;
};

using Column = std::variant<NumberColumn, LevelColumn>;

struct Batch {
  Index rows = 0;
  std::vector<Column> columns;
  // 0 if a file or a frame starts here. Text gives just a positive number for its later batches.
  Index first_row = 0;
  // Rows in memory that start the table, if this batch is among them.
  std::shared_ptr<const Batch> whole = nullptr;
  Index labelled_total = -1;  // one of the closing rows, if a label calls it a total
};

// A row of totals is looked for among so many last rows, as means and counts may follow it.
inline constexpr Index closing_rows = 6;

// The bits of a row of a 64-bit type, in this machine's byte order.
std::uint64_t read_word(const NumberColumn& column, Index row);

// Converts rows [first, first + count) to float64, with NaN where missing.
void read_numbers(const NumberColumn& column, Index first, Index count, double* out);

}  // namespace gramfit
