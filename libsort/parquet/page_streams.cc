#include "libsort/parquet/page_streams.h"

#include <arrow/buffer.h>
#include <arrow/util/compression.h>
#include <arrow/util/crc32.h>

#include "libsort/base/bytes.h"
#include "libsort/io/io.h"
#include "libsort/parquet/arrow_calls.h"

namespace spillway::parquet_files {
namespace {

constexpr std::size_t kPieceBytes = 256 * kKiB;

[[noreturn]] void fail_on_page() { throw parquet::ParquetException("a page is damaged"); }

class Pieces {
 public:
  Pieces(arrow::io::RandomAccessFile& file, arrow::io::ReadRange range)
      : file_(file), unread_(range) {}

  [[nodiscard]] bool has_ended() const { return rest_.empty() && unread_.length == 0; }
  // At least one byte.
  std::string_view take(std::size_t most_bytes = kPieceBytes) {
    if (rest_.empty()) {
      piece_ = checked(
          file_.ReadAt(unread_.offset, std::min<std::int64_t>(unread_.length, kPieceBytes)));
      if (piece_->size() == 0) fail_on_page();
      unread_ = {unread_.offset + piece_->size(), unread_.length - piece_->size()};
      rest_ = std::string_view(*piece_);
    }
    const std::string_view taken = rest_.substr(0, most_bytes);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::size_t take_little_endian(std::size_t bytes) {
    std::size_t number = 0;
    for (std::size_t i = 0; i < bytes; ++i)
      number |= std::size_t{static_cast<unsigned char>(take(1)[0])} << 8 * i;
    return number;
  }

 private:
  arrow::io::RandomAccessFile& file_;
  arrow::io::ReadRange unread_;
  std::shared_ptr<arrow::Buffer> piece_;
  std::string_view rest_;
};

// Appends to a file, and can repeat what it has appended.
class Appender {
 public:
  Appender(const File& file, std::size_t size_bytes)
      : file_(file), start_(size_bytes), written_(size_bytes) {}

  void append(std::string_view bytes) {
    window_ += bytes;
    if (window_.size() >= 2 * kPieceBytes) flush(window_.size() - kPieceBytes);
  }
  // The bytes may overlap their copy. There are at most 64.
  void repeat(std::size_t distance, std::size_t size) {
    if (distance == 0 || distance > written_ - start_ + window_.size()) fail_on_page();
    std::array<char, 64> bytes;
    const std::span<char> first(bytes.data(), std::min(size, distance));
    if (distance > window_.size()) {
      flush(window_.size());
      if (read_fully(plain_queue(), file_, first, written_ - distance) < first.size())
        throw shrank_error(file_, written_ - distance);
    } else {
      window_.copy(first.data(), first.size(), window_.size() - distance);
    }
    for (std::size_t i = distance; i < size; ++i) bytes[i] = bytes[i - distance];
    append({bytes.data(), size});
  }
  // Returns the file's size.
  std::size_t finish() {
    flush(window_.size());
    return written_;
  }

 private:
  void flush(std::size_t bytes) {
    write_fully(plain_queue(), file_, {window_.data(), bytes}, written_);
    written_ += bytes;
    window_.erase(0, bytes);
  }

  const File& file_;
  const std::size_t start_;
  std::size_t written_;
  std::string window_;  // The bytes behind those that are written.
};

// Snappy's library keeps all of its output in memory. After the size as a varint, the format has
// elements that start with a tag, whose two lowest bits tell a literal from the three kinds of
// copy.
void decompress_snappy(Pieces& in, Appender& out) {
  while (in.take_little_endian(1) >= 0x80) continue;
  while (!in.has_ended()) {
    const std::size_t tag = in.take_little_endian(1);
    const std::size_t kind = tag & 3;
    const std::size_t high = tag >> 2;
    if (kind == 1) {
      out.repeat(high >> 3 << 8 | in.take_little_endian(1), 4 + (high & 7));
    } else if (kind != 0) {
      out.repeat(in.take_little_endian(kind == 2 ? 2 : 4), high + 1);
    } else {
      for (std::size_t left = 1 + (high < 60 ? high : in.take_little_endian(high - 59));
           left > 0;) {
        const std::string_view literal = in.take(left);
        out.append(literal);
        left -= literal.size();
      }
    }
  }
}

// A page may have several frames, one after the other.
void decompress_frames(Pieces& in, parquet::Compression::type codec, Appender& out) {
  const auto decoder = checked(checked(arrow::util::Codec::Create(codec))->MakeDecompressor());
  std::string room(kPieceBytes, '\0');
  for (std::string_view piece; !piece.empty() || !in.has_ended() || !decoder->IsFinished();) {
    if (piece.empty() && !in.has_ended()) piece = in.take();
    if (decoder->IsFinished()) check(decoder->Reset());
    const auto done = checked(
        decoder->Decompress(std::ssize(piece), reinterpret_cast<const std::uint8_t*>(piece.data()),
                            std::ssize(room), reinterpret_cast<std::uint8_t*>(room.data())));
    if (done.bytes_read == 0 && done.bytes_written == 0) fail_on_page();
    piece.remove_prefix(done.bytes_read);
    out.append(std::string_view(room).substr(0, done.bytes_written));
  }
}

}  // namespace

bool can_stream(parquet::Compression::type codec) {
  return codec == parquet::Compression::UNCOMPRESSED || codec == parquet::Compression::SNAPPY ||
         codec == parquet::Compression::GZIP || codec == parquet::Compression::ZSTD ||
         codec == parquet::Compression::BROTLI;
}

std::size_t decompress_into(arrow::io::RandomAccessFile& source, arrow::io::ReadRange stored,
                            parquet::Compression::type codec, const File& target,
                            std::size_t size_bytes) {
  Pieces in(source, stored);
  Appender out(target, size_bytes);
  if (codec == parquet::Compression::UNCOMPRESSED || in.has_ended()) {
    while (!in.has_ended()) out.append(in.take());
  } else if (codec == parquet::Compression::SNAPPY) {
    decompress_snappy(in, out);
  } else {
    decompress_frames(in, codec, out);
  }
  return out.finish();
}

std::uint32_t crc_of(arrow::io::RandomAccessFile& source, arrow::io::ReadRange stored) {
  std::uint32_t crc = 0;
  for (Pieces in(source, stored); !in.has_ended();) {
    const std::string_view piece = in.take();
    crc = arrow::internal::crc32(crc, piece.data(), piece.size());
  }
  return crc;
}

}  // namespace spillway::parquet_files
