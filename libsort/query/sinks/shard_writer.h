// Writes the last merge into shards, in order. Other members merge, print and compress beside the
// caller.
#pragma once

#include "libsort/engine/engine.h"
#include "libsort/query/sinks/output_files.h"

namespace spillway {

// What it needs besides the merge.
std::size_t shard_writer_bytes(const Plan& plan, const OutputCodec& codec);

struct ShardRules {
  const Sharding& sharding;
  bool keeps_keys_whole = true;  // No key is in two shards.
  // If it is set: the directory for a record. Those of one directory follow one another.
  std::function<std::string(std::string_view record)> partition_of;
};

// Shards of a number are balanced by the weight of the merge's records, so all of those, or as many
// as its limit, must be written.
void write_shards(Context& context, Engine& engine, const OutputFormat& format,
                  const ShardRules& rules, OutputFiles& files);

}  // namespace spillway
