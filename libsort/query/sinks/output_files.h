// The files that a result goes into, one after another. None has its name until all are complete.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "libsort/io/output_file.h"

namespace spillway {

struct Sharding {
  // At most one is set.
  std::optional<std::uint64_t> count;
  std::optional<std::uint64_t> most_bytes;  // Of text before compression, and of Parquet on disk.
  // A stale shard is a file that the pattern names, with a higher number than the last new one. It
  // is removed if this is set, or if it is an input from an unbroken set. Otherwise it is an error.
  // So is a file of a data set that is replaced.
  bool overwrite = false;
  // If it is set, the output is the directory of a data set, and the names of its files end so.
  std::optional<std::string> data_set_suffix;

  [[nodiscard]] bool is_set() const { return count || most_bytes || data_set_suffix; }
};

class OutputFiles {
 public:
  // Tells among other things whether the file at `path` is an input.
  using OptionsOf = std::function<OutputOptions(const std::string& path)>;

  virtual ~OutputFiles() = default;

  // Optional: throws now what the commit of at most so many files would.
  virtual void expect_at_most(std::uint64_t /*files*/) const {}
  // `partition` is empty, or what directory_for() gives for each level. The last file has ended.
  virtual OutputFile& next(const std::string& partition) = 0;
  virtual void end(std::uint64_t size_bytes) = 0;
  virtual void commit() = 0;
};

class SingleFile final : public OutputFiles {
 public:
  explicit SingleFile(OutputOptions options) : file_(std::move(options)) {}

  OutputFile& next(const std::string& /*partition*/) override { return file_; }
  void end(std::uint64_t size_bytes) override { size_bytes_ = size_bytes; }
  void commit() override { file_.commit(size_bytes_); }

 private:
  OutputFile file_;
  std::uint64_t size_bytes_ = 0;
};

}  // namespace spillway
