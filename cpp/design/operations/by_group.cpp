// An operation whose parameters differ from group to group, as those of a basis that each group's
// own rows have placed. Its name is "by_group:" and the operation's. The first argument is the
// number of a row's group. The parameters are the count of groups, and then each one's in turn.
#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "columns/group_runs.hpp"
#include "design/operations/request.hpp"
#include "kernels/panel.hpp"

namespace gramfit::operations {
namespace {

constexpr std::string_view prefix = "by_group:";

void apply_by_group(std::span<const Operation> groups, Columns arguments, Columns results,
                    Index rows) {
  for (const Values result : results) std::fill_n(result.high, round_up(rows, lanes), NAN);
  const Columns inputs = arguments.subspan(1);
  const Index width = std::ssize(inputs) + std::ssize(results);
  Panel panel(rows, width);
  std::fill(panel[0], panel[width], 0);
  std::vector<Values> columns(width);
  for (Index j = 0; j < width; ++j) columns[j].high = panel[j];
  const Columns from = Columns(columns).first(inputs.size());
  const Columns to = Columns(columns).last(results.size());
  const std::span<const double> numbers(arguments[0].high, rows);
  for_each_group(numbers, std::ssize(groups), [&](Index group, std::span<const Index> own) {
    for (std::size_t j = 0; j < from.size(); ++j) {
      for (std::size_t i = 0; i < own.size(); ++i) from[j].high[i] = inputs[j].high[own[i]];
    }
    groups[group].apply(from, to, std::ssize(own));
    for (std::size_t j = 0; j < to.size(); ++j) {
      for (std::size_t i = 0; i < own.size(); ++i) results[j].high[own[i]] = to[j].high[i];
    }
  });
}

}  // namespace

std::optional<Operation> make_by_group(const Request& request) {
  if (!request.name.starts_with(prefix)) return std::nullopt;
  const std::string name(request.name.substr(prefix.size()));
  if (name.starts_with(prefix) || !has_operation(name)) return std::nullopt;
  const Index total = std::ssize(request.parameters) - 1;
  request.require(request.argument_count > 0 && total > 0);
  request.require(request.parameters[0] >= 1 &&
                  request.parameters[0] <= static_cast<double>(total));
  const auto count = static_cast<Index>(request.parameters[0]);
  request.require(total % count == 0);
  auto groups = std::make_shared<std::vector<Operation>>();
  for (Index group = 0; group < count; ++group) {
    const auto own = request.parameters.subspan(1 + (group * (total / count)), total / count);
    groups->push_back(
        make_operation(name, request.argument_count - 1, request.width, {own.begin(), own.end()}));
  }
  return Operation{[groups](Columns arguments, Columns results, Index rows) {
    apply_by_group(*groups, arguments, results, rows);
  }};
}

}  // namespace gramfit::operations
