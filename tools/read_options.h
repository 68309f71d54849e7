// The options that say how to read a file, which cat, convert and inspect share.
#pragma once

#include "libsort/stored/stored_file.h"
#include "tools/cli/command.h"

namespace spillway::cli {

// --format and --codec.
std::span<const Option> format_options();
// --key-type, --value-type, --partition, --range and --parallel.
std::span<const Option> record_options();

// What --parallel says, else the number of cores.
unsigned thread_count(std::span<const Argument> arguments);

// Takes in `argument` if it is one of either group.
bool parse_read_option(const Argument& argument, ReadOptions& options);

// Whether the first is a Parquet file, and no option says how to read it otherwise.
bool reads_parquet(const std::vector<std::string>& paths, const ReadOptions& options);

// The position of `value` among `names`. Throws a UsageError that lists them.
std::size_t parse_choice(std::string_view option, std::string_view value,
                         std::span<const std::string_view> names);

// START:LENGTH.
ByteRange parse_range(std::string_view text);

}  // namespace spillway::cli
