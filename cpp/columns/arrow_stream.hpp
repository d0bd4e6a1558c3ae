#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "columns/arrow_abi.hpp"
#include "columns/arrow_column.hpp"

namespace gramfit {

struct ArrowField {
  std::string name;
  std::string format;     // of the values, in a dictionary or not
  char index_format = 0;  // of a dictionary's indices
  bool ordered = false;
  std::map<std::string, std::string> metadata;
};

// Reads a producer's batches, which are the rows of a table or else the values of one column.
class ArrowStream {
 public:
  // Takes the stream over from `producer`.
  ArrowStream(ArrowArrayStream& producer, bool is_table);

  const ArrowField& root() const { return root_; }
  const std::vector<ArrowField>& fields() const { return fields_; }

  // A column for each field, of whole batches that hold `least_rows` rows, or all that are left.
  std::vector<ArrowColumn> read(Index least_rows);

 private:
  void check(int status);

  Owned<ArrowArrayStream> stream_;
  bool is_table_;
  bool ended_ = false;
  ArrowField root_;
  std::vector<ArrowField> fields_;
};

}  // namespace gramfit
