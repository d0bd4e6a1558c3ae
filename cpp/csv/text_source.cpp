#include "csv/text_source.hpp"

#include "columns/errors.hpp"
#include "csv/scanner.hpp"

namespace gramfit::csv {
namespace {

// A block stops growing towards `least_rows` once its text and values take this much.
constexpr Index block_budget = Index{16} << 20;

}  // namespace

TextSource::TextSource(std::unique_ptr<ByteStream> stream, Format format, Index block_bytes)
    : stream_(format.end.apply(std::move(stream))),
      format_(std::make_shared<const Format>(std::move(format))),
      block_bytes_(block_bytes),
      line_(format_->first_line) {}

std::unique_ptr<Part> TextSource::next(Index least_rows) {
  if (exhausted()) return nullptr;
  std::shared_ptr<BlockMemory> memory = idle_memory();
  TextBuffer& text = memory->text;
  text.assign(rest_);

  const Index consumed_before = consumed_;
  const Index row_bytes = std::ssize(format_->columns) * Index{sizeof(double)};
  Cut cut;
  do {
    // Doubling keeps the rescans of a long record linear in its length.
    const Index open = text.size() - cut.size;
    if (open > longest_record) break;
    fill(text, std::max(block_bytes_, std::min(open, longest_record + 1 - open)));
    // Some rows are held back, so that the last block has enough to tell a row of totals by.
    if (stream_) extend(cut, text.view().substr(0, text.size() - (block_bytes_ / 128)));
    if (!stream_ || cut.records == 0) extend(cut, text.view());
  } while (stream_ && (cut.records == 0 || (cut.records < least_rows &&
                                            cut.size + (cut.records * row_bytes) < block_budget)));

  if (text.size() == 0) return nullptr;
  if (cut.records == 0) refuse_open_record(text.view());
  rest_ = text.view().substr(cut.size);
  text.resize(cut.size);
  const BlockPlace place = {line_, cut.records, consumed_ - consumed_before};
  line_ += cut.lines;
  return std::make_unique<Block>(format_, std::move(memory), place);
}

// Parts are made and destroyed on this thread, so the counts of owners are exact.
std::shared_ptr<BlockMemory> TextSource::idle_memory() {
  for (const auto& memory : memories_) {
    if (memory.use_count() == 1) return memory;
  }
  return memories_.emplace_back(std::make_shared<BlockMemory>());
}

// Appends exactly `count` bytes unless the stream ends, so that short reads do not move the cuts.
void TextSource::fill(TextBuffer& text, Index count) {
  if (!stream_) return;
  char* into = text.room(count);
  Index filled = 0;
  try {
    for (Index got = 1; got > 0 && filled < count; filled += got) {
      got = stream_->read(into + filled, count - filled);
    }
  } catch (const ReadError& error) {
    text.resize(text.size() + filled);
    const Index line = line_ + count_lines(text.view().data(), text.size());
    throw DataError(format_->name + ", at or after line " + std::to_string(line) + ": " +
                    error.what());
  }
  text.resize(text.size() + filled);
  consumed_ = stream_->consumed();
  if (filled < count) {
    stream_.reset();
    if (text.size() > 0 && !text.view().ends_with('\n')) text.append("\n");
  }
}

void TextSource::extend(Cut& cut, std::string_view text) const {
  // A final CR may be half of a CRLF.
  const Index size = std::ssize(text) - static_cast<Index>(text.ends_with('\r'));
  Scanner scanner(format_->separator);
  Index records = 0;
  Index quoted_lines = 0;
  Index last_chunk = 0;
  Mask last_ends = 0;
  for (Index at = cut.size; at < size; at += chunk_size) {
    const char* chunk = text.data() + at;
    const LineMarks marks = find_lines(chunk);
    const Mask quoted = scanner.quoted(chunk, marks.breaks);
    const Mask lines = marks.ends & first_bytes(size - at);
    const Mask ends = lines & ~quoted;
    records += std::popcount(ends);
    quoted_lines += std::popcount(lines & quoted);
    last_chunk = ends != 0 ? at : last_chunk;
    last_ends = ends != 0 ? ends : last_ends;
  }
  if (records == 0) return;
  cut.size = last_chunk + static_cast<Index>(std::bit_width(last_ends));
  cut.lines += records + quoted_lines - count_lines(text.data() + cut.size, size - cut.size);
  cut.records += records;
}

void TextSource::refuse_open_record(std::string_view record) const {
  const std::size_t line_end = record.find_first_of("\r\n");
  const std::string place = format_->place(line_);
  if (line_end < record.size() - 1 || record.size() <= longest_record) {
    throw DataError(place + ": a quote is not closed in the row " +
                    quote(record.substr(0, line_end)) + ".");
  }
  throw DataError(place + ": the line is longer than the limit of " +
                  std::to_string(longest_record >> 20) + " MB.");
}

}  // namespace gramfit::csv
