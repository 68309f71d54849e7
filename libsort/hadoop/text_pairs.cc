#include "libsort/hadoop/text_pairs.h"

#include "libsort/base/errors.h"
#include "libsort/base/text.h"

namespace spillway {

TextPairReader::TextPairReader(ByteSource& text, PairTypes types, bool starts_file)
    : lines_(text, starts_file), types_(types) {}

bool TextPairReader::next(Pair& pair) {
  if (!lines_.next(line_)) return false;
  const std::size_t tab = line_.find('\t');
  parse(*types_.key, "key", line_.substr(0, tab), key_);
  parse(*types_.value, "value", tab == std::string_view::npos ? "" : line_.substr(tab + 1), value_);
  pair = {key_, value_};
  return true;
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

void TextPairWriter::append(const Pair& pair) {
  line_.clear();
  types_.key->print(pair.key, line_);
  line_ += '\t';
  types_.value->print(pair.value, line_);
  line_ += '\n';
  sink_.write(line_);
}

}  // namespace spillway
