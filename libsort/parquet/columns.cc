#include "libsort/parquet/columns.h"

#include <parquet/arrow/schema.h>
#include <parquet/properties.h>

#include "libsort/parquet/arrow_calls.h"
#include "libsort/parquet/cells.h"

namespace spillway {

using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::Node;
using parquet::schema::NodePtr;

ColumnOrigin ColumnOrigin::of(const NodePtr& node) {
  ColumnOrigin column{.node = node, .field = parquet_files::field_of(*node)};
  column.declared = column.field;
  column.styles.resize(parquet_files::count_leaves(*node));
  for (auto& style : column.styles) style = std::make_shared<parquet_files::LeafStyle>();
  return column;
}

ColumnOrigin ColumnOrigin::of(const std::shared_ptr<arrow::Field>& field) {
  NodePtr node;
  parquet_files::check(parquet::arrow::FieldToNode(field, *parquet::default_writer_properties(),
                                                   *parquet::default_arrow_writer_properties(),
                                                   &node));
  return of(node);
}

void ColumnOrigin::rename(const std::string& name) {
  if (name == node->name()) return;
  node = parquet_files::copy_node(*node, name, node->repetition());
  field = field->WithName(name);
  declared = declared->WithName(name);
  stored_nodes.clear();
}

bool ColumnOrigin::allow_nulls() {
  if (!node->is_required()) return node->is_optional();
  node = parquet_files::copy_node(*node, node->name(), Repetition::OPTIONAL);
  field = field->WithNullable(true);
  declared = declared->WithNullable(true);
  stored_nodes.clear();
  return true;
}

namespace parquet_files {

NodePtr make_group(const Node& model, const std::string& name, Repetition::type repetition,
                   const parquet::schema::NodeVector& fields) {
  return GroupNode::Make(name, repetition, fields,
                         model.logical_type()->is_nested() ? model.logical_type() : nullptr,
                         model.field_id());
}

NodePtr copy_node(const Node& node, const std::string& name, Repetition::type repetition) {
  if (node.is_primitive()) {
    const auto& leaf = static_cast<const parquet::schema::PrimitiveNode&>(node);
    const auto type =
        node.logical_type()->is_valid() ? node.logical_type() : parquet::LogicalType::None();
    return parquet::schema::PrimitiveNode::Make(name, repetition, type, leaf.physical_type(),
                                                leaf.type_length(), node.field_id());
  }
  const auto& group = static_cast<const GroupNode&>(node);
  parquet::schema::NodeVector fields(group.field_count());
  for (int i = 0; i < group.field_count(); ++i)
    fields[i] = copy_node(*group.field(i), group.field(i)->name(), group.field(i)->repetition());
  return make_group(node, name, repetition, fields);
}

int count_leaves(const Node& node) {
  if (node.is_primitive()) return 1;
  const auto& group = static_cast<const GroupNode&>(node);
  int leaves = 0;
  for (int i = 0; i < group.field_count(); ++i) leaves += count_leaves(*group.field(i));
  return leaves;
}

int count_nodes(const Node& node) {
  if (node.is_primitive()) return 1;
  const auto& group = static_cast<const GroupNode&>(node);
  int nodes = 1;
  for (int i = 0; i < group.field_count(); ++i) nodes += count_nodes(*group.field(i));
  return nodes;
}

std::shared_ptr<arrow::Field> field_of(const Node& node) {
  parquet::SchemaDescriptor leaves;
  leaves.Init(GroupNode::Make("schema", Repetition::REQUIRED,
                              {copy_node(node, node.name(), node.repetition())}));
  std::shared_ptr<arrow::Schema> schema;
  check(parquet::arrow::FromParquetSchema(&leaves, &schema));
  return schema->field(0);
}

FileSchema::FileSchema(std::vector<Column> columns, const std::string& root_name)
    : columns_(std::move(columns)) {
  parquet::schema::NodeVector nodes;
  for (const Column& column : columns_) {
    nodes.push_back(copy_node(*column.node, column.name(), column.node->repetition()));
    for (const auto& style : column.styles) styles_.push_back(style.get());
    first_leaves_.push_back(static_cast<int>(styles_.size()));
  }
  leaves_.Init(GroupNode::Make(root_name, Repetition::REQUIRED, nodes));
}

std::shared_ptr<arrow::DataType> FileSchema::cell_type_of(int leaf) const {
  return style(leaf).dictionary ? Dictionary::cell_type() : cell_type(*leaves_.Column(leaf));
}

bool FileSchema::has_standard_order(std::size_t column) const {
  const Node& node = *columns_[column].node;
  const int leaf = first_leaf(column);
  const Categories* const categories = style(leaf).categories.get();
  return node.is_primitive() && !node.is_repeated() && style(leaf).has_known_type &&
         leaves_.Column(leaf)->sort_order() != parquet::SortOrder::UNKNOWN &&
         (categories == nullptr || !categories->is_ordered());
}

arrow::FieldVector FileSchema::fields() const {
  arrow::FieldVector fields(columns_.size());
  std::ranges::transform(columns_, fields.begin(), &Column::field);
  return fields;
}

}  // namespace parquet_files
}  // namespace spillway
