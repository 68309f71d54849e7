// Turns the records of an input into those that are sorted, on the thread that has read them.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "libsort/base/bytes.h"
#include "libsort/base/pages.h"

namespace spillway {

// Records back to back, with slack after them.
class RecordList {
 public:
  // Room for the next record. It may move the earlier ones.
  char* reserve(std::size_t most_bytes) {
    bytes_.grow_to(bytes() + most_bytes);
    return bytes_.data() + bytes();
  }
  void commit(const char* end) { bounds_.push_back(static_cast<std::uint32_t>(end - data())); }
  void clear() { bounds_.resize(1); }

  [[nodiscard]] std::size_t size() const { return bounds_.size() - 1; }
  [[nodiscard]] std::size_t bytes() const { return bounds_.back(); }
  [[nodiscard]] char* data() const { return bytes_.data(); }
  // Where each record begins, and where the last one ends.
  [[nodiscard]] std::span<const std::uint32_t> bounds() const { return bounds_; }
  [[nodiscard]] std::string_view operator[](std::size_t number) const {
    return {data() + bounds_[number], data() + bounds_[number + 1]};
  }

 private:
  Pages bytes_;
  std::vector<std::uint32_t> bounds_{0};
};

// The position of every record in the appendix of a file, such as the sequences in GFF3.
constexpr std::uint64_t kInAppendix = UINT64_MAX;

// Each thread has its own, and gives it the same list every time.
class RecordMapper {
 public:
  virtual ~RecordMapper() = default;

  // Adds at most one record to `out`, complete with the schema's trailer. It may change one that is
  // there instead. Slack follows `record`, and positions rise through the input. Throws Error
  // (bad_input), to which the caller adds the file and the line.
  virtual void map(std::string_view record, std::uint64_t position, RecordList& out) = 0;
};

// Empty where records are sorted as they are.
using MapperFactory = std::function<std::unique_ptr<RecordMapper>()>;

}  // namespace spillway
