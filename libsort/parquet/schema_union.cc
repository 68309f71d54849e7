#include "libsort/parquet/schema_union.h"

#include <arrow/array/util.h>
#include <arrow/extension_type.h>
#include <arrow/util/key_value_metadata.h>
#include <set>

#include "libsort/base/errors.h"
#include "libsort/parquet/arrow_calls.h"
#include "libsort/parquet/cell_arrays.h"

namespace spillway::parquet_files {
namespace {

using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::Node;
using parquet::schema::NodePtr;
using parquet::schema::PrimitiveNode;

const GroupNode& as_group(const Node& node) { return static_cast<const GroupNode&>(node); }

bool is_struct(const Node& node) {
  return !node.is_repeated() && !node.logical_type()->is_nested();
}

// The fields of a struct go by name, and the parts of a list or a map by place, since writers
// differ in what they call those. Null if there is none.
const Node* twin_of_field(const Node& group, int field, const Node& other) {
  const Node& own = *as_group(group).field(field);
  const bool is_in_place = !is_struct(group) || as_group(other).field(field)->name() == own.name();
  const int place = is_in_place ? field : as_group(other).FieldIndex(own.name());
  return place < 0 ? nullptr : as_group(other).field(place).get();
}

bool is_text(const Node& leaf) {
  return leaf.logical_type()->is_string() || leaf.logical_type()->is_enum();
}

// Only whether its values are instants or local times, and their unit, are Parquet's.
bool has_same_type(const PrimitiveNode& a, const PrimitiveNode& b) {
  const bool has_length = a.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY;
  return a.physical_type() == b.physical_type() &&
         (!has_length || a.type_length() == b.type_length()) &&
         (a.logical_type()->Equals(*b.logical_type()) || (is_text(a) && is_text(b)));
}

// Null if there is none.
NodePtr united_node(const Node& a, const Node& b) {
  if (a.is_repeated() != b.is_repeated()) return nullptr;
  const Repetition::type repetition = a.is_required() ? b.repetition() : a.repetition();
  if (a.is_primitive() && b.is_primitive()) {
    if (a.logical_type()->is_null()) return copy_node(b, a.name(), repetition);
    if (b.logical_type()->is_null() ||
        has_same_type(static_cast<const PrimitiveNode&>(a), static_cast<const PrimitiveNode&>(b)))
      return copy_node(a, a.name(), repetition);
    const std::optional<NumberType> x = NumberType::of(a);
    const std::optional<NumberType> y = NumberType::of(b);
    const std::optional<NumberType> both = x && y ? NumberType::covering(*x, *y) : std::nullopt;
    return !both       ? nullptr
           : both == x ? copy_node(a, a.name(), repetition)
                       : both->node(a.name(), repetition);
  }
  if (a.is_primitive() || b.is_primitive() ||
      as_group(a).field_count() != as_group(b).field_count() ||
      (!a.is_repeated() && a.logical_type()->type() != b.logical_type()->type()))
    return nullptr;
  parquet::schema::NodeVector fields(as_group(a).field_count());
  for (int field = 0; field < std::ssize(fields); ++field) {
    const Node* const twin = twin_of_field(a, field, b);
    fields[field] = twin != nullptr ? united_node(*as_group(a).field(field), *twin) : nullptr;
    if (fields[field] == nullptr) return nullptr;
  }
  return make_group(a, a.name(), repetition, fields);
}

// What only Arrow's schema says of the values: a unit, a time zone, an order, or metadata such as a
// coordinate system.
void add_meanings(const arrow::Field& field, std::multiset<std::string>& meanings) {
  const arrow::DataType& type = *field.type();
  const auto* const extension = dynamic_cast<const arrow::ExtensionType*>(&type);
  if (extension != nullptr && extension->extension_name() != "arrow.uuid" &&
      extension->extension_name() != "arrow.json")
    meanings.insert(extension->extension_name() + extension->Serialize());
  if (type.id() == arrow::Type::TIMESTAMP || type.id() == arrow::Type::DURATION)
    meanings.insert(type.ToString());
  if (type.id() == arrow::Type::DICTIONARY &&
      static_cast<const arrow::DictionaryType&>(type).ordered())
    meanings.insert("ordered");
  for (std::int64_t i = 0; field.metadata() && i < field.metadata()->size(); ++i) {
    const std::string& key = field.metadata()->key(i);
    if (key != "PARQUET:field_id" && !key.starts_with("_PL_CATEGORICAL"))
      meanings.insert(key + '=' + field.metadata()->value(i));
  }
  for (const auto& child : type.fields()) add_meanings(*child, meanings);
}

bool has_same_meaning(const Column& a, const Column& b) {
  std::array<std::multiset<std::string>, 2> meanings;
  add_meanings(*a.field, meanings[0]);
  add_meanings(*b.field, meanings[1]);
  return meanings[0] == meanings[1];
}

bool has_known_types(const Column& column) {
  return std::ranges::all_of(column.styles, &LeafStyle::has_known_type);
}

Error conflict(const Column& column, const Column& other) {
  const std::string own = column.field->type()->ToString();
  const std::string its = other.field->type()->ToString();
  return {ErrorCode::bad_input,
          other.input_name + " has another schema than " + column.input_name + ": column " +
              in_quotes(column.name()) +
              (own == its ? " has other metadata, or is stored in another way"
                          : " has the type " + in_quotes(its) + " in place of " + in_quotes(own)) +
              "; give it one type in both, or sort them apart"};
}

std::string_view cast_number(std::string_view bytes, const NumberType& from, const NumberType& to,
                             NumberType::Room& room) {
  using enum NumberType::Kind;
  if (from.kind == floating) return to.store_float(from.load_float(bytes), room);
  const Int128 units = from.load_units(bytes);
  if (to.kind != floating) return to.store_units(units * power_of_ten(to.scale - from.scale), room);
  const auto value = static_cast<double>(units);
  return static_cast<Int128>(value) == units ? to.store_float(value, room) : std::string_view();
}

}  // namespace

std::vector<Column> columns_of(const Input& input) {
  const parquet::SchemaDescriptor& leaves = *input.metadata().schema();
  const auto& declared = input.manifest().origin_schema;
  const std::vector<std::string> stored = thrift::structs_of(input.stored_schema());
  auto next_stored = stored.begin() + 1;
  std::vector<Column> columns(leaves.group_node()->field_count());
  for (int place = 0, leaf = 0; place < std::ssize(columns); ++place) {
    const Node& node = *leaves.group_node()->field(place);
    Column& column = columns[place];
    column.node = copy_node(node, node.name(), node.repetition());
    column.field = input.manifest().schema_fields[place].field;
    column.declared = declared ? declared->field(place) : column.field;
    const int nodes = count_nodes(node);
    column.stored_nodes.assign(next_stored, next_stored + nodes);
    next_stored += nodes;
    column.input_name = input.name();
    column.styles.resize(count_leaves(node));
    for (auto& style : column.styles) {
      style = std::make_shared<LeafStyle>(
          LeafStyle{.has_known_type = leaves.Column(leaf)->logical_type()->is_valid(),
                    .categories = Categories::find(input, leaf)});
      ++leaf;
    }
  }
  return columns;
}

bool unite(Column& column, const Column& other) {
  const bool is_alike = column.node->Equals(other.node.get());
  if (is_alike && column.field->Equals(other.field, /*check_metadata=*/true) &&
      has_known_types(column) == has_known_types(other))
    return true;
  // A column of nothing but nulls has no type yet.
  if (other.node->logical_type()->is_null() && column.allow_nulls()) return false;
  if (column.node->logical_type()->is_null()) {
    const std::string name = column.name();
    (column = other).rename(name);
    if (column.allow_nulls()) return false;
  }
  const NodePtr node = united_node(*column.node, *other.node);
  if (node == nullptr || !has_same_meaning(column, other) || !has_known_types(column) ||
      !has_known_types(other))
    throw conflict(column, other);

  if (node->is_optional()) column.allow_nulls();
  const bool has_categories = std::ranges::any_of(column.styles, [](const auto& style) {
    return style->categories && !style->categories->is_ordered();
  });
  // The values of a file that has no categories might outgrow the type of the other's indices.
  const bool loses_categories =
      has_categories && column.field->type()->id() != other.field->type()->id();
  if (node->Equals(column.node.get()) && !loses_categories) return is_alike;
  if (!node->Equals(column.node.get())) column.input_name = other.input_name;
  column.node = node;
  column.field = column.declared =
      field_of(*node)->WithMetadata(loses_categories ? nullptr : column.field->metadata());
  column.stored_nodes.clear();
  for (auto& style : column.styles) {
    // An encoding suits only some physical types.
    style = std::make_shared<LeafStyle>(LeafStyle{.codec = style->codec,
                                                  .has_dictionary = style->has_dictionary,
                                                  .has_bloom_filter = style->has_bloom_filter});
  }
  return false;
}

struct LeafSource::Finder {
  const parquet::SchemaDescriptor& own_leaves;
  std::vector<LeafSource>& sources;

  // The last of `definitions` is the union's level so far.
  void add(const Node& node, const Node& own, std::vector<std::int16_t> definitions) const {
    if (!node.is_required()) {
      const auto level = static_cast<std::int16_t>(definitions.back() + 1);
      own.is_required() ? void(definitions.back() = level) : definitions.push_back(level);
    }
    for (int field = 0; node.is_group() && field < as_group(node).field_count(); ++field)
      add(*as_group(node).field(field), *twin_of_field(node, field, own), definitions);
    if (node.is_group()) return;
    LeafSource& source = sources.emplace_back();
    source.leaf_ = own_leaves.ColumnIndex(own);
    source.definitions_ = std::move(definitions);
    const std::optional<NumberType> from = NumberType::of(own);
    const std::optional<NumberType> to = NumberType::of(node);
    if (from && to && from != to) source.numbers_ = {*from, *to};
  }
};

void LeafSource::find(const Column& column, const Node* own,
                      const parquet::SchemaDescriptor& own_leaves,
                      std::vector<LeafSource>& sources) {
  if (own == nullptr ||
      (own->logical_type()->is_null() && !column.node->logical_type()->is_null())) {
    sources.resize(sources.size() + column.styles.size());
  } else {
    Finder{own_leaves, sources}.add(*column.node, *own, {0});
  }
}

std::shared_ptr<arrow::Array> LeafSource::cast(const std::shared_ptr<arrow::Array>& cells,
                                               std::int64_t rows,
                                               const parquet::SchemaDescriptor& own_leaves,
                                               const FileSchema& schema, int leaf) const {
  const parquet::ColumnDescriptor& to = *schema.leaves().Column(leaf);
  if (!leaf_ && is_flat(to))
    return checked(
        arrow::MakeArrayOfNull(schema.cell_type_of(leaf), rows, arrow::system_memory_pool()));
  if (leaf_ && !numbers_ && cells->type()->Equals(schema.cell_type_of(leaf)) &&
      (is_flat(to) ||
       to.max_definition_level() == own_leaves.Column(*leaf_)->max_definition_level()))
    return cells;
  CellBuilder builder(to);
  std::optional<EntryReader> reader;
  if (leaf_) reader.emplace(*cells, *own_leaves.Column(*leaf_));
  NumberType::Room room;
  for (std::int64_t row = 0; row < rows; builder.end_cell(), ++row) {
    if (!reader) {
      builder.add({});
      continue;
    }
    for (reader->start(row); reader->has_entry(); reader->advance()) {
      Entry entry = reader->entry();
      if (numbers_ && reader->has_value()) {
        entry.value = cast_number(entry.value, numbers_->first, numbers_->second, room);
        if (entry.value.empty()) {
          throw parquet::ParquetException(
              "column " + in_quotes(to.path()->ToDotString()) +
              " has an integer that no double holds, but it has floats in " +
              schema.columns()[schema.column_of(leaf)].input_name +
              "; give it one type in both, or sort them apart");
        }
      }
      entry.definition = definitions_.at(entry.definition);
      builder.add(entry);
    }
  }
  return builder.finish();
}

}  // namespace spillway::parquet_files
