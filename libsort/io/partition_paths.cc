#include "libsort/io/partition_paths.h"

#include <charconv>
#include <climits>
#include <utility>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"

namespace spillway {
namespace {

constexpr std::string_view kNullPartition = "__HIVE_DEFAULT_PARTITION__";

std::string without_percents(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = 0;
    const bool is_escape =
        text[at] == '%' && at + 2 < text.size() &&
        std::from_chars(&text[at + 1], &text[at + 2] + 1, byte, 16).ptr == &text[at + 2] + 1;
    plain += is_escape ? static_cast<char>(byte) : text[at];
    at += is_escape ? 2 : 0;
  }
  return plain;
}

// Only what every reader and file system takes as it is stays.
void append_with_percents(std::string_view text, bool escapes_first, std::string& out) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  for (const char byte : text) {
    const bool is_plain = is_ascii_letter(byte) || (byte >= '0' && byte <= '9') ||
                          std::string_view("-_.").find(byte) != std::string_view::npos;
    if (!std::exchange(escapes_first, false) && is_plain) {
      out += byte;
    } else {
      out += {'%', kHex[static_cast<unsigned char>(byte) / 16], kHex[byte & 15]};
    }
  }
}

}  // namespace

std::vector<Partition> partitions_in(std::string_view path) {
  std::vector<Partition> partitions;
  for (const std::string_view directory : split(path.substr(0, path.rfind('/') + 1), '/')) {
    const std::size_t equals = directory.find('=');
    if (equals == 0 || equals == std::string_view::npos) continue;
    const std::string_view value = directory.substr(equals + 1);
    Partition partition{without_percents(directory.substr(0, equals))};
    if (value != kNullPartition) partition.value = without_percents(value);
    std::erase_if(partitions, [&](const Partition& outer) { return outer.name == partition.name; });
    partitions.push_back(std::move(partition));
  }
  return partitions;
}

std::string directory_for(const Partition& partition) {
  const auto& [name, value] = partition;
  std::string directory;
  append_with_percents(name, name.starts_with('_') || name.starts_with('.'), directory);
  directory += '=';
  // DuckDB takes NULL for a null too.
  const bool is_like_null =
      value && (value == kNullPartition || equal_ignoring_case(*value, "null"));
  append_with_percents(value.value_or(std::string(kNullPartition)), is_like_null, directory);
  if (directory.size() <= NAME_MAX) return directory + '/';
  throw Error(ErrorCode::limit,
              "the value " + in_quotes(value.value_or("")) + " of column " + in_quotes(name) +
                  " is too long for the name of a directory; partition by another column");
}

Error lacking_partition_error(std::string_view path, std::string_view name) {
  return {ErrorCode::bad_input, "the path " + in_quotes(path) + " lacks the partition column " +
                                    in_quotes(name) + ", which other inputs have; sort them apart"};
}

}  // namespace spillway
