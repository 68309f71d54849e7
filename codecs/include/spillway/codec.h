// The registry of codecs. Everything here is safe to call from any thread.
#pragma once

#include <spillway/block_codec.h>
#include <spillway/error.h>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace spillway {

struct CodecFactories;

// Levels are numbered as the codec's own tool numbers them. A codec without levels has only 0.
struct CodecLevels {
  int least = 0;
  int most = 0;
  int usual = 0;  // The default for streams.
  int fast = 0;   // The default for blocks.
};

// There is one static Codec for each codec, so their addresses can be compared.
struct Codec {
  std::string_view name;
  std::uint8_t id = 0;  // Stored in files, so never changed or reused. `none` is 0.
  // With the dot. The first is the one to write; unused places are empty.
  std::array<std::string_view, 2> extensions;
  std::array<std::string_view, 2> hadoop_classes;
  CodecLevels levels;
  bool splittable = false;                    // As a rule; is_splittable() judges a given file.
  const CodecFactories* factories = nullptr;  // Internal.

  // False for lzo and lzop, unless the program has enabled them with <spillway/lzo.h>.
  [[nodiscard]] bool is_available() const { return factories != nullptr; }
};

[[nodiscard]] std::span<const Codec* const> all_codecs();

// Takes a short name in any letter case, or a Hadoop class name with or without its package.
// Throws Error (invalid_argument), listing the names, for anything else.
[[nodiscard]] const Codec& find_codec(std::string_view name);

// Null if there is no such codec.
[[nodiscard]] const Codec* codec_with_id(std::uint8_t id);

// The codec that the extension of `path` names, else `none`.
[[nodiscard]] const Codec& codec_for_path(std::string_view path);

// The codec whose magic bytes `head` starts with, else null; 32 bytes are enough. Hadoop's block
// framing has no magic, and plain data can start with anything, so this is only a guess.
[[nodiscard]] const Codec* guess_codec(std::string_view head);

// Like every function that makes a coder, throws Error (invalid_argument) if the level is out of
// range or the codec is not available. Blocks hold at most 1 GiB.
[[nodiscard]] std::unique_ptr<BlockCodec> make_block_codec(const Codec& codec,
                                                           std::optional<int> level = {});

}  // namespace spillway
