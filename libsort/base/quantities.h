// Counts, sizes, rates and times as people write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "libsort/base/errors.h"

namespace spillway {

// The parsers throw a UsageError that names `option`, such as "--records".

// Decimal digits and nothing else.
std::uint64_t parse_count(std::string_view option, std::string_view text);

// Bytes. K, M, G, T, P and E, alone or with "iB", are powers of 1024; with "B", powers of 1000.
// Case is ignored, and a fraction of a byte is dropped: "512M", "1.5G", "2GB", "100MiB".
std::uint64_t parse_size(std::string_view option, std::string_view text);

// The same for a place where a bare number means something else: nothing unless `text` is a valid
// size that names its unit.
std::optional<std::uint64_t> size_with_unit(std::string_view text);

// Bytes a second: a size, with or without "/s", or bits as in "10Gbit/s".
double parse_rate(std::string_view option, std::string_view text);

// Seconds, for the short times of a device: "8ms", "100us".
double parse_duration(std::string_view option, std::string_view text);

}  // namespace spillway
