#include "libsort/io/codec_files.h"

#include <unistd.h>

#include <charconv>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"

namespace spillway {

std::size_t FileByteSource::read(std::span<char> room) {
  if (has_ended_) return 0;
  const std::size_t size = read_fully(queue_, file_, room, kStreamOffset);
  if (size < room.size()) {
    change_check_.verify();
    has_ended_ = true;
  }
  return size;
}

void FileRandomSource::read_at(std::uint64_t offset, std::span<char> room) const {
  if (read_fully(plain_queue(), file_, room, offset) < room.size()) {
    throw shrank_error(file_, offset);
  }
}

std::unique_ptr<FileRandomSource> open_index_of(const std::string& path) {
  const std::string index = path + ".index";
  if (access(index.c_str(), F_OK) != 0 && (errno == ENOENT || errno == ENAMETOOLONG))
    return nullptr;
  return std::make_unique<FileRandomSource>(File::open_input(index));
}

const Codec& codec_for_file(std::string_view path) {
  std::string folded(path);
  std::transform(folded.begin(), folded.end(), folded.begin(), ascii_lower);
  for (const std::string_view extension : {".lzma", ".lz", ".br", ".zip", ".7z"}) {
    if (!folded.ends_with(extension)) continue;
    throw Error(ErrorCode::invalid_argument,
                in_quotes(path) + ": there is no codec for " + std::string(extension) +
                    "; use a pipe to or from its own tool, or name the codec none if it is plain");
  }
  return codec_for_path(folded);
}

OutputCodec OutputCodec::choose(const std::optional<std::string>& name, std::string_view path) {
  const std::vector<std::string_view> parts = split(name ? std::string_view(*name) : "", ':');
  OutputCodec chosen{name ? &find_codec(parts[0]) : &codec_for_file(path)};
  const bool is_class_name = name && !equal_ignoring_case(parts[0], chosen.codec->name);
  const bool for_hadoop = is_class_name || path.ends_with(".snappy");
  chosen.options.framing = for_hadoop ? Framing::hadoop : Framing::native;
  for (const std::string_view part : std::span(parts).subspan(1)) {
    int level = 0;
    const auto [end, error] = std::from_chars(part.begin(), part.end(), level);
    if (part == "hadoop" || part == "native") {
      chosen.options.framing = part == "hadoop" ? Framing::hadoop : Framing::native;
    } else if (error == std::errc() && end == part.end()) {
      chosen.options.level = level;
    } else {
      throw Error(
          ErrorCode::invalid_argument,
          "invalid codec " + in_quotes(*name) +
              "; a level, hadoop or native may follow the name, as in zstd:9 or lz4:hadoop");
    }
  }
  return chosen;
}

}  // namespace spillway
