#include "libsort/engine/merge/file_source.h"

#include "libsort/base/errors.h"
#include "libsort/base/text.h"

namespace spillway {

void FileSource::restart(Meter* meter) {
  meter_ = meter;
  chunk_.records = {};
  scanner_ = RecordScanner(framing_);
  next_ = count_ = 0;
  window_.reset();
}

std::string_view FileSource::record_at(std::size_t number) const {
  if (mapper_) return mapped_[number];
  return {chunk_.records.data() + bounds_[number],
          bounds_[number + 1] - bounds_[number] - framing_.terminator_bytes()};
}

Batch FileSource::next() {
  BatchBuffer& buffer = window_.begin();
  if (next_ == count_ && !find_records()) return {};
  const std::size_t first = next_;
  for (; next_ < count_ && !window_.is_full(buffer); ++next_) {
    const std::string_view record = record_at(next_);
    copy_with_slack(buffer.append(record.size()), record.data(), record.size());
  }
  const Batch batch = window_.seal();
  const std::optional<std::size_t> disorder = buffer.first_disorder();
  if (disorder && disorder_remedy_ != nullptr) throw disorder_at(first + *disorder);
  return batch;
}

Error FileSource::disorder_at(std::size_t number) const {
  const std::string_view record = mapper_ ? mapped_.origin(number) : record_at(number);
  return chunk_.blame(
      {ErrorCode::bad_input, in_quotes(trim(record)) + " is out of order; " + disorder_remedy_},
      record.data() - chunk_.records.data());
}

bool FileSource::find_records() {
  constexpr std::size_t kMostMapped = 64;  // Thousands of sources may each hold a list.
  bounds_[0] = mapper_ ? 0 : bounds_[count_];
  for (next_ = count_ = 0; count_ == 0;) {
    Mapped mapped;
    if (!mapper_) {
      count_ = scanner_.next_ends(chunk_.records, std::span(bounds_).subspan(1));
      mapped.input.records = count_;
    } else if (mapped_bytes_ < chunk_.records.size()) {
      mapped_.clear();
      mapped = mapper_->map(chunk_, mapped_bytes_, kMostMapped, mapped_);
      mapped_bytes_ += mapped.input.bytes;
      count_ = mapped_.size();
    }
    if (mapped.input.records == 0 && !next_chunk()) return false;
    if (meter_ == nullptr) continue;
    meter_->input_records += mapped.input.records;
    meter_->skipped_records += mapped.skipped;
  }
  return true;
}

bool FileSource::next_chunk() {
  chunk_.records = {};
  scanner_ = RecordScanner(framing_);
  mapped_bytes_ = bounds_[0] = 0;
  if (!read(chunk_)) return false;
  if (meter_ != nullptr) meter_->input_bytes += chunk_.records.size();
  return true;
}

}  // namespace spillway
