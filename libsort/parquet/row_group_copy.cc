#include "libsort/parquet/row_group_copy.h"

#include "libsort/parquet/arrow_calls.h"
#include "libsort/parquet/large_pages.h"

namespace spillway::parquet_files {
namespace {

using arrow::io::ReadRange;

// The ids in parquet.thrift, of RowGroup,
constexpr int kGroupSortingColumns = 4;
constexpr int kGroupOffset = 5;
constexpr int kGroupLastId = 7;
// of ColumnChunk, whose others are for another file and for encryption,
constexpr int kChunkOffset = 2;
constexpr int kChunkMetadata = 3;
constexpr int kChunkLastId = 7;
// of ColumnMetaData,
constexpr int kDataOffset = 9;
constexpr int kIndexPageOffset = 10;
constexpr int kDictionaryOffset = 11;
constexpr int kFilterOffset = 14;
constexpr int kFilterLength = 15;
constexpr int kMetadataLastId = 17;
// and of OffsetIndex, PageLocation and BloomFilterHeader.
constexpr int kPageLocations = 1;
constexpr int kPageOffset = 1;
constexpr int kFilterBytes = 1;

bool has_only(const thrift::Struct& fields, int first_id, int last_id) {
  return !fields.empty() && fields.begin()->first >= first_id && fields.rbegin()->first <= last_id;
}

thrift::Value describe(std::span<const parquet::SortingColumn> columns) {
  const auto flag = [](bool is_set) {
    return thrift::Value{is_set ? thrift::Type::yes : thrift::Type::no};
  };
  std::vector<std::string> structs;
  for (const auto& [leaf, descending, nulls_first] : columns) {
    structs.push_back(thrift::serialize({{1, thrift::make_integer(thrift::Type::i32, leaf)},
                                         {2, flag(descending)},
                                         {3, flag(nulls_first)}}));
  }
  return thrift::make_list(structs);
}

// What to copy, and how the footer describes it afterwards. The filters follow the last chunk.
class CopyPlan {
 public:
  CopyPlan(const Input& input, std::size_t number, const parquet::RowGroupMetaData& group,
           std::int64_t position)
      : fields(thrift::parse_struct(input.stored_row_group(number))),
        input_(input),
        position_(position) {
    fields[kGroupOffset] = thrift::make_integer(thrift::Type::i64, position);
    thrift::Value& chunks = fields.at(thrift::kRowGroupChunks);
    thrift::edit_structs(chunks, [&](std::size_t leaf, thrift::Struct& chunk) {
      move_pages(*group.ColumnChunk(static_cast<int>(leaf)), chunk);
    });
    thrift::edit_structs(chunks,
                         [&](std::size_t /*leaf*/, thrift::Struct& chunk) { move_filter(chunk); });
  }

  thrift::Struct fields;
  std::vector<ReadRange> ranges;
  std::vector<PageIndex> indexes;

 private:
  // Returns how far it moves.
  std::int64_t append(ReadRange range) {
    input_.check_range(range);
    ranges.push_back(range);
    return std::exchange(position_, position_ + range.length) - range.offset;
  }

  std::string take_index(thrift::Struct& chunk, int id) const {
    const auto offset = chunk.extract(id);
    const auto length = chunk.extract(id + 1);
    if (!offset || !length) return {};
    const ReadRange index{thrift::integer_of(offset.mapped()), thrift::integer_of(length.mapped())};
    input_.check_range(index);
    return input_.read_bytes(index);
  }

  void move_pages(const parquet::ColumnChunkMetaData& old, thrift::Struct& chunk) {
    const std::int64_t step = append(pages_of(old));
    thrift::Struct metadata = thrift::parse_struct(chunk.at(kChunkMetadata).bytes);
    metadata.erase(kIndexPageOffset);  // The format has no such pages.
    if (old.dictionary_page_offset() <= 0) metadata.erase(kDictionaryOffset);
    for (const int id : {kDataOffset, kDictionaryOffset}) thrift::add_to_field(metadata, id, step);
    chunk[kChunkMetadata].bytes = thrift::serialize(metadata);
    chunk[kChunkOffset] = thrift::make_integer(thrift::Type::i64, 0);  // It is no longer in use.

    PageIndex& index = indexes.emplace_back();
    index.column_index = take_index(chunk, thrift::kChunkColumnIndex);
    index.offset_index = take_index(chunk, thrift::kChunkOffsetIndex);
    if (index.offset_index.empty()) return;
    thrift::Struct offsets = thrift::parse_struct(index.offset_index);
    thrift::edit_structs(offsets[kPageLocations], [&](std::size_t /*page*/, thrift::Struct& page) {
      thrift::add_to_field(page, kPageOffset, step);
    });
    index.offset_index = thrift::serialize(offsets);
  }

  // Older writers leave a filter's length to its own header.
  void move_filter(thrift::Struct& chunk) {
    thrift::Struct metadata = thrift::parse_struct(chunk.at(kChunkMetadata).bytes);
    if (!metadata.contains(kFilterOffset)) return;
    const std::int64_t offset = thrift::integer_of(metadata[kFilterOffset]);
    input_.check_range({offset, 0});
    thrift::Cursor cursor(input_.source(),
                          {offset, static_cast<std::int64_t>(input_.size_bytes()) - offset});
    std::int64_t bytes = 0;
    cursor.read_struct([&](int id, thrift::Type type) {
      if (id != kFilterBytes) return cursor.skip(type);
      bytes = cursor.read_integer();
    });
    cursor.skip_bytes(bytes);
    const ReadRange filter{offset, cursor.position() - offset};
    thrift::add_to_field(metadata, kFilterOffset, append(filter));
    metadata[kFilterLength] = thrift::make_integer(thrift::Type::i32, filter.length);
    chunk[kChunkMetadata].bytes = thrift::serialize(metadata);
  }

  const Input& input_;
  std::int64_t position_;
};

// A sort makes new indexes and filters, so it need not stop where the old ones are damaged.
bool can_plan(const Input& input, std::size_t number, parquet::RowGroupReader& group) try {
  return !CopyPlan(input, number, *group.metadata(), 0).ranges.empty();
} catch (const parquet::ParquetStatusException&) {
  throw;  // The file cannot be read.
} catch (const parquet::ParquetException&) {
  return false;
}

}  // namespace

bool can_copy_row_group(const Input& input, std::size_t number, parquet::RowGroupReader& group) {
  const thrift::Struct fields = thrift::parse_struct(input.stored_row_group(number));
  if (!input.has_portable_chunks() || !has_only(fields, 1, kGroupLastId)) return false;
  int leaf = 0;
  return std::ranges::all_of(thrift::structs_of(fields.at(thrift::kRowGroupChunks)),
                             [&](const std::string& bytes) {
                               const thrift::Struct chunk = thrift::parse_struct(bytes);
                               return has_only(chunk, kChunkOffset, kChunkLastId) &&
                                      chunk.contains(kChunkMetadata) &&
                                      has_only(thrift::parse_struct(chunk.at(kChunkMetadata).bytes),
                                               1, kMetadataLastId) &&
                                      !LargePages::is_needed(
                                          input, *group.metadata()->ColumnChunk(leaf++));
                             }) &&
         can_plan(input, number, group);
}

void copy_row_group(const Input& input, std::size_t number, FileWriting& file) {
  constexpr std::int64_t kStepBytes = 120 * kKiB;  // It stays in the cache, and in the heap.
  const std::int64_t position = checked(file.sink->Tell());
  std::optional<CopyPlan> plan;
  input.visit_row_group(number, [&](std::size_t /*number*/, parquet::RowGroupReader& group) {
    file.team.for_each(
        group.metadata()->num_columns(),
        [&](std::size_t leaf) { scan_cells(input, group, static_cast<int>(leaf)); },
        [&] { plan.emplace(input, number, *group.metadata(), position); });
  });
  if (!plan) throw input.replaced();
  for (const auto [offset, length] : plan->ranges) {
    for (std::int64_t done = 0; done < length; done += kStepBytes)
      check(
          file.sink->Write(input.read_bytes({offset + done, std::min(kStepBytes, length - done)})));
  }
  input.verify_unchanged();
  plan->fields.erase(kGroupSortingColumns);
  if (const auto& columns = file.properties->sorting_columns(); !columns.empty())
    plan->fields[kGroupSortingColumns] = describe(columns);
  file.footer.add_row_group(std::move(plan->fields), plan->indexes);
}

}  // namespace spillway::parquet_files
