#include "libsort/formats/hadoop/ifile.h"

#include <libdeflate.h>

namespace spillway {
namespace {

constexpr std::int64_t kEndLength = -1;
constexpr std::string_view kEndMarker = "\xff\xff";  // Two lengths of kEndLength.

}  // namespace

void IFileReader::CheckedSource::reset(ByteSource& stored, std::uint64_t offset,
                                       std::size_t padding_bytes) {
  stored_.reset(stored, offset);
  padding_bytes_ = padding_bytes;
  crc_ = 0;
}

std::size_t IFileReader::CheckedSource::read(std::span<char> room) {
  const std::string_view bytes = stored_.peek(kIFileCrcBytes + 1);
  if (bytes.size() <= kIFileCrcBytes) {
    if (bytes.size() < kIFileCrcBytes || from_big_endian(bytes) != crc_) {
      throw damaged_data(name(), stored_.offset(),
                         "the checksum of the segment that ends there does not match");
    }
    const std::size_t zeros = std::min(room.size(), padding_bytes_);
    std::fill_n(room.data(), zeros, '\0');
    padding_bytes_ -= zeros;
    return zeros;
  }
  const std::size_t count =
      bytes.copy(room.data(), std::min(room.size(), bytes.size() - kIFileCrcBytes));
  crc_ = libdeflate_crc32(crc_, bytes.data(), count);
  stored_.skip(count);
  return count;
}

IFileReader::IFileReader(const Codec& codec, const DecoderOptions& options)
    : codec_(codec), decoder_(make_decoder(codec, options)), decoded_(*decoder_, "") {}

void IFileReader::open(ByteSource& stored, const std::optional<IFileSegment>& expected) {
  const std::uint64_t offset = expected ? expected->offset : 0;
  // Hadoop never closes a segment's stream, so lzop's lacks the four zeros that end it.
  checked_.reset(stored, offset, codec_.name == "lzop" ? 4 : 0);
  decoder_->reset(checked_, offset);
  std::string name(stored.name());
  const bool compressed = codec_.id != 0;
  if (compressed) name += " (segment at " + std::to_string(offset) + ", decompressed)";
  decoded_ = {*decoder_, std::move(name)};
  plain_.reset(decoded_, compressed ? 0 : offset);
  expected_end_.reset();
  if (expected) expected_end_ = plain_.offset() + expected->plain_bytes;
  ended_ = false;
}

bool IFileReader::next(Pair& pair) {
  if (ended_) return false;
  record_offset_ = plain_.offset();
  const std::int64_t key_length = take_vlong(plain_);
  const std::int64_t value_length = take_vlong(plain_);
  if (key_length == kEndLength && value_length == kEndLength) {
    check_end();
    ended_ = true;
    return false;
  }
  const std::size_t key_bytes = plain_.checked_length(key_length);
  const std::size_t size = key_bytes + plain_.checked_length(value_length);
  if (expected_end_ && plain_.offset() + size > *expected_end_) {
    throw damaged_data(plain_.name(), record_offset_, "a record runs past the end of its segment");
  }
  if (size > usual_bytes_) observer_();
  const std::string_view record = plain_.take(size);
  pair = {record.substr(0, key_bytes), record.substr(key_bytes)};
  return true;
}

// Reaching the end of the plain bytes is what tests the checksums.
void IFileReader::check_end() {
  if (!plain_.at_end() || expected_end_.value_or(plain_.offset()) != plain_.offset()) {
    throw damaged_data(plain_.name(), record_offset_,
                       "the end marker is not at the end of the segment");
  }
}

std::string IFileReader::place() const {
  return std::string(plain_.name()) + " at offset " + std::to_string(record_offset_);
}

void IFileWriter::SummingSink::write(std::string_view bytes) {
  if (bytes.empty()) return;  // libdeflate takes a null pointer as a request for the first value.
  target.write(bytes);
  size += bytes.size();
  crc = libdeflate_crc32(crc, bytes.data(), bytes.size());
}

IFileWriter::IFileWriter(ByteSink& sink, ByteSink* index, const Codec& codec,
                         std::optional<int> level)
    : stored_(sink), encoded_(make_encoder(codec, {.level = level, .framing = Framing::hadoop})) {
  if (index != nullptr) index_.emplace(*index);
}

inline void IFileWriter::begin_record(std::size_t key_bytes, std::size_t value_bytes) {
  if (plain_bytes_ == 0) encoded_.encoder().reset(stored_);
  std::array<char, kMaxVlongBytes> length;
  write_plain(encode_vlong(java_length(key_bytes), length));
  write_plain(encode_vlong(java_length(value_bytes), length));
}

void IFileWriter::append(const Pair& pair) {
  begin_record(pair.key.size(), pair.value.size());
  write_plain(pair.key);
  write_plain(pair.value);
}

void IFileWriter::append(const DataTypes& types, std::string_view key, std::string_view value) {
  DataType::PrefixBuffer key_buffer;
  DataType::PrefixBuffer value_buffer;
  const std::string_view key_prefix = types.key.prefix(key, key_buffer);
  const std::string_view value_prefix = types.value.prefix(value, value_buffer);
  begin_record(key_prefix.size() + key.size(), value_prefix.size() + value.size());
  write_plain(key_prefix);
  write_plain(key);
  write_plain(value_prefix);
  write_plain(value);
}

void IFileWriter::end_partition() {
  if (plain_bytes_ == 0) encoded_.encoder().reset(stored_);
  write_plain(kEndMarker);
  plain_.flush();
  encoded_.encoder().finish();
  std::string crc;
  append_big_endian(crc, std::exchange(stored_.crc, 0), kIFileCrcBytes);
  stored_.target.write(crc);
  const IFileSegment segment{.offset = segment_offset_,
                             .plain_bytes = std::exchange(plain_bytes_, 0),
                             .stored_bytes = std::exchange(stored_.size, 0) + kIFileCrcBytes};
  segment_offset_ = segment.end();
  if (index_) index_->append(segment);
}

void IFileWriter::finish() {
  if (plain_bytes_ > 0) end_partition();
  if (index_) index_->finish();
}

}  // namespace spillway
