// Compressed streams, as files hold them. Use each object from one thread at a time.
#pragma once

#include <spillway/codec.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spillway {

// Sources and sinks report failure by throwing, and coders let that pass.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  // May fill less than `room`. Returns 0 only at the end.
  virtual std::size_t read(std::span<char> room) = 0;
  // What error messages call the data.
  [[nodiscard]] virtual std::string_view name() const = 0;
};

class ByteSink {
 public:
  virtual ~ByteSink() = default;
  // `bytes` are valid only during the call.
  virtual void write(std::string_view bytes) = 0;
};

// Borrows the bytes and the name.
class ViewSource final : public ByteSource {
 public:
  ViewSource(std::string_view bytes, std::string_view name) : rest_(bytes), name_(name) {}

  std::size_t read(std::span<char> room) override {
    const std::size_t count = rest_.copy(room.data(), room.size());
    rest_.remove_prefix(count);
    return count;
  }
  [[nodiscard]] std::string_view name() const override { return name_; }

 private:
  std::string_view rest_;
  std::string_view name_;
};

// Appends to a borrowed string.
class StringSink final : public ByteSink {
 public:
  explicit StringSink(std::string& target) : target_(&target) {}
  void write(std::string_view bytes) override { target_->append(bytes); }

 private:
  std::string* target_;
};

struct DecoderOptions {
  // The writer of a zstd, xz, LZ4, Snappy or LZO stream chose how much plain data its reader must
  // hold at once. A stream that needs more than this is a WindowError. Values below 256 KiB mean
  // 256 KiB. 8 MiB admits what the tools write, unless told `--long` or `--ultra`.
  std::size_t max_window_bytes = std::size_t{128} << 20;
  // Ends the message of that error. If it is empty, the message points to the codec's own tool.
  std::string window_remedy;
  // Only xz heeds these. It decodes the blocks of a stream that states their sizes on threads of
  // its own, on as many as `threading_bytes` hold.
  unsigned threads = 1;
  std::size_t threading_bytes = 0;
};

// An Error (limit) that says which `max_window_bytes` would get past it.
class WindowError : public Error {
 public:
  WindowError(const std::string& message, std::uint64_t window_bytes)
      : Error(ErrorCode::limit, message), window_bytes_(window_bytes) {}

  [[nodiscard]] std::uint64_t window_bytes() const noexcept { return window_bytes_; }

 private:
  std::uint64_t window_bytes_;
};

// The largest window that the headers in `source` ask for, without decoding. The source may be just
// the start of a stream; damage ends the search. For xz it is the first block's. It is 0 for the
// other codecs, whose tools need at most 8 MiB.
[[nodiscard]] std::uint64_t largest_window_bytes(const Codec& codec, ByteSource& source);

// Decodes a stream and all that are concatenated to it, in either framing.
class Decoder {
 public:
  virtual ~Decoder() = default;

  // Starts on a stream that runs to the end of `source`, which is borrowed until the last read().
  // Keeps the working memory. Messages count the source's first byte as `offset`.
  virtual void reset(ByteSource& source, std::uint64_t offset = 0) = 0;

  // Fills all of `room` unless the stream ends. Checksums follow their data, so only a short count
  // vouches for everything read. Throws Error (corrupt) on damage or truncation, naming the source
  // and offset; after any exception, reset() must come next.
  virtual std::size_t read(std::span<char> room) = 0;

  // The most this object holds, whatever the input. It allocates only what a stream needs.
  [[nodiscard]] virtual std::size_t memory_bytes() const = 0;
};

[[nodiscard]] std::unique_ptr<Decoder> make_decoder(const Codec& codec,
                                                    const DecoderOptions& options = {});

// A gzip member, zlib or xz stream, or zstd or LZ4 frame; in the other formats, a block.
struct StoredBlock {
  std::uint64_t offset = 0;  // Of the byte that holds its first bit.
  std::uint64_t stored_bytes = 0;
  std::uint64_t plain_bytes = 0;
};

// Decodes all of `source`, so that every checksum is tested, and visits each block in turn.
void list_blocks(const Codec& codec, ByteSource& source,
                 const std::function<void(const StoredBlock&)>& visit,
                 const DecoderOptions& options = {});

// Only Snappy and LZ4 have two framings; the other codecs ignore the choice.
enum class Framing {
  hadoop,  // What SnappyCodec and Lz4Codec read. It has no checksums.
  native,  // Snappy's framing format (.sz), and the frames of the `lz4` tool.
};

struct EncoderOptions {
  std::optional<int> level;  // By default, the codec's usual one.
  Framing framing = Framing::hadoop;
};

class Encoder {
 public:
  virtual ~Encoder() = default;

  // Starts a stream, dropping any unfinished one. Borrows `sink` until finish() returns.
  // Keeps the working memory, and costs next to nothing.
  virtual void reset(ByteSink& sink) = 0;
  // How the data is cut into calls does not affect the stream.
  virtual void write(std::string_view plain) = 0;
  // Completes the stream. After this, or after any exception, reset() must come next.
  virtual void finish() = 0;

  // The most this object holds.
  [[nodiscard]] virtual std::size_t memory_bytes() const = 0;
};

[[nodiscard]] std::unique_ptr<Encoder> make_encoder(const Codec& codec,
                                                    const EncoderOptions& options = {});

// What a trailer needs to know of a run of pieces. The default value stands for none.
struct PieceSummary {
  enum class ChecksumKind : std::uint8_t { none, adler32, crc32, bzip2 };

  std::uint64_t plain_bytes = 0;
  std::uint64_t stored_bytes = 0;
  // Only append() and trailer() should interpret the rest.
  std::uint32_t checksum = 1;
  ChecksumKind checksum_kind = ChecksumKind::none;
  std::uint8_t checksum_rotation = 0;
  struct Block {
    std::uint32_t stored_bytes = 0;
    std::uint32_t plain_bytes = 0;
  };
  std::vector<Block> blocks;  // For a trailer that lists them.

  // Extends the run by the one that follows it.
  void append(const PieceSummary& next);
};

// Compression on many threads. Cut the data anywhere, and let each thread encode pieces with its
// own encoder, all made with equal options. The stream is header(), the pieces in order, trailer().
// That makes one gzip member, one zlib, bzip2 or xz stream, or one zstd or LZ4 frame.
class PieceEncoder {
 public:
  virtual ~PieceEncoder() = default;

  // A size of piece that costs little in ratio. Any size from 0 to 1 GiB works.
  [[nodiscard]] virtual std::size_t preferred_piece_bytes() const = 0;
  [[nodiscard]] virtual std::size_t max_stored_bytes(std::size_t plain_bytes) const = 0;

  [[nodiscard]] virtual std::string header() const = 0;
  // Writes the result's `stored_bytes` to `stored`, which holds at least max_stored_bytes().
  virtual PieceSummary encode(std::string_view plain, std::span<char> stored) = 0;
  [[nodiscard]] virtual std::string trailer(const PieceSummary& all_pieces) const = 0;

  // The most this object holds for pieces of up to `plain_bytes`.
  [[nodiscard]] virtual std::size_t memory_bytes(std::size_t plain_bytes) const = 0;

  // The checksum of a zstd or LZ4 frame cannot be made from those of its pieces. For the frame to
  // have one, call this before header(), write all plain bytes to the result in order, and take
  // header() and trailer() from this encoder. The result belongs to the encoder, and may be used
  // while another thread is in encode(). It is null if the format needs no such help.
  virtual ByteSink* start_content_checksum() { return nullptr; }

  // Can replace header(), and states the stream's plain size if the format has a place for it. Its
  // length is the same for every size, so a file's can be overwritten once the size is known.
  [[nodiscard]] virtual std::string sized_header(std::uint64_t /*plain_bytes*/) const {
    return header();
  }
};

[[nodiscard]] std::unique_ptr<PieceEncoder> make_piece_encoder(const Codec& codec,
                                                               const EncoderOptions& options = {});

}  // namespace spillway
