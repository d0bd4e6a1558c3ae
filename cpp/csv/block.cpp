#include "csv/block.hpp"

#include <array>

#include "columns/errors.hpp"
#include "csv/scanner.hpp"
#include "csv/values.hpp"

namespace gramfit::csv {
namespace {

// The first field that holds anything.
std::string_view label_of(const Splitter& splitter, Record record) {
  for (Index position = 0; position < record.fields; ++position) {
    if (const auto text = bare(splitter.field(record, position)); !text.empty()) return text;
  }
  return {};
}

constexpr std::string_view end_advice =
    " If the table ends above it, give n_rows= or skip_footer=.";

// Whether a blank line, or one of separators, is just above the line that starts at `start`.
bool is_set_apart(std::string_view text, const char* start, char separator) {
  const std::string_view above = text.substr(0, start - text.data());
  const std::string_view gap =
      above.substr(above.find_last_not_of(std::string{'\r', '\n', ' ', separator}) + 1);
  return std::max(std::ranges::count(gap, '\n'), std::ranges::count(gap, '\r')) > 1;
}

bool names_totals(std::string_view label) {
  constexpr std::array<std::string_view, 4> names = {"total", "totals", "grand total", "sum"};
  const std::string_view word = label.substr(0, label.find(':'));
  return std::ranges::any_of(names, [=](auto name) { return same_letters(name, word); });
}

}  // namespace

const Batch& Block::decode() {
  const Format& format = *format_;
  std::vector<ColumnReader>& readers = memory_->columns;
  readers.resize(format.columns.size());
  const Index most_rows = std::min(place_.records, memory_->text.size() / format.fields);
  for (std::size_t i = 0; i < readers.size(); ++i) {
    readers[i].start(format.columns[i], format.missing, most_rows);
  }

  Splitter splitter(memory_->text.view(), format.separator);
  while (splitter.advance()) {
    std::string fault = keep_rows(splitter);
    std::span<const Record> records = splitter.records();
    for (std::size_t i = 0; i < readers.size(); ++i) {
      const Index good = readers[i].read(splitter, records);
      if (good == std::ssize(records)) continue;
      const std::string_view field = splitter.field(records[good], format.columns[i].position);
      fault = locate_byte(field.data()) + ", column " + quote(format.columns[i].name) + ": " +
              quote(bare(field)) + " " + explain(field, format.columns[i]);
      if (bare(field) == format.columns[i].name ||
          is_set_apart(memory_->text.view(), splitter.line(records[good]).data(),
                       format.separator)) {
        fault += " It may start a second table." + std::string(end_advice);
      }
      records = records.first(good);
    }
    if (!fault.empty()) throw DataError(fault);
    for (Index i = std::max<Index>(0, std::ssize(records) - closing_rows); i < std::ssize(records);
         ++i) {
      if (names_totals(label_of(splitter, records[i]))) batch_.labelled_total = batch_.rows + i;
    }
    batch_.rows += std::ssize(records);
  }

  for (const ColumnReader& reader : readers) batch_.columns.push_back(reader.view());
  refuse_late_numbers();
  batch_.first_row = place_.first_line - format.first_line;
  return batch_;
}

// Leaves the strip's records that are rows, up to the first malformed one, which it describes.
std::string Block::keep_rows(Splitter& splitter) const {
  const Index fields = format_->fields;
  const char* runaway = splitter.runaway_quote();
  std::vector<Record>& records = splitter.records();
  std::string fault;
  const auto is_plain = [&](Record record) {
    return record.fields == fields && splitter.starts_with_value(record);
  };
  auto kept = runaway == nullptr ? std::ranges::find_if_not(records, is_plain) : records.begin();
  for (const Record record : std::span(kept, records.end())) {
    const std::string_view line = splitter.line(record);
    if (runaway != nullptr && runaway < line.data() + line.size()) {
      fault = locate_byte(runaway) + ": a quote opens here and is not closed at the field's end.";
      break;
    }
    // In a table of one column, "" is how writers tell a missing value from a blank line.
    if (splitter.is_empty_from(record, 0) && (fields > 1 || trim(line).empty())) continue;
    if (record.fields != fields &&
        (record.fields < fields || !splitter.is_empty_from(record, fields))) {
      fault = locate_byte(line.data()) + ": expected " + std::to_string(fields) +
              (fields == 1 ? " field" : " fields") + " but found " + std::to_string(record.fields) +
              " in " + quote(line) +
              (record.fields < fields ? ". Complete the row or remove it."
                                      : ". Put quotes around a value that holds the separator.");
      if (is_set_apart(memory_->text.view(), line.data(), format_->separator))
        fault += " It may start a second table.";
      if (record.fields < fields || fault.ends_with("table.")) fault += end_advice;
      break;
    }
    *kept++ = record;
  }
  records.erase(kept, records.end());
  return fault;
}

void Block::refuse_late_numbers() const {
  for (std::size_t i = 0; i < format_->columns.size(); ++i) {
    const ColumnFormat& column = format_->columns[i];
    if (!column.doubtful_word.empty() && memory_->columns[i].is_mostly_numbers()) {
      throw DataError(
          (column.doubtful_line > 0 ? format_->place(column.doubtful_line) : format_->name) +
          ", column " + quote(column.name) + ": " + quote(column.doubtful_word) +
          " is not a number, and further down the column holds numbers. If it marks a "
          "missing value, list it in na_values.");
    }
  }
}

std::string Block::locate(Index row) const {
  Splitter splitter(memory_->text.view(), format_->separator);
  while (splitter.advance()) {
    keep_rows(splitter);
    const std::vector<Record>& records = splitter.records();
    if (row < std::ssize(records)) return locate_byte(splitter.line(records[row]).data());
    row -= std::ssize(records);
  }
  return format_->name;
}

std::string Block::locate_byte(const char* byte) const {
  const char* text = memory_->text.view().data();
  return format_->place(place_.first_line + count_lines(text, byte - text));
}

}  // namespace gramfit::csv
