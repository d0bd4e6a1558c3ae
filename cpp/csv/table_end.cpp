#include "csv/table_end.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "csv/amounts.hpp"
#include "csv/header.hpp"

namespace gramfit::csv {
namespace {

// A line of notes has no numeral, and could not be read as a row. A row that is cut short or
// mistyped must not pass for one, so it also stands apart or reads like a note.
bool starts_notes(std::string_view shape, const Sample& line, bool is_set_apart,
                  std::string_view typical) {
  if (!shape.starts_with('w')) return false;
  bool is_misfit =
      shape.size() < used_part(typical).size() || used_part(shape).size() > typical.size();
  for (Index i = 0; i < std::min(std::ssize(shape), std::ssize(typical)); ++i) {
    is_misfit =
        is_misfit || (shape[i] == 'w' && typical[i] == 'n' && !is_placeholder(line.value(0, i)));
  }
  const std::string_view text = line.value(0, 0);
  const bool is_marked = text.find(": ") != std::string_view::npos ||
                         std::string_view("#*(").find(text.front()) != std::string_view::npos;
  const bool is_prose = typical.starts_with('n') && used_part(shape) == "w" && typical.size() > 1 &&
                        text.find(' ') != std::string_view::npos;
  return is_misfit && (is_marked || is_prose ||
                       (is_set_apart && used_part(shape).size() < used_part(typical).size()));
}

// The bytes of `tail` before the notes. Unless it `is_whole`, it starts in mid-line.
Index size_without_notes(std::string_view tail, bool is_whole, const TableEnd& end) {
  Index size = std::ssize(tail);
  std::string_view rest = tail;
  // From the last line upwards, until one has a numeral or may close a quoted field.
  while (!rest.empty()) {
    const std::size_t last = rest.find_last_not_of("\r\n");
    const std::size_t above =
        last == std::string_view::npos ? last : rest.find_last_of("\r\n", last);
    if (above == std::string_view::npos && (!is_whole || last == above)) break;
    const std::string line = std::string(rest.substr(above + 1, last - above)) + '\n';
    rest = rest.substr(0, above + 1);
    if (std::ranges::count(line, '"') % 2 != 0) break;
    const Sample sample(line, end.separator, 1);
    const auto has_stray_quote = [](std::string_view field) {
      return !is_quoted(trim(field)) && field.find('"') != std::string_view::npos;
    };
    if (sample.rows().empty() ||
        std::ranges::any_of(sample.fields(sample.rows()[0]), has_stray_quote))
      break;
    const std::string shape = sample.shape(sample.rows()[0], end.markers);
    if (shape.find('n') != std::string::npos && !line.starts_with("# ")) break;
    const std::size_t filled = rest.find_last_not_of(std::string{'\r', '\n', ' ', end.separator});
    if (filled == std::string_view::npos) break;
    const std::string_view gap = rest.substr(filled);
    const bool is_set_apart =
        std::max(std::ranges::count(gap, '\n'), std::ranges::count(gap, '\r')) > 1;
    if (starts_notes(shape, sample, is_set_apart, end.typical)) size = std::ssize(rest);
  }
  return size;
}

// Keeps the last bytes back until it knows that the file goes on.
class WithoutNotes final : public ByteStream {
 public:
  WithoutNotes(std::unique_ptr<ByteStream> rows, TableEnd end)
      : rows_(std::move(rows)), end_(std::move(end)) {}

  Index read(char* into, Index size) override {
    Index count = hand_out(into, size);
    if (count == 0 && failure_) std::rethrow_exception(failure_);
    if (has_ended_) return count;
    count += read_fully(into + count, size - count);
    const Index kept = std::ssize(held_);
    held_.resize(longest_footer);
    held_.resize(kept + read_fully(held_.data() + kept, longest_footer - kept));
    if (failure_) return count > 0 ? count : read(into, size);
    if (has_ended_) {
      const Index back = std::min(count, longest_footer - std::ssize(held_));
      count -= back;
      held_.insert(0, into + count, back);
      const Index table = size_without_notes(held_, std::ssize(held_) < longest_footer, end_);
      if (end_.footer && table < std::ssize(held_)) *end_.footer = held_.substr(table);
      held_.resize(table);
      count += hand_out(into + count, size - count);
    }
    return count;
  }

  Index consumed() const override { return rows_->consumed(); }

 private:
  Index hand_out(char* into, Index size) {
    const std::size_t count = held_.copy(into, size);
    held_.erase(0, count);
    return static_cast<Index>(count);
  }

  Index read_fully(char* into, Index size) {
    Index filled = 0;
    while (filled < size && !has_ended_) {
      Index got = 0;
      try {
        got = rows_->read(into + filled, size - filled);
      } catch (const ReadError&) {
        failure_ = std::current_exception();
      }
      has_ended_ = got == 0;
      filled += got;
    }
    return filled;
  }

  std::unique_ptr<ByteStream> rows_;
  TableEnd end_;
  std::string held_;
  bool has_ended_ = false;
  std::exception_ptr
      failure_;  // thrown once the bytes before it are out, so that its line is known
};

// Lines with nothing but separators do not count.
class FirstRows final : public ByteStream {
 public:
  FirstRows(std::unique_ptr<ByteStream> rows, Index count, char separator)
      : rows_(std::move(rows)), left_(count), separator_(separator) {}

  Index read(char* into, Index size) override {
    const Index got = left_ > 0 ? rows_->read(into, size) : 0;
    for (Index i = 0; i < got; ++i) {
      const char byte = into[i];
      if (byte == '"' && (is_quoted_ || may_open_)) {
        is_quoted_ = !is_quoted_;
        may_open_ = true;  // for a doubled quote
      } else if (is_quoted_ || (!is_line_end(byte) && !is_padding(byte) && byte != separator_)) {
        may_open_ = false;
        has_value_ = true;
      } else if (is_line_end(byte) || byte == separator_) {
        may_open_ = true;
        if (is_line_end(byte) && std::exchange(has_value_, false) && --left_ == 0) return i + 1;
      }
    }
    return got;
  }

  Index consumed() const override { return rows_->consumed(); }

 private:
  std::unique_ptr<ByteStream> rows_;
  Index left_;
  char separator_;
  bool is_quoted_ = false;
  bool may_open_ = true;
  bool has_value_ = false;
};

}  // namespace

std::unique_ptr<ByteStream> TableEnd::apply(std::unique_ptr<ByteStream> rows) const {
  if (most_rows) rows = std::make_unique<FirstRows>(std::move(rows), *most_rows, separator);
  if (typical.empty()) return rows;
  return std::make_unique<WithoutNotes>(std::move(rows), *this);
}

}  // namespace gramfit::csv
