// Arrays of the result: while they grow, when they are complete, and as they are handed out.
#pragma once

#include "libsort/formats/arrow/field.h"
#include "libsort/formats/arrow/value_table.h"

namespace spillway::columnar {

struct ArrayData {
  std::int64_t length = 0;
  std::int64_t null_count = 0;
  std::vector<Buffer> buffers;
  std::vector<std::shared_ptr<const ArrayData>> children;
  std::shared_ptr<const ArrayData> dictionary;  // Batches may share it.
};

void export_array(std::shared_ptr<const ArrayData> data, ArrowArray* array);

// Whoever appends values raises `length` afterwards.
struct ArrayBuilder {
  // Borrows the field.
  explicit ArrayBuilder(const Field& its_field);

  // Of the values that are being appended, counted from the first of them.
  void set_null(std::size_t index);
  // Of all its buffers, and those of its children.
  [[nodiscard]] std::size_t size_bytes() const;
  // Leaves it empty.
  std::shared_ptr<const ArrayData> finish();

  const Field& field;
  std::int64_t length = 0;
  std::int64_t null_count = 0;
  Buffer validity;  // Only as far as the last null.
  Buffer values;    // Or offsets, views, indices or type ids.
  Buffer data;      // The bytes of texts, the sizes of list views, or a dense union's offsets.
  std::vector<ArrayBuilder> children;

  // A dictionary is either this complete one, or else the child, whose values are in the table.
  std::shared_ptr<const ArrayData> dictionary;
  ValueTable table;
  std::string scratch;  // For its codec.

 private:
  void start();
  void cover_with_validity(std::int64_t count);
};

}  // namespace spillway::columnar
