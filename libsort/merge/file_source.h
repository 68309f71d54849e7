// Turns the chunks of a file that is said to be sorted into the batches that a merge takes.
#pragma once

#include "libsort/base/meter.h"
#include "libsort/merge/sorted_input.h"
#include "libsort/records/record_mapper.h"
#include "libsort/records/record_reader.h"

namespace spillway {

// Without a mapper, each record of a schema with a trailer gets a count of 1.
class FileSource : public Source {
 public:
  Batch next() final;

 protected:
  FileSource(const Schema& schema, const RecordFraming& framing, std::size_t window_bytes,
             std::unique_ptr<RecordMapper> mapper = nullptr)
      : schema_(schema),
        framing_(framing),
        mapper_(std::move(mapper)),
        scanner_(framing),
        window_(schema, window_bytes) {}

  // False at the end.
  virtual bool read(Chunk& chunk) = 0;

  // Forgets what has been read. What follows is counted in `meter`, unless that is null.
  void restart(Meter* meter);
  [[nodiscard]] const Window& window() const { return window_; }

 private:
  bool find_records();
  void append_mapped(std::string_view record, BatchBuffer& buffer);

  const Schema& schema_;
  const RecordFraming framing_;
  const std::unique_ptr<RecordMapper> mapper_;
  RecordList mapped_;
  Meter* meter_ = nullptr;
  Chunk chunk_;
  RecordScanner scanner_;
  std::array<std::uint32_t, 1024> bounds_{};  // Of records found in the chunk.
  std::size_t count_ = 0;
  std::size_t next_ = 0;
  Window window_;
};

}  // namespace spillway
