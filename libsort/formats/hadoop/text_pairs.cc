#include "libsort/formats/hadoop/text_pairs.h"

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

void SeparatorCheck::pair(std::string_view key, std::string_view value) {
  ++records_;
  check("its key ", key, "\t\n\r");
  check("its value ", value, "\n\r");
}

void SeparatorCheck::line(std::string_view record) {
  ++records_;
  check("", record, "\n");
}

void SeparatorCheck::check(std::string_view role, std::string_view text,
                           std::string_view separators) const {
  if (!refuses_) return;
  for (const char separator : separators) {
    if (text.find(separator) == std::string_view::npos) continue;
    throw Error(ErrorCode::bad_input,
                std::string(source_) + ", record " + std::to_string(records_) + ": " +
                    std::string(role) + in_quotes(text) +
                    (separator == '\t' ? " has a TAB" : " has a line end") +
                    ", so text would be read back as other records; keep a binary format, or "
                    "print it as it is with spillway cat");
  }
}

void TextPairWriter::append(const Pair& pair) {
  line_.clear();
  types_.key->print(pair.key, line_);
  const std::size_t key_bytes = line_.size();
  line_ += '\t';
  types_.value->print(pair.value, line_);
  const std::string_view line = line_;
  check_.pair(line.substr(0, key_bytes), line.substr(key_bytes + 1));
  line_ += '\n';
  sink_.write(line_);
}

}  // namespace spillway
