// A plain regular file that the user says is sorted, which several threads can merge at once.
//
// A slice finds its range by binary search, and that goes astray in a file that is out of order.
// But the search always ends at a record that is not before the cut. So if every record in every
// range so far precedes its upper cut, the ranges are those that one thread would have passed
// through. SliceSchedule::confirm() acts on that.
#pragma once

#include "libsort/engine/merge/file_input.h"
#include "libsort/io/change_check.h"

namespace spillway {

class SeekableInput final : public SortedInput {
 public:
  struct Opened {
    explicit Opened(File opened) : file(std::move(opened)), check(file) {}

    File file;
    ChangeCheck check;
  };

  // `whole` reads the same file for a merge that is not sliced.
  SeekableInput(FileInput whole, std::function<File()> open, const Schema& schema,
                const RecordFraming& framing, Meter& meter)
      : whole_(std::move(whole)),
        open_(std::move(open)),
        schema_(schema),
        framing_(framing),
        meter_(meter) {}

  [[nodiscard]] Extent extent() const override { return whole_.extent(); }
  [[nodiscard]] MergeLoad load() const override;
  // Opens the file, which all sources then share. A sliced merge calls it once, before any open().
  [[nodiscard]] std::unique_ptr<Marks> marks(std::uint64_t first,
                                             std::uint64_t stride) const override;
  std::unique_ptr<Source> open(Workspace& workspace, const SourceOptions& options) const override;

 private:
  FileInput whole_;
  std::function<File()> open_;
  const Schema& schema_;
  RecordFraming framing_;
  Meter& meter_;
  mutable std::unique_ptr<Opened> opened_;
};

}  // namespace spillway
