// What can be known of a sort's inputs before they are read.
#pragma once

#include <sys/stat.h>

#include "libsort/io/byte_sources.h"
#include "libsort/io/codec_files.h"
#include "libsort/io/stream_source.h"
#include "libsort/query/record_options.h"
#include "libsort/records/input_part.h"

namespace spillway {

// There may be 100,000 of these in the smallest budget, so it owns no copy of the path.
struct InputFile {
  std::string_view path;            // "-" is standard input.
  const Codec* codec = nullptr;     // Null if it is not compressed.
  const InputView* view = nullptr;  // Null if it is read as it is.
  InputPart* part = nullptr;        // Null if this process reads all of it, and all others.
  dev_t device = 0;
  ino_t inode = 0;
  std::optional<std::uint64_t> size_bytes;  // As stored, if it is a regular file.
  timespec modified{};
  timespec status_changed{};
  bool awaits_signature = false;         // A pipe, whose first bytes may yet select a codec.
  std::shared_ptr<PeekedSource> peeked;  // A pipe that has been opened to see them.

  [[nodiscard]] File open() const { return File::open_input(std::string(path)); }
  [[nodiscard]] bool is_same_file(const struct stat& status) const {
    return device == status.st_dev && inode == status.st_ino;
  }
};

// Opens a regular file that may have waited long for its turn. Throws Error if it has shrunk since.
File open_unshrunk(const InputFile& input);

// Finds a missing, unreadable or binary input before any work is done, without opening a pipe.
// Standard input is listed once, however often it is named. The result borrows `paths`.
std::vector<InputFile> survey(std::span<const std::string> paths, const RecordOptions& options,
                              std::size_t side = 0);

// The same for all sides. The left paths of a join come first, and its left files last.
std::vector<InputFile> survey_sides(std::span<const std::string> paths,
                                    const RecordOptions& options);
std::vector<std::span<const InputFile>> split_sides(std::span<const InputFile> files,
                                                    const RecordOptions& options);

// If the first input is a pipe, waits for its first bytes, so that the plan can provide for its
// codec. No other pipe may be waited for yet: its writer may be waiting for this one to be read.
// `files` borrow `observer`.
void peek_at_first_pipe(std::span<InputFile> files, const RecordOptions& options,
                        const WaitObserver& observer);

// The codec of an input whose stored bytes begin with `head`, or null. Throws Error if it is
// binary.
const Codec* choose_input_codec(std::string_view path, std::string_view head,
                                const RecordOptions& options);

// Whether an input in a binary format is refused, rather than taken for lines.
bool refuses_binary_input(const RecordOptions& options);

// If `output` is also one of the inputs, and is compressed: the codec and framing that it has.
std::optional<OutputCodec> codec_in_place(const std::string& output,
                                          std::span<const std::string> inputs,
                                          const RecordOptions& options);

// False for a pipe, which is not opened, and for a file that cannot be read.
bool is_parquet_file(const std::string& path);

}  // namespace spillway
