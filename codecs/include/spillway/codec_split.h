// Decoding byte ranges of a file independently of each other.
//
// A range owns the blocks whose first bit lies in it, except that the file's first block belongs
// to the range at 0. In a plain file each byte is a block; an unsplittable file is one block.
#pragma once

#include <spillway/codec_stream.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace spillway {

// Must be thread-safe if decoders on several threads share it.
class RandomSource {
 public:
  virtual ~RandomSource() = default;
  [[nodiscard]] virtual std::uint64_t size() const = 0;
  // Fills all of `room`, or throws. Never asked for bytes past size().
  virtual void read_at(std::uint64_t offset, std::span<char> room) const = 0;
  [[nodiscard]] virtual std::string_view name() const = 0;
};

// True for plain, bzip2 and lzop files, and for gzip files that are BGZF.
[[nodiscard]] bool is_splittable(const Codec& codec, const RandomSource& file);

// The contents of Hadoop's NAME.lzo.index for an lzop file.
[[nodiscard]] std::string build_lzop_index(const RandomSource& file);

// What one range saw of its neighbours. Only RangeChecker should interpret it.
struct RangeSummary {
  static constexpr std::uint64_t end_of_file = std::numeric_limits<std::uint64_t>::max();

  // Where the range's blocks began and where the next one begins; equal if it owned none.
  std::uint64_t first_bit = 0;
  std::uint64_t next_bit = 0;
  // A bzip2 stream's checksum spans ranges. A range that ends a stream demands a value of those
  // before it; one that does not rotates theirs. Either way it then mixes in its own.
  std::optional<std::uint32_t> demanded_crc;
  std::uint32_t crc_rotation = 0;
  std::uint32_t crc = 0;
};

// Use it from one thread at a time, for any number of ranges of one file.
class RangeDecoder {
 public:
  virtual ~RangeDecoder() = default;

  // Starts on [start, end), which may reach past the end of the file. An empty range owns nothing,
  // unless the file is empty too.
  virtual void seek(std::uint64_t start, std::uint64_t end) = 0;
  // As Decoder::read(). After any exception, seek() must come next.
  virtual std::size_t read(std::span<char> room) = 0;
  // Valid once read() has returned a short count.
  [[nodiscard]] virtual RangeSummary summary() const = 0;

  // The most this object holds, whatever the input.
  [[nodiscard]] virtual std::size_t memory_bytes() const = 0;
};

struct RangeOptions {
  DecoderOptions decoder;
  // An lzop file's index, borrowed. Without it, seek() walks the block headers.
  const RandomSource* lzop_index = nullptr;
};

// Yields the plain bytes of the blocks that a range owns. Borrows `file`.
[[nodiscard]] std::unique_ptr<RangeDecoder> make_range_decoder(const Codec& codec,
                                                               const RandomSource& file,
                                                               const RangeOptions& options = {});

// Yields the records that a range owns, with their terminators. By Hadoop's rule, if its blocks
// decode to the plain bytes [S, E), it owns the records that start in (S, E], and the range at 0
// also the first. Records end with `terminator`; without one, with LF, CRLF or a lone CR.
[[nodiscard]] std::unique_ptr<RangeDecoder> make_record_decoder(const Codec& codec,
                                                                const RandomSource& file,
                                                                std::optional<char> terminator,
                                                                const RangeOptions& options = {});

// Finds what no range can see alone: a block that two ranges took or none did, as with a stale
// index, and a bzip2 stream whose blocks are each sound but do not add up to its checksum.
class RangeChecker {
 public:
  explicit RangeChecker(std::string file_name) : file_name_(std::move(file_name)) {}

  // Takes the ranges of a whole file in order. Both calls throw Error (corrupt).
  void add(const RangeSummary& range);
  void finish() const;
  // One summary for two ranges in a row, so that a process can report many as one. It throws alike.
  [[nodiscard]] RangeSummary join(const RangeSummary& first, const RangeSummary& second) const;

 private:
  std::string file_name_;
  std::uint64_t next_bit_ = 0;
  std::uint32_t crc_ = 0;
};

}  // namespace spillway
