// Turns the rows of Arrow batches into the engine's records, and back, a column at a time.
//
//   keys   a bit for each null   the other columns   u32(bytes of the keys)
//
// The first keys are read back from their own bytes, as far as that can be done. If that leaves no
// other column, a record is only its keys.
//
// If all columns have fixed widths, zeros pad the keys to their greatest size, which then need not
// be stored. No key is the start of another, so the order stays, and the engine can pack the
// records.
//
// Rows in groups are never packed. They have the form key_first of a KeyedLayout, and zeros pad the
// group's keys to whole words, since a merge is cut between words:
//
//   group's keys   zeros   other keys   nulls   other columns   u32(group)   u32(all keys)
#pragma once

#include "libsort/formats/arrow/key_codec.h"
#include "libsort/formats/arrow/value_codec.h"
#include "libsort/keys/order.h"
#include "libsort/records/keyed_layout.h"
#include "libsort/records/packing.h"

namespace spillway::columnar {

// Its calls are for the same threads as a ValueCodec's.
class RowFormat {
 public:
  // So many rows stay in the first cache while all their columns are converted.
  static constexpr std::size_t kGroupRows = 128;

  // Where the group is in a record, if the rows have groups.
  static constexpr KeyedLayout kGroupedLayout{KeyedLayout::Form::key_first, true};

  // The first `group_keys` of the keys form groups. Throws Error (invalid_argument) for a key that
  // is no column, or that has no order.
  RowFormat(Field root, std::span<const ArrowKey> keys, std::size_t group_keys = 0);
  RowFormat(const RowFormat&) = delete;  // Not movable either: its codecs point into it.
  RowFormat& operator=(const RowFormat&) = delete;

  [[nodiscard]] const Field& root() const { return root_; }
  [[nodiscard]] Tail tail() const {
    if (has_only_keys()) return {Tail::Extent::record};
    return packing_ ? Tail{Tail::Extent::prefix, packing_->key_bytes()}
                    : Tail{Tail::Extent::counted};
  }
  // The order of the records, which keeps each group in one slice of a merge.
  [[nodiscard]] Order order() const;
  [[nodiscard]] bool has_groups() const { return has_groups_; }
  // Null unless all records have one width.
  [[nodiscard]] const Packing* packing() const { return packing_ ? &*packing_ : nullptr; }
  // About how much more a row takes in a batch than as a record.
  [[nodiscard]] std::size_t overhead_bytes() const;
  void set_dictionary_bytes(std::size_t bytes) { dictionary_bytes_ = bytes; }

  // All rows of the batch before it must have been written.
  void begin_batch(const ArrowArray& batch);
  // Sets the sizes of up to kGroupRows records.
  void measure(const ArrowArray& batch, std::int64_t first, std::span<std::uint64_t> sizes) const;
  // Record i goes to bytes + bounds[i], and there is one more bound for the end.
  void write(const ArrowArray& batch, std::int64_t first, char* bytes,
             std::span<const std::uint32_t> bounds) const;

  // Narrows the limits to what the types allow.
  void end_input(BatchLimits& limits);
  [[nodiscard]] ArrayBuilder make_builder() const;
  // Appends up to kGroupRows records.
  void read(std::span<const SortedRecord> records, ArrayBuilder& batch) const;

 private:
  struct Key {
    std::size_t column = 0;
    std::unique_ptr<KeyCodec> codec;
    const ReversibleKeyCodec* reader = nullptr;  // The same, if the column is read back from it.
    bool ends_group = false;
  };

  [[nodiscard]] bool is_table() const { return root_.layout == Layout::structure; }
  [[nodiscard]] std::size_t find_column(const ArrowKey& key) const;
  [[nodiscard]] const ArrowArray& array_of(const ArrowArray& batch, std::size_t column) const {
    return is_table() ? *batch.children[column] : batch;
  }
  [[nodiscard]] ArrayBuilder& builder_of(ArrayBuilder& batch, std::size_t column) const {
    return is_table() ? batch.children[column] : batch;
  }
  [[nodiscard]] std::size_t null_bytes() const { return (others_.size() + 7) / 8; }
  [[nodiscard]] bool has_only_keys() const { return others_.empty() && !has_groups_; }
  void choose_keys(std::span<const ArrowKey> keys, std::size_t group_keys, bool is_padded);
  [[nodiscard]] std::optional<Packing> find_packing() const;
  void write_group(const ArrowArray& batch, std::int64_t first, char* bytes,
                   std::span<const std::uint32_t> bounds) const;
  void write_nulls(const ArrowArray& batch, std::int64_t first, std::span<char*> outs) const;
  void read_nulls(std::span<const char*> ins, ArrayBuilder& batch) const;

  const Field root_;
  const std::span<const Field> columns_;
  const bool has_groups_;
  std::size_t dictionary_bytes_ = 0;
  std::vector<std::unique_ptr<ValueCodec>> codecs_;  // By column.
  std::vector<Key> keys_;
  std::vector<std::size_t> others_;  // The columns that follow the keys.
  std::optional<Packing> packing_;
};

}  // namespace spillway::columnar
