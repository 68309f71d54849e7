// The key-value metadata of the output, which has to be true of the rows of all inputs.
#pragma once

#include <arrow/util/key_value_metadata.h>

#include "libsort/parquet/input.h"

namespace spillway::parquet_files {

bool is_ordered_in_pandas(const Input& input, const std::string& column);

class KeyValues {
 public:
  explicit KeyValues(const Input& first);

  // For a file that has no input's columns as a whole.
  KeyValues();
  KeyValues(const KeyValues& other);

  // Throws Error (bad_input) if the input's metadata means something else. What only repeats the
  // schema may differ where the inputs do not `share_schema`.
  void merge(const Input& input, bool share_schema);
  void set(const std::string& key, const std::string& value);
  // For an output that may lack some of the rows.
  void forget_extent();
  // Both are for the keys that repeat the schema.
  void forget_columns();
  void add_column(const arrow::Field& field);

  // Null if there is none. `fields` are the output's, as Arrow's readers are to see them.
  [[nodiscard]] std::shared_ptr<const arrow::KeyValueMetadata> finish(
      const arrow::FieldVector& fields) const;

 private:
  void erase(std::string_view key);

  const std::string first_name_;
  const std::shared_ptr<const arrow::KeyValueMetadata> first_;
  std::shared_ptr<arrow::Schema>
      first_schema_;  // The first that an input stores for Arrow, or null.
  const std::shared_ptr<arrow::KeyValueMetadata> pairs_;
};

}  // namespace spillway::parquet_files
