#include "libsort/records/record_scanner.h"

#include <array>
#include <cstring>

#include "libsort/records/schema.h"

namespace spillway {
namespace {

bool is_escaped(std::string_view bytes, std::size_t at) {
  const std::size_t backslashes = at - (bytes.substr(0, at).find_last_not_of('\\') + 1);
  return backslashes % 2 != 0;
}

}  // namespace

std::size_t RecordScanner::next_ends(std::string_view bytes, std::span<std::uint32_t> ends) {
  std::size_t count = 0;
  if (framing_.record_bytes != 0) {
    for (; count < ends.size() && bytes.size() - position_ >= framing_.record_bytes; ++count) {
      ends[count] = static_cast<std::uint32_t>(position_ += framing_.record_bytes);
    }
  } else if (framing_.record_start != nullptr) {
    while (position_ < bytes.size() && count + kScanMargin <= ends.size()) {
      const std::span rest = ends.subspan(count);
      const char terminator = framing_.terminator;
      for (const std::uint32_t end :
           rest.first(find_bytes(bytes, position_, terminator, terminator, rest))) {
        if (end == bytes.size() || starts_record(bytes, end)) ends[count++] = end;
      }
    }
  } else if (!framing_.csv_separator) {
    count = find_bytes(bytes, position_, framing_.terminator, framing_.terminator, ends);
  } else {
    while (position_ < bytes.size() && count + kScanMargin <= ends.size()) {
      const std::span rest = ends.subspan(count);
      count += keep_unquoted(
          bytes, rest.first(find_bytes(bytes, position_, framing_.terminator, '"', rest)));
    }
  }
  if (count > 0) {
    last_start_ = count > 1 ? ends[count - 2] : whole_;
    whole_ = ends[count - 1];
  }
  return count;
}

std::size_t RecordScanner::whole_records(std::string_view bytes) {
  if (framing_.record_bytes != 0) return bytes.size() - bytes.size() % framing_.record_bytes;
  if (framing_.csv_separator) {
    std::array<std::uint32_t, 1024> ends;
    while (next_ends(bytes, ends) > 0) {
    }
  } else if (framing_.record_start != nullptr) {
    find_last_start(bytes);
  } else if (position_ < bytes.size()) {
    const void* const last =
        memrchr(bytes.data() + position_, framing_.terminator, bytes.size() - position_);
    if (last != nullptr) whole_ = static_cast<const char*>(last) + 1 - bytes.data();
    position_ = bytes.size();
  }
  return whole_;
}

bool RecordScanner::starts_record(std::string_view bytes, std::size_t at) const {
  std::string_view line = bytes.substr(at, bytes.find(framing_.terminator, at) - at);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return framing_.record_start->matches(line);
}

// Goes back over the lines that have become whole since the last call.
void RecordScanner::find_last_start(std::string_view bytes) {
  const std::size_t seen = position_;
  position_ = bytes.size();
  const char terminator = framing_.terminator;
  std::size_t end = bytes.substr(seen).rfind(terminator);
  if (end == bytes.npos) return;
  for (end += seen; end >= seen && (end = bytes.substr(0, end).rfind(terminator)) != bytes.npos;) {
    if (!starts_record(bytes, end + 1)) continue;
    whole_ = end + 1;
    return;
  }
}

// A doubled quote closes the field and opens it again. A quote in the middle of a field that has
// none at its start, as in 5" disk, is plain data.
std::size_t RecordScanner::keep_unquoted(std::string_view bytes, std::span<std::uint32_t> matches) {
  std::size_t count = 0;
  for (const std::uint32_t end : matches) {
    const std::size_t at = end - 1;
    if (bytes[at] != '"') {
      broke_line_ = quoted_;
      if (!quoted_) matches[count++] = end;
    } else if (quoted_) {
      if (framing_.backslashes && is_escaped(bytes, at)) continue;
      quoted_ = false;
      closed_before_ = end;
      if (broke_line_ && end < bytes.size() && !may_follow_quote(bytes[end]) && !runaway_quote_) {
        runaway_quote_ = opened_at_;
      }
    } else if (at == closed_before_) {
      quoted_ = true;
    } else if (starts_field(bytes, at)) {
      quoted_ = true;
      broke_line_ = false;
      opened_at_ = at;
    } else {
      ++loose_quotes_;
    }
  }
  return count;
}

bool RecordScanner::starts_field(std::string_view bytes, std::size_t at) const {
  const char separator = *framing_.csv_separator;
  while (at > 0 && bytes[at - 1] == ' ' && separator != ' ') --at;
  return at == 0 || bytes[at - 1] == separator || bytes[at - 1] == framing_.terminator;
}

bool RecordScanner::may_follow_quote(char byte) const {
  return byte == framing_.csv_separator || byte == framing_.terminator || byte == '"' ||
         byte == '\r' || byte == ' ';
}

Error long_record_error(const std::string& name) {
  return {ErrorCode::limit, name + " has a record longer than the limit of " +
                                in_mebibytes(kMaxRecordBytes) +
                                "; check that -z or --record-size matches the file"};
}

}  // namespace spillway
