#include "libsort/formats/arrow/array_builder.h"

#include "libsort/formats/arrow/owned.h"

namespace spillway::columnar {
namespace {

struct ExportedArray {
  std::shared_ptr<const ArrayData> data;
  std::vector<Owned<ArrowArray>> children;
  std::vector<ArrowArray*> pointers;
  std::vector<const void*> buffers;
  Owned<ArrowArray> dictionary;
};

}  // namespace

void export_array(std::shared_ptr<const ArrayData> data, ArrowArray* array) {
  auto own = std::make_unique<ExportedArray>();
  own->children = std::vector<Owned<ArrowArray>>(data->children.size());
  for (std::size_t i = 0; i < data->children.size(); ++i) {
    export_array(data->children[i], own->pointers.emplace_back(&own->children[i]));
  }
  if (data->dictionary) export_array(data->dictionary, &own->dictionary);
  own->buffers.reserve(data->buffers.size() + 1);  // Some consumers refuse a null list.
  for (const Buffer& buffer : data->buffers) own->buffers.push_back(buffer.data());
  *array = {.length = data->length,
            .null_count = data->null_count,
            .n_buffers = std::ssize(own->buffers),
            .n_children = std::ssize(own->pointers),
            .buffers = own->buffers.data(),
            .children = own->pointers.data(),
            .dictionary = data->dictionary ? &own->dictionary : nullptr,
            .release = release_exported<ExportedArray>};
  own->data = std::move(data);
  array->private_data = own.release();
}

ArrayBuilder::ArrayBuilder(const Field& its_field) : field(its_field) {
  for (const Field& child : field.children) children.emplace_back(child);
  start();
}

void ArrayBuilder::start() {
  length = null_count = 0;
  if (field.layout == Layout::text || field.layout == Layout::list)
    values.push_integer(0, field.width);
}

void ArrayBuilder::cover_with_validity(std::int64_t count) {
  const std::size_t bytes = minus((count + 7) / 8, validity.size());
  std::memset(validity.extend(bytes), 0xff, bytes);
}

void ArrayBuilder::set_null(std::size_t index) {
  index += length;
  if (index / 8 >= validity.size()) cover_with_validity(static_cast<std::int64_t>(index) + 1);
  char& bits = validity.data()[index / 8];
  bits = static_cast<char>(bits & ~(1 << index % 8));
  ++null_count;
}

std::size_t ArrayBuilder::size_bytes() const {
  std::size_t bytes = validity.size() + values.size() + data.size();
  for (const ArrayBuilder& child : children) bytes += child.size_bytes();
  return bytes;
}

std::shared_ptr<const ArrayData> ArrayBuilder::finish() {
  auto array = std::make_shared<ArrayData>();
  array->length = length;
  array->null_count = field.layout == Layout::null ? length : null_count;
  std::vector<Buffer>& buffers = array->buffers;
  if (null_count > 0) cover_with_validity(length);
  if (field.has_validity()) buffers.push_back(null_count > 0 ? validity.take() : Buffer());
  for (Buffer* const buffer : {&values, &data}) {
    if (std::ssize(buffers) < field.buffer_count()) buffers.push_back(buffer->take());
  }
  if (field.layout == Layout::text_view) {
    const std::uint64_t data_bytes = buffers.back().size();
    buffers.emplace_back().push(data_bytes);
  }
  if (field.layout == Layout::dictionary) {
    array->dictionary = dictionary ? dictionary : children[0].finish();
    table.clear();
  } else {
    for (ArrayBuilder& child : children) array->children.push_back(child.finish());
  }
  start();
  return array;
}

}  // namespace spillway::columnar
