// Lines as Hadoop reads them: each ends at LF, CRLF or a lone CR, and the last needs no end.
#pragma once

#include "libsort/formats/hadoop/java_bytes.h"

namespace spillway {

// The first CR or LF in [at, end), else `end`. Reads into the slack.
inline const char* find_line_end(const char* at, const char* end) {
  return find_first(at, end, [](Vector bytes) { return (bytes == '\n') | (bytes == '\r'); });
}

class LineReader {
 public:
  // Borrows `text`. A byte order mark is dropped only where a file starts. A `terminator` replaces
  // all three line ends.
  LineReader(ByteSource& text, bool starts_file, std::optional<char> terminator = {});

  // The line is followed by slack, and lasts until the next call.
  bool next(std::string_view& line) {
    std::string_view bytes = input_.peek(1);
    if (bytes.empty()) return false;
    std::size_t size = find_end(bytes, 0);
    if (size + 1 >= bytes.size()) [[unlikely]] {
      bytes = read_on(size);
    }
    ++number_;
    line = bytes.substr(0, size);
    const bool is_crlf = !terminator_ && bytes.substr(size).starts_with("\r\n");
    input_.skip(std::min(bytes.size(), size + (is_crlf ? 2 : 1)));
    return true;
  }

  // The bytes before the next line.
  [[nodiscard]] std::uint64_t offset() const { return input_.offset(); }
  // Where the last line is, for messages.
  [[nodiscard]] std::string place() const;

 private:
  [[nodiscard]] std::size_t find_end(std::string_view bytes, std::size_t from) const {
    return (terminator_ ? find_byte(bytes.begin() + from, bytes.end(), *terminator_)
                        : find_line_end(bytes.begin() + from, bytes.end())) -
           bytes.begin();
  }
  // Moves `size` to the line's end, and returns the bytes up to two past it, if there are so many.
  std::string_view read_on(std::size_t& size);

  ByteCursor input_;
  const bool starts_file_;
  const std::optional<char> terminator_;
  std::uint64_t number_ = 0;
};

}  // namespace spillway
