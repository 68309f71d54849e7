// Takes the bytes of a sort's output to its file, by the way that suits the file and their number.
#pragma once

#include "libsort/engine/context.h"
#include "libsort/io/direct_output.h"
#include "libsort/io/output_file.h"

namespace spillway {

class OutputSink {
 public:
  static constexpr std::size_t kAlignmentBytes = 64 * kKiB;
  // Borrows both. `expected_bytes` is a guess, and there are sure to be `least_bytes`.
  OutputSink(Context& context, const OutputFile& output, std::uint64_t expected_bytes,
             std::uint64_t least_bytes);

  [[nodiscard]] bool is_stream() const { return !output_.start(); }
  // How much of a write that would end at `end` should wait for the next. The page cache keeps
  // aligned stretches in large pieces, which cost it less.
  [[nodiscard]] std::size_t unaligned_bytes(std::uint64_t end) const {
    return is_stream() || direct_ ? 0 : (output_.start().value_or(0) + end) % kAlignmentBytes;
  }
  // What it takes for each thread that writes.
  [[nodiscard]] std::size_t thread_bytes() const;

  // Thread-safe, but a stream's bytes must come in order.
  void write(std::uint64_t position, std::string_view bytes, Workspace& workspace);
  // Once all `size` bytes have come. A file's bytes may be written again after it.
  void finish(std::uint64_t size);

 private:
  // Adds to a full disk's error what the sort itself holds there.
  template <typename Action>
  void explain_full_disk(Action action) const;

  Context& context_;
  const OutputFile& output_;
  std::mutex mutex_;
  ChainMeter::Section writing_{&context_.meter.chain};
  std::optional<DirectOutput> direct_;
  std::optional<Preallocator> space_;
};

}  // namespace spillway
