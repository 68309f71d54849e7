#include "tests/codecs/support.h"

#include <array>
#include <bit>
#include <random>

namespace spillway::test {
namespace {

std::string read_all(auto& decoder, std::size_t read_bytes) {
  std::string plain;
  std::vector<char> room(read_bytes);
  for (std::size_t count = read_bytes; count == read_bytes;) {
    count = decoder.read(room);
    plain.append(room.data(), count);
  }
  return plain;
}

}  // namespace

bool is_built(const Codec& codec) {
  constexpr bool has_lzo = SPILLWAY_HAS_LZO != 0;
  return has_lzo || !codec.name.starts_with("lzo");
}

std::vector<Format> built_formats() {
  std::vector<Format> formats;
  for (const Codec* codec : all_codecs()) {
    if (!is_built(*codec)) continue;
    const std::string name(codec->name);
    const bool has_two_framings = name == "snappy" || name == "lz4";
    const bool is_checked = !has_two_framings && name != "lzo" && name != "none";
    formats.push_back({name, codec, Framing::hadoop, is_checked, is_checked});
    if (has_two_framings) {
      formats.push_back({name + "_native", codec, Framing::native, true, name == "lz4"});
    }
  }
  return formats;
}

std::string sample_text(std::size_t bytes, std::uint32_t seed, bool mixed_endings) {
  constexpr std::array endings{"\n", "\r\n", "\r"};
  std::mt19937 random(seed);
  std::string text;
  while (text.size() < bytes) {
    for (auto words = random() % 8; words > 0; --words) {
      const auto commonness = random() % 16;
      text += std::to_string((random() % 65536 >> commonness) * 7919) + " and ";
    }
    text += endings[mixed_endings ? random() % endings.size() : 0];
  }
  text.resize(bytes);
  return text;
}

std::string random_bytes(std::size_t bytes, std::uint32_t seed) {
  std::mt19937 random(seed);
  std::string noise(bytes, '\0');
  for (char& byte : noise) byte = static_cast<char>(random());
  return noise;
}

std::string varied_bytes(std::size_t bytes, std::uint32_t seed) {
  std::mt19937 random(seed);
  std::string data = sample_text(bytes / 3, seed) + random_bytes(bytes / 6, seed);
  while (data.size() < bytes * 2 / 3) {
    const auto rarity = std::countr_zero(random() | 1 << 15);
    data += static_cast<char>(rarity * 16 + random() % 16);
  }
  while (data.size() < bytes) {
    const std::string period = data.substr(random() % (data.size() + 1), 1 + random() % 20);
    for (auto repeats = random() % 300; repeats > 0; --repeats) data += period;
    data += '.';
  }
  data.resize(bytes);
  return data;
}

std::string encode(const Codec& codec, std::string_view plain, const EncoderOptions& options) {
  std::string stored;
  StringSink sink(stored);
  const auto encoder = make_encoder(codec, options);
  encoder->reset(sink);
  encoder->write(plain);
  encoder->finish();
  return stored;
}

std::string encode_pieces(const Codec& codec, std::string_view plain, std::size_t piece_bytes,
                          const EncoderOptions& options) {
  const std::array encoders{make_piece_encoder(codec, options), make_piece_encoder(codec, options)};
  if (ByteSink* const checksum = encoders[0]->start_content_checksum()) checksum->write(plain);
  std::string stored = encoders[0]->header();
  PieceSummary all;
  const auto add = [&](PieceEncoder& encoder, std::string_view piece) {
    std::vector<char> room(encoder.max_stored_bytes(piece.size()));
    const PieceSummary summary = encoder.encode(piece, room);
    stored.append(room.data(), summary.stored_bytes);
    all.append(summary);
  };
  for (std::size_t at = 0; at < plain.size(); at += piece_bytes) {
    add(*encoders[at / piece_bytes % 2], plain.substr(at, piece_bytes));
    add(*encoders[0], "");
  }
  return stored + encoders[0]->trailer(all);
}

std::string decode(Decoder& decoder, std::string_view stored, std::size_t read_bytes) {
  ViewSource source(stored, "sample");
  decoder.reset(source);
  return read_all(decoder, read_bytes);
}

std::string decode(const Codec& codec, std::string_view stored, const DecoderOptions& options) {
  return decode(*make_decoder(codec, options), stored);
}

std::string read_range(RangeDecoder& decoder, std::uint64_t start, std::uint64_t end,
                       std::size_t read_bytes) {
  decoder.seek(start, end);
  return read_all(decoder, read_bytes);
}

std::vector<StoredBlock> blocks_of(const Codec& codec, std::string_view stored) {
  std::vector<StoredBlock> blocks;
  ViewSource source(stored, "sample");
  list_blocks(codec, source, [&](const StoredBlock& block) { blocks.push_back(block); });
  return blocks;
}

std::string error_of(ErrorCode code, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.code() == code) return error.what();
  }
  return {};
}

void MemoryFile::read_at(std::uint64_t offset, std::span<char> room) const {
  ++read_count_;
  if (bytes_.copy(room.data(), room.size(), offset) != room.size()) {
    throw std::out_of_range("a read past the end of the file");
  }
}

}  // namespace spillway::test
