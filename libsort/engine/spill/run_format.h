// The spill format. docs/run-format.md describes it byte by byte.
//
// A run is a list of segments, each written by one thread. A segment is some frames of records and
// then a frame with their index:
//
//   | records | records | long record | records | index |    each a multiple of 4096 bytes
//
// Keys are not stored: rebuilding them costs less than writing and reading them would. The records
// of a run are either all packed, or none of them.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "libsort/base/pages.h"
#include "libsort/engine/spill/spill_file.h"
#include "libsort/keys/key_prefix.h"
#include "libsort/records/schema.h"

namespace spillway {

constexpr std::uint8_t kRunVersion = 2;
constexpr std::uint8_t kProgramCodecId = 255;  // The user's --compress-program.

enum class FrameKind : std::uint8_t {
  records = 1,
  long_record = 2,
  index = 3,
  first = 4,
  last = 5,
  fixed_records = 6,
  integers = 7
};

// A frame has the first version that knew its kind, so older programs read all that they can.
constexpr std::uint8_t version_of(FrameKind kind) { return kind <= FrameKind::last ? 1 : 2; }
constexpr bool is_packed(FrameKind kind) { return kind >= FrameKind::fixed_records; }
constexpr bool holds_records(FrameKind kind) { return kind < FrameKind::index || is_packed(kind); }

inline FrameKind frame_kind_of(const Packing& packing) {
  return packing.form() == Packing::Form::verbatim ? FrameKind::fixed_records : FrameKind::integers;
}

struct FrameHeader {
  std::array<char, 4> magic = {'S', 'P', 'W', 'R'};
  std::uint8_t version = 1;
  FrameKind kind = FrameKind::records;
  std::uint8_t codec_id = 0;
  std::uint8_t zero = 0;
  std::uint32_t items = 0;  // Records, or entries of an index.
  std::uint32_t plain_bytes = 0;
  std::uint64_t stored_bytes = 0;
  std::uint64_t checksum = 0;

  [[nodiscard]] std::uint64_t frame_bytes() const {
    return round_up(sizeof(FrameHeader) + stored_bytes, kDirectAlignment);
  }
};
static_assert(sizeof(FrameHeader) == 32);

// Covers the frame's offset too, so that a block in the wrong place does not pass.
std::uint64_t frame_checksum(const FrameHeader& header, std::uint64_t offset,
                             std::string_view stored);

// Checks the frame that was read from `offset` of `file`. Throws Error (corrupt).
FrameHeader verify_frame(std::string_view frame, const File& file, std::uint64_t offset);
Error damaged_run(const File& file, std::uint64_t offset, const std::string& cause);

// A record in a block leaves out up to this many first bytes that it shares with the one before.
constexpr std::size_t kMaxSharedBytes = 255;
constexpr std::size_t kMaxRecordOverheadBytes = 5;

// A record as a block holds it.
struct CodedRecord {
  // As much of a record as the next can share.
  using Start = std::array<Vector, (kMaxSharedBytes + 1) / sizeof(Vector)>;

  std::size_t shared_bytes = 0;  // From the start of the record before.
  std::string_view rest;

  // Takes one record off [in, end), which slack must follow. Returns false if it is malformed.
  bool decode(const char*& in, const char* end, std::size_t previous_bytes) {
    shared_bytes = static_cast<unsigned char>(*in++);
    std::size_t length = *in & 0x7f;
    for (unsigned shift = 7; (*in++ & 0x80) != 0 && shift < 28; shift += 7) {
      length |= static_cast<std::size_t>(*in & 0x7f) << shift;
    }
    if (shared_bytes > previous_bytes || static_cast<std::ptrdiff_t>(length) > end - in) {
      return false;
    }
    rest = {in, length};
    in += length;
    return true;
  }

  [[nodiscard]] std::size_t size() const { return shared_bytes + rest.size(); }

  // Writes the record to `out`, which slack follows, and its start over that of the one before.
  // Copying from where that one was written would make the processor wait for its unaligned stores.
  // This reads `shared_bytes` before `rest`, which the block's earlier records are sure to fill.
  void expand(Start& start, char* out) const {
    static constexpr auto kSharedMasks = [] {
      std::array<char, 2 * sizeof(Start)> masks{};
      std::fill_n(masks.begin(), sizeof(Start), '\xff');
      return masks;
    }();
    const char* const is_shared = &kSharedMasks[sizeof(Start) - shared_bytes];
    const char* const own = rest.data() - shared_bytes;
    const std::size_t whole = size();
    const auto blend = [&](std::size_t at) {
      const auto mask = load<Vector>(is_shared + at);
      Vector& kept = start[at / sizeof(Vector)];
      kept = (kept & mask) | (load<Vector>(own + at) & ~mask);
      store(out + at, kept);
    };
    std::size_t done = 0;
    for (; done < std::min(whole, sizeof(Start)); done += 2 * sizeof(Vector)) {
      blend(done);
      blend(done + sizeof(Vector));
    }
    if (whole > sizeof(Start)) std::memcpy(out + done, own + done, whole - done);
  }
};

// What the index says about one frame of records.
struct BlockInfo {
  std::uint32_t frame_bytes = 0;
  Extent extent;
  KeyPrefix first_key;

  static constexpr std::size_t kMaxEncodedBytes = 16 + KeyPrefix::kMaxWords * 6;
  void encode(std::string& index) const;
  // Takes one entry off the front of `index`. Returns false if it is malformed.
  bool decode(std::string_view& index);
};

struct Segment {
  const SpillFile* file = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t index_offset = 0;
  std::uint64_t end_offset = 0;
  std::uint32_t blocks = 0;
  std::uint32_t longest_record_bytes = 0;
  Extent extent;
  std::uint64_t digest = 0;  // The sum of the checksums of its frames.
  bool is_packed = false;
  std::shared_ptr<const std::string> index;  // Null unless the store has kept a copy.
  std::uint64_t moved_bytes = 0;  // Its offsets less those that it was written at, modulo 2^64.

  [[nodiscard]] std::size_t index_bytes() const { return end_offset - index_offset; }
};

}  // namespace spillway
