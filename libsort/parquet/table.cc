#include "libsort/parquet/table.h"

#include <arrow/array/builder_primitive.h>
#include <arrow/array/util.h>

#include "libsort/formats/arrow/pandas_index.h"
#include "libsort/parquet/arrow_calls.h"
#include "libsort/parquet/cells.h"

namespace spillway::parquet_files {
namespace {

using columnar::RangeIndex;
using parquet::Encoding;

// A field's metadata may hold its unit, its coordinate system or the values of its enum.
void check_same_columns(const Input& input, const Input& first) {
  const auto& ours = first.manifest().schema_fields;
  const auto& theirs = input.manifest().schema_fields;
  std::string difference = ours.size() == theirs.size() ? "" : "the number of its columns";
  for (int i = 0; i < std::ssize(ours) && difference.empty(); ++i) {
    if (!ours[i].field->Equals(theirs[i].field, /*check_metadata=*/true) ||
        !first.metadata().schema()->group_node()->field(i)->Equals(
            input.metadata().schema()->group_node()->field(i).get()))
      difference = "the name, type or metadata of column " + in_quotes(theirs[i].field->name());
  }
  if (difference.empty()) return;
  throw Error(ErrorCode::bad_input,
              input.name() + " has another schema than " + first.name() + ", in " + difference +
                  "; give both the same columns and types, or sort them apart");
}

// Arrow's library reads a logical type that it does not know, but cannot write one. Footer puts
// such types back.
parquet::schema::NodePtr with_known_types(const parquet::schema::NodePtr& node) {
  const bool is_known = node->logical_type()->is_valid();
  if (node->is_primitive()) {
    const auto& leaf = static_cast<const parquet::schema::PrimitiveNode&>(*node);
    return is_known ? node
                    : parquet::schema::PrimitiveNode::Make(
                          leaf.name(), leaf.repetition(), leaf.physical_type(),
                          parquet::ConvertedType::NONE, leaf.type_length());
  }
  const auto& group = static_cast<const parquet::schema::GroupNode&>(*node);
  parquet::schema::NodeVector fields(group.field_count());
  for (int i = 0; i < group.field_count(); ++i) fields[i] = with_known_types(group.field(i));
  return parquet::schema::GroupNode::Make(
      group.name(), group.repetition(), fields,
      node->logical_type()->is_nested() ? node->logical_type() : nullptr);
}

// Whether cells of the one can be written as the other.
bool has_same_cells(const parquet::ColumnDescriptor& one, const parquet::ColumnDescriptor& other) {
  return one.physical_type() == other.physical_type() && one.type_length() == other.type_length() &&
         one.max_definition_level() == other.max_definition_level() &&
         one.max_repetition_level() == other.max_repetition_level();
}

// Nothing if pandas would number the rows from 0.
std::optional<RangeIndex> index_of(const Input& input) {
  auto index = RangeIndex::find(input.key_value(RangeIndex::kMetadataKey));
  if (index && (index->is_default() || !index->fits(input.row_count()))) return std::nullopt;
  return index;
}

std::string name_of(const std::optional<RangeIndex>& index) {
  return index ? index->name() : "null";
}

std::shared_ptr<arrow::Array> make_labels(const std::optional<RangeIndex>& index,
                                          std::int64_t first_row, std::int64_t count) {
  arrow::Int64Builder labels(arrow::system_memory_pool());
  check(labels.Reserve(count));
  for (std::int64_t row = first_row; row < first_row + count; ++row)
    labels.UnsafeAppend(index ? index->label(row) : row);
  return checked(labels.Finish());
}

// Whether a dictionary held all of its values. Building one that overflows only costs time.
bool is_all_coded(const parquet::ColumnChunkMetaData& chunk) {
  return chunk.has_dictionary_page() &&
         std::ranges::all_of(chunk.encoding_stats(), [](const auto& pages) {
           return pages.page_type == parquet::PageType::DICTIONARY_PAGE ||
                  pages.encoding == Encoding::RLE_DICTIONARY ||
                  pages.encoding == Encoding::PLAIN_DICTIONARY;
         });
}

void copy_style(const parquet::ColumnChunkMetaData& chunk, LeafStyle& style) {
  style.codec = chunk.compression();
  style.has_dictionary = is_all_coded(chunk);
  style.key_values = chunk.key_value_metadata();
  for (const Encoding::type encoding : chunk.encodings()) {
    if (encoding == Encoding::DELTA_BINARY_PACKED ||
        encoding == Encoding::DELTA_LENGTH_BYTE_ARRAY || encoding == Encoding::DELTA_BYTE_ARRAY ||
        encoding == Encoding::BYTE_STREAM_SPLIT) {
      style.encoding = encoding;
    }
  }
}

// The categories of several row groups together may outgrow the type of their indices.
std::shared_ptr<arrow::Field> with_room_for(const Categories& categories,
                                            const std::shared_ptr<arrow::Field>& field) {
  const auto type = std::dynamic_pointer_cast<arrow::DictionaryType>(field->type());
  if (type == nullptr || type->bit_width() >= 32) return field;
  const int bits = type->bit_width() - (arrow::is_signed_integer(type->index_type()->id()) ? 1 : 0);
  if (categories.count() <= std::size_t{1} << bits) return field;
  return field->WithType(arrow::dictionary(arrow::int32(), type->value_type(), type->ordered()));
}

}  // namespace

Table::Table(const FileSortOptions& options, const std::string& temp_directory,
             arrow::MemoryPool& pool, const Visit& visit)
    : Table(options, pool, visit, Input(options.inputs[0], temp_directory, pool)) {}

Table::Table(const FileSortOptions& options, arrow::MemoryPool& pool, const Visit& visit,
             const Input& first)
    : options_(options),
      temp_directory_(first.temp_directory()),
      pool_(pool),
      first_name_(first.name()),
      stored_schema_(first.stored_schema()),
      key_values_(first),
      styles_(first.metadata().num_columns()) {
  std::optional<RangeIndex> index = index_of(first);
  const std::string pandas_key(RangeIndex::kMetadataKey);
  const std::string description = first.key_value(pandas_key);
  bool has_one_description = true;
  std::int64_t rows = 0;
  for (const std::string& path : options.inputs) {
    const Input input(path, temp_directory_, pool_);
    check_same_columns(input, first);
    key_values_.merge(input);
    const std::optional<RangeIndex> own_index = index_of(input);
    if (name_of(own_index) != name_of(index)) {
      throw Error(ErrorCode::bad_input, input.name() + " has another pandas index than " +
                                            first.name() + "; name both alike, or sort them apart");
    }
    if (!index) index = own_index;
    stamps_.push_back(input.stamp());
    input.for_each_row_group([&](std::size_t /*number*/, parquet::RowGroupReader& group) {
      note_styles(*group.metadata());
      visit(input, group);
    });
    stored_bytes_ += input.size_bytes();
    rows += input.row_count();
    has_one_description &= input.key_value(pandas_key) == description;
  }
  const std::optional<RangeIndex> stated = RangeIndex::find(description);
  const bool states_labels = stated && !stated->is_default();
  // pandas gives each part of a data set the index of the whole, and labels the parts in turn.
  if (!index && states_labels && has_one_description && stated->fits(rows))
    index = whole_index_ = stated;
  if (options.limit || options.unique) key_values_.forget_extent();
  for (int leaf = 0; leaf < std::ssize(styles_); ++leaf) {
    styles_[leaf].categories = Categories::find(first, leaf);
    styles_[leaf].has_known_type =
        first.metadata().schema()->Column(leaf)->logical_type()->is_valid();
  }

  const parquet::schema::GroupNode& root = *first.metadata().schema()->group_node();
  parquet::schema::NodeVector nodes(root.field_count());
  for (int i = 0; i < root.field_count(); ++i) {
    nodes[i] = with_known_types(root.field(i));
    fields_.push_back(first.manifest().schema_fields[i].field);
  }
  const auto& declared = first.manifest().origin_schema;
  declared_fields_ = declared ? declared->fields() : fields_;
  partitions_ = find_partition_columns(options, arrow::Schema(fields_).field_names());
  for (const PartitionColumn& partition : partitions_) {
    if (is_ordered_in_pandas(first, partition.field->name())) unordered_.push_back(fields_.size());
    add_column(partition.field, nodes);
  }
  if (index) {
    const std::string name = index->column_name(arrow::Schema(fields_).field_names());
    add_column(arrow::field(name, arrow::int64()), nodes);
    key_values_.set(pandas_key, index->json_with_column(name));
    has_labels_ = true;
  } else if (states_labels) {
    // The output might fit it by chance.
    key_values_.set(pandas_key, stated->json_without_index());
  }
  schema_.Init(parquet::schema::GroupNode::Make(root.name(), parquet::Repetition::REQUIRED, nodes));
}

void Table::check_key(std::size_t place) const {
  if (std::ranges::count(unordered_, place) == 0) return;
  throw Error(ErrorCode::bad_input,
              "the partition column " + in_quotes(fields_[place]->name()) +
                  " is an ordered categorical, but paths do not keep its order; sort by other "
                  "columns, or write the data set without that partition");
}

void Table::note_styles(const parquet::RowGroupMetaData& group) {
  for (int leaf = 0; leaf < group.num_columns(); ++leaf) {
    const auto chunk = group.ColumnChunk(leaf);
    LeafStyle& style = styles_[leaf];
    if (!style.codec) copy_style(*chunk, style);
    // Arrow's library has no filters for booleans.
    style.has_bloom_filter |=
        chunk->bloom_filter_offset() && chunk->type() != parquet::Type::BOOLEAN;
    style.has_page_index |= chunk->GetColumnIndexLocation() || chunk->GetOffsetIndexLocation();
    const auto& pairs = chunk->key_value_metadata();
    if (style.key_values && (!pairs || !pairs->Equals(*style.key_values))) style.key_values = {};
  }
}

void Table::add_column(const std::shared_ptr<arrow::Field>& field,
                       parquet::schema::NodeVector& nodes) {
  check(parquet::arrow::FieldToNode(field, *parquet::default_writer_properties(),
                                    *parquet::default_arrow_writer_properties(),
                                    &nodes.emplace_back()));
  fields_.push_back(field);
  declared_fields_.push_back(field);
  key_values_.add_column(*field);
  styles_.push_back({.codec = styles_[0].codec, .has_page_index = styles_[0].has_page_index});
}

void Table::read_categories() {
  if (std::ranges::none_of(styles_, [](const auto& style) { return style.categories != nullptr; }))
    return;
  for_each_row_group([&](const Input& input, parquet::RowGroupReader& group) {
    for (const LeafStyle& style : styles_) {
      if (style.categories) style.categories->add(input, group);
    }
  });
  for (int leaf = 0; leaf < std::ssize(styles_); ++leaf) {
    if (!styles_[leaf].categories) continue;
    auto& field = declared_fields_[schema_.group_node()->FieldIndex(*schema_.GetColumnRoot(leaf))];
    field = with_room_for(*styles_[leaf].categories, field);
  }
}

// Leaves get them in the order of the schema, for as long as they take little memory together. A
// decimal gets none, since ranks go by bytes.
void Table::read_dictionaries() {
  constexpr std::size_t kMostTotalBytes = 2 * kMiB;
  read_categories();
  std::vector<int> leaves;
  for (int leaf = 0; leaf < stored_leaves(); ++leaf) {
    const parquet::ColumnDescriptor& column = *schema_.Column(leaf);
    if (!styles_[leaf].has_dictionary || !is_flat(column) ||
        column.physical_type() != parquet::Type::BYTE_ARRAY || column.logical_type()->is_decimal())
      continue;
    styles_[leaf].dictionary = std::make_unique<Dictionary>();
    leaves.push_back(leaf);
  }
  if (leaves.empty()) return;
  // Drops those for which grow() fails.
  const auto grow_each = [&](const auto& grow) {
    std::size_t total_bytes = 0;
    for (const int leaf : leaves) {
      std::unique_ptr<Dictionary>& dictionary = styles_[leaf].dictionary;
      if (dictionary && grow(*dictionary, leaf) &&
          total_bytes + dictionary->memory_bytes() <= kMostTotalBytes) {
        total_bytes += dictionary->memory_bytes();
      } else {
        dictionary.reset();
      }
    }
  };
  for_each_row_group([&](const Input& input, parquet::RowGroupReader& group) {
    grow_each([&](Dictionary& dictionary, int leaf) { return dictionary.add(input, group, leaf); });
  });
  grow_each([&](Dictionary& dictionary, int leaf) {
    const LeafStyle& style = styles_[leaf];
    return dictionary.rank_values(style.has_categories() ? style.categories.get() : nullptr);
  });
}

std::size_t Table::dictionary_bytes() const {
  std::size_t bytes = 0;
  for (const LeafStyle& style : styles_)
    bytes += style.dictionary ? style.dictionary->memory_bytes() : 0;
  return bytes;
}

std::shared_ptr<arrow::DataType> Table::cell_type_of(int leaf) const {
  return styles_[leaf].dictionary ? Dictionary::cell_type() : cell_type(*schema_.Column(leaf));
}

int Table::stored_leaves() const {
  return static_cast<int>(styles_.size() - partitions_.size()) - (has_labels_ ? 1 : 0);
}

// A stamp can miss a change, so the leaves are compared too.
std::unique_ptr<Input> Table::open(std::size_t number) const {
  auto input = std::make_unique<Input>(options_.inputs[number], temp_directory_, pool_);
  const parquet::SchemaDescriptor& leaves = *input->metadata().schema();
  bool is_same = input->stamp() == stamps_[number] && leaves.num_columns() == stored_leaves();
  for (int leaf = 0; is_same && leaf < leaves.num_columns(); ++leaf)
    is_same = has_same_cells(*leaves.Column(leaf), *schema_.Column(leaf));
  if (!is_same) throw input->replaced();
  return input;
}

void Table::for_each_row_group(const Visit& visit) const {
  for (std::size_t number = 0; number < input_count(); ++number) {
    const std::unique_ptr<Input> input = open(number);
    input->for_each_row_group(
        [&](std::size_t /*number*/, parquet::RowGroupReader& group) { visit(*input, group); });
  }
}

void Table::read(Workers& workers, const std::set<RowGroupPlace>& left_out,
                 const std::function<bool(arrow::ArrayVector)>& take) const {
  std::vector<LeafCells> leaves(stored_leaves());
  for (int leaf = 0; leaf < stored_leaves(); ++leaf) leaves[leaf] = cells_of(leaf);
  std::int64_t row = 0;
  bool goes_on = true;
  for (std::size_t number = 0; goes_on && number < input_count(); ++number) {
    const std::unique_ptr<Input> input = open(number);
    const std::optional<RangeIndex> index = whole_index_ ? whole_index_ : index_of(*input);
    if (!whole_index_) row = 0;
    BatchReader reader(leaves, workers, [&](arrow::ArrayVector cells) {
      const std::int64_t count = cells[0]->length();
      for (const PartitionColumn& partition : partitions_) {
        cells.push_back(checked(arrow::MakeArrayFromScalar(*partition.cells[number], count,
                                                           arrow::system_memory_pool())));
      }
      if (has_labels_) cells.push_back(make_labels(index, row, count));
      row += count;
      return goes_on = goes_on && take(std::move(cells));
    });
    input->for_each_row_group([&](std::size_t row_group, parquet::RowGroupReader& group) {
      if (goes_on && !left_out.contains({number, row_group})) reader.read(*input, group);
    });
    reader.flush();
  }
}

std::shared_ptr<const arrow::KeyValueMetadata> Table::key_values() const {
  return key_values_.finish(declared_fields_);
}

}  // namespace spillway::parquet_files
