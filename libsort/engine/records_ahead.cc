#include "libsort/engine/records_ahead.h"

namespace spillway {

struct RecordsAhead::Buffer final : SliceBuffer {
  explicit Buffer(const Context& context) : team(context.team), bytes(context.host.allocator) {}

  void fill(MergeCursor& cursor, std::size_t most_bytes) override {
    bytes.resize(most_bytes);
    bytes.prefer_huge_pages();
    char* out = bytes.data();
    const char* const end = out + most_bytes;
    for (std::string_view record; cursor.next(record);) {
      if (sizeof(Head) + record.size() > static_cast<std::size_t>(end - out)) {
        overflow = record;
        break;
      }
      store(out, static_cast<Head>(2 * record.size() + (cursor.repeats() ? 1 : 0)));
      copy_with_slack(out + sizeof(Head), record.data(), record.size());
      out += sizeof(Head) + record.size();
      team.throw_if_failed();
    }
    filled_bytes = out - bytes.data();
  }

  const Team& team;
  Pages bytes;
  std::size_t filled_bytes = 0;
  std::optional<std::string_view> overflow;  // The record that it had no room for.
};

RecordsAhead::RecordsAhead(Context& context, SlicedMerge& merge, std::size_t memory_bytes)
    : slices_(context, merge, memory_bytes,
              {[&] { return std::make_unique<Buffer>(context); }, sizeof(Head)}) {}

bool RecordsAhead::next_from_slices(std::string_view& record) {
  const auto buffer = [this]() -> Buffer& { return static_cast<Buffer&>(*merger_->buffer); };
  for (;;) {
    if (merger_ != nullptr && rest_ == nullptr) {
      rest_ = &merger_->cursor;
      if (buffer().overflow) {
        record = *std::exchange(buffer().overflow, std::nullopt);
        return true;
      }
      if (rest_->next(record)) return true;
    }
    rest_ = nullptr;
    merger_ = slices_.next_slice();
    if (merger_ == nullptr) return false;
    at_ = buffer().bytes.data();
    end_ = at_ + std::exchange(buffer().filled_bytes, 0);
    if (at_ != end_) return next(record);
  }
}

}  // namespace spillway
