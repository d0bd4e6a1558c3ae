#pragma once

#include <string>
#include <vector>

#include "columns/errors.hpp"
#include "columns/levels.hpp"

namespace gramfit {

// Turns the codes of one list of labels into those of a table. A label joins the table when it is
// first asked for, so one that occurs only in dropped rows never does.
class Recoder {
 public:
  Recoder(const LabelList& from, LevelTable& to, const std::string& name, Index limit)
      : from_(&from), to_(&to), name_(&name), limit_(limit), codes_(from.size(), -1) {}

  std::int32_t operator()(std::int32_t code) {
    std::int32_t& known = codes_[code];
    if (known >= 0) return known;
    known = to_->add(from_->view(code));
    if (known < limit_) return known;
    throw DataError(quote(*name_) + " has more than " + std::to_string(limit_) +
                    " distinct values, which is the limit. If it identifies rows, leave it out, "
                    "as in 'y ~ . - id'. Otherwise merge its rare values.");
  }

 private:
  const LabelList* from_;
  LevelTable* to_;
  const std::string* name_;
  Index limit_;
  std::vector<std::int32_t> codes_;
};

}  // namespace gramfit
