#include "accumulate/total_row.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>
#include <span>
#include <string_view>

namespace gramfit {
namespace {

// Evidence multiplies. Two columns of 1 to 5 above 15 just pass, and one of them alone does not.
constexpr double enough_evidence = 600;
constexpr double evidence_of_label = 200;
constexpr double most_error = 0.05;  // of a rounded total, relative to its size

// What else the rows above a total may hold, and how much less that is to be expected.
struct Arrangement {
  Index summary_rows;  // of means or counts, next to the total
  double copies;       // 2 if there are subtotals
  double prior;
};
constexpr auto arrangements =
    std::to_array<Arrangement>({{0, 1, 1}, {1, 1, 0.01}, {2, 1, 0.01}, {0, 2, 0.01}});

double or_zero(double value) { return std::isnan(value) ? 0 : value; }

// With the running value first, std::max and std::min pass over NaN.
double largest_of(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

// The place of the last decimal digit that is not 0, such as 0.01 for 1.25.
double last_place(double value, bool is_float32) {
  std::array<char, 32> text{};
  const char* end = std::to_chars(text.data(), text.data() + text.size(), std::abs(value),
                                  std::chars_format::scientific, is_float32 ? 5 : 11)
                        .ptr;
  const std::string_view number(text.data(), end - text.data());
  const std::size_t mark = number.find('e');
  int exponent = 0;
  std::from_chars(text.data() + mark + (number[mark + 1] == '+' ? 2 : 1), end, exponent);
  const auto decimals = static_cast<int>(number.find_last_not_of('0', mark - 1)) - 1;
  return std::pow(10.0, exponent - decimals);
}

// The largest number of which all the neighbours are multiples, or 0 if they are not rounded.
double spacing_of(const CandidateColumn& column) {
  double place = HUGE_VAL;
  for (const double value : column.neighbours) {
    if (std::isnormal(value)) place = std::min(place, last_place(value, column.is_float32));
  }
  if (!(largest_of(column.neighbours) / place < 1e15)) return 0;
  long long divisor = 0;
  for (const double value : column.neighbours) {
    divisor = std::gcd(divisor, std::llround(or_zero(value) / place));
  }
  return divisor == 0 ? 0 : place * static_cast<double>(divisor);
}

// In a doubling series every value is the sum of those before it, and Fibonacci's is much alike.
// So a match counts for nothing if the value continues steady growth, and for little if it nearly
// does.
double discount_for_growth(const CandidateColumn& column) {
  const std::vector<double>& before = column.neighbours;
  const double ratio = column.value / before[0];
  if (before.size() < 3 || !(ratio < 2.5)) return 1;
  const auto change = [&](Index i) { return std::abs((before[i] / before[i + 1] / ratio) - 1); };
  if (change(0) < 0.05) return 0;
  return change(0) < 0.3 && change(1) < 0.3 ? 0.02 : 1;
}

struct Match {
  const CandidateColumn* column;
  double window;    // the width of the range of values that would have matched as well
  double evidence;  // 0 if the value is not the sum
};

Match match_sum(const CandidateColumn& column, double sum, Index rows, bool is_labelled) {
  const double size = std::abs(column.value);
  const double error = std::abs(column.value - sum);
  const double largest = largest_of(column.neighbours);
  if (!std::isnormal(size) || !(error <= most_error * size) ||
      std::ranges::count_if(column.neighbours, [](double x) { return std::abs(x) > 0; }) < 2) {
    return {};
  }
  const double discount = discount_for_growth(column);
  if (discount == 0) return {};
  const double noise = (column.is_float32 ? 1e-5 : 1e-9) * std::max(size, largest);
  const double spacing = spacing_of(column);
  // The zeros at the end of a whole number are taken for rounding after three digits.
  const double third_digit = std::pow(10.0, std::floor(std::log10(size)) - 2);
  const double place = error <= noise ? 0
                                      : std::min(last_place(column.value, column.is_float32),
                                                 std::max(1.0, third_digit));
  // Four standard deviations of the sum of the cells' rounding errors.
  const double rounding = (place / 2) + (1.2 * spacing * std::sqrt(static_cast<double>(rows)));
  if (error > std::max(noise + rounding, is_labelled ? 0.01 * size : 0)) return {};
  const double window = (2 * error) + std::max({spacing, place, noise});
  const double prominence = std::min(size / largest * (size / largest), 10.0);
  const double prior = error <= noise ? 1 : 0.25;  // most totals are exact
  return {&column, window, std::max(1.0, size / window * prominence * discount * prior)};
}

// What a match adds to another. Of two proportional columns, the second adds nothing.
double further_evidence(const Match& match, const Match& known, Index rows) {
  const std::vector<double>& own = match.column->neighbours;
  const double slope = match.column->value / known.column->value;
  double squares = 0;
  for (std::size_t i = 0; i < own.size(); ++i) {
    const double residual = or_zero(own[i]) - (slope * or_zero(known.column->neighbours[i]));
    squares += residual / match.window * (residual / match.window);
  }
  const double spread =
      std::sqrt(squares * static_cast<double>(rows) / static_cast<double>(own.size()));
  return std::clamp(5 * spread, 1.0, match.evidence);
}

// The evidence of a column that is not a sum: above 1 for a count or a mean, and else below it.
double other_evidence(const CandidateColumn& column, double sum, Index rows) {
  constexpr double most = 5;
  const double value = column.value;
  const auto count = static_cast<double>(rows);
  if (std::isnan(value)) return 1;
  const bool numbers_rows = std::abs(value - column.neighbours[0]) == 1;
  if (value == count) return numbers_rows ? 1 : most;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const double each : column.neighbours) {
    low = std::min(low, each);
    high = std::max(high, each);
  }
  const double place =
      std::isnormal(value) ? std::min(1.0, last_place(value, column.is_float32)) : 0;
  if (std::abs(value - (sum / count)) <= (place / 2) + (1e-9 * (high - low))) {
    return high > low ? std::min(most, 1 + ((high - low) / place)) : 1;
  }
  return low <= value && value <= high ? 0.5 : 0.25;  // within the range, it may be a rate
}

double evidence(const CandidateRow& row, Index rows, const std::function<double(Index)>& sum) {
  const auto match = [&](Index j) {
    return match_sum(row.columns[j], sum(j), rows, row.is_labelled_total);
  };
  const Index width = std::ssize(row.columns);
  bool has_prominent_sum = false;
  for (Index j = 0; j < width && !has_prominent_sum; ++j) {
    const CandidateColumn& column = row.columns[j];
    has_prominent_sum =
        std::abs(column.value) > least_prominence(rows) * largest_of(column.neighbours) &&
        match(j).evidence > 0;
  }
  if (!has_prominent_sum) return 0;

  std::vector<Match> matches;
  double in_favour = 1;
  double log_against = 0;
  for (Index j = 0; j < width; ++j) {
    if (const Match found = match(j); found.evidence > 0) {
      matches.push_back(found);
    } else {
      const double other = other_evidence(row.columns[j], sum(j), rows);
      in_favour = std::max(in_favour, other);
      log_against += std::log(std::min(other, 1.0));
    }
  }
  const Match& weakest = *std::ranges::min_element(matches, {}, &Match::evidence);
  double log_total = std::log(weakest.evidence * (log_against < 0 ? 0.2 : in_favour)) + log_against;
  for (const Match& each : matches) {
    if (&each != &weakest) log_total += std::log(further_evidence(each, weakest, rows));
  }
  return std::exp(log_total) * (row.is_labelled_total ? evidence_of_label : 1);
}

}  // namespace

double least_prominence(Index rows) {
  return std::clamp(std::sqrt(static_cast<double>(rows)) / 20, 1.02, 4.0);
}

bool is_near_sum(double value, double sum, double nearest, double next_nearest) {
  const std::array skipped{0.0, or_zero(nearest), or_zero(nearest) + or_zero(next_nearest)};
  return std::ranges::any_of(arrangements, [&](const Arrangement& arrangement) {
    const double expected = (sum - skipped[arrangement.summary_rows]) / arrangement.copies;
    return std::abs(value - expected) <= most_error * std::abs(value);
  });
}

bool is_total_row(const CandidateRow& row, Index rows, const std::function<double(Index)>& sum) {
  const Index least_rows = row.is_labelled_total ? 2 : 3;
  return std::ranges::any_of(arrangements, [&](const Arrangement& arrangement) {
    const Index skipped = arrangement.summary_rows;
    if (std::ssize(row.columns[0].neighbours) - skipped < least_rows) return false;
    const auto sum_of_data = [&](Index j) {
      double rest = sum(j);
      for (Index i = 0; i < skipped; ++i) rest -= or_zero(row.columns[j].neighbours[i]);
      return rest / arrangement.copies;
    };
    return arrangement.prior * evidence(row, rows - skipped, sum_of_data) >= enough_evidence;
  });
}

}  // namespace gramfit
