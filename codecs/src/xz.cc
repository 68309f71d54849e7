// xz. A piece is one block, and the trailer's index lists them all, so the pieces make one stream.

#include <lzma.h>

#include "factories.h"
#include "piece_format.h"
#include "stream_decoder.h"

namespace spillway::codecs {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view stream_magic = "\3757zXZ\0"sv;
constexpr lzma_stream_flags stream_flags{.check = LZMA_CHECK_CRC64};
// A decoder holds less than this besides its window.
constexpr std::uint64_t state_bytes = 256 << 10;

const std::uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const std::uint8_t*>(text.data());
}
std::uint8_t* bytes_of(std::span<char> room) {
  return reinterpret_cast<std::uint8_t*>(room.data());
}

void encoded(lzma_ret result) {
  if (result == LZMA_MEM_ERROR) fail_no_memory();
  if (result != LZMA_OK) fail_to_compress("xz");
}

// LZMA2 at a level, with no larger a window than `plain_bytes` can use.
class Filters {
 public:
  Filters(int level, std::size_t plain_bytes) {
    lzma_lzma_preset(&options_, level);
    options_.dict_size = static_cast<std::uint32_t>(
        std::clamp<std::size_t>(plain_bytes, LZMA_DICT_SIZE_MIN, options_.dict_size));
  }
  Filters(const Filters&) = delete;
  Filters& operator=(const Filters&) = delete;

  lzma_filter* chain() { return chain_.data(); }
  std::size_t encoder_bytes() { return lzma_raw_encoder_memusage(chain()); }

 private:
  lzma_options_lzma options_{};
  std::array<lzma_filter, 2> chain_{{{LZMA_FILTER_LZMA2, &options_}, {LZMA_VLI_UNKNOWN}}};
};

// A block is bare LZMA2.
class XzBlocks final : public BlockCodec {
 public:
  explicit XzBlocks(int level) : level_(level) {}

  std::size_t max_stored_bytes(std::size_t plain_bytes) const override {
    return plain_bytes + plain_bytes / 1024 + 128;
  }

  std::size_t compress(std::string_view plain, std::span<char> stored) override {
    std::size_t size = 0;
    encoded(lzma_raw_buffer_encode(Filters(level_, plain.size()).chain(), nullptr, bytes_of(plain),
                                   plain.size(), bytes_of(stored), &size, stored.size()));
    return size;
  }

  void decompress(std::string_view stored, std::span<char> plain) override {
    constexpr int widest_level = 9;
    std::size_t taken = 0;
    std::size_t size = 0;
    char none = 0;
    const lzma_ret result = lzma_raw_buffer_decode(
        Filters(widest_level, plain.size()).chain(), nullptr, bytes_of(stored), &taken,
        stored.size(), bytes_of(plain.empty() ? std::span(&none, 1) : plain), &size, plain.size());
    if (result == LZMA_MEM_ERROR) fail_no_memory();
    if (result != LZMA_OK || size != plain.size() || taken != stored.size()) fail_block("xz");
  }

  std::size_t memory_bytes(std::size_t plain_bytes) const override {
    return Filters(level_, plain_bytes).encoder_bytes();
  }

 private:
  int level_;
};

struct Stream : lzma_stream {
  Stream() : lzma_stream() {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { lzma_end(this); }

  // After LZMA_MEMLIMIT_ERROR.
  [[nodiscard]] std::uint64_t window_bytes() const {
    return lzma_memusage(this) / state_bytes * state_bytes;
  }
};

class XzDecoder final : public StreamDecoder {
 public:
  explicit XzDecoder(const DecoderOptions& options)
      : StreamDecoder(options),
        threads_(options.threads),
        threading_bytes_(threads_ > 1 ? options.threading_bytes : 0) {}

  std::size_t memory_bytes() const override {
    return std::max<std::size_t>(max_window_bytes() + state_bytes, threading_bytes_) +
           Input::overhead_bytes + 4096;
  }

 private:
  void restart() override { has_begun_ = is_in_stream_ = false; }

  bool step(std::span<char>& room) override {
    if (!is_in_stream_ && !begin_stream()) return false;
    const std::string_view stored = input.peek();
    stream_.next_in = bytes_of(stored);
    stream_.avail_in = stored.size();
    stream_.next_out = bytes_of(room);
    stream_.avail_out = room.size();
    const lzma_ret result = lzma_code(&stream_, stored.empty() ? LZMA_FINISH : LZMA_RUN);
    input.skip(stored.size() - stream_.avail_in);
    room = room.last(stream_.avail_out);
    if (result == LZMA_STREAM_END) {
      is_in_stream_ = false;
      end_block(stream_offset_, stream_.total_out);
    } else if (result != LZMA_OK) {
      fail(result);
    }
    return true;
  }

  // Zeros may pad a stream, also between two.
  bool begin_stream() {
    while (has_begun_ && !input.at_end() && input.peek()[0] == 0) input.skip(1);
    if (has_begun_ && input.at_end()) return false;
    if (!input.may_start_with(stream_magic)) input.fail_no_stream("xz", has_begun_);
    const std::uint64_t most_bytes = max_window_bytes() + state_bytes;
    const lzma_mt threading{.threads = threads_,
                            .memlimit_threading = threading_bytes_,
                            .memlimit_stop = std::max(most_bytes, threading_bytes_)};
    const lzma_ret result = threads_ > 1 ? lzma_stream_decoder_mt(&stream_, &threading)
                                         : lzma_stream_decoder(&stream_, most_bytes, 0);
    if (result != LZMA_OK) fail_no_memory();
    stream_offset_ = input.offset();
    return has_begun_ = is_in_stream_ = true;
  }

  [[noreturn]] void fail(lzma_ret result) const {
    if (result == LZMA_MEM_ERROR) fail_no_memory();
    if (result == LZMA_BUF_ERROR) input.fail_truncated();
    if (result == LZMA_MEMLIMIT_ERROR) {
      const std::uint64_t bytes = stream_.window_bytes();
      fail_window("an xz window of " + std::to_string(bytes) + " bytes", bytes);
    }
    input.fail(result == LZMA_OPTIONS_ERROR ? "bad xz data (it has a filter that liblzma lacks)"
                                            : "bad xz data (it is damaged, or fails its checksum)");
  }

  const std::uint32_t threads_;
  const std::uint64_t threading_bytes_;
  Stream stream_;
  std::uint64_t stream_offset_ = 0;
  bool has_begun_ = false;
  bool is_in_stream_ = false;
};

class XzFormat final : public PieceFormat {
 public:
  XzFormat(int level, Framing /*framing*/) : level_(level) {}

  // An encoder takes eleven times the size of its piece.
  std::size_t preferred_piece_bytes() const override {
    return std::size_t{1} << (level_ <= 6 ? 20 : 15 + level_);
  }
  std::size_t max_stored_bytes(std::size_t plain_bytes) const override {
    return lzma_block_buffer_bound(plain_bytes);
  }
  std::size_t memory_bytes(std::size_t plain_bytes) const override {
    return Filters(level_, plain_bytes).encoder_bytes();
  }

  std::string header() const override {
    std::string bytes(LZMA_STREAM_HEADER_SIZE, '\0');
    encoded(lzma_stream_header_encode(&stream_flags, bytes_of(std::span(bytes))));
    return bytes;
  }

  std::string trailer(const PieceSummary& all_pieces) const override {
    const auto end_index = [](lzma_index* index) { lzma_index_end(index, nullptr); };
    const std::unique_ptr<lzma_index, decltype(end_index)> index(
        allocated(lzma_index_init(nullptr)));
    for (const auto [stored_bytes, plain_bytes] : all_pieces.blocks) {
      encoded(lzma_index_append(index.get(), nullptr, stored_bytes, plain_bytes));
    }
    lzma_stream_flags flags = stream_flags;
    flags.backward_size = lzma_index_size(index.get());
    std::string bytes(flags.backward_size + LZMA_STREAM_HEADER_SIZE, '\0');
    std::size_t size = 0;
    encoded(lzma_index_buffer_encode(index.get(), bytes_of(std::span(bytes)), &size, bytes.size()));
    encoded(lzma_stream_footer_encode(&flags, bytes_of(std::span(bytes)) + size));
    return bytes;
  }

 private:
  // Its header states both sizes, which lets a reader decode blocks side by side.
  PieceSummary encode_piece(std::string_view plain, std::span<char> stored) override {
    Filters filters(level_, plain.size());
    lzma_block block{.check = stream_flags.check, .filters = filters.chain()};
    std::size_t size = 0;
    encoded(lzma_block_buffer_encode(&block, nullptr, bytes_of(plain), plain.size(),
                                     bytes_of(stored), &size, stored.size()));
    return {.plain_bytes = plain.size(),
            .stored_bytes = size,
            .blocks = {{static_cast<std::uint32_t>(lzma_block_unpadded_size(&block)),
                        static_cast<std::uint32_t>(plain.size())}}};
  }

  int level_;
};

// That of the first block. A decoder without memory stops there, and says what it would need.
std::uint64_t find_first_window(ByteSource& source) {
  Input input;
  input.reset(source, 0);
  const std::string_view head = input.peek(LZMA_STREAM_HEADER_SIZE + LZMA_BLOCK_HEADER_SIZE_MAX);
  Stream stream;
  if (lzma_stream_decoder(&stream, 1, 0) != LZMA_OK) fail_no_memory();
  std::uint8_t room = 0;
  stream.next_in = bytes_of(head);
  stream.avail_in = head.size();
  stream.next_out = &room;
  stream.avail_out = 1;
  return lzma_code(&stream, LZMA_RUN) == LZMA_MEMLIMIT_ERROR ? stream.window_bytes() : 0;
}

bool has_magic(std::string_view head) { return head.starts_with(stream_magic); }

constexpr CodecFactories factories{.block_codec = make<XzBlocks>,
                                   .decoder = make<XzDecoder>,
                                   .piece_format = make<XzFormat>,
                                   .has_magic = has_magic,
                                   .largest_window_bytes = find_first_window};

}  // namespace

extern constexpr Codec xz_codec{.name = "xz",
                                .id = 10,
                                .extensions = {".xz"},
                                .levels = {.least = 0, .most = 9, .usual = 6, .fast = 1},
                                .factories = &factories};

}  // namespace spillway::codecs
