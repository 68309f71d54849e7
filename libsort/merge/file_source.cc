#include "libsort/merge/file_source.h"

namespace spillway {

void FileSource::restart(Meter* meter) {
  meter_ = meter;
  chunk_.records = {};
  scanner_ = RecordScanner(framing_);
  next_ = count_ = 0;
  window_.reset();
}

Batch FileSource::next() {
  const std::size_t terminator_bytes = framing_.terminator_bytes();
  BatchBuffer& buffer = window_.begin();
  std::size_t first = next_;
  while (buffer.size() == 0) {  // A mapper may leave none.
    if (next_ == count_ && !find_records()) return {};
    for (first = next_; next_ < count_ && !window_.is_full(buffer); ++next_) {
      const char* const record = chunk_.records.data() + bounds_[next_];
      const std::size_t size = bounds_[next_ + 1] - bounds_[next_] - terminator_bytes;
      if (mapper_) {
        append_mapped({record, size}, buffer);
        continue;
      }
      char* const out = buffer.append(size + schema_.trailer_bytes);
      copy_with_slack(out, record, size);
      if (schema_.trailer_bytes != 0) store<std::uint64_t>(out + size, 1);
    }
  }
  try {
    return window_.seal();
  } catch (const Error& error) {
    throw chunk_.blame(error, bounds_[first + buffer.failed_at()], framing_);
  }
}

void FileSource::append_mapped(std::string_view record, BatchBuffer& buffer) {
  mapped_.clear();
  try {
    mapper_->map(record, chunk_.position_at(bounds_[next_]), mapped_);
  } catch (const Error& error) {
    throw chunk_.blame(error, bounds_[next_], framing_);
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
