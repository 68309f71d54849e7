// The files that operands stand for, and their format.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "libsort/formats/jsonl/json_columns.h"
#include "libsort/io/partition_paths.h"
#include "libsort/query/record_options.h"

namespace spillway {

// Those of a sort, or of one side of a join.
struct InputList {
  std::vector<std::string> paths;
  // Empty unless an operand was a directory. For each path, how much of it was the operand.
  std::vector<std::size_t> operand_sizes;
  TableFormat format = TableFormat::other;
  // Of a join or a diff. The directories above an operand then only tell the two sides apart, even
  // for Parquet.
  bool is_side = false;
  // For JSON Lines that are read as a table, if another process has been through them already.
  std::optional<JsonColumns::Survey> survey;

  // Those below the operand.
  [[nodiscard]] std::vector<Partition> partitions_of(std::size_t file) const {
    return partitions_in(operand_sizes.empty() ? "" : paths[file].substr(operand_sizes[file]));
  }
};

// Throws Error (bad_input) for a directory that has no files, or whose files a log chooses among.
InputList list_inputs(std::span<const std::string> operands, bool enters_directories);

// Throws Error (bad_input) if the directory's `hidden` entries are those of Delta Lake or Hudi.
// Such a table keeps the files of its old versions, so its rows are not those of all its files.
void refuse_logged_table(const std::string& directory, std::span<const std::string> hidden);

TableFormat format_by_name(std::string_view path);

}  // namespace spillway
