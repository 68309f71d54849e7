// Turns the records of an input into those that are sorted, on the thread that has read them.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "libsort/base/pages.h"
#include "libsort/records/chunk.h"
#include "libsort/records/schema.h"

namespace spillway {

// Records back to back, with slack after them.
class RecordList {
 public:
  enum class Origins { forgotten, kept };
  explicit RecordList(Origins origins = Origins::forgotten)
      : keeps_origins_(origins == Origins::kept) {}

  // Room for the next record. It may move the earlier ones.
  char* reserve(std::size_t most_bytes) {
    if (bytes() + most_bytes >= bytes_.size()) [[unlikely]] {
      grow(most_bytes);
    }
    return bytes_.data() + bytes();
  }
  // `origin` is the record of the input that it was made from.
  void commit(const char* end, std::string_view origin = {}) {
    bounds_.push_back(static_cast<std::uint32_t>(end - data()));
    if (keeps_origins_) origins_.push_back(origin);
  }
  void truncate(std::size_t size) {
    bounds_.resize(size + 1);
    if (keeps_origins_) origins_.resize(size);
  }
  void clear() { truncate(0); }

  [[nodiscard]] std::size_t size() const { return bounds_.size() - 1; }
  [[nodiscard]] std::size_t bytes() const { return bounds_.back(); }
  [[nodiscard]] char* data() const { return bytes_.data(); }
  // Where each record begins, and where the last one ends.
  [[nodiscard]] std::span<const std::uint32_t> bounds() const { return bounds_; }
  [[nodiscard]] std::string_view operator[](std::size_t number) const {
    return {data() + bounds_[number], data() + bounds_[number + 1]};
  }
  [[nodiscard]] std::string_view origin(std::size_t number) const { return origins_[number]; }

 private:
  void grow(std::size_t most_bytes);

  const bool keeps_origins_;
  Pages bytes_;
  std::vector<std::uint32_t> bounds_{0};
  std::vector<std::string_view> origins_;
};

// What a mapper has done. It has added input.records - skipped - absorbed + released records.
struct Mapped {
  Extent input;                // With the terminators.
  std::uint64_t skipped = 0;   // By a rule of the format, as empty rows may be.
  std::uint64_t absorbed = 0;  // They count in another record, or will.
  std::uint64_t released = 0;  // Made of those.

  Mapped& operator+=(const Mapped& other) {
    input += other.input;
    skipped += other.skipped;
    absorbed += other.absorbed;
    released += other.released;
    return *this;
  }
};

// Each thread has its own, and gives it the same list every time.
class RecordMapper {
 public:
  virtual ~RecordMapper() = default;

  // Takes records of the chunk from `offset` on, at least one and at most `most`. For each, it adds
  // at most one to `out`, complete with the schema's trailer. It may change one that is there
  // instead. It stops before a bad record, or throws Error (bad_input) with its file and line.
  Mapped map(const Chunk& chunk, std::size_t offset, std::size_t most, RecordList& out);

  // Whether it has records to add that it has held back. Then release() adds up to `most` of them,
  // and returns how many.
  virtual bool has_more(bool /*ends_chunk*/) { return false; }
  virtual std::size_t release(std::size_t /*most*/, RecordList& /*out*/) { return 0; }

 protected:
  // As map(), but its error may be about any of the records.
  virtual Mapped map_batch(const Chunk& chunk, std::size_t offset, std::size_t most,
                           RecordList& out) = 0;
};

// Empty where records are sorted as they are.
using MapperFactory = std::function<std::unique_ptr<RecordMapper>()>;

}  // namespace spillway
