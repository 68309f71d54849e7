// Whole records of one input, as a thread takes them.
#pragma once

#include <future>
#include <optional>
#include <string>

#include "libsort/io/piece_source.h"
#include "libsort/records/input_position.h"
#include "libsort/records/torn_rows.h"

namespace spillway {

class RecordReader;

// What the end of one chunk means for the next.
struct Seam {
  std::string rest;  // The start of a record, where the chunk was cut within quotes.
  std::uint64_t line = 1;
  RowShape last_row;
};

struct Chunk {
  // The last bytes of `records`, which RecordReader::load() has yet to read.
  struct Unread {
    const RecordReader& reader;
    FileStretch stretch;
    std::future<Seam> before;  // These two are used where lines are counted.
    std::promise<Seam> after;
  };

  Pages buffer;
  std::string_view records;  // Each with its terminator. Slack follows.
  InputPosition end;
  std::uint64_t position = 0;  // Of its first byte: the file's number, above the offset in it.
  std::size_t appendix_offset = SIZE_MAX;  // From here on, lines are no records of the format.
  std::optional<Unread> unread;

  // Where lines are counted:
  std::string input_name;
  std::uint64_t first_line = 0;
  char terminator = '\n';

  // The line on which the record at `offset` starts.
  [[nodiscard]] std::uint64_t line_at(std::size_t offset) const {
    return first_line + count_byte(records.substr(0, offset), terminator);
  }
  // `error` with the file and the line of the record at `offset`.
  [[nodiscard]] Error blame(const Error& error, std::size_t offset) const {
    return error.with_prefix(input_name + ", line " + std::to_string(line_at(offset)) + ", ");
  }
};

}  // namespace spillway
