#include "libsort/api/arrow_slice_buffer.h"

namespace spillway::detail {

void ArrowSliceBuffer::fill(MergeCursor& cursor, std::size_t most_bytes) {
  // What would only make a small batch is left to the reader.
  for (std::size_t room = most_bytes; room > most_bytes / 16;) {
    build(cursor, std::min(room, limits_.record_bytes));
    if (builder_.length == 0) return;
    room = minus(room, builder_.size_bytes() + kKiB);
    batches_.push_back(builder_.finish());
  }
}

ArrowSliceBuffer::ArrayPointer ArrowSliceBuffer::take(MergeCursor& cursor) {
  if (batches_.empty()) {
    build(cursor, limits_.record_bytes);
    return builder_.length == 0 ? nullptr : builder_.finish();
  }
  ArrayPointer batch = std::move(batches_.front());
  batches_.pop_front();
  return batch;
}

// Short records may stand for long values, so the builder's size counts too.
void ArrowSliceBuffer::build(MergeCursor& cursor, std::size_t most_bytes) {
  Extent taken;
  for (bool has_room = true;
       has_room && (!unread_.empty() || !(unread_ = cursor.take()).empty());) {
    context_.team.throw_if_failed();
    const std::size_t most =
        std::min({unread_.size(), columnar::RowFormat::kGroupRows, limits_.rows - taken.records});
    std::size_t count = 0;
    for (; count < most &&
           (taken.bytes + unread_[count].size <= most_bytes || taken.records + count == 0);
         ++count) {
      taken.bytes += unread_[count].size;
    }
    format_.read(unread_.first(count), builder_);
    unread_ = unread_.subspan(count);
    taken.records += count;
    has_room = count == most && taken.records < limits_.rows && builder_.size_bytes() < most_bytes;
  }
  context_.meter.output_records += taken.records;
  context_.meter.advance(taken.weight());
}

}  // namespace spillway::detail
