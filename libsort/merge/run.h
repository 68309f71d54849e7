#pragma once

#include <vector>

#include "libsort/merge/sorted_input.h"
#include "libsort/spill/run_format.h"

namespace spillway {

// A sorted run on disk. Reading it consumes it: its sources free the blocks that they have passed,
// so each range can be read once.
class Run final : public SortedInput {
 public:
  // Borrows `schema` and `format`, and the files that the segments lie in.
  Run(const Schema& schema, const RunFormat& format, std::vector<Segment> segments);

  [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
  [[nodiscard]] std::uint64_t stored_bytes() const;

  // Frees what is left of it.
  void release() override;

  [[nodiscard]] Extent extent() const override { return extent_; }
  [[nodiscard]] std::size_t source_bytes() const override;
  [[nodiscard]] std::optional<std::size_t> seek_cost_bytes() const override {
    return std::max(format_.block_bytes, longest_record_bytes_);
  }
  void sample(Workspace& workspace, Sampler& sampler) const override;
  std::unique_ptr<Source> open(Workspace& workspace, std::size_t number) const override;

 private:
  const Schema& schema_;
  const RunFormat& format_;
  std::vector<Segment> segments_;
  Extent extent_;
  std::size_t longest_record_bytes_ = 0;
};

}  // namespace spillway
