// Turns the chunks of a file that is said to be sorted into the batches that a merge takes.
#pragma once

#include "libsort/base/meter.h"
#include "libsort/engine/merge/sorted_input.h"
#include "libsort/records/record_mapper.h"
#include "libsort/records/record_reader.h"

namespace spillway {

// Without a mapper, each record of a schema with a trailer gets a count of 1.
class FileSource : public Source {
 public:
  Batch next() final;

 protected:
  FileSource(const Schema& schema, const InputFormat& format, std::size_t window_bytes,
             std::unique_ptr<RecordMapper> mapper = nullptr)
      : schema_(schema),
        framing_(format.framing),
        checks_order_(format.checks_order),
        mapper_(std::move(mapper)),
        scanner_(framing_),
        window_(schema, window_bytes) {}

  // False at the end.
  virtual bool read(Chunk& chunk) = 0;

  // Forgets what has been read. What follows is counted in `meter`, unless that is null.
  void restart(Meter* meter);
  [[nodiscard]] const Window& window() const { return window_; }

 private:
  bool find_records();
  [[nodiscard]] std::string_view record_at(std::size_t number) const;
  void append_mapped(std::string_view record, BatchBuffer& buffer);
  [[nodiscard]] Error blame(const Error& error, std::size_t number) const {
    return chunk_.blame(error, bounds_[number], framing_);
  }

  const Schema& schema_;
  const RecordFraming framing_;
  const bool checks_order_;
  const std::unique_ptr<RecordMapper> mapper_;
  RecordList mapped_;
  Meter* meter_ = nullptr;
  Chunk chunk_;
  RecordScanner scanner_;
  std::array<std::uint32_t, 1024> bounds_{};  // Of records found in the chunk.
  // Among those, of each record in the window.
  std::array<std::uint16_t, Window::kMostRecords> numbers_{};
  std::size_t count_ = 0;
  std::size_t next_ = 0;
  Window window_;
};

}  // namespace spillway
