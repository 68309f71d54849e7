// Refuses an output whose name would tell its readers of another format than it has.
#pragma once

#include <string_view>

namespace spillway {

// Such as a.csv, a.txt or a.jsonl.gz.
bool has_text_name(std::string_view path);

// `head` is the start of what goes into `path`, before compression; for text it may be left out.
// Throws Error (invalid_argument) for text under a name such as a.parquet or a.bam, and for a
// binary format under another's name or under one such as a.csv.gz.
void refuse_misleading_name(std::string_view path, std::string_view head = {});

// The same for JSON Lines under the name of a table, and for CSV under that of JSON.
void refuse_other_text_name(std::string_view path, bool is_json);

}  // namespace spillway
