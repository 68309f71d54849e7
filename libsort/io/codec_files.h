// Files, as the codecs' sources and sinks.
#pragma once

#include <spillway/codec_split.h>

#include "libsort/io/change_check.h"
#include "libsort/io/io.h"

namespace spillway {

// Reads from the file's current position, and throws at the end if the file has shrunk or changed.
// Borrows the queue.
class FileByteSource final : public ByteSource {
 public:
  FileByteSource(IoQueue& queue, File file) : queue_(queue), file_(std::move(file)) {}
  FileByteSource(const FileByteSource&) = delete;  // Not movable either: the check points into it.
  FileByteSource& operator=(const FileByteSource&) = delete;

  std::size_t read(std::span<char> room) override;
  // For those who read the file in another way, or not to its end.
  void verify_unchanged() const { change_check_.verify(); }
  [[nodiscard]] std::string_view name() const override { return file_.name(); }

 private:
  IoQueue& queue_;
  File file_;
  ChangeCheck change_check_{file_};
  bool has_ended_ = false;
};

// A regular file. Threads share it, so it uses plain system calls and no queue.
class FileRandomSource final : public RandomSource {
 public:
  explicit FileRandomSource(File file) : file_(std::move(file)), size_(file_.status().st_size) {}

  [[nodiscard]] std::uint64_t size() const override { return size_; }
  void read_at(std::uint64_t offset, std::span<char> room) const override;
  [[nodiscard]] std::string_view name() const override { return file_.name(); }

 private:
  File file_;
  std::uint64_t size_;
};

// PATH.index, where Hadoop keeps the index of an lzop file or an IFile. Null if there is none.
std::unique_ptr<FileRandomSource> open_index_of(const std::string& path);

// The codec that the extension of `path` names, in any case, else `none`. Throws Error
// (invalid_argument) for a format such as .7z, rather than let it pass for text.
const Codec& codec_for_file(std::string_view path);

// A codec with the framing to write it in.
struct OutputCodec {
  const Codec* codec = nullptr;
  EncoderOptions options;

  [[nodiscard]] bool compresses() const { return codec != nullptr && codec->id != 0; }

  // The codec that `name` gives, else the extension of `path`. A name may end in ":LEVEL", and in
  // ":hadoop" or ":native". Without either, the framing is the one that the codec's own tool
  // reads, except for a Hadoop class name and for Hadoop's extension .snappy.
  static OutputCodec choose(const std::optional<std::string>& name, std::string_view path);
};

}  // namespace spillway
