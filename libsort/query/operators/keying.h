// Builds the key of each row once, as the row is read. The key then travels with the row through
// every run, in a KeyedLayout.
#pragma once

#include "libsort/formats/jsonl/path_check.h"
#include "libsort/keys/cell_values.h"
#include "libsort/query/operators/key_parts.h"
#include "libsort/records/keyed_layout.h"
#include "libsort/records/record_mapper.h"

namespace spillway {

struct Keying {
  CellReaderFactory make_reader;
  KeyParts parts;
  // So many of the first are what rows share that belong together, as in one shard. 0 for all.
  std::size_t group_parts = 0;
  bool keeps_groups_together = false;  // In the slices of a merge.
  std::shared_ptr<PathCheck> path_check;
  std::vector<std::pair<std::size_t, std::shared_ptr<Census>>>
      censuses;                      // With the reader's column.
  const Table* converted = nullptr;  // If it is: its empty lines would be rows in another format.
  // What to add to the error, if this very row cannot be read.
  std::string odd_row;
  std::string odd_row_remedy;

  [[nodiscard]] KeyedLayout layout() const;
  // If rows with equal keys are ordered too, `last_resort` has how. It needs parts with columns.
  [[nodiscard]] Order order(const LineOrdering* last_resort = nullptr) const;
};

// One thread's batch of rows with their keys.
class KeyedRows {
 public:
  // Borrows `keying`.
  explicit KeyedRows(const Keying& keying)
      : keying_(keying), layout_(keying.layout()), reader_(keying.make_reader()) {}

  // As a CellReader's, from `offset` of the chunk on.
  Extent read(const Chunk& chunk, std::size_t offset, std::size_t most);

  [[nodiscard]] CellReader& reader() const { return *reader_; }
  [[nodiscard]] std::string_view key(std::size_t row) const { return {begins_[row], ends_[row]}; }
  [[nodiscard]] std::uint64_t position(std::size_t row) const {
    return position_ + (reader_->rows()[row].data() - reader_->rows()[0].data());
  }

  // Adds a record with that row's key. Slack follows `payload`.
  void append(std::size_t row, std::string_view payload, RecordList& out, std::uint64_t trailer = 0,
              std::size_t trailer_bytes = 0) const {
    const std::string_view its_key = keying_.parts.empty() ? std::string_view() : key(row);
    char* const end = layout_.write(
        out.reserve(its_key.size() + payload.size() + layout_.overhead_bytes() + trailer_bytes),
        its_key, layout_.has_group ? group_bytes_[row] : 0, payload);
    store(end, trailer);
    out.commit(end + trailer_bytes, reader_->rows()[row]);
  }

 private:
  void make_room();
  void build_keys();
  void end_groups();

  const Keying& keying_;
  const KeyedLayout layout_;
  const std::unique_ptr<CellReader> reader_;
  std::uint64_t position_ = 0;
  // Each row has a stretch of its own here, since no key's size is known beforehand.
  Pages keys_;
  std::vector<std::size_t> sizes_;
  std::vector<char*> begins_;
  std::vector<char*> ends_;
  std::vector<char*> part_begins_;
  std::vector<std::size_t> group_bytes_;
};

}  // namespace spillway
