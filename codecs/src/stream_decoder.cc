#include "stream_decoder.h"

#include <algorithm>

#include "factories.h"

namespace spillway {
namespace codecs {

StreamDecoder::StreamDecoder(const DecoderOptions& options)
    : max_window_bytes_(
          std::clamp(options.max_window_bytes, least_window_bytes, most_window_bytes)),
      window_remedy_(options.window_remedy.empty() ? "decompress it with the codec's own tool"
                                                   : options.window_remedy) {}

void StreamDecoder::reset(ByteSource& source, std::uint64_t offset) {
  input.reset(source, offset);
  pending_ = {};
  restart();
  usable = true;
}

std::size_t StreamDecoder::read(std::span<char> room) {
  if (!usable) throw Error(ErrorCode::invalid_argument, "a decoder was read without a reset");
  usable = false;
  const std::size_t room_bytes = room.size();
  while (!room.empty()) {
    if (!pending_.empty()) {
      const std::size_t count = pending_.copy(room.data(), room.size());
      pending_.remove_prefix(count);
      room = room.subspan(count);
    } else if (!step(room)) {
      break;
    }
  }
  usable = true;
  return room_bytes - room.size();
}

std::span<char> StreamDecoder::space_for(std::size_t plain_bytes, std::span<char> room) {
  require_window(plain_bytes);
  return plain_bytes <= room.size() ? room.first(plain_bytes) : block_.first(plain_bytes);
}

void StreamDecoder::deliver(std::span<const char> plain, std::span<char>& room) {
  if (plain.data() == room.data()) {
    room = room.subspan(plain.size());
  } else {
    pending_ = {plain.data(), plain.size()};
  }
}

void StreamDecoder::end_block(std::uint64_t offset, std::uint64_t plain_bytes) const {
  if (visit_ != nullptr) (*visit_)({offset, input.offset() - offset, plain_bytes});
}

void StreamDecoder::require_window(std::uint64_t bytes) const {
  if (bytes > max_window_bytes_) {
    fail_window("a block of " + std::to_string(bytes) + " bytes", bytes);
  }
}

void StreamDecoder::fail_window(std::string_view need, std::uint64_t window_bytes) const {
  const std::string cause = "it has " + std::string(need) + ", and the limit is " +
                            std::to_string(max_window_bytes_) + "; " + window_remedy_;
  throw WindowError(describe_failure(input.name(), input.offset(), cause), window_bytes);
}

std::size_t StreamDecoder::whole_block_memory_bytes() const {
  return max_window_bytes_ + most_stored_bytes(max_window_bytes_) + Input::overhead_bytes + 4096;
}

}  // namespace codecs

std::unique_ptr<Decoder> make_decoder(const Codec& codec, const DecoderOptions& options) {
  return codecs::factories_of(codec).decoder(options);
}

std::uint64_t largest_window_bytes(const Codec& codec, ByteSource& source) {
  const auto find = codecs::factories_of(codec).largest_window_bytes;
  return find != nullptr ? find(source) : 0;
}

void list_blocks(const Codec& codec, ByteSource& source,
                 const std::function<void(const StoredBlock&)>& visit,
                 const DecoderOptions& options) {
  const auto decoder = codecs::factories_of(codec).decoder(options);
  decoder->visit_blocks(visit);
  decoder->reset(source, 0);
  codecs::Buffer<> buffer;
  const std::span<char> discarded = buffer.first(256 << 10);
  while (decoder->read(discarded) == discarded.size()) {
  }
}

}  // namespace spillway
