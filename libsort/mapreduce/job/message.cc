#include "libsort/mapreduce/job/message.h"

#include "libsort/base/errors.h"

namespace spillway::mapreduce {
namespace {

constexpr std::string_view kSpecial("\\\t\n\r\0", 5);
constexpr std::string_view kEscaped = "\\tnr0";

}  // namespace

Message Message::from_line(std::string line) {
  Message message("");
  message.read_ = std::min(line.find('\t'), line.size());
  message.line_ = std::move(line);
  return message;
}

Message& Message::operator<<(std::string_view text) {
  line_ += '\t';
  for (const char byte : text) {
    const std::size_t special = kSpecial.find(byte);
    if (special != kSpecial.npos) line_ += '\\';
    line_ += special != kSpecial.npos ? kEscaped[special] : byte;
  }
  return *this;
}

Message& Message::operator>>(std::string& text) {
  if (at_end()) throw garbled();
  text.clear();
  while (++read_ < line_.size() && line_[read_] != '\t') {
    if (line_[read_] != '\\') {
      text += line_[read_];
      continue;
    }
    const std::size_t special = kEscaped.find(line_[++read_]);
    if (special == kEscaped.npos) throw garbled();
    text += kSpecial[special];
  }
  return *this;
}

Error Message::garbled() const {
  return {ErrorCode::corrupt, "a process of the job sent the garbled message " + in_quotes(line_)};
}

}  // namespace spillway::mapreduce
