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
  return {chunk_.records.data() + bounds_[number],
          bounds_[number + 1] - bounds_[number] - framing_.terminator_bytes()};
}

Batch FileSource::next() {
  BatchBuffer& buffer = window_.begin();
  while (buffer.size() == 0) {  // A mapper may leave none.
    if (next_ == count_ && !find_records()) return {};
    for (; next_ < count_ && !window_.is_full(buffer); ++next_) {
      const std::string_view record = record_at(next_);
      numbers_[buffer.size()] = static_cast<std::uint16_t>(next_);
      if (mapper_) {
        append_mapped(record, buffer);
        continue;
      }
      char* const out = buffer.append(record.size() + schema_.trailer_bytes);
      copy_with_slack(out, record.data(), record.size());
      if (schema_.trailer_bytes != 0) store<std::uint64_t>(out + record.size(), 1);
    }
  }
  Batch batch;
  try {
    batch = window_.seal();
  } catch (const Error& error) {
    throw blame(error, numbers_[buffer.failed_at()]);
  }
  const std::optional<std::size_t> disorder = buffer.first_disorder();
  if (!disorder || !checks_order_) return batch;
  throw blame(
      {ErrorCode::bad_input, in_quotes(trim(record_at(numbers_[*disorder]))) +
                                 " is out of order; leave out -m, which needs sorted inputs"},
      numbers_[*disorder]);
}

void FileSource::append_mapped(std::string_view record, BatchBuffer& buffer) {
  mapped_.clear();
  try {
    mapper_->map(record, chunk_.position_at(bounds_[next_]), mapped_);
  } catch (const Error& error) {
    throw blame(error, next_);
  }
  if (mapped_.size() == 0) return;
  copy_with_slack(buffer.append(mapped_.bytes()), mapped_.data(), mapped_.bytes());
}

bool FileSource::find_records() {
  bounds_[0] = bounds_[count_];
  next_ = 0;
  while ((count_ = scanner_.next_ends(chunk_.records, std::span(bounds_).subspan(1))) == 0) {
    chunk_.records = {};
    scanner_ = RecordScanner(framing_);
    bounds_[0] = 0;
    if (!read(chunk_)) return false;
    if (meter_ != nullptr) meter_->input_bytes += chunk_.records.size();
  }
  if (meter_ != nullptr) meter_->input_records += count_;
  return true;
}

}  // namespace spillway
