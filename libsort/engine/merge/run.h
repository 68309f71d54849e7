#pragma once

#include <mutex>
#include <vector>

#include "libsort/engine/merge/sorted_input.h"

namespace spillway {

// A sorted run on disk. Unless it is kept, the blocks that a merge has passed are freed.
class Run final : public SortedInput {
 public:
  struct Place {
    const Segment* segment = nullptr;
    std::uint64_t offset = 0;  // In its file.
  };

  // Borrows `schema` and the store that the segments lie in.
  Run(const Schema& schema, SpillStore& store, std::vector<Segment> segments);

  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] SpillStore& store() const { return store_; }
  [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
  [[nodiscard]] std::uint64_t blocks() const { return shape_.blocks; }
  [[nodiscard]] std::uint64_t stored_bytes() const { return stored_bytes_; }

  // Nobody will read anything before `place` again. Thread-safe.
  void free_before(const Place& place) const noexcept;
  // The blocks from the first that may hold a record with the prefix `key`, or a later one.
  [[nodiscard]] RunPart part_from(const KeyPrefix& key, Workspace& workspace) const;

  void keep() override { is_kept_ = true; }
  // Frees what is left of it.
  void release() override;

  [[nodiscard]] Extent extent() const override { return shape_.extent; }
  [[nodiscard]] MergeLoad load() const override {
    return load_of_run(shape_, schema_.order, store_.block_bytes());
  }
  [[nodiscard]] bool is_packed() const override { return shape_.is_packed; }
  [[nodiscard]] const Run* as_run() const override { return this; }
  std::unique_ptr<Source> open(Workspace& workspace, const SourceOptions& options) const override;

 private:
  void free_to(const Place& place) const noexcept;

  const Schema& schema_;
  SpillStore& store_;
  std::vector<Segment> segments_;
  RunShape shape_;
  std::uint64_t stored_bytes_ = 0;
  bool is_kept_ = false;

  mutable std::mutex mutex_;
  mutable Place freed_to_;
};

}  // namespace spillway
