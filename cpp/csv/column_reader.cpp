#include "csv/column_reader.hpp"

#include <bit>
#include <cmath>
#include <functional>
#include <limits>

#include "csv/values.hpp"

namespace gramfit::csv {
namespace {

// These two are the usual cases of `bare`, with no branch that a column would take at random.
std::string_view without_spaces(std::string_view field) {
  const int spaces = std::countr_one(top_bits(load<Bytes16>(field.data()) == ' '));
  field.remove_prefix(std::min<std::size_t>(spaces, field.size()));
  while (field.ends_with(' ')) field.remove_suffix(1);
  return field;
}

std::string_view without_quotes(std::string_view field) {
  const char* end = field.data() + field.size();
  const auto quoted = static_cast<std::size_t>(field.size() > 1) &
                      static_cast<std::size_t>(*field.data() == '"') &
                      static_cast<std::size_t>(end[-1] == '"');
  return {field.data() + quoted, field.size() - (2 * quoted)};
}

// The 32 bytes that end with a field, with zeros before it.
std::array<std::uint64_t, 4> last_words(std::string_view field) {
  static constexpr auto ramp = [] {
    std::array<std::uint8_t, 64> bytes{};
    std::fill(bytes.begin() + 32, bytes.end(), 0xff);
    return bytes;
  }();
  std::array<std::uint64_t, 4> words{};
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::size_t offset = field.size() + (8 * i);
    words[i] = load<std::uint64_t>(field.data() + offset - 32) & load<std::uint64_t>(&ramp[offset]);
  }
  return words;
}

}  // namespace

void ColumnReader::start(const ColumnFormat& column, const MissingFormat& missing,
                         Index most_rows) {
  column_ = &column;
  missing_ = &missing;
  rows_ = 0;
  if (column.role == Role::number) {
    values_.resize(std::max(std::ssize(values_), most_rows + word_lanes));
    // While both marks are possible, the fast paths take whole numbers alone.
    point_ = column.numbers.decimals.size() == 1 ? column.numbers.decimals.front() : no_point;
    return;
  }
  codes_.resize(std::max(std::ssize(codes_), most_rows));
  const auto is_integer = [](const std::string& text) { return LabelView::of(text).is_number(); };
  takes_integers_ = (column.kind == Kind::number || column.kind == Kind::text) &&
                    missing.numbers.empty() && std::ranges::none_of(missing.texts, is_integer);
  labels_.clear();
  spellings_.clear();
  code_of_spelling_.clear();
  recent_.assign(std::size_t{1} << recent_bits, {});
}

Index ColumnReader::read(const Splitter& splitter, std::span<const Record> records) {
  const Fields fields = splitter.column(column_->position);
  Index good = 0;
  if (column_->role != Role::number) {
    new_labels_.clear();
    good = read_levels(fields, records);
    if (column_->normalize) normalize_new_labels();
    for (const std::string& label : new_labels_) labels_.push_back(LabelView::of(label));
  } else if (double* out = values_.data() + rows_;
             column_->kind != Kind::number || column_->needs_unit) {
    good = read_values(fields, records, out);
  } else {
    good = read_numbers(fields, records, out);
    for (const double marker : missing_->numbers) {
      std::replace(out, out + good, marker, std::numeric_limits<double>::quiet_NaN());
    }
  }
  rows_ += good;
  return good;
}

Index ColumnReader::read_numbers(Fields fields, std::span<const Record> records, double* out) {
  Decimals decimals(fields.text);
  for (Index first = 0; first < std::ssize(records); first += Decimals::capacity) {
    const auto some =
        records.subspan(first, std::min(Decimals::capacity, std::ssize(records) - first));
    const Index count = std::ssize(some);
    // Stores that miss the cache would hold up all those behind them.
    for (Index i = 0; i < count; i += 8) __builtin_prefetch(out + first + i, 1);
    const auto set_all = [&, fields](auto undress) {
      for (Index i = 0; i < count; ++i) decimals.set(i, undress(fields[some[i]]));
    };
    if (has_padding_) {
      set_all([](auto field) { return without_quotes(without_spaces(field)); });
    } else if (has_quotes_) {
      set_all([](auto field) { return without_quotes(field); });
    } else {
      set_all(std::identity());
    }
    if (decimals.read(count, point_, style_, out + first)) continue;
    if (const Index good = read_declined(fields, some, out + first); good < count)
      return first + good;
  }
  return std::ssize(records);
}

// Tries the NaNs in the widest style, and then one by one. If many needed a wider style than the
// column's, it is kept for the rows to come.
Index ColumnReader::read_declined(Fields fields, std::span<const Record> records, double* out) {
  Decimals decimals(fields.text);
  std::array<Index, Decimals::capacity> rows;
  Index count = 0;
  for (Index row = 0; row < std::ssize(records); ++row) {
    rows[count] = row;
    count += static_cast<Index>(std::isnan(out[row]));
  }
  Index retried = 0;
  for (const Index row : std::span(rows).first(count)) {
    out[row] = std::numeric_limits<double>::quiet_NaN();
    const std::string_view text = bare(fields[records[row]]);
    if (text.empty() || is_among(text, missing_->values)) continue;
    decimals.set(retried, text);
    rows[retried++] = row;
  }
  if (retried == 0) return std::ssize(records);

  std::array<double, Decimals::capacity> values;
  decimals.read(retried, point_, widest_style, values.data());
  const bool widens = 16 * retried > std::ssize(records);
  for (Index i = 0; i < retried; ++i) {
    const std::string_view field = fields[records[rows[i]]];
    if (std::isnan(values[i])) {
      const auto value = value_of(field, *column_, *missing_);
      if (!value) return rows[i];
      values[i] = *value;
    } else if (widens) {
      const DecimalStyle needed = Decimals::style_of(bare(field));
      style_ = {std::max(style_.words, needed.words), style_.has_exponent || needed.has_exponent};
      has_padding_ = has_padding_ || trim(field).size() < field.size();
      has_quotes_ = has_quotes_ || is_quoted(field);
    }
    out[rows[i]] = values[i];
  }
  return std::ssize(records);
}

Index ColumnReader::read_values(Fields fields, std::span<const Record> records, double* out) {
  for (Index row = 0; row < std::ssize(records); ++row) {
    const auto value = value_of(fields[records[row]], *column_, *missing_);
    if (!value) return row;
    out[row] = *value;
  }
  return std::ssize(records);
}

Index ColumnReader::read_levels(Fields fields, std::span<const Record> records) {
  std::int32_t* out = codes_.data() + rows_;
  for (Index row = 0; row < std::ssize(records); ++row) {
    const std::string_view field = fields[records[row]];
    const auto length = static_cast<std::int32_t>(field.size());
    if (length > 32) {
      out[row] = code_of(field);
    } else {
      const auto bytes = last_words(field);
      const std::uint64_t folded = (7 * bytes[0]) + (5 * bytes[1]) + (3 * bytes[2]) + bytes[3];
      Recent& recent =
          recent_[((folded ^ (folded >> 32U)) * 0x9e3779b97f4a7c15U) >> (64 - recent_bits)];
      auto difference = static_cast<std::uint64_t>(recent.length - length);
      for (std::size_t i = 0; i < bytes.size(); ++i) difference |= recent.bytes[i] ^ bytes[i];
      if (difference != 0) {
        recent = {bytes, length, code_of(field)};
      }
      out[row] = recent.code;
    }
    if (out[row] == bad_code) return row;
  }
  return std::ssize(records);
}

std::int32_t ColumnReader::code_of(std::string_view field) {
  const LabelView given = LabelView::of(field);
  const std::int32_t spelling = spellings_.add(given);
  if (spelling < std::ssize(code_of_spelling_)) return code_of_spelling_[spelling];
  if (given.is_number() && takes_integers_ && new_labels_.empty()) {
    code_of_spelling_.push_back(static_cast<std::int32_t>(labels_.size()));
    labels_.push_back(given);
  } else {
    Label label = label_of(field, *column_, *missing_);
    if (label.state == Label::State::bad) return bad_code;
    if (label.state == Label::State::word && column_->strict_in) {
      throw CodesAreText(*column_, label.text);
    }
    const bool is_present = label.state != Label::State::missing;
    const auto code = static_cast<std::int32_t>(labels_.size() + std::ssize(new_labels_));
    code_of_spelling_.push_back(is_present ? code : -1);
    if (is_present) new_labels_.push_back(std::move(label.text));
  }
  return code_of_spelling_[spelling];
}

void ColumnReader::normalize_new_labels() {
  const auto may_change = [this](unsigned char byte) { return byte >= column_->first_unstable; };
  std::vector<std::string*> unstable;
  for (std::string& label : new_labels_) {
    if (std::ranges::any_of(label, may_change)) unstable.push_back(&label);
  }
  if (!unstable.empty()) column_->normalize(unstable);
}

Column ColumnReader::view() const {
  if (column_->role == Role::number) return NumberColumn::of(values_.data());
  return LevelColumn{codes_.data(), &labels_};
}

bool ColumnReader::is_mostly_numbers() const {
  const auto numbers = std::ranges::count_if(labels_.strings(), [](const std::string& label) {
    return parse_number(label, '.') || parse_number(label, ',');
  });
  return numbers > 1 && 2 * numbers > std::ssize(labels_);
}

}  // namespace gramfit::csv
