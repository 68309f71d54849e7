// Tells what Parquet files hold, and whether they are sound.
#pragma once

#include <string>
#include <vector>

#include <spillway/codec_stream.h>

namespace spillway::parquet_files {

// Throws Error (bad_input) at the first damage, after all that it could report before.
void inspect_table(const std::vector<std::string>& paths, ByteSink& report);

}  // namespace spillway::parquet_files
