// Turns the chunks of a file that is said to be sorted into the batches that a merge takes.
#pragma once

#include "libsort/base/meter.h"
#include "libsort/engine/merge/sorted_input.h"
#include "libsort/records/record_mapper.h"
#include "libsort/records/record_reader.h"

namespace spillway {

class FileSource : public Source {
 public:
  Batch next() final;
  [[nodiscard]] bool has_met_disorder() const final { return window_.has_met_disorder(); }

 protected:
  FileSource(const Schema& schema, const InputFormat& format, std::size_t window_bytes,
             std::unique_ptr<RecordMapper> mapper = nullptr)
      : schema_(schema),
        framing_(format.framing),
        disorder_remedy_(format.disorder_remedy),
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
  bool next_chunk();
  [[nodiscard]] std::string_view record_at(std::size_t number) const;
  [[nodiscard]] Error disorder_at(std::size_t number) const;

  const Schema& schema_;
  const RecordFraming framing_;
  const char* const disorder_remedy_;
  const std::unique_ptr<RecordMapper> mapper_;
  RecordList mapped_{RecordList::Origins::kept};
  std::size_t mapped_bytes_ = 0;  // Of the chunk.
  Meter* meter_ = nullptr;
  Chunk chunk_;
  RecordScanner scanner_;
  std::array<std::uint32_t, 1024> bounds_{};  // Of records found in the chunk.
  std::size_t count_ = 0;
  std::size_t next_ = 0;
  Window window_;
};

}  // namespace spillway
