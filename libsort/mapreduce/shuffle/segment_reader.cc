#include "libsort/mapreduce/shuffle/segment_reader.h"

#include "libsort/base/errors.h"
#include "libsort/formats/hadoop/codec_probe.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "libsort/mapreduce/task/task_resources.h"

namespace spillway::mapreduce {
namespace {

constexpr std::string_view kCodecKey = "mapreduce.map.output.compress.codec";
constexpr std::size_t kUsualRecordBytes = 64 * kKiB;
constexpr std::size_t kProbedBytes = kMiB;  // A bzip2 block is decoded whole or not at all.

class HeadOfSegment final : public RandomSource {
 public:
  HeadOfSegment(std::string_view bytes, std::string_view name) : bytes_(bytes), name_(name) {}

  [[nodiscard]] std::uint64_t size() const override { return bytes_.size(); }
  void read_at(std::uint64_t offset, std::span<char> room) const override {
    bytes_.copy(room.data(), room.size(), offset);
  }
  [[nodiscard]] std::string_view name() const override { return name_; }

 private:
  std::string_view bytes_;
  std::string_view name_;
};

// The text "100" is four bytes in a file, and so is an int.
bool is_printable_text(std::string_view serialized) {
  const auto is_printable = [](char byte) { return byte >= ' ' && byte <= '~'; };
  return serialized.size() > 1 &&
         static_cast<std::size_t>(serialized[0]) == serialized.size() - 1 &&
         std::all_of(serialized.begin() + 1, serialized.end(), is_printable);
}

template <typename Read>
auto blaming_the_fetch(Read read) {
  try {
    return read();
  } catch (const FetchError&) {
    throw;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::corrupt && error.code() != ErrorCode::io) throw;
    throw FetchError(error.what(), "IO_ERROR");
  }
}

}  // namespace

SegmentReader::SegmentReader(const JobConf& conf, SegmentRules& rules)
    : records_(rules.records),
      value_type_is_assumed_(rules.value_type_is_assumed),
      long_records_(rules.long_records, std::defer_lock),
      window_(rules.records.schema) {
  const bool is_told = engine_settings(conf).compress_spills && conf.is_set(kCodecKey);
  codec_ = &find_codec(is_told ? get_trimmed(conf, kCodecKey) : "none");
}

// The sizes all but tell whether it is compressed. Trying the codecs settles the rest.
void SegmentReader::choose_codec(const IFileSegment& segment) {
  const bool looks_plain = segment.stored_bytes == segment.plain_bytes + kIFileCrcBytes;
  if (looks_plain != (codec_->id == 0) || (!reader_ && codec_->id == 0)) {
    const HeadOfSegment head(stored_.peek(kProbedBytes), stored_.name());
    const Codec* const found = &detect_ifile_codec(head, {segment});
    if (std::exchange(codec_, found) != found) reader_.reset();
  }
  if (reader_) return;
  reader_.emplace(*codec_).on_long_record(kUsualRecordBytes, [this] {
    if (!long_records_) long_records_.lock();
  });
}

void SegmentReader::open(Fetch& fetch, std::string map) {
  map_ = std::move(map);
  window_->reset();
  may_be_text_ = value_type_is_assumed_;
  has_records_ = false;
  blaming_the_fetch([&] {
    stored_.reset(fetch);
    choose_codec(fetch.segment());
    reader_->open(stored_, fetch.segment());
  });
}

Batch SegmentReader::next() {
  return blaming_the_fetch([&] { return read_batch(); });
}

void SegmentReader::close() {
  if (!long_records_) return;
  reader_.reset();
  window_.emplace(records_.schema);
  long_records_.unlock();
}

Batch SegmentReader::read_batch() {
  const auto& [key_type, value_type] = records_.types;
  const PairLayout& layout = records_.layout;
  BatchBuffer& buffer = window_->begin();
  for (Pair pair; !window_->is_full(buffer) && reader_->next(pair);) {
    may_be_text_ = may_be_text_ && is_printable_text(pair.value);
    const bool has_key = key_type.strip(pair.key);
    if (!has_key || !value_type.strip(pair.value)) [[unlikely]] {
      refuse(std::string(has_key ? "has a value" : "has a key")
                 .append(" that is not of type ")
                 .append((has_key ? value_type : key_type).name())
                 .append("; name the map's type with ")
                 .append(has_key ? "--value-type" : "--key-type"));
    }
    const std::size_t size = layout.record_bytes(pair.key, pair.value);
    if (size > kMaxRecordBytes) refuse("has a record over the limit of 2 GiB");
    layout.write(buffer.append(size), pair.key, pair.value);
  }
  const Batch batch = window_->seal();
  if (buffer.first_disorder()) {
    refuse("is not in this task's order; give the map and the reduce one key type and comparator");
  }
  has_records_ |= batch.size > 0;
  if (batch.size == 0 && has_records_ && may_be_text_) {
    refuse("has values that look like text, and the reducer would take them as " +
           std::string(value_type.name()) + "; name the map's type with --value-type");
  }
  return batch;
}

// Damage looks the same, and only the checksum at the end tells.
void SegmentReader::refuse(const std::string& cause) {
  for (Pair pair; reader_->next(pair);) {
  }
  throw Error(ErrorCode::bad_input, "the map output " + in_quotes(map_) + " " + cause);
}

}  // namespace spillway::mapreduce
