// The files that a pattern names. No shard of an earlier set stays among them.
#pragma once

#include <functional>

#include "libsort/io/output_set.h"
#include "libsort/query/sinks/output_files.h"
#include "libsort/query/sinks/shard_names.h"

namespace spillway {

class ShardFiles final : public OutputFiles {
 public:
  // Makes the drafts that are sure to be needed.
  ShardFiles(std::string_view pattern, Sharding sharding, OptionsOf options_of);

  void expect_at_most(std::uint64_t files) const override;
  OutputFile& next(const std::string& partition) override;
  void end(std::uint64_t size_bytes) override { sizes_.push_back(size_bytes); }
  void commit() override;

 private:
  [[nodiscard]] std::optional<FileStamp> input_stamp(std::uint64_t number) const;
  void add_draft();
  [[nodiscard]] std::vector<std::uint64_t> removable_stale_shards(std::uint64_t count) const;

  // Makes the directory of the shards if it is missing, and removes it again if it stays empty.
  class NewDirectory {
   public:
    explicit NewDirectory(const std::string& path);
    NewDirectory(const NewDirectory&) = delete;
    NewDirectory& operator=(const NewDirectory&) = delete;
    ~NewDirectory();

   private:
    std::string made_;
  };

  const ShardNames names_;
  const NewDirectory directory_;
  const Sharding sharding_;
  const OptionsOf options_of_;
  std::map<std::uint64_t, FileStamp> inputs_;  // The old shards that the sort reads, by number.
  OutputSet files_;
  std::vector<std::uint64_t> sizes_;
};

}  // namespace spillway
