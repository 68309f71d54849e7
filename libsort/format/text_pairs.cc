#include "libsort/format/text_pairs.h"

#include "libsort/base/errors.h"
#include "libsort/base/text.h"

namespace spillway {

TextPairReader::TextPairReader(ByteSource& text, PairTypes types, bool starts_file)
    : types_(types), starts_file_(starts_file) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  input_.reset(text);
  if (starts_file && input_.peek(kByteOrderMark.size()).starts_with(kByteOrderMark)) {
    input_.skip(kByteOrderMark.size());
  }
}

bool TextPairReader::next(Pair& pair) {
  if (input_.at_end()) return false;
  ++line_number_;
  line_ = take_line();
  const std::size_t tab = line_.find('\t');
  parse(*types_.key, "key", line_.substr(0, tab), key_);
  parse(*types_.value, "value", tab == std::string_view::npos ? "" : line_.substr(tab + 1), value_);
  pair = {key_, value_};
  return true;
}

std::string_view TextPairReader::take_line() {
  const auto ends_line = [](char byte) { return byte == '\n' || byte == '\r'; };
  std::size_t size = 0;
  std::string_view bytes;
  do {
    if (size > kMaxJavaLength) throw Error(ErrorCode::limit, place() + " is longer than 2 GiB");
    bytes = input_.peek(size + 1);
    if (bytes.size() == size) return input_.take(size);
    size = std::find_if(bytes.begin() + size, bytes.end(), ends_line) - bytes.begin();
  } while (size == bytes.size());
  bytes = input_.peek(size + 2);
  input_.skip(size + (bytes.substr(size).starts_with("\r\n") ? 2 : 1));
  return bytes.substr(0, size);
}

void TextPairReader::parse(const Writable& type, std::string_view role, std::string_view cell,
                           std::string& serialized) const {
  serialized.clear();
  if (type.parse(cell, serialized)) return;
  std::string remedy = "write " + std::string(type.printed_form);
  if (trim(line_).empty()) {
    remedy = "remove this blank line";
  } else if (line_.find('\t') == std::string_view::npos) {
    remedy += ", and part the key from the value with a TAB";
  }
  throw Error(ErrorCode::bad_input, place() + ": the " + std::string(role) + " " + in_quotes(cell) +
                                        " is not of type " + std::string(type.name) + "; " +
                                        remedy);
}

std::string TextPairReader::place() const {
  return std::string(input_.name()) + ", line " + std::to_string(line_number_) +
         (starts_file_ ? "" : " of the range");
}

void TextPairWriter::append(const Pair& pair) {
  line_.clear();
  types_.key->print(pair.key, line_);
  line_ += '\t';
  types_.value->print(pair.value, line_);
  line_ += '\n';
  sink_.write(line_);
}

}  // namespace spillway
