#include "libsort/parquet/footer.h"

#include "libsort/io/io.h"
#include "libsort/io/temp_directories.h"
#include "libsort/parquet/arrow_calls.h"

namespace spillway::parquet_files {
namespace {

using thrift::kChunkColumnIndex;
using thrift::kChunkOffsetIndex;

constexpr int kRowGroupOrdinal = 7;  // Its id in parquet.thrift.

std::string edit_chunks(thrift::Struct group,
                        const std::function<void(std::size_t leaf, thrift::Struct&)>& edit) {
  thrift::edit_structs(group.at(thrift::kRowGroupChunks), edit);
  return thrift::serialize(group);
}

void place_index(thrift::Struct& chunk, int id, const std::string& index, std::int64_t& offset) {
  if (index.empty()) return;
  chunk[id] = thrift::make_integer(thrift::Type::i64, offset);
  chunk[id + 1] = thrift::make_integer(thrift::Type::i32, std::ssize(index));
  offset += std::ssize(index);
}

// Arrow's library respells some types, and cannot write those that it does not know.
void restore_columns(thrift::Value& schema, std::span<const Column> columns) {
  std::vector<std::string> nodes = thrift::structs_of(schema);
  auto next = nodes.begin() + 1;
  for (const Column& column : columns) {
    std::ranges::copy(column.stored_nodes, next);
    next += count_nodes(*column.node);
  }
  schema = thrift::make_list(nodes);
}

}  // namespace

Footer::Range Footer::keep(std::string_view bytes) {
  const Range range{kept_bytes_, std::ssize(bytes)};
  kept_bytes_ += range.length;
  if (static_cast<std::size_t>(kept_bytes_) <= kMostMemoryBytes) {
    kept_ += bytes;
  } else {
    if (file_.fd() < 0) file_ = create_temp_file(temp_directory_);
    write_fully(plain_queue(), file_, bytes, range.offset - kept_.size());
  }
  return range;
}

std::string Footer::fetch(Range range) const {
  if (range.offset + range.length <= std::ssize(kept_))
    return kept_.substr(range.offset, range.length);
  std::string bytes(range.length, '\0');
  const std::uint64_t offset = range.offset - kept_.size();
  if (read_fully(plain_queue(), file_, bytes, offset) < bytes.size())
    throw shrank_error(file_, offset);
  return bytes;
}

void Footer::add_row_group(thrift::Struct fields, std::span<const PageIndex> indexes) {
  const std::int64_t rows = thrift::integer_of(fields.at(thrift::kRowGroupRowCount));
  chunks_ += std::ssize(indexes);
  fields.erase(kRowGroupOrdinal);  // Only encryption needs it, and it has just 16 bits.
  PageIndex all;
  const std::string description =
      edit_chunks(std::move(fields), [&](std::size_t leaf, thrift::Struct& chunk) {
        place_index(chunk, kChunkColumnIndex, indexes[leaf].column_index, column_index_bytes_);
        place_index(chunk, kChunkOffsetIndex, indexes[leaf].offset_index, offset_index_bytes_);
        all.column_index += indexes[leaf].column_index;
        all.offset_index += indexes[leaf].offset_index;
      });
  groups_.push_back({keep(description), keep(all.column_index), keep(all.offset_index), rows});
}

void Footer::drop_last_row_group() {
  chunks_ -= chunks_ / std::ssize(groups_);
  const RowGroup& group = groups_.back();
  column_index_bytes_ -= group.column_indexes.length;
  offset_index_bytes_ -= group.offset_indexes.length;
  kept_bytes_ = group.description.offset;
  kept_.resize(std::min<std::size_t>(kept_.size(), kept_bytes_));
  groups_.pop_back();
}

void Footer::write(const parquet::FileMetaData& empty, std::span<const Column> columns,
                   arrow::io::OutputStream& sink) const {
  const std::int64_t column_indexes_offset = checked(sink.Tell());
  for (const RowGroup& group : groups_) check(sink.Write(fetch(group.column_indexes)));
  const std::int64_t offset_indexes_offset = checked(sink.Tell());
  for (const RowGroup& group : groups_) check(sink.Write(fetch(group.offset_indexes)));

  const std::int64_t footer_offset = checked(sink.Tell());
  thrift::Struct file = thrift::parse_struct(empty.SerializeToString());
  restore_columns(file.at(thrift::kFileSchema), columns);
  std::int64_t rows = 0;
  for (const RowGroup& group : groups_) rows += group.rows;
  file[thrift::kFileRowCount] = thrift::make_integer(thrift::Type::i64, rows);
  file[thrift::kFileRowGroups] = {thrift::Type::list, thrift::list_head(groups_.size())};
  // The row groups belong behind the head of their list, where a struct that ends with it stops.
  const std::size_t cut =
      thrift::serialize({file.begin(), file.upper_bound(thrift::kFileRowGroups)}).size() - 1;
  const std::string around = thrift::serialize(file);
  check(sink.Write(std::string_view(around).substr(0, cut)));
  for (const RowGroup& group : groups_) {
    check(sink.Write(
        edit_chunks(thrift::parse_struct(fetch(group.description)),
                    [&](std::size_t /*leaf*/, thrift::Struct& chunk) {
                      thrift::add_to_field(chunk, kChunkColumnIndex, column_indexes_offset);
                      thrift::add_to_field(chunk, kChunkOffsetIndex, offset_indexes_offset);
                    })));
  }
  check(sink.Write(std::string_view(around).substr(cut)));
  const std::int64_t footer_bytes = checked(sink.Tell()) - footer_offset;
  if (footer_bytes > INT32_MAX) throw parquet::ParquetException("its footer would pass 2 GiB");
  std::string tail = "sizePAR1";
  store(tail.data(), static_cast<std::uint32_t>(footer_bytes));
  check(sink.Write(tail));
}

}  // namespace spillway::parquet_files
