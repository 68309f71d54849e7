#include "libsort/formats/hadoop/sequence_format.h"

#include "libsort/base/errors.h"

namespace spillway {
namespace {

constexpr std::string_view kMagic = "SEQ";
constexpr char kVersion = 6;

std::string take_text(ByteCursor& input) {
  const std::size_t size = input.checked_length(take_vlong(input));
  if (input.offset() + size > SequenceHeader::kMaxBytes) {
    throw damaged_data(input.name(), input.offset(),
                       "the header is longer than " + in_mebibytes(SequenceHeader::kMaxBytes));
  }
  return std::string(input.take(size));
}

void take_magic(ByteCursor& input) {
  const std::string name(input.name());
  if (!SequenceHeader::has_magic(input.peek(kMagic.size() + 1))) {
    throw Error(ErrorCode::corrupt, name + " is not a SequenceFile: no header is at offset 0");
  }
  if (const char version = input.take(kMagic.size() + 1).back(); version != kVersion) {
    throw Error(ErrorCode::bad_input, name + " is a SequenceFile of version " +
                                          std::to_string(version) + "; only version 6 is read");
  }
}

SequenceCompression take_compression(ByteCursor& input) {
  switch (from_big_endian(input.take(2))) {
    case 0x0000:
      return SequenceCompression::none;
    case 0x0100:
      return SequenceCompression::record;
    case 0x0101:
      return SequenceCompression::block;
    default:
      throw damaged_data(input.name(), input.offset() - 2, "the kind of compression is unknown");
  }
}

// Other packages have LZO codecs of the same name and format, so the package is ignored.
const Codec& take_codec(ByteCursor& input) {
  const std::string codec_class = take_text(input);
  try {
    return find_codec(codec_class.substr(codec_class.rfind('.') + 1));
  } catch (const Error&) {
    throw Error(ErrorCode::bad_input,
                std::string(input.name()) + " needs the unknown codec " + in_quotes(codec_class));
  }
}

}  // namespace

bool SequenceHeader::has_magic(std::string_view head) {
  return head.size() > kMagic.size() && head.starts_with(kMagic) && head[kMagic.size()] > 0 &&
         head[kMagic.size()] <= kVersion;
}

// Hadoop reuses one codec stream for all values, which fails with lzop's file header.
bool SequenceHeader::admits(const Codec& codec) {
  return !codec.hadoop_classes[0].empty() && codec.name != "lzop";
}

SequenceHeader SequenceHeader::read(ByteCursor& input) {
  take_magic(input);
  SequenceHeader header;
  header.key_class = take_text(input);
  header.value_class = take_text(input);
  header.compression = take_compression(input);
  if (header.compression != SequenceCompression::none) header.codec = &take_codec(input);
  // An entry takes far more memory than its two bytes at least in the file, so they have a limit.
  const std::size_t entries = input.checked_length(take_int(input));
  if (entries > kMaxBytes / sizeof(SequenceMetadata::value_type)) {
    throw damaged_data(input.name(), input.offset(), "the header has too much metadata");
  }
  while (header.metadata.size() < entries) {
    std::string name = take_text(input);
    header.metadata.emplace_back(std::move(name), take_text(input));
  }
  input.take(header.marker.size()).copy(header.marker.data(), header.marker.size());
  return header;
}

std::string SequenceHeader::encode() const {
  std::string bytes(kMagic);
  bytes += kVersion;
  append_counted(bytes, key_class);
  append_counted(bytes, value_class);
  bytes += static_cast<char>(compression != SequenceCompression::none);
  bytes += static_cast<char>(compression == SequenceCompression::block);
  if (compression != SequenceCompression::none) {
    if (codec == nullptr || !admits(*codec)) {
      throw Error(ErrorCode::invalid_argument,
                  "Hadoop cannot read a SequenceFile in that codec; use deflate, gzip, bzip2, "
                  "snappy, lz4, zstd or lzo");
    }
    append_counted(bytes, codec->hadoop_classes[0]);
  }
  SequenceMetadata sorted = metadata;
  std::sort(sorted.begin(), sorted.end());
  append_big_endian(bytes, sorted.size(), 4);
  for (const auto& [name, value] : sorted) {
    append_counted(bytes, name);
    append_counted(bytes, value);
  }
  return bytes.append(marker.data(), marker.size());
}

std::string SequenceHeader::sync() const {
  return std::string(kSyncEscape).append(marker.data(), marker.size());
}

}  // namespace spillway
