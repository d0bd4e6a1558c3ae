#include "columns/arrow_stream.hpp"

#include <cstring>
#include <utility>

#include "columns/errors.hpp"

namespace gramfit {
namespace {

// A count of pairs, then each key and value after its length.
std::map<std::string, std::string> read_metadata(const char* bytes) {
  const auto next_size = [&bytes] {
    std::int32_t size = 0;
    std::memcpy(&size, std::exchange(bytes, bytes + sizeof size), sizeof size);
    return size;
  };
  const auto next_text = [&] {
    const std::int32_t size = next_size();
    return std::string(std::exchange(bytes, bytes + size), size);
  };
  std::map<std::string, std::string> metadata;
  for (std::int32_t left = bytes == nullptr ? 0 : next_size(); left > 0; --left) {
    std::string key = next_text();
    metadata[std::move(key)] = next_text();
  }
  return metadata;
}

ArrowField describe(const ArrowSchema& schema) {
  const bool is_dictionary = schema.dictionary != nullptr;
  return {
      .name = schema.name == nullptr ? "" : schema.name,
      .format = is_dictionary ? schema.dictionary->format : schema.format,
      .index_format = is_dictionary ? schema.format[0] : '\0',
      .ordered = is_dictionary && schema.flags % 2 == 1,
      .metadata = read_metadata(schema.metadata),
  };
}

}  // namespace

ArrowStream::ArrowStream(ArrowArrayStream& producer, bool is_table) : is_table_(is_table) {
  if (producer.release == nullptr) throw DataError("this Arrow stream has been read already");
  static_cast<ArrowArrayStream&>(stream_) = producer;
  producer.release = nullptr;
  Owned<ArrowSchema> schema;
  check(stream_.get_schema(&stream_, &schema));
  root_ = describe(schema);
  if (!is_table) {
    fields_.push_back(root_);
  } else if (root_.format == "+s") {
    for (Index j = 0; j < schema.n_children; ++j) fields_.push_back(describe(*schema.children[j]));
  } else {
    throw DataError("this is one column, not a table: give it a name, as in {'x': column}");
  }
}

void ArrowStream::check(int status) {
  if (status == 0) return;
  ended_ = true;
  const char* reason = stream_.get_last_error(&stream_);
  throw DataError(std::string("the Arrow stream failed: ") +
                  (reason == nullptr ? "it gave no reason" : reason));
}

std::vector<ArrowColumn> ArrowStream::read(Index least_rows) {
  std::vector<ArrowColumn> columns;
  columns.reserve(fields_.size());
  for (const ArrowField& field : fields_) columns.emplace_back(field.format, field.index_format);
  for (Index rows = 0; rows < least_rows && !ended_;) {
    const auto batch = std::make_shared<Owned<ArrowArray>>();
    check(stream_.get_next(&stream_, batch.get()));
    ended_ = batch->release == nullptr;
    if (ended_) break;
    rows += batch->length;
    if (!is_table_) {
      columns.front().append(batch, 0, batch->length);
      continue;
    }
    if (batch->null_count > 0 || batch->n_children != std::ssize(columns)) {
      throw DataError("a batch of the Arrow stream has null rows, or columns unlike its schema");
    }
    for (Index j = 0; j < batch->n_children; ++j) {
      columns[j].append({batch, batch->children[j]}, batch->offset, batch->length);
    }
  }
  return columns;
}

}  // namespace gramfit
