// The end of a map task's sort: one IFile with a segment for each partition, and its index.
#pragma once

#include "libsort/engine/engine.h"
#include "libsort/formats/hadoop/data_type.h"
#include "libsort/io/file_sink.h"
#include "libsort/records/pair_layout.h"

namespace spillway {

// Destroying it before write() has returned leaves the targets as they were.
class MapOutputFile {
 public:
  struct Shape {
    const DataTypes& types;
    std::uint32_t partitions = 1;
    // The last merge goes through the engine's rewriter if it stands for the only spill, or follows
    // at least so many.
    std::uint64_t combine_spills = 0;
  };

  MapOutputFile(Context& context, const std::string& path, const std::string& index_path);

  // Of the encoder that write() uses.
  static std::size_t memory_bytes(const Settings& settings);

  // Finishes `engine`, and publishes the file and then its index. The codec is that of the spills.
  // Returns the number of records.
  std::uint64_t write(Engine& engine, const Shape& shape);

  [[nodiscard]] std::uint64_t file_bytes() const { return file_.size(); }
  [[nodiscard]] std::uint64_t index_bytes() const { return index_.size(); }

 private:
  Context& context_;
  FileSink file_;
  FileSink index_;
};

}  // namespace spillway
