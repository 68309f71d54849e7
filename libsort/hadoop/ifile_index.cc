#include "libsort/hadoop/ifile_index.h"

#include <libdeflate.h>

#include "libsort/hadoop/byte_cursor.h"
#include "libsort/io/byte_sources.h"

namespace spillway {
namespace {

constexpr std::size_t kFieldBytes = 8;
constexpr std::size_t kEntryBytes = 3 * kFieldBytes;

}  // namespace

std::string encode_ifile_index(const IFileIndex& index) {
  std::string bytes;
  for (const IFileSegment& segment : index) {
    for (const std::uint64_t field : {segment.offset, segment.plain_bytes, segment.stored_bytes}) {
      append_big_endian(bytes, field, kFieldBytes);
    }
  }
  append_big_endian(bytes, libdeflate_crc32(0, bytes.data(), bytes.size()), kFieldBytes);
  return bytes;
}

bool looks_like_ifile_index(const RandomSource& index) {
  if (index.size() < kEntryBytes || index.size() % kEntryBytes != kFieldBytes) return false;
  std::array<char, kFieldBytes> first_offset;
  index.read_at(0, first_offset);
  return load_big_endian(first_offset.data()) == 0;
}

IFileIndex read_ifile_index(const RandomSource& index, const RandomSource& data) {
  SliceSource source(index);
  ByteCursor input;
  input.reset(source);
  IFileIndex segments;
  std::uint32_t crc = 0;
  while (input.offset() + kFieldBytes < index.size()) {
    const char* const entry = input.take(kEntryBytes).data();
    crc = libdeflate_crc32(crc, entry, kEntryBytes);
    segments.push_back({load_big_endian(entry), load_big_endian(entry + kFieldBytes),
                        load_big_endian(entry + 2 * kFieldBytes)});
  }
  if (from_big_endian(input.take(kFieldBytes)) != crc) {
    throw damaged_data(index.name(), index.size() - kFieldBytes, "the checksum does not match");
  }

  const auto mismatch = [&](std::uint64_t offset) {
    return damaged_data(data.name(), offset,
                        "it does not match " + std::string(index.name()) +
                            "; it is truncated, or that is the index of another file");
  };
  std::uint64_t end = 0;
  for (const IFileSegment& segment : segments) {
    if (segment.offset != end || segment.stored_bytes > data.size() - end) throw mismatch(end);
    end = segment.end();
  }
  if (end != data.size()) throw mismatch(end);
  return segments;
}

}  // namespace spillway
