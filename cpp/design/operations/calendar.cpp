// The parts of a date or time, which is given in days since 1970.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <vector>

#include "design/operations/request.hpp"

namespace gramfit::operations {
namespace {

namespace chrono = std::chrono;

constexpr double seconds_in_day = 86'400;
constexpr double most_days = 10'000'000;  // within the years that the library's calendar holds

// The parameters are the instants at which a zone's offset from UTC changes, and then its offsets
// before, between and after them, all in seconds. For UTC they are the one offset 0.
template <typename Part>
Operation of_local_time(const Request& request, Part part) {
  const Index count = std::ssize(request.parameters);
  const auto changes = request.parameters.first(count / 2);
  request.require(count % 2 == 1 && std::ranges::is_sorted(changes));
  const auto is_offset = [](double seconds) { return std::abs(seconds) <= seconds_in_day; };
  request.require(std::ranges::all_of(request.parameters.subspan(count / 2), is_offset));
  const auto function = [part,
                         table = std::vector(request.parameters.begin(), request.parameters.end())](
                            double days) -> double {
    if (!(std::abs(days) <= most_days)) return NAN;
    // As a count of days, 09:00 may have been rounded to just before it.
    const double rounded = days * seconds_in_day;
    const double seconds = std::floor(rounded + (std::abs(rounded) * 0x1p-52));
    const Index change_count = std::ssize(table) / 2;
    const double offset =
        std::upper_bound(table.begin(), table.begin() + change_count, seconds)[change_count];
    const chrono::sys_seconds time{chrono::seconds{static_cast<std::int64_t>(seconds + offset)}};
    const chrono::sys_days day = chrono::floor<chrono::days>(time);
    return static_cast<double>(part(day, time - day));
  };
  return row_by_row<double, 1>(request, function, count);
}

}  // namespace

std::optional<Operation> make_calendar(const Request& request) {
  using chrono::seconds, chrono::sys_days, chrono::year_month_day;
  const auto of_date = [&](auto part) {
    return of_local_time(request, [part](sys_days day, seconds) { return part(day); });
  };
  const std::string_view name = request.name;
  if (name == "year") return of_date([](year_month_day date) { return int{date.year()}; });
  if (name == "month") return of_date([](year_month_day date) { return unsigned{date.month()}; });
  if (name == "day") return of_date([](year_month_day date) { return unsigned{date.day()}; });
  if (name == "weekday") return of_date([](chrono::weekday day) { return day.iso_encoding(); });
  if (name == "hour") {
    return of_local_time(request, [](sys_days, seconds time) { return time / chrono::hours{1}; });
  }
  return std::nullopt;
}

}  // namespace gramfit::operations
