// Finds the whole records among the bytes of a chunk, and refuses CSV whose quotes are broken.
#pragma once

#include "libsort/records/input_format.h"

namespace spillway {

// Walks once over bytes that begin with a record. They may move and grow between calls.
class ChunkScanner {
 public:
  // Borrows `format`.
  explicit ChunkScanner(const InputFormat& format) : format_(&format), scanner_(format.framing) {}

  // The size of the whole records among them.
  std::size_t whole_records(std::string_view bytes) { return scanner_.whole_records(bytes); }

  // These follow that call, and throw Error (bad_input). The bytes start on `line` of `name`.
  void refuse_unclosed_quote(std::string_view bytes, bool is_end, const std::string& name,
                             std::uint64_t line) const;
  void refuse_torn_row(std::string_view records, const RowShape& row_before,
                       const std::string& name, std::uint64_t line) const;
  // That of the last of the records. Without any, it is `row_before`.
  [[nodiscard]] RowShape last_row(std::string_view records, const RowShape& row_before) const;

 private:
  const InputFormat* format_;
  RecordScanner scanner_;
};

// Given the last bytes of a piece: how many of them seem to follow its last whole record. It is
// only a guess, if a quoted cell may have begun before them.
std::size_t guess_partial_bytes(std::string_view last_bytes, const RecordFraming& framing);

}  // namespace spillway
