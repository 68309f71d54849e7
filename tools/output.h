// Output files as every command opens them.
#pragma once

#include <string_view>

#include "libsort/io/io.h"
#include "libsort/io/output_file.h"

namespace spillway::cli {

// For OutputOptions::on_named_draft: removes the draft if a signal ends the process.
void remove_on_signal(const std::string& path, bool exists);

// An OutputFile that is written from start to end.
class SequentialOutput {
 public:
  // Nothing stands for the standard output.
  explicit SequentialOutput(std::optional<std::string> path)
      : file_({.path = std::move(path), .on_named_draft = remove_on_signal}),
        queue_(make_io(IoBackend::sync)->open_queue()) {}

  void write(std::string_view bytes) {
    write_fully(*queue_, file_.file(), bytes, kStreamOffset);
    size_ += bytes.size();
  }
  void commit() { file_.commit(size_); }

 private:
  OutputFile file_;
  std::unique_ptr<IoQueue> queue_;
  std::uint64_t size_ = 0;
};

}  // namespace spillway::cli
