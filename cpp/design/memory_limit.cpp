#include "design/memory_limit.hpp"

#include <string>

#include "columns/errors.hpp"
#include "columns/with_commas.hpp"
#include "design/plan.hpp"

namespace gramfit {

void refuse_excess_memory(Index numbers, std::initializer_list<NamedCount> causes) {
  if (numbers * Index{sizeof(double)} <= limits::sum_bytes) return;
  std::string sizes;
  for (const NamedCount& cause : causes) {
    sizes += (sizes.empty() ? "" : " and ") + with_commas(cause.count) + " ";
    sizes += cause.noun;
  }
  throw DataError(sizes + " need more than " + std::to_string(limits::sum_bytes >> 30) +
                  " GiB, which is the limit. Use fewer.");
}

}  // namespace gramfit
