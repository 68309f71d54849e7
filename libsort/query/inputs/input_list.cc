#include "libsort/query/inputs/input_list.h"

#include <algorithm>

#include "libsort/base/errors.h"
#include "libsort/io/directories.h"
#include "libsort/io/output_names.h"

namespace spillway {

void refuse_logged_table(const std::string& directory, std::span<const std::string> hidden) {
  for (const std::string& path : hidden) {
    if (!path.ends_with("/_delta_log") && !path.ends_with("/.hoodie")) continue;
    throw Error(ErrorCode::bad_input,
                "only the log in " + in_quotes(path) + " says which files of " +
                    in_quotes(directory) +
                    " hold its rows; name those files, or export the table first");
  }
}

InputList list_inputs(std::span<const std::string> operands, bool enters_directories) {
  InputList list;
  bool has_directory = false;
  for (const std::string& operand : operands) {
    if (!enters_directories || operand == "-" || !is_directory(operand)) {
      list.paths.push_back(operand);
    } else {
      has_directory = true;
      DataSetListing listing = list_data_set(operand);
      refuse_logged_table(operand, listing.hidden);
      if (listing.files.empty()) {
        throw Error(ErrorCode::bad_input,
                    "the directory " + in_quotes(operand) +
                        " has no files to read; names that begin with _ or . do not count");
      }
      std::ranges::move(listing.files, std::back_inserter(list.paths));
    }
    list.operand_sizes.resize(list.paths.size(), operand.size());
  }
  if (!has_directory) list.operand_sizes = {};
  return list;
}

TableFormat format_by_name(std::string_view path) {
  using enum TableFormat;
  constexpr std::pair<std::string_view, TableFormat> kNames[] = {
      {".csv", csv},         {".tsv", tsv},      {".jsonl", jsonl}, {".ndjson", jsonl},
      {".parquet", parquet}, {".parq", parquet}, {".pq", parquet}};
  const std::string_view extension = format_extension(path);
  for (const auto& [name, format] : kNames) {
    if (name == extension) return format;
  }
  return other;
}

}  // namespace spillway
