#include "csv/column_reader.hpp"

#include <bit>
#include <limits>

#include "csv/decimal.hpp"
#include "csv/values.hpp"

namespace gramfit::csv {

void ColumnReader::start(const ColumnFormat& column, const MissingFormat& missing,
                         Index most_rows) {
  column_ = &column;
  missing_ = &missing;
  rows_ = 0;
  if (column.role == Role::number) {
    values_.resize(std::max(std::ssize(values_), most_rows));
    // While both marks are possible, the fast paths take whole numbers alone.
    point_ = column.numbers.decimals.size() == 1 ? column.numbers.decimals.front() : '\n';
    return;
  }
  codes_.resize(std::max(std::ssize(codes_), most_rows));
  labels_.clear();
  spellings_.clear();
  code_of_spelling_.clear();
  recent_.assign(std::size_t{1} << recent_bits, {});
}

Index ColumnReader::read(const Splitter& splitter, std::span<const Record> records) {
  Index good = 0;
  if (column_->role != Role::number) {
    good = read_levels(splitter, records);
  } else if (double* out = values_.data() + rows_; column_->kind != Kind::number) {
    good = read_values(splitter, records, out);
  } else {
    // Every path gives the same bits, so the choice may follow what the last strip held.
    long_numbers_ = 0;
    good = expects_short_ ? read_numbers<true>(splitter, records, out)
                          : read_numbers<false>(splitter, records, out);
    expects_short_ = expects_short_ && 4 * long_numbers_ <= good;
    for (const double marker : missing_->numbers) {
      std::replace(out, out + good, marker, std::numeric_limits<double>::quiet_NaN());
    }
  }
  rows_ += good;
  return good;
}

template <bool Short>
Index ColumnReader::read_numbers(const Splitter& splitter, std::span<const Record> records,
                                 double* out) {
  const Fields fields = splitter.column(column_->position);
  const char point = point_;
  for (Index row = 0; row < std::ssize(records); ++row) {
    const std::string_view field = fields[records[row]];
    const bool is_read = Short ? read_short_decimal(field, point, out[row])
                               : read_long_decimal(bare(field), point, out[row]);
    if (!is_read) [[unlikely]] {
      if (!read_unusual_number(field, out[row])) return row;
    }
  }
  return std::ssize(records);
}

[[gnu::noinline]] bool ColumnReader::read_unusual_number(std::string_view field, double& value) {
  if (read_long_decimal(bare(field), point_, value)) {
    ++long_numbers_;
    return true;
  }
  const auto parsed = value_of(field, *column_, *missing_);
  value = parsed.value_or(0);
  return parsed.has_value();
}

Index ColumnReader::read_values(const Splitter& splitter, std::span<const Record> records,
                                double* out) {
  const Fields fields = splitter.column(column_->position);
  for (Index row = 0; row < std::ssize(records); ++row) {
    const auto value = value_of(fields[records[row]], *column_, *missing_);
    if (!value) return row;
    out[row] = *value;
  }
  return std::ssize(records);
}

Index ColumnReader::read_levels(const Splitter& splitter, std::span<const Record> records) {
  const Fields fields = splitter.column(column_->position);
  std::int32_t* out = codes_.data() + rows_;
  for (Index row = 0; row < std::ssize(records); ++row) {
    const std::string_view field = fields[records[row]];
    const auto length = static_cast<std::int32_t>(field.size());
    if (length > 16) {
      out[row] = code_of(field);
    } else {
      const auto bytes = std::bit_cast<std::array<std::uint64_t, 2>>(
          load<Bytes16>(field.data() + length - 16) & decimal::last_bytes(length));
      const std::uint64_t folded = (3 * bytes[0]) + bytes[1];
      Recent& recent =
          recent_[((folded ^ (folded >> 32U)) * 0x9e3779b97f4a7c15U) >> (64 - recent_bits)];
      if (recent.length != length || recent.bytes[0] != bytes[0] || recent.bytes[1] != bytes[1]) {
        recent = {bytes, length, code_of(field)};
      }
      out[row] = recent.code;
    }
    if (out[row] == bad_code) return row;
  }
  return std::ssize(records);
}

std::int32_t ColumnReader::code_of(std::string_view field) {
  const std::int32_t spelling = spellings_.add(field);
  if (spelling == std::ssize(code_of_spelling_)) {
    Label label = label_of(field, *column_, *missing_);
    if (label.state == Label::State::bad) return bad_code;
    const bool is_present = label.state == Label::State::present;
    code_of_spelling_.push_back(is_present ? static_cast<std::int32_t>(labels_.size()) : -1);
    if (is_present) labels_.push_back(std::move(label.text));
  }
  return code_of_spelling_[spelling];
}

Column ColumnReader::view() const {
  if (column_->role == Role::number) return NumberColumn::of(values_.data());
  return LevelColumn{codes_.data(), &labels_};
}

bool ColumnReader::is_mostly_numbers() const {
  const auto numbers = std::ranges::count_if(labels_, [](const std::string& label) {
    return parse_number(label, '.') || parse_number(label, ',');
  });
  return numbers > 1 && 2 * numbers > std::ssize(labels_);
}

}  // namespace gramfit::csv
