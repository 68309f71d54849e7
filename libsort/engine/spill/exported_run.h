// A run that one process leaves in a directory, from which others take ranges of its keys.
//
//   DIRECTORY/runs-N      its segments, as the store wrote them
//   DIRECTORY/segments    one frame that lists those in order, each with its first key
//
// Blocks travel as they are, and keep the checksums of their writer. Only the programs of one sort
// see these files, so they have no version.
#pragma once

#include "libsort/base/byte_cursor.h"
#include "libsort/engine/spill/index_cursor.h"

namespace spillway {

constexpr const char* kSegmentListName = "segments";
inline std::string exported_file_name(std::size_t number) {
  return "runs-" + std::to_string(number);
}

// The records whose keys' words are at least `lower`, and less than `upper`.
struct KeyRange {
  std::vector<Word> lower;
  std::optional<std::vector<Word>> upper;

  // Letters, digits, dots and dashes. Parsing gives nothing if it is malformed.
  [[nodiscard]] std::string text() const;
  static std::optional<KeyRange> parse(std::string_view text);
};

// A segment of such a run, or some blocks of one. The latter have their index in memory.
struct Stretch {
  std::size_t file = 0;
  Segment segment;       // It has no file yet.
  bool is_edge = false;  // It is one block, which may also have records outside the range.

  [[nodiscard]] std::uint64_t stored_bytes() const { return segment.end_offset - segment.offset; }
  // All but its stored bytes.
  [[nodiscard]] std::string encode() const;
  static Stretch read(ByteCursor& input);
};

// What to store under kSegmentListName, once the segments have been written.
std::string list_segments(SpillStore& store, std::span<const Segment> segments,
                          Workspace& workspace);

// In order. `open` gives a file of the directory. Throws Error (corrupt).
std::vector<Stretch> find_stretches(const std::function<File(const std::string& name)>& open,
                                    const KeyRange& range);

}  // namespace spillway
