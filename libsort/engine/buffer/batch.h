// Sorted records in memory, as the ring holds them and as the merger takes them from any source.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "libsort/base/pages.h"
#include "libsort/keys/key_type.h"
#include "libsort/records/schema.h"

namespace spillway {

// The 16 bytes of metadata of a record. Records and their words lie in sorted order, so each begins
// where the one before it ends.
struct Entry {
  Code code = 0;  // Against the record before it.
  std::uint32_t record_end = 0;
  std::uint32_t words_end = 0;
};
static_assert(sizeof(Entry) == 16);

// A view, in one of two layouts. Packed records lie back to back, and have no entries or words.
// Otherwise entries[-1] exists, and says where the first record begins.
struct Batch {
  const Entry* entries = nullptr;
  std::size_t size = 0;
  const char* records = nullptr;
  const Word* words = nullptr;
  const Packing* packing = nullptr;  // Null unless they are packed.

  [[nodiscard]] const char* packed(std::size_t index) const {
    return records + index * packing->width();
  }

  [[nodiscard]] std::string_view record(const Entry* entry) const {
    return {records + entry[-1].record_end, records + entry->record_end};
  }
  [[nodiscard]] Keyed keyed(const Entry* entry, const Schema& schema) const {
    return {schema.without_trailer(record(entry)),
            {words + entry[-1].words_end, words + entry->words_end}};
  }
  [[nodiscard]] const Entry* end() const { return entries + size; }

  // The rest is for both layouts.

  // Returns use(key), for the key of that record.
  template <typename Use>
  auto with_key(std::size_t index, const Schema& schema, Use use) const {
    if (packing == nullptr) return use(keyed(entries + index, schema));
    Packing::Room room;
    Scratch scratch;
    return use(
        scratch.encode(schema.order, schema.without_trailer(packing->unpack(packed(index), room))));
  }
  [[nodiscard]] Batch slice(std::size_t begin, std::size_t end) const {
    if (packing != nullptr)
      return {.size = end - begin, .records = packed(begin), .packing = packing};
    return {entries + begin, end - begin, records, words};
  }
  // Of the records as they were before any packing.
  [[nodiscard]] Extent extent() const {
    if (packing != nullptr) return {size, packing->plain_bytes(records, size)};
    return {size, size == 0 ? 0 : end()[-1].record_end - entries[-1].record_end};
  }
};

// Makes a Batch of records that arrive in order, by deriving their words and codes again.
class BatchBuffer {
 public:
  // Forgets the records, and frees the memory if they were very long.
  void clear();
  // If they are very long, frees the memory of all but the part of `keyed` that is compared.
  void keep_only_key(const Order& order, const Keyed& keyed);

  // Returns the place for the next record's bytes. Slack follows it. At least `shared_bytes` first
  // bytes of it are those of the record before, and seal() need not compare them.
  char* append(std::size_t size, std::size_t shared_bytes = 0) {
    const std::size_t begin = bytes();
    if (begin + size >= capacity_) [[unlikely]] {
      grow(begin + size);
    }
    entries_.push_back({shared_bytes, static_cast<std::uint32_t>(begin + size)});
    return records_ + begin;
  }
  // Starts with one record that lies at `offset` of `pages`.
  void adopt(Pages pages, std::size_t offset, std::size_t size);

  [[nodiscard]] std::size_t size() const { return entries_.size() - 1; }
  [[nodiscard]] std::size_t bytes() const { return entries_.back().record_end; }

  // Codes each record against `greatest`, the greatest key so far, and moves that along. A record
  // that is out of order is coded as a repeat, so a merge takes it at once: which is what taking
  // the least head would do.
  Batch seal(const Schema& schema, std::optional<Keyed>& greatest);

  // Gives every record kUnknownCode, and no words.
  Batch seal_without_keys();

  // The first such record that the last seal() met.
  [[nodiscard]] std::optional<std::size_t> first_disorder() const { return first_disorder_; }

 private:
  void grow(std::size_t size);
  void encode(const Schema& schema);
  template <typename Keys>
  Keyed code_from(Keys order, std::size_t trailer_bytes, Batch batch, Entry* entry, Keyed before);

  // A merge has thousands of small buffers, which pages of their own would make slow and large.
  std::vector<char> small_;
  Pages large_;
  char* records_ = nullptr;  // In one of those.
  std::size_t capacity_ = 0;
  std::vector<Entry> entries_{1};  // Until they are sealed, their codes hold the shared bytes.
  std::vector<Word> words_;

  std::optional<std::size_t> first_disorder_;
};

// A stream of records as small batches that stay in the cache.
class Window {
 public:
  static constexpr std::size_t kMostBytes = 12 * kKiB;
  static constexpr std::size_t kLeastBytes = kMostBytes / 8;
  static constexpr std::size_t kMostRecords = 256;

  explicit Window(const Schema& schema, std::size_t bytes = kMostBytes)
      : schema_(schema), most_bytes_(bytes), most_records_(bytes * kMostRecords / kMostBytes) {}

  // Its memory is about fixed_bytes() + units() * bytes.
  static std::size_t fixed_bytes(const Order& order, std::size_t longest_record_bytes);
  static std::size_t units(const Order& order);

  // Starts a new stream.
  void reset() {
    greatest_.reset();
    has_met_disorder_ = false;
  }

  // Ends the last batch and returns the empty buffer for the next. Fill it until is_full().
  BatchBuffer& begin();
  [[nodiscard]] bool is_full(const BatchBuffer& buffer) const {
    return buffer.size() == most_records_ || buffer.bytes() >= most_bytes_;
  }
  Batch seal();
  // The batch after it starts a new stream.
  Batch seal_without_keys() {
    reset();
    return buffers_[next_].seal_without_keys();
  }
  // Both are of the stream so far.
  [[nodiscard]] bool has_met_disorder() const { return has_met_disorder_; }
  [[nodiscard]] const std::optional<Keyed>& greatest() const { return greatest_; }

 private:
  const Schema& schema_;
  const std::size_t most_bytes_;
  const std::size_t most_records_;
  std::array<BatchBuffer, 2> buffers_;  // The one not in use holds the greatest key.
  std::size_t next_ = 0;
  std::optional<Keyed> greatest_;
  bool has_met_disorder_ = false;
};

}  // namespace spillway
