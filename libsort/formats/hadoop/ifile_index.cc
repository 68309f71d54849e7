#include "libsort/formats/hadoop/ifile_index.h"

#include <libdeflate.h>

#include "libsort/formats/hadoop/java_bytes.h"
#include "libsort/io/byte_sources.h"

namespace spillway {
namespace {

constexpr std::size_t kFieldBytes = 8;
constexpr std::size_t kEntryBytes = 3 * kFieldBytes;

// What `visit` is given counts only if this returns.
template <typename Visit>
void scan_index(const RandomSource& index, const RandomSource& data, Visit visit) {
  SliceSource source(index);
  ByteCursor input;
  input.reset(source);
  std::uint32_t crc = 0;
  std::uint64_t end = 0;  // Of the segments that follow each other from the start of `data`.
  bool has_misfit = false;
  while (input.offset() + kFieldBytes < index.size()) {
    const char* const entry = input.take(kEntryBytes).data();
    crc = libdeflate_crc32(crc, entry, kEntryBytes);
    const IFileSegment segment{load_big_endian(entry), load_big_endian(entry + kFieldBytes),
                               load_big_endian(entry + 2 * kFieldBytes)};
    has_misfit = has_misfit || segment.offset != end || segment.stored_bytes > data.size() - end;
    if (!has_misfit) end = segment.end();
    visit(segment);
  }
  if (from_big_endian(input.take(kFieldBytes)) != crc) {
    throw damaged_data(index.name(), index.size() - kFieldBytes, "the checksum does not match");
  }
  if (has_misfit || end != data.size()) {
    throw damaged_data(data.name(), end,
                       "it does not match " + std::string(index.name()) +
                           "; it is truncated, or that is the index of another file");
  }
}

}  // namespace

void IFileIndexWriter::append(const IFileSegment& segment) {
  entry_.clear();
  for (const std::uint64_t field : {segment.offset, segment.plain_bytes, segment.stored_bytes}) {
    append_big_endian(entry_, field, kFieldBytes);
  }
  crc_ = libdeflate_crc32(crc_, entry_.data(), entry_.size());
  sink_.write(entry_);
}

void IFileIndexWriter::finish() {
  entry_.clear();
  append_big_endian(entry_, crc_, kFieldBytes);
  sink_.write(entry_);
}

bool looks_like_ifile_index(const RandomSource& index) {
  if (index.size() < kEntryBytes || index.size() % kEntryBytes != kFieldBytes) return false;
  std::array<char, kFieldBytes> first_offset;
  index.read_at(0, first_offset);
  return load_big_endian(first_offset.data()) == 0;
}

IFileIndex read_ifile_index(const RandomSource& index, const RandomSource& data) {
  IFileIndex segments;
  scan_index(index, data, [&](const IFileSegment& segment) { segments.push_back(segment); });
  return segments;
}

IFileLookup find_ifile_segment(const RandomSource& index, const RandomSource& data,
                               std::uint64_t partition) {
  IFileLookup lookup;
  scan_index(index, data, [&](const IFileSegment& segment) {
    if (lookup.partitions++ == partition) lookup.segment = segment;
  });
  return lookup;
}

}  // namespace spillway
