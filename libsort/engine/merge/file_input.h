// A file that the user says is sorted, as an input of a merge. It is read once, from start to end.
#pragma once

#include "libsort/base/meter.h"
#include "libsort/engine/merge/sorted_input.h"
#include "libsort/records/record_mapper.h"
#include "libsort/records/record_reader.h"

namespace spillway {

class FileInput final : public SortedInput {
 public:
  // Is not called until the merge needs the file, so that thousands can wait their turn.
  using Opener = std::function<std::shared_ptr<RecordReader>()>;

  FileInput(const Schema& schema, Opener open, const MapperFactory& make_mapper,
            std::uint64_t size_bytes, std::size_t reader_bytes, Meter& meter)
      : schema_(schema),
        open_(std::move(open)),
        make_mapper_(make_mapper),
        size_bytes_(size_bytes),
        reader_bytes_(reader_bytes),
        meter_(meter) {}

  [[nodiscard]] Extent extent() const override { return {.bytes = size_bytes_}; }
  [[nodiscard]] MergeLoad load() const override {
    return {.weight = size_bytes_,
            .thread_bytes = reader_bytes_ + Window::fixed_bytes(schema_.order, 0),
            .window_units = Window::units(schema_.order),
            .streams = 1,
            .pipes = size_bytes_ == 0 ? 1U : 0U};
  }
  std::unique_ptr<Source> open(Workspace& workspace, const SourceOptions& options) const override;

 private:
  const Schema& schema_;
  Opener open_;
  const MapperFactory& make_mapper_;
  std::uint64_t size_bytes_;
  std::size_t reader_bytes_;
  Meter& meter_;
};

}  // namespace spillway
