#include "splittable_decoder.h"

#include <algorithm>

namespace spillway::codecs {

std::size_t FileCursor::read(std::span<char> room) {
  const std::uint64_t size = file_->size();
  const std::size_t count = std::min<std::uint64_t>(room.size(), size - std::min(offset_, size));
  if (count > 0) file_->read_at(offset_, room.first(count));
  offset_ += count;
  return count;
}

void SplittableDecoder::seek(const RandomSource& file, std::uint64_t start, std::uint64_t end) {
  file_ = &file;
  reset(cursor_.emplace(file, 0), 0);
  usable = false;
  found_next_ = true;
  range.next_bit = RangeSummary::end_of_file;
  if (find_block()) {
    const std::uint64_t past_first_block = input.offset() + 1;
    end_ = start == 0 ? std::max(end, past_first_block) : end;
    if (start == 0 || find_block_from(std::max(start, past_first_block), end)) {
      range.next_bit = input.bit_offset();
    }
  }
  if (start > 0) range = {.first_bit = range.next_bit, .next_bit = range.next_bit};
  usable = true;
}

void SplittableDecoder::jump(std::uint64_t offset) {
  input.reset(cursor_.emplace(*file_, offset), offset);
}

void SplittableDecoder::restart() {
  range = {};
  end_ = no_end;
  found_next_ = false;
  restart_format();
}

bool SplittableDecoder::step(std::span<char>& room) {
  if (continue_block(room)) return true;
  if (!found_next_) range.next_bit = find_block() ? input.bit_offset() : RangeSummary::end_of_file;
  found_next_ = true;
  if (range.next_bit == RangeSummary::end_of_file || range.next_bit / 8 >= end_) return false;
  decode_block(room);
  found_next_ = false;
  return true;
}

}  // namespace spillway::codecs
