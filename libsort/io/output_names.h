// Refuses an output whose name would tell its readers of another format than it has.
#pragma once

#include <string_view>

namespace spillway {

// How a Parquet file begins: the signature, and a page's first field.
constexpr std::string_view kParquetHead{"PAR1\x15\0", 6};

// Such as a.csv, a.txt or a.jsonl.gz.
bool has_text_name(std::string_view path);

// `head` is the start of what goes into `path`, before compression; for text it may be left out.
// Throws Error (invalid_argument) for text under a name such as a.parquet or a.bam, and for a
// binary format under another's name or under one such as a.csv.gz.
void refuse_misleading_name(std::string_view path, std::string_view head = {});

// The same for JSON Lines under the name of a table, and for CSV under that of JSON.
void refuse_other_text_name(std::string_view path, bool is_json);

// The extension that names its format, in lower case and without that of a codec. It is empty for
// one that is not known.
std::string_view format_extension(std::string_view path);

}  // namespace spillway
