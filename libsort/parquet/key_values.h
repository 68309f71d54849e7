// The key-value metadata of the output, which has to be true of the rows of all inputs.
#pragma once

#include <arrow/util/key_value_metadata.h>

#include "libsort/parquet/input.h"

namespace spillway::parquet_files {

bool is_ordered_in_pandas(const Input& input, const std::string& column);

class KeyValues {
 public:
  explicit KeyValues(const Input& first);

  // Throws Error (bad_input) if the input's metadata means something else.
  void merge(const Input& input);
  void set(const std::string& key, const std::string& value);
  // For an output that may lack some of the rows.
  void forget_extent();
  // For the keys that repeat the schema.
  void add_column(const arrow::Field& field);

  // Null if there is none. `fields` are the output's, as Arrow's readers are to see them.
  [[nodiscard]] std::shared_ptr<const arrow::KeyValueMetadata> finish(
      const arrow::FieldVector& fields) const;

 private:
  void erase(std::string_view key);

  const std::string first_name_;
  const std::shared_ptr<const arrow::KeyValueMetadata> first_;
  const std::shared_ptr<arrow::Schema> first_schema_;  // Null unless Arrow's schema is stored.
  const std::shared_ptr<arrow::KeyValueMetadata> pairs_;
};

}  // namespace spillway::parquet_files
