#include "libsort/records/record_scanner.h"

#include <array>
#include <cstring>

#include "libsort/records/schema.h"

namespace spillway {

constexpr std::size_t kMarkedBlocks = 128;

// Those outside quotes.
std::size_t RecordScanner::find_terminators(std::string_view bytes, std::span<std::uint32_t> ends) {
  return run_scan([&]<typename Vectors>(Vectors) {
    const char terminator = framing_.terminator;
    const bool has_quotes = framing_.csv_separator.has_value();
    std::array<BlockMarks, kMarkedBlocks> room;
    std::span<const BlockMarks> marks;
    std::size_t count = 0;
    std::size_t at = position_;
    for (; at < bytes.size() && count + kScanMargin <= ends.size(); at += kScanBytes) {
      if (!has_quotes) {
        count += list_bits<4>(ScanBlock<Vectors>(bytes, at).match(terminator), at, &ends[count]);
        continue;
      }
      // No more than are sure to fit, since the scanner cannot go back.
      const std::size_t blocks = (ends.size() - count - kScanMargin) / kScanBytes + 1;
      if (marks.empty())
        marks = quotes_.mark(bytes, at, std::span(room).first(std::min(blocks, room.size())));
      count += list_bits<4>(marks[0].terminators, at, &ends[count]);
      marks = marks.subspan(1);
    }
    position_ = std::min(at, bytes.size());
    return count;
  });
}

// Only the last two records matter, so the others are not listed.
void RecordScanner::find_last_rows(std::string_view bytes) {
  std::array<BlockMarks, kMarkedBlocks> room;
  while (position_ < bytes.size()) {
    const std::span<const BlockMarks> marks = quotes_.mark(bytes, position_, room);
    std::size_t number = marks.size();
    for (int found = 0; number > 0 && found < 2;) found += marks[--number].terminators != 0 ? 1 : 0;
    for (; number < marks.size(); ++number) {
      for (std::uint64_t bits = marks[number].terminators; bits != 0; bits &= bits - 1)
        last_start_ =
            std::exchange(whole_, position_ + number * kScanBytes + std::countr_zero(bits) + 1);
    }
    position_ = std::min(position_ + marks.size() * kScanBytes, bytes.size());
  }
}

std::size_t RecordScanner::next_ends(std::string_view bytes, std::span<std::uint32_t> ends) {
  std::size_t count = 0;
  if (framing_.record_bytes != 0) {
    for (; count < ends.size() && bytes.size() - position_ >= framing_.record_bytes; ++count) {
      ends[count] = static_cast<std::uint32_t>(position_ += framing_.record_bytes);
    }
  } else if (framing_.record_start != nullptr) {
    while (position_ < bytes.size() && count + kScanMargin <= ends.size()) {
      const std::span rest = ends.subspan(count);
      for (const std::uint32_t end : rest.first(find_terminators(bytes, rest))) {
        if (end == bytes.size() || starts_record(bytes, end)) ends[count++] = end;
      }
    }
  } else {
    count = find_terminators(bytes, ends);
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
    find_last_rows(bytes);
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

Error long_record_error(const std::string& name) {
  return {ErrorCode::limit, name + " has a record longer than the limit of " +
                                in_mebibytes(kMaxRecordBytes) +
                                "; check that -z or --record-size matches the file"};
}

}  // namespace spillway
