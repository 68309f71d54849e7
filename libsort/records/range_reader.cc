#include "libsort/records/range_reader.h"

#include <cstring>
#include <utility>

#include "libsort/records/schema.h"

namespace spillway {

void RangeReader::seek(std::uint64_t begin, std::uint64_t end) {
  offset_ = begin;
  end_ = end;
  read_bytes_ = 512;
  given_ = whole_ = size_ = 0;
  if (buffer_.size() > 4 * kMostReadBytes) std::string().swap(buffer_);
}

std::uint64_t RangeReader::seek_near(std::uint64_t offset, std::uint64_t end) {
  if (const std::size_t size = framing_.record_bytes; size != 0 || offset == 0) {
    seek(offset == 0 ? 0 : std::min((offset + size - 1) / size * size, end), end);
    return offset_;
  }
  seek(offset - 1, end);
  return std::min(offset - 1 + next_record().size(), end);
}

std::string_view RangeReader::next() {
  if (!fill()) return {};
  return {buffer_.data() + std::exchange(given_, whole_), buffer_.data() + whole_};
}

std::string_view RangeReader::next_record() {
  const std::string_view records = next();
  const std::string_view first =
      records.substr(0, framing_.record_bytes != 0 ? framing_.record_bytes
                                                   : records.find(framing_.terminator) + 1);
  given_ -= records.size() - first.size();
  return first;
}

bool RangeReader::fill() {
  if (given_ < whole_) return true;
  size_ -= whole_;
  std::memmove(buffer_.data(), buffer_.data() + whole_, size_);
  given_ = whole_ = 0;
  while (whole_ == 0 && offset_ < end_) {
    if (size_ > kMaxRecordBytes) throw long_record_error(file_.name());
    const std::size_t wanted = std::min<std::uint64_t>(read_bytes_, end_ - offset_);
    buffer_.resize(std::max(buffer_.size(), size_ + wanted + 1 + kSlackBytes));
    const std::string_view fresh(
        buffer_.data() + size_,
        read_fully(queue_, file_, {buffer_.data() + size_, wanted}, offset_));
    offset_ += fresh.size();
    if (fresh.size() < wanted) throw shrank_error(file_, offset_);
    read_bytes_ = std::min(2 * read_bytes_, kMostReadBytes);
    if (framing_.record_bytes != 0) {
      whole_ = (size_ + wanted) / framing_.record_bytes * framing_.record_bytes;
    } else if (const std::size_t last = fresh.rfind(framing_.terminator);
               last != std::string_view::npos) {
      whole_ = size_ + last + 1;
    }
    size_ += wanted;
  }
  if (whole_ == 0 && size_ > 0) {
    buffer_[size_] = framing_.terminator;
    whole_ = ++size_;
  }
  return whole_ > 0;
}

}  // namespace spillway
