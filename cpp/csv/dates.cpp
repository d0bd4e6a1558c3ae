#include "csv/dates.hpp"

#include <array>
#include <chrono>
#include <cstdint>
#include <span>

#include "csv/field.hpp"

namespace gramfit::csv {
namespace {

constexpr std::array<std::string_view, 12> month_names = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
constexpr std::array<std::string_view, 7> day_names = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

class DateReader {
 public:
  explicit DateReader(std::string_view text) : rest_(text) {}

  std::optional<double> read(std::string_view pattern) {
    if (!match(pattern)) return {};
    if (!rest_.empty() && (has_time_ || !time_of_day() || !rest_.empty())) return {};
    namespace chrono = std::chrono;
    const auto date = chrono::year(year_) / month_ / day_;
    if (!date.ok() || (day_of_year_ == 366 && !date.year().is_leap())) return {};
    const std::int64_t days = chrono::sys_days(date).time_since_epoch().count() + day_of_year_ - 1;
    const int hour = half_of_day_ < 0 ? hour_ : (hour_ % 12) + (12 * half_of_day_);
    const std::int64_t minutes = (((days * 24) + hour) * 60) + minute_ - zone_minutes_;
    // One division of whole ticks gives the same bits as a timestamp column of another source.
    const auto microseconds = static_cast<double>(((minutes * 60) + second_) * 1'000'000);
    return (microseconds + (nanoseconds_ / 1e3)) / 86'400e6;
  }

  bool has_zone() const { return has_zone_; }

 private:
  bool match(std::string_view pattern) {
    // Spelt out, the commonest pattern compiles to straight code.
    if (pattern == "%Y-%m-%d") {
      return directive('Y') && take('-') && directive('m') && take('-') && directive('d');
    }
    for (std::size_t i = 0; i < pattern.size(); ++i) {
      if (pattern[i] == '%' && i + 1 < pattern.size()) {
        if (!directive(pattern[++i])) return false;
      } else if (!take(pattern[i])) {
        return false;
      } else if (pattern[i] == ' ') {
        rest_ = trim(rest_);
      }
    }
    return true;
  }

  [[gnu::always_inline]] bool directive(char letter) {
    int ignored = 0;
    switch (letter) {
      case 'Y':
        return number(4, 4, 1, 9999, year_);
      case 'y':
        if (!number(2, 2, 0, 99, year_)) return false;
        year_ += year_ < 69 ? 2000 : 1900;
        return true;
      case 'm':
        return number(1, 2, 1, 12, month_);
      case 'd':
        return number(1, 2, 1, 31, day_);
      case 'j':
        return number(1, 3, 1, 366, day_of_year_);
      case 'b':
      case 'B':
        return name(month_names, month_);
      case 'a':
      case 'A':
        return name(day_names, ignored);
      case 'H':
      case 'I':
        has_time_ = true;
        return number(1, 2, 0, 23, hour_);
      case 'M':
        return number(1, 2, 0, 59, minute_);
      case 'S':
        return number(1, 2, 0, 60, second_);
      case 'f':
        return fraction();
      case 'p':
        return half_of_day();
      case 'z':
        return zone();
      default:
        return take(letter);
    }
  }

  bool time_of_day() {
    take(',');
    if (!take('t') && !take(' ')) return false;
    rest_ = trim(rest_);
    if (!directive('H') || !take(':') || !directive('M')) return false;
    if (take(':') && (!directive('S') || ((take('.') || take(',')) && !fraction()))) return false;
    take(' ');
    if (half_of_day()) take(' ');
    return rest_.empty() || zone();
  }

  bool take(char wanted) {
    if (rest_.empty() || lower_case(rest_.front()) != lower_case(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool take(std::string_view wanted) {
    if (!same_letters(rest_.substr(0, wanted.size()), wanted)) return false;
    rest_.remove_prefix(wanted.size());
    return true;
  }

  [[gnu::always_inline]] bool number(std::size_t fewest, std::size_t most, int least, int greatest,
                                     int& value) {
    std::size_t digits = 0;
    int total = 0;
    for (; digits < std::min(most, rest_.size()) && is_digit(rest_[digits]); ++digits) {
      total = (10 * total) + (rest_[digits] - '0');
    }
    rest_.remove_prefix(digits);
    value = total;
    return digits >= fewest && total >= least && total <= greatest;
  }

  // A whole name or its first three letters, or four as in "Sept". Counts from 1.
  bool name(std::span<const std::string_view> names, int& value) {
    const auto found = std::ranges::find_if(names, [this](std::string_view whole) {
      return take(whole) || take(whole.substr(0, 4)) || take(whole.substr(0, 3));
    });
    value = static_cast<int>(found - names.begin()) + 1;
    return found != names.end();
  }

  bool fraction() {
    constexpr std::size_t places = 9;
    const std::size_t before = rest_.size();
    if (!number(1, places, 0, 999'999'999, nanoseconds_)) return false;
    for (std::size_t digits = before - rest_.size(); digits < places; ++digits) nanoseconds_ *= 10;
    return true;
  }

  bool half_of_day() {
    if (hour_ > 12) return false;
    if (take("am")) half_of_day_ = 0;
    if (take("pm")) half_of_day_ = 1;
    return half_of_day_ >= 0;
  }

  bool zone() {
    const bool is_named = take('z') || take("utc") || take("gmt");
    const bool is_west = take('-');
    const bool has_offset = is_west || take('+');
    has_zone_ = is_named || has_offset;
    if (!has_offset) return is_named;
    int hours = 0;
    int minutes = 0;
    if (!number(2, 2, 0, 23, hours)) return false;
    if ((take(':') || (!rest_.empty() && is_digit(rest_[0]))) && !number(2, 2, 0, 59, minutes)) {
      return false;
    }
    zone_minutes_ = (is_west ? -1 : 1) * ((60 * hours) + minutes);
    return true;
  }

  std::string_view rest_;
  int year_ = 1970;
  int month_ = 1;
  int day_ = 1;
  int day_of_year_ = 1;
  int hour_ = 0;
  int minute_ = 0;
  int second_ = 0;
  int nanoseconds_ = 0;
  int half_of_day_ = -1;
  int zone_minutes_ = 0;
  bool has_time_ = false;
  bool has_zone_ = false;
};

}  // namespace

std::optional<double> parse_date(std::string_view text, std::string_view pattern) {
  return DateReader(text).read(pattern);
}

std::optional<double> parse_date(std::string_view text, const DateFormat& format) {
  for (const std::string& pattern : format.patterns) {
    if (const auto days = parse_date(text, pattern)) return days;
  }
  std::optional<double> agreed;
  for (const std::string& pattern : format.rivals) {
    const auto days = parse_date(text, pattern);
    if (days && agreed && *days != *agreed) return {};
    if (days) agreed = days;
  }
  return agreed;
}

bool has_zone(std::string_view text, const DateFormat& format) {
  const auto finds_zone = [text](const std::string& pattern) {
    DateReader reader(text);
    return reader.read(pattern) && reader.has_zone();
  };
  return std::ranges::any_of(format.patterns, finds_zone) ||
         std::ranges::any_of(format.rivals, finds_zone);
}

}  // namespace gramfit::csv
