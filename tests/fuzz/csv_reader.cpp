// A libFuzzer harness for the text reader. tests/fuzz/csv_reader.sh builds and runs it.
//
// An input is two bytes of settings and then text. Besides what the sanitizers find, it is a
// finding if the size of a block changes a value, or if the vector and scalar parsers disagree.
#include <bit>
#include <cmath>
#include <cstdlib>
#include <optional>

#include "columns/errors.hpp"
#include "csv/decimal.hpp"
#include "csv/sample.hpp"
#include "csv/text_source.hpp"

namespace {

using namespace gramfit;
using namespace gramfit::csv;

void require(bool condition) {
  if (!condition) std::abort();
}

class ShortReads final : public ByteStream {
 public:
  explicit ShortReads(std::string_view text) : rest_(text) {}

  Index read(char* into, Index size) override {
    const std::size_t count = rest_.copy(into, std::min<Index>(size, 37));
    rest_.remove_prefix(count);
    return static_cast<Index>(count);
  }

  Index consumed() const override { return 0; }

 private:
  std::string_view rest_;
};

Format make_format(unsigned settings) {
  const char separator = std::string_view(",;\t ")[settings % 4];
  Format format = {"fuzz", separator, 1 + (settings / 4 % 4), 1, {}, {{"NA", "-9"}, {"NA"}, true}};
  const std::array<NumberFormat, 3> marks = {{{".", "", true}, {",", "", true}, {".,", "", false}}};
  const std::array<std::pair<Kind, Role>, 6> uses = {{{Kind::number, Role::number},
                                                      {Kind::text, Role::level},
                                                      {Kind::date, Role::number},
                                                      {Kind::number, Role::level},
                                                      {Kind::boolean, Role::number},
                                                      {Kind::text, Role::verbatim}}};
  const DateFormat dates = {{"%Y-%m-%d", "%a %b %d %y", "%j %I%p%z"}, {"%d/%m/%Y", "%m/%d/%Y"}};
  for (Index position = 0; position < format.fields; ++position) {
    const auto [kind, role] = uses[((settings / 16) + position) % uses.size()];
    const char* unit = kind == Kind::number && position % 2 == 1 ? "$" : "";
    format.columns.push_back({"c", position, kind, role, marks[settings / 96], unit, false, dates});
  }
  return format;
}

// Every value, row by row, or nothing if the text is refused.
std::optional<std::vector<std::string>> read(std::string_view text, const Format& format,
                                             Index block_bytes) {
  TextSource source(std::make_unique<ShortReads>(text), format, block_bytes);
  std::vector<std::string> values;
  try {
    while (const auto part = source.next(1)) {
      const Batch& batch = part->decode();
      for (Index row = 0; row < batch.rows; ++row) {
        for (const Column& column : batch.columns) {
          if (const auto* levels = std::get_if<LevelColumn>(&column)) {
            const std::int32_t code = levels->codes[row];
            require(code < levels->labels->size());
            values.push_back(code < 0 ? "" : (*levels->labels)[code]);
          } else {
            double value = 0;
            read_numbers(std::get<NumberColumn>(column), row, 1, &value);
            values.push_back(std::isnan(value) ? "" : number_label(value));
          }
        }
      }
      if (batch.rows > 0) require(part->locate(batch.rows - 1).starts_with("fuzz, line "));
    }
  } catch (const DataError&) {
    return {};
  }
  return values;
}

void compare_parsers(const Sample& sample) {
  for (const Sample::Row& row : sample.rows()) {
    for (const std::string_view field : sample.fields(row)) {
      const std::optional<double> expected = parse_number(field, '.');
      for (unsigned style = 0; style < 6; ++style) {
        Decimals decimals(field.data());
        decimals.set(0, field);
        std::array<double, word_lanes> values{};
        if (!decimals.read(1, '.', {1 + (style / 2), style % 2 == 1}, values.data())) continue;
        require(expected &&
                std::bit_cast<std::uint64_t>(*expected) == std::bit_cast<std::uint64_t>(values[0]));
      }
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2) return 0;
  const Format format = make_format(data[0]);
  const std::string_view text(reinterpret_cast<const char*>(data) + 2, size - 2);

  const Sample sample(text, format.separator, 16);
  for (const Sample::Row& row : sample.rows()) {
    require(row.offset < row.end && row.end <= std::ssize(text));
    require(std::ssize(sample.shape(row, format.missing.values)) == row.fields);
  }
  require(sample.tally(0, 0, 16).numbers <= std::ssize(sample.rows()));
  compare_parsers(sample);

  try {
    require(read(text, format, 1 + data[1]) == read(text, format, 1 << 14));
  } catch (const DataError&) {
    return 0;
  }
  return 0;
}
