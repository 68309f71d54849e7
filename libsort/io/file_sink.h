// An OutputFile as a buffered ByteSink.
#pragma once

#include <spillway/codec_stream.h>

#include "libsort/io/output_file.h"
#include "libsort/io/write_behind.h"

namespace spillway {

// Destroying it before commit() leaves the target as it was.
class FileSink final : public ByteSink {
 public:
  // Borrows `queue`. The path "-" is the standard output. `replaced_input` is as in
  // OutputOptions.
  FileSink(IoQueue& queue, const std::string& path,
           const std::optional<FileStamp>& replaced_input = {});
  // Borrows both.
  FileSink(IoQueue& queue, OutputFile& output);

  // As OutputFile::reserve().
  void reserve(std::uint64_t size) { output_.reserve(size); }
  void write(std::string_view bytes) override;
  // False for a pipe and the like.
  [[nodiscard]] bool can_overwrite() const { return output_.start().has_value(); }
  // Replaces as many of the first bytes that were written.
  void overwrite_start(std::string_view bytes);
  // Returns once everything is written, so that a full disk shows before anything is published.
  void flush();
  void commit();
  // Commits both. Two renames are not atomic, but a failure never leaves the old index beside the
  // new file.
  void commit_with(FileSink& index);

  [[nodiscard]] std::uint64_t size() const { return written_bytes_ + buffered_bytes_; }
  [[nodiscard]] const File& file() const { return output_.file(); }

 private:
  [[nodiscard]] std::uint64_t next_offset() const;
  void write_buffer();

  IoQueue& queue_;
  std::optional<OutputFile> own_output_;
  OutputFile& output_;
  std::uint64_t written_bytes_ = 0;
  std::size_t buffered_bytes_ = 0;
  WriteBehind writes_;  // Declared last, so it drains before the file closes.
};

}  // namespace spillway
