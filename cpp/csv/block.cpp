#include "csv/block.hpp"

#include <array>
#include <cmath>

#include "columns/errors.hpp"
#include "csv/scanner.hpp"
#include "csv/values.hpp"

namespace gramfit::csv {

const Batch& Block::decode() {
  const Format& format = *format_;
  std::vector<ColumnReader>& readers = memory_->columns;
  readers.resize(format.columns.size());
  const Index most_rows = std::min(place_.records, memory_->text.size() / format.fields);
  for (std::size_t i = 0; i < readers.size(); ++i) {
    readers[i].start(format.columns[i], format.missing, most_rows);
  }

  Splitter splitter(memory_->text.view(), format.separator);
  std::string_view last_label;
  while (splitter.advance()) {
    std::string fault = keep_rows(splitter);
    std::span<const Record> records = splitter.records();
    for (std::size_t i = 0; i < readers.size(); ++i) {
      const Index good = readers[i].read(splitter, records);
      if (good == std::ssize(records)) continue;
      const std::string_view field = splitter.field(records[good], format.columns[i].position);
      fault = locate_byte(field.data()) + ", column " + quote(format.columns[i].name) + ": " +
              quote(bare(field)) + " " + explain(field, format.columns[i]);
      records = records.first(good);
    }
    if (!fault.empty()) throw DataError(fault);
    batch_.rows += std::ssize(records);
    if (!records.empty()) last_label = bare(splitter.field(records.back(), 0));
  }

  for (const ColumnReader& reader : readers) batch_.columns.push_back(reader.view());
  refuse_late_numbers();
  if (place_.is_last) refuse_totals(last_label);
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

// A spreadsheet's row of totals would pass for an observation. Its label alone could be a level's
// name, so it must also be the only row so labelled, and be as large as the rows above it together.
void Block::refuse_totals(std::string_view last_label) const {
  constexpr std::array<std::string_view, 4> labels = {"total", "totals", "grand total", "sum"};
  const std::string_view word = last_label.substr(0, last_label.find(':'));
  const std::string_view text = memory_->text.view();
  if (std::ranges::none_of(labels, [=](auto label) { return same_letters(label, word); })) return;
  Splitter above(text.substr(0, last_label.data() - text.data()), format_->separator);
  while (above.advance()) {
    const auto is_alike = [&](Record row) { return bare(above.field(row, 0)) == last_label; };
    if (std::ranges::any_of(above.records(), is_alike)) return;
  }
  for (const Column& column : batch_.columns) {
    const auto* numbers = std::get_if<NumberColumn>(&column);
    if (numbers == nullptr) continue;
    const std::span values(reinterpret_cast<const double*>(numbers->data), batch_.rows);
    double sum = 0;
    for (const double value : values.first(batch_.rows - 1)) sum += std::isnan(value) ? 0 : value;
    const double slack = 0.01 * std::abs(sum);
    const bool is_whole_file = place_.first_line == format_->first_line;
    if (sum != 0 && (is_whole_file ? std::abs(values.back() - sum) <= slack
                                   : std::abs(values.back()) >= std::abs(sum))) {
      throw DataError(locate_byte(last_label.data()) + ": the row " + quote(last_label) +
                      " holds the totals of the rows above it. Remove it, or rename it if it is "
                      "an observation.");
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
