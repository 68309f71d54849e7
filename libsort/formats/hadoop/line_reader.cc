#include "libsort/formats/hadoop/line_reader.h"

#include "libsort/base/byte_order_mark.h"

namespace spillway {

LineReader::LineReader(ByteSource& text, bool starts_file, std::optional<char> terminator)
    : starts_file_(starts_file), terminator_(terminator) {
  input_.reset(text);
  if (starts_file && input_.peek(kByteOrderMark.size()).starts_with(kByteOrderMark)) {
    input_.skip(kByteOrderMark.size());
  }
}

std::string_view LineReader::read_on(std::size_t& size) {
  for (;;) {
    if (size > kMaxJavaLength) {
      ++number_;
      throw Error(ErrorCode::limit, place() + " is longer than 2 GiB");
    }
    const std::string_view bytes = input_.peek(size + 2);
    const bool is_all = bytes.size() < size + 2;
    size = find_end(bytes, size);
    if (is_all || size + 1 < bytes.size()) return bytes;
  }
}

std::string LineReader::place() const {
  return std::string(input_.name()) + ", line " + std::to_string(number_) +
         (starts_file_ ? "" : " of the range");
}

}  // namespace spillway
