// Sorts more records than fit in memory: add them, finish, and read them back in order.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <spillway/error.h>
#include <spillway/settings.h>
#include <spillway/stats.h>

namespace spillway {

struct SorterOptions {
  Settings settings;
  std::uint32_t partitions = 1;

  // Folds `next` into `value`; both belong to `key`, and `next` was added later. It runs in every
  // spill and merge, on several threads at once, so it must be associative and thread-safe. With
  // a combiner, each key of a partition is read back once.
  std::function<void(std::string_view key, std::string& value, std::string_view next)> combiner;
};

// Orders records by partition, then by key as unsigned bytes, then in the order they were added.
//
// Use it from one thread at a time. Any call may throw Error; after one that is not
// invalid_argument or limit, the sorter can only be destroyed. Destroying it at any point stops
// its threads and frees its temporary files.
class Sorter {
 public:
  struct Record {
    std::string_view key;
    std::string_view value;
    std::uint32_t partition = 0;
  };

  explicit Sorter(SorterOptions options = {});
  Sorter(Sorter&&) noexcept;
  Sorter& operator=(Sorter&&) noexcept;
  ~Sorter();

  // Copies the bytes. Blocks only while the buffer is full.
  void add(std::string_view key, std::string_view value = {}, std::uint32_t partition = 0);

  // Ends the input, and runs every merge pass but the last.
  void finish();

  // After finish(): the next record, whose views last until the next call, or nothing at the end.
  std::optional<Record> next();

  [[nodiscard]] Stats stats() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace spillway
