// A stretch of whole records in one input, which a process reads while others read the rest.
#pragma once

#include <spillway/codec_split.h>

#include <cstdint>
#include <optional>

namespace spillway {

// A place between two records, which can be found without reading what precedes it.
struct InputCut {
  std::uint64_t stored = 0;  // An offset in the file, or the number of a row group.
  std::uint64_t plain = 0;   // So many bytes into what the blocks from there on decode to.
};

struct InputPart {
  std::size_t file = 0;  // Among those of its side.
  InputCut begin;
  std::optional<InputCut> end;  // Nothing if it ends the file.
  std::uint64_t bytes = 0;      // Of text, and only an estimate unless the file is plain.
  std::uint64_t line = 1;       // Of its first record. After a guessed cut it is not known.
  std::uint64_t position = 0;   // Of that record, as a Chunk has it.
  RangeSummary decoded;         // Its reader fills this in, if the file is compressed.

  [[nodiscard]] bool starts_file() const { return begin.stored == 0 && begin.plain == 0; }
  [[nodiscard]] bool is_whole() const { return starts_file() && !end; }
};

}  // namespace spillway
