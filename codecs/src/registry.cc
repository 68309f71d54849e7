#include <algorithm>

#include "factories.h"

namespace spillway {
namespace codecs {

// Each is defined, without start-up code, in the file of its name.
extern const Codec none_codec, deflate_codec, gzip_codec, bzip2_codec, snappy_codec, lz4_codec,
    zstd_codec, bgzf_codec, xz_codec;
extern Codec lzo_codec, lzop_codec;  // install_lzo() completes them.

namespace {

constexpr auto registry = std::to_array<const Codec*>(
    {&none_codec, &deflate_codec, &gzip_codec, &bzip2_codec, &snappy_codec, &lz4_codec, &zstd_codec,
     &lzo_codec, &lzop_codec, &bgzf_codec, &xz_codec});

bool has_name(const Codec& codec, std::string_view name) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  const auto names_class = [&](std::string_view full) {
    return !full.empty() && (name == full || name == full.substr(full.rfind('.') + 1));
  };
  return std::ranges::equal(name, codec.name, {}, lower) ||
         std::ranges::any_of(codec.hadoop_classes, names_class);
}

}  // namespace

const CodecFactories& factories_of(const Codec& codec) {
  if (!codec.is_available()) {
    throw Error(ErrorCode::invalid_argument,
                "this program lacks the " + std::string(codec.name) +
                    " codec, whose library is under the GPL; choose another codec, or build it "
                    "with spillway::lzo and call spillway_enable_lzo()");
  }
  return *codec.factories;
}

int checked_level(const Codec& codec, int level) {
  const CodecLevels& levels = codec.levels;
  if (level >= levels.least && level <= levels.most) return level;
  const std::string remedy =
      levels.least == levels.most
          ? "it takes no level"
          : "choose from " + std::to_string(levels.least) + " to " + std::to_string(levels.most);
  throw Error(ErrorCode::invalid_argument,
              std::string(codec.name) + " has no level " + std::to_string(level) + "; " + remedy);
}

}  // namespace codecs

std::span<const Codec* const> all_codecs() { return codecs::registry; }

const Codec& find_codec(std::string_view name) {
  for (const Codec* codec : all_codecs()) {
    if (codecs::has_name(*codec, name)) return *codec;
  }
  std::string message = "unknown codec '" + std::string(name) + "'; choose ";
  for (const Codec* codec : all_codecs()) message.append(codec->name).append(", ");
  throw Error(ErrorCode::invalid_argument, message + "or a Hadoop codec's class name");
}

const Codec* codec_with_id(std::uint8_t id) {
  const auto found = std::ranges::find(codecs::registry, id, &Codec::id);
  return found == codecs::registry.end() ? nullptr : *found;
}

const Codec& codec_for_path(std::string_view path) {
  for (const Codec* codec : all_codecs()) {
    for (const std::string_view extension : codec->extensions) {
      if (!extension.empty() && path.ends_with(extension)) return *codec;
    }
  }
  return codecs::none_codec;
}

const Codec* guess_codec(std::string_view head) {
  for (const Codec* codec : all_codecs()) {
    const CodecFactories* factories = codec->factories;
    if (factories && factories->has_magic && factories->has_magic(head)) return codec;
  }
  return nullptr;
}

std::unique_ptr<BlockCodec> make_block_codec(const Codec& codec, std::optional<int> level) {
  return codecs::factories_of(codec).block_codec(
      codecs::checked_level(codec, level.value_or(codec.levels.fast)));
}

}  // namespace spillway
