// The files of a directory, such as day=2024-05-01/part-00000.parquet, which replace all that it
// had. Only one is open at a time.
#pragma once

#include "libsort/io/directories.h"
#include "libsort/io/draft_directory.h"
#include "libsort/query/sinks/output_files.h"

namespace spillway {

class DataSetFiles final : public OutputFiles {
 public:
  // Throws Error (invalid_argument) if that would lose a file which is no input.
  DataSetFiles(std::string path, Sharding sharding, OptionsOf options_of);

  OutputFile& next(const std::string& partition) override;
  void end(std::uint64_t size_bytes) override;
  void commit() override;

 private:
  [[nodiscard]] DataSetListing check_old_files();
  void keep_hidden(const std::string& path) const;

  const std::string path_;
  const Sharding sharding_;
  const OptionsOf options_of_;
  DraftDirectory draft_;
  bool sync_ = false;
  std::optional<OutputFile> file_;
  std::string partition_;     // Of the last file,
  std::uint64_t number_ = 0;  // and the number of the next one there.
};

}  // namespace spillway
