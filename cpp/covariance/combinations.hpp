#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/buffer.hpp"
#include "kernels/simd.hpp"

namespace gramfit {

// For each of some columns, a code for each row.
using CodeColumns = std::vector<std::vector<std::int32_t>>;

// Numbers the combinations of some columns of codes from 0, in the order met. A lone column's codes
// stand as they are. It is made for nearly as many combinations as rows.
class Combinations {
 public:
  explicit Combinations(Index columns) : pairs_(columns - 1) {}

  std::vector<std::int32_t> add(CodeColumns codes);
  Index size() const { return size_; }
  CodeColumns codes() const;

 private:
  // Joins the number so far and one more code. A slot holds its key, so a row costs one cache miss.
  struct Pairs {
    struct Slot {
      std::int32_t first = 0;
      std::int32_t second = 0;
      std::int32_t count = 0;  // of the pairs up to this one; 0 if the slot is empty
    };

    // Replaces each of `firsts` by its pair's number.
    void add(std::span<std::int32_t> firsts, std::span<const std::int32_t> seconds);
    void make_room(Index more);
    std::size_t home(std::int32_t first, std::int32_t second) const;
    Slot& find(std::int32_t first, std::int32_t second);

    std::vector<Slot, LineAllocator<Slot>> slots;
    std::vector<std::int32_t> first_codes;
    std::vector<std::int32_t> second_codes;
  };

  std::vector<Pairs> pairs_;
  Index size_ = 0;
};

}  // namespace gramfit
