#include "libsort/parquet/table.h"

#include <arrow/array/builder_primitive.h>
#include <arrow/array/util.h>
#include <algorithm>
#include <map>

#include "libsort/base/errors.h"
#include "libsort/parquet/arrow_calls.h"
#include "libsort/parquet/cells.h"

namespace spillway::parquet_files {
namespace {

using columnar::RangeIndex;
using parquet::Encoding;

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

void note_style(const parquet::ColumnChunkMetaData& chunk, LeafStyle& style) {
  if (!style.codec) copy_style(chunk, style);
  // Arrow's library has no filters for booleans.
  style.has_bloom_filter |= chunk.bloom_filter_offset() && chunk.type() != parquet::Type::BOOLEAN;
  const auto& pairs = chunk.key_value_metadata();
  if (style.key_values && (!pairs || !pairs->Equals(*style.key_values))) style.key_values = {};
}

std::size_t hash_of_schema(const Input& input) {
  return std::hash<std::string>()(input.stored_schema().bytes);
}

// For each of `columns`, its place among `others`. Namesakes pair in their order.
std::vector<std::optional<int>> places_among(std::span<const Column> columns,
                                             const parquet::schema::GroupNode& others) {
  std::multimap<std::string_view, int> unpaired;
  for (int place = 0; place < others.field_count(); ++place)
    unpaired.emplace(others.field(place)->name(), place);
  std::vector<std::optional<int>> places;
  for (const Column& column : columns) {
    const auto found = unpaired.lower_bound(column.name());
    const bool has_it = found != unpaired.end() && found->first == column.name();
    places.push_back(has_it ? std::optional(unpaired.extract(found).mapped()) : std::nullopt);
  }
  return places;
}

std::vector<LeafSource> find_sources(std::span<const Column> columns, const Input& input) {
  const parquet::SchemaDescriptor& leaves = *input.metadata().schema();
  const std::vector<std::optional<int>> places = places_among(columns, *leaves.group_node());
  std::vector<LeafSource> sources;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const std::optional<int> place = places[column];
    LeafSource::find(columns[column], place ? leaves.group_node()->field(*place).get() : nullptr,
                     leaves, sources);
  }
  return sources;
}

void allow_absence(Column& column, const std::string& lacking_input) {
  if (column.allow_nulls()) return;
  throw Error(ErrorCode::bad_input, lacking_input + " lacks the column " +
                                        in_quotes(column.name()) + " of " + column.input_name +
                                        ", which is a list that cannot be null; sort them apart");
}

}  // namespace

Table::Table(TableOptions options, arrow::MemoryPool& pool)
    : options_(std::move(options)), pool_(pool) {
  const Input first(options_.inputs.paths[0], options_.temp_directory, pool_);
  first_name_ = first.name();
  key_values_.emplace(first);
  std::vector<Column> columns = columns_of(first);
  add_input(first, columns);
  for (const std::string& path : std::span(options_.inputs.paths).subspan(1)) {
    const Input input(path, options_.temp_directory, pool_);
    add_columns(input, columns);
    const std::string_view key = RangeIndex::kMetadataKey;
    has_one_pandas_description_ &= input.key_value(key) == first.key_value(key);
    add_input(input, columns);
  }
  if (!options_.keeps_all_rows) key_values_->forget_extent();
  if (!is_uniform_) key_values_->forget_columns();
  stored_columns_ = columns.size();

  for (PartitionColumn& partition :
       find_partition_columns(options_.inputs, options_.output, columns)) {
    partitions_[partition.added ? columns.size() : partition.place] = std::move(partition.values);
    if (!partition.added) continue;
    if (is_ordered_in_pandas(first, partition.added->name())) unordered_.push_back(columns.size());
    add_column(std::move(*partition.added), columns);
  }
  add_labels(first, columns);
  for (Column& column : columns) column.table = this;
  schema_.emplace(std::move(columns), first.metadata().schema()->name());
}

void Table::add_columns(const Input& input, std::vector<Column>& columns) {
  std::vector<Column> own = columns_of(input);
  const std::vector<std::optional<int>> places =
      places_among(columns, *input.metadata().schema()->group_node());
  bool is_alike = own.size() == columns.size();
  for (std::size_t column = 0; column < places.size(); ++column) {
    if (const std::optional<int> place = places[column]) {
      is_alike &=
          unite(columns[column], std::exchange(own[*place], {})) && std::cmp_equal(*place, column);
    } else {
      allow_absence(columns[column], input.name());
      is_alike = false;
    }
  }
  for (Column& column : own) {
    if (column.node) allow_absence(columns.emplace_back(std::move(column)), first_name_);
  }
  is_uniform_ &= is_alike;
  key_values_->merge(input, is_uniform_);
}

void Table::add_input(const Input& input, std::vector<Column>& columns) {
  const Seen& seen =
      inputs_.emplace_back(Seen{input.stamp(), hash_of_schema(input), index_of(input)});
  if (name_of(seen.index) != name_of(inputs_[0].index)) {
    throw Error(ErrorCode::bad_input, input.name() + " has another pandas index than " +
                                          first_name_ + "; name both alike, or sort them apart");
  }
  inputs_.back().first_label = row_count_;
  const std::vector<LeafSource> sources = find_sources(columns, input);
  input.for_each_row_group([&](std::size_t /*number*/, parquet::RowGroupReader& group) {
    auto source = sources.begin();
    for (const Column& column : columns) {
      for (const auto& style : column.styles) {
        if (const std::optional<int> leaf = (source++)->leaf())
          note_style(*group.metadata()->ColumnChunk(*leaf), *style);
      }
    }
    needs_.cover(input, group);
    if (options_.between_steps) options_.between_steps();
  });
  stored_bytes_ += input.size_bytes();
  row_count_ += input.row_count();
}

void Table::add_labels(const Input& first, std::vector<Column>& columns) {
  const std::string key(RangeIndex::kMetadataKey);
  const std::optional<RangeIndex> stated = RangeIndex::find(first.key_value(key));
  const bool states_labels = stated && !stated->is_default();
  const auto labelled =
      std::ranges::find_if(inputs_, [](const Seen& seen) { return seen.index.has_value(); });
  std::optional<RangeIndex> index = labelled != inputs_.end() ? labelled->index : std::nullopt;
  // pandas gives each part of a data set the index of the whole, and labels the parts in turn.
  const bool spans_inputs =
      !index && states_labels && has_one_pandas_description_ && stated->fits(row_count_);
  for (Seen& seen : inputs_)
    spans_inputs ? void(index = seen.index = stated) : void(seen.first_label = 0);
  if (index) {
    std::vector<std::string> names(columns.size());
    std::ranges::transform(columns, names.begin(), &Column::name);
    const std::string name = index->column_name(names);
    add_column(Column::of(arrow::field(name, arrow::int64())), columns);
    key_values_->set(key, index->json_with_column(name));
    has_labels_ = true;
  } else if (states_labels) {
    // The output might fit it by chance.
    key_values_->set(key, stated->json_without_index());
  }
}

void Table::add_column(Column column, std::vector<Column>& columns) {
  column.styles[0]->codec = columns[0].styles[0]->codec;
  column.input_name = first_name_;
  key_values_->add_column(*column.field);
  columns.push_back(std::move(column));
}

void Table::check_key(std::size_t place) const {
  if (std::ranges::count(unordered_, place) == 0) return;
  throw Error(ErrorCode::bad_input,
              "the partition column " + in_quotes(schema_->columns()[place].name()) +
                  " is an ordered categorical, but paths do not keep its order; sort by other "
                  "columns, or write the data set without that partition");
}

void Table::read_categories() {
  const std::span<LeafStyle* const> styles = schema_->styles();
  if (std::ranges::none_of(styles,
                           [](const LeafStyle* style) { return style->categories != nullptr; }))
    return;
  for_each_row_group(
      [&](const Input& input, parquet::RowGroupReader& group, std::span<const LeafSource> sources) {
        for (std::size_t leaf = 0; leaf < sources.size(); ++leaf) {
          const std::optional<int> own = sources[leaf].leaf();
          if (own && styles[leaf]->categories) styles[leaf]->categories->add(input, group, *own);
        }
      });
  std::vector<Column> columns = schema_->columns();
  for (Column& column : columns) {
    for (const auto& style : column.styles) {
      if (style->categories) column.declared = with_room_for(*style->categories, column.declared);
    }
  }
  schema_.emplace(std::move(columns), std::string(schema_->leaves().name()));
}

// Leaves get them in the order of the schema, for as long as they take little memory together. A
// decimal gets none, since ranks go by bytes.
void Table::read_dictionaries() {
  constexpr std::size_t kMostTotalBytes = 2 * kMiB;
  std::vector<int> leaves;
  for (int leaf = 0; leaf < schema_->first_leaf(stored_columns_); ++leaf) {
    const parquet::ColumnDescriptor& column = *schema_->leaves().Column(leaf);
    if (!schema_->style(leaf).has_dictionary || !is_flat(column) ||
        column.physical_type() != parquet::Type::BYTE_ARRAY || column.logical_type()->is_decimal())
      continue;
    // No dictionary has the values of paths.
    if (!is_uniform_ && partitions_.contains(schema_->column_of(leaf))) continue;
    schema_->style(leaf).dictionary = std::make_unique<Dictionary>();
    leaves.push_back(leaf);
  }
  if (leaves.empty()) return;
  // Drops those for which grow() fails.
  const auto grow_each = [&](const auto& grow) {
    std::size_t total_bytes = 0;
    for (const int leaf : leaves) {
      std::unique_ptr<Dictionary>& dictionary = schema_->style(leaf).dictionary;
      if (dictionary && grow(*dictionary, leaf) &&
          total_bytes + dictionary->memory_bytes() <= kMostTotalBytes) {
        total_bytes += dictionary->memory_bytes();
      } else {
        dictionary.reset();
      }
    }
  };
  for_each_row_group(
      [&](const Input& input, parquet::RowGroupReader& group, std::span<const LeafSource> sources) {
        grow_each([&](Dictionary& dictionary, int leaf) {
          const std::optional<int> own = sources[leaf].leaf();
          return !own || dictionary.add(input, group, *own);
        });
      });
  grow_each([&](Dictionary& dictionary, int leaf) {
    const LeafStyle& style = schema_->style(leaf);
    return dictionary.rank_values(style.has_categories() ? style.categories.get() : nullptr);
  });
}

std::size_t Table::dictionary_bytes() const {
  std::size_t bytes = 0;
  for (const LeafStyle* const style : schema_->styles())
    bytes += style->dictionary ? style->dictionary->memory_bytes() : 0;
  return bytes;
}

// A stamp can miss a change, so the schema is compared too.
std::unique_ptr<Input> Table::open(std::size_t number) const {
  auto input =
      std::make_unique<Input>(options_.inputs.paths[number], options_.temp_directory, pool_);
  if (input->stamp() != inputs_[number].stamp ||
      hash_of_schema(*input) != inputs_[number].schema_hash)
    throw input->replaced();
  return input;
}

std::vector<LeafSource> Table::sources_in(const Input& input) const {
  return find_sources(std::span(schema_->columns()).first(stored_columns_), input);
}

void Table::for_each_row_group(const Visit& visit) const {
  for (std::size_t number = 0; number < input_count(); ++number) {
    const std::unique_ptr<Input> input = open(number);
    const std::vector<LeafSource> sources = sources_in(*input);
    input->for_each_row_group([&](std::size_t /*number*/, parquet::RowGroupReader& group) {
      visit(*input, group, sources);
    });
  }
}

std::shared_ptr<arrow::Array> Table::other_cells(std::size_t number, int leaf,
                                                 std::int64_t first_row, std::int64_t rows) const {
  if (has_labels_ && leaf + 1 == schema_->leaf_count())
    return make_labels(inputs_[number].index, inputs_[number].first_label + first_row, rows);
  const auto found = partitions_.find(schema_->column_of(leaf));
  const std::optional<Partition> partition =
      found != partitions_.end() ? found->second[number] : std::nullopt;
  return partition ? repeat_cell(*partition, *schema_->leaves().Column(leaf), rows) : nullptr;
}

}  // namespace spillway::parquet_files
