#include "libsort/formats/arrow/index_column.h"

#include "libsort/base/bytes.h"

namespace spillway::columnar {
namespace {

// Metadata is a count of pairs, and then each key and each value after its size.
std::string_view pandas_json(const std::string& metadata) {
  const char* in = metadata.data() + std::min(metadata.size(), sizeof(std::uint32_t));
  const auto next = [&] {
    const std::string_view text(in + sizeof(std::uint32_t), load<std::uint32_t>(in));
    in = text.data() + text.size();
    return text;
  };
  while (in != metadata.data() + metadata.size()) {
    const std::string_view key = next();
    const std::string_view value = next();
    if (key == RangeIndex::kMetadataKey) return value;
  }
  return {};
}

}  // namespace

std::optional<IndexColumn> IndexColumn::find(const Field& table) {
  std::optional<RangeIndex> index = RangeIndex::find(pandas_json(table.metadata));
  if (table.layout != Layout::structure || !index || index->is_default()) return std::nullopt;
  return IndexColumn(table, std::move(*index));
}

Field IndexColumn::table_with(const std::string& json) const {
  Field table = table_;
  const std::string_view old = pandas_json(table.metadata);
  const std::size_t at = old.data() - table.metadata.data();
  table.metadata.replace(at, old.size(), json);
  store(&table.metadata[at - sizeof(std::uint32_t)], static_cast<std::uint32_t>(json.size()));
  return table;
}

Field IndexColumn::labelled_table() const {
  std::vector<std::string> names(table_.children.size());
  std::ranges::transform(table_.children, names.begin(), &Field::name);
  const std::string name = index_.column_name(names);
  Field table = table_with(index_.json_with_column(name));
  table.children.push_back({.format = "l",
                            .name = name,
                            .flags = ARROW_FLAG_NULLABLE,
                            .layout = Layout::fixed,
                            .width = sizeof(std::int64_t),
                            .kind = Kind::signed_integer});
  return table;
}

Field IndexColumn::unlabelled_table() const { return table_with(index_.json_without_index()); }

const ArrowArray& IndexColumn::add_to(const ArrowArray& batch) {
  // RowFormat says what is wrong with such a batch.
  if (batch.release == nullptr || batch.offset < 0 || batch.length < 0) return batch;
  labels_.resize(batch.offset + batch.length);
  for (std::int64_t& label : std::span(labels_).last(batch.length)) label = index_.label(rows_++);
  buffers_ = {nullptr, labels_.data()};
  column_ = {.length = std::ssize(labels_),
             .n_buffers = std::ssize(buffers_),
             .buffers = buffers_.data(),
             .release = [](ArrowArray* array) { array->release = nullptr; }};
  columns_.assign(batch.children, batch.children + batch.n_children);
  columns_.push_back(&column_);
  batch_ = batch;
  batch_.n_children = std::ssize(columns_);
  batch_.children = columns_.data();
  return batch_;
}

}  // namespace spillway::columnar
