#include "libsort/query/operators/row_mapper.h"

#include "libsort/engine/buffer/repeat_cache.h"

namespace spillway {
namespace {

class RowMapper final : public RecordMapper {
 public:
  RowMapper(const Keying& keying, RowTrailer trailer, std::size_t cache_bytes)
      : rows_(keying), trailer_(trailer), converted_(keying.converted) {
    if (trailer == RowTrailer::count && cache_bytes > 0) cache_.emplace(cache_bytes, nullptr);
  }

 private:
  Mapped map_batch(const Chunk& chunk, std::size_t offset, std::size_t most,
                   RecordList& out) override {
    const Extent input = rows_.read(chunk, offset, most);
    if (cache_ && out.size() == 0) begin_list();
    if (cache_ && lists_unchecked_ == 0) return {.input = input, .absorbed = count_copies(out)};
    const std::span<const std::string_view> rows = rows_.reader().rows();
    std::uint64_t skipped = 0;
    run_hot_loop([&] {
      const std::size_t trailer_bytes = trailer_bytes_of(trailer_);
      const bool is_position = trailer_ == RowTrailer::position;
      for (std::size_t row = 0; row < rows.size(); ++row) {
        if (converted_ != nullptr && converted_->is_empty_line(rows[row])) [[unlikely]] {
          ++skipped;
          continue;
        }
        rows_.append(row, rows[row], out, is_position ? rows_.position(row) : 1, trailer_bytes);
      }
    });
    return {input, skipped};
  }

  // Where copies are rare, the cache rests for a while.
  void begin_list() {
    lists_unchecked_ = copies_ < checked_ / 16 ? 15 : minus(lists_unchecked_, 1);
    copies_ = checked_ = 0;
    if (lists_unchecked_ == 0) cache_->clear();
  }

  // The note of a copy in the cache is the number of its record in the list.
  std::size_t count_copies(RecordList& out) {
    const std::span<const std::string_view> rows = rows_.reader().rows();
    const std::size_t size = out.size();
    std::array<RepeatCache::Found, RepeatCache::kGroup> found;
    for (std::size_t first = 0; first < rows.size(); first += found.size()) {
      if (cache_->is_full()) cache_->clear();
      const std::size_t count = std::min(found.size(), rows.size() - first);
      cache_->look_up(rows.subspan(first, count), 0, found.data());
      for (std::size_t i = 0; i < count; ++i) {
        if (found[i].is_repeat) {
          char* const trailer =
              out.data() + out.bounds()[found[i].head->note + 1] - sizeof(std::uint64_t);
          store(trailer, load<std::uint64_t>(trailer) + 1);
          continue;
        }
        if (found[i].head != nullptr) found[i].head->note = out.size() & RepeatCache::kMostNote;
        rows_.append(first + i, rows[first + i], out, 1, sizeof(std::uint64_t));
      }
    }
    const std::size_t copies = rows.size() - (out.size() - size);
    checked_ += rows.size();
    copies_ += copies;
    return copies;
  }

  KeyedRows rows_;
  const RowTrailer trailer_;
  const Table* const converted_;
  std::optional<RepeatCache> cache_;
  std::size_t checked_ = 0;  // Since the list was empty.
  std::size_t copies_ = 0;
  std::size_t lists_unchecked_ = 0;
};

}  // namespace

MapperFactory row_mappers(const Keying& keying, RowTrailer trailer, std::size_t cache_bytes) {
  return [&keying, trailer, cache_bytes] {
    return std::make_unique<RowMapper>(keying, trailer, cache_bytes);
  };
}

}  // namespace spillway
