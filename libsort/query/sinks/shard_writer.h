// Writes the last merge into shards, in order. Other members merge, print and compress beside the
// caller.
#pragma once

#include "libsort/engine/engine.h"
#include "libsort/query/sinks/shard_files.h"

namespace spillway {

// What it needs besides the merge.
std::size_t shard_writer_bytes(const Plan& plan, const OutputCodec& codec);

// Shards of a number are balanced by the weight of the merge's records, so all of those, or as many
// as its limit, must be written. If it `keeps_keys_whole`, no key is in two shards.
void write_shards(Context& context, Engine& engine, const OutputFormat& format,
                  bool keeps_keys_whole, ShardFiles& files);

}  // namespace spillway
