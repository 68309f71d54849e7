// BGZF: gzip members of at most 64 KiB, stored and plain, whose headers state their size.
#include <array>

#include "deflate_blocks.h"
#include "gzip.h"
#include "piece_format.h"
#include "splittable_decoder.h"

namespace spillway::codecs {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view end_marker =
    "\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0\x1b\0\x03\0\0\0\0\0\0\0\0\0"sv;
constexpr std::string_view header_start = end_marker.substr(0, 4);
constexpr std::size_t size_field_offset = 16;
constexpr std::size_t header_bytes = 18;
constexpr std::size_t trailer_bytes = 8;
// What bgzip puts in a member. It fits even when it does not compress.
constexpr std::size_t written_block_bytes = 65280;

class BgzfSplitter final : public SplittableDecoder {
 public:
  using SplittableDecoder::SplittableDecoder;

  std::size_t memory_bytes() const override {
    return 3 * most_member_bytes + Input::overhead_bytes + (32 << 10);
  }

 private:
  void restart_format() override {}

  bool find_block() override {
    if (input.at_end()) return false;
    next_member_bytes();
    return true;
  }

  void decode_block(std::span<char>& room) override {
    const std::uint64_t offset = input.offset();
    const std::string_view member = input.take(next_member_bytes());
    const std::size_t plain_bytes = load_le<std::uint32_t>(&member[member.size() - 4]);
    const std::span<char> plain = space_for(std::min(plain_bytes, most_member_bytes), room);
    if (!members_.try_decompress(member, plain)) {
      fail_at(input.name(), offset, "a BGZF block is damaged");
    }
    deliver(plain, room);
  }

  bool find_block_from(std::uint64_t start, std::uint64_t /*end*/) override {
    const std::optional<std::uint64_t> agreed = start > most_member_bytes ? vote(start) : 0;
    jump(agreed.value_or(last_found_ <= start ? last_found_ : 0));
    while (input.offset() < start && !input.at_end()) {
      last_found_ = input.offset();
      jump(last_found_ + next_member_bytes());
    }
    return find_block();
  }

  // Data that did not compress can hold whole members, so neither a header nor a good checksum
  // proves a boundary. But some true member begins in the 64 KiB before `start` and reaches it. So
  // if all that seem to do so end at one place, that place is true. Otherwise only a walk can tell.
  std::optional<std::uint64_t> vote(std::uint64_t start) {
    const std::uint64_t base = start - most_member_bytes;
    jump(base);
    const std::string_view bytes = input.peek(2 * most_member_bytes + header_bytes);
    std::optional<std::uint64_t> agreed;
    for (std::size_t at = bytes.find(header_start); at < most_member_bytes;
         at = bytes.find(header_start, at + 1)) {
      const std::size_t next = at + bgzf_member_bytes(bytes.substr(at));
      if (next < most_member_bytes || next > bytes.size()) continue;
      if (base + next != file().size() && !is_bgzf(bytes.substr(next))) continue;
      if (agreed && *agreed != base + next) return std::nullopt;
      agreed = base + next;
    }
    return agreed;
  }

  std::size_t next_member_bytes() {
    const std::size_t size = bgzf_member_bytes(input.peek(header_bytes));
    if (size == 0) {
      input.fail(
          "no BGZF block begins here; the file is damaged, or has plain gzip members and "
          "must be read as a stream");
    }
    return size;
  }

  GzipMembers members_{deflate_levels.fast};
  std::uint64_t last_found_ = 0;  // By a walk, so that ascending ranges walk the file only once.
};

class BgzfFormat final : public BlockedFormat {
 public:
  BgzfFormat(int level, Framing /*framing*/)
      : BlockedFormat(std::make_unique<DeflateBlocks>(level), written_block_bytes,
                      header_bytes + trailer_bytes) {}

  std::string trailer(const PieceSummary& /*all_pieces*/) const override {
    return std::string(end_marker);
  }

 private:
  std::size_t encode_block(std::string_view plain, std::span<char> stored) override {
    const std::size_t end = header_bytes + blocks().compress(plain, stored.subspan(header_bytes));
    if (end + trailer_bytes > most_member_bytes) fail_to_compress("bgzf");
    end_marker.copy(stored.data(), size_field_offset);
    store_le<std::uint16_t>(&stored[size_field_offset], end + trailer_bytes - 1);
    store_le<std::uint32_t>(&stored[end], libdeflate_crc32(0, plain.data(), plain.size()));
    store_le<std::uint32_t>(&stored[end + 4], plain.size());
    return end + trailer_bytes;
  }
};

constexpr CodecFactories factories{.block_codec = make<DeflateBlocks>,
                                   .decoder = make_gzip_decoder,
                                   .piece_format = make<BgzfFormat>,
                                   .splitter = make_bgzf_splitter,
                                   .has_magic = is_bgzf};

}  // namespace

bool is_bgzf(std::string_view head) {
  return head.size() >= header_bytes && head.starts_with(header_start) &&
         head.substr(10, 6) == end_marker.substr(10, 6);
}

std::size_t bgzf_member_bytes(std::string_view head) {
  if (!is_bgzf(head)) return 0;
  const std::size_t size = load_le<std::uint16_t>(&head[size_field_offset]) + std::size_t{1};
  return size > header_bytes + trailer_bytes ? size : 0;
}

std::unique_ptr<SplittableDecoder> make_bgzf_splitter(const RandomSource& file,
                                                      const RangeOptions& options) {
  std::array<char, end_marker.size()> storage;
  const std::string_view bytes(storage.data(), storage.size());
  if (file.size() < storage.size()) return nullptr;
  file.read_at(0, storage);
  if (!is_bgzf(bytes)) return nullptr;
  file.read_at(file.size() - storage.size(), storage);
  if (bytes != end_marker) return nullptr;
  return std::make_unique<BgzfSplitter>(options.decoder);
}

extern constexpr Codec bgzf_codec{.name = "bgzf",
                                  .id = 9,
                                  .extensions = {".bgz"},
                                  .levels = deflate_levels,
                                  .splittable = true,
                                  .factories = &factories};

}  // namespace spillway::codecs
