// Sorts more records than fit in memory: add them, finish, and read them back in order.
// docs/library.md is the guide.
#pragma once

#include <spillway/error.h>
#include <spillway/host.h>
#include <spillway/settings.h>
#include <spillway/stats.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace spillway {

// Views of any bytes. Together they may have up to 2 GiB.
struct Record {
  std::string_view key;
  std::string_view value;
  std::uint32_t partition = 0;
};

// Both run on several threads at once, and must not call a sorter. Under a shared budget they may
// run within another sorter's add(). An exception from one ends the sort, and reaches the caller
// unchanged.
//
// Returns a negative number, zero or a positive one.
using RawComparator = std::function<int(std::string_view a, std::string_view b)>;
// Folds `next` into `value`. Both belong to `key`, and `next` came later. It must be associative.
using CombineFunction =
    std::function<void(std::string_view key, std::string& value, std::string_view next)>;

struct SorterOptions {
  Settings settings;
  std::uint32_t partitions = 1;
  // Without one, keys are in the order of their unsigned bytes, which is several times faster.
  // <spillway/key.h> makes such keys.
  RawComparator comparator;
  // With one, each key of a partition is read back once.
  CombineFunction combiner;
  // Only so many first records are read back. If they fit in about a fifth of the memory, nothing
  // is spilled.
  std::optional<std::uint64_t> limit;
  // How many Producers may exist at once. Memory is set aside for each.
  unsigned producers = 0;
  // With one, settings.memory_bytes only caps this sorter's share.
  std::shared_ptr<MemoryBudget> budget;
  Host host;
};

namespace detail {
class SorterState;
}

// Orders records by partition, then by key, then in the order that one thread added them.
//
// Any call may throw. A wrong argument or a call out of turn is Error (invalid_argument or limit),
// and changes nothing. Any other failure ends the sort, and every later call that adds or reads
// throws it again; its memory is free only once it is destroyed. Destroying the sorter at any point
// stops its threads and frees its temporary files. Here and in <spillway/parts.h>, an object that
// has been moved from can only be destroyed or assigned to.
class Sorter {
 public:
  // Adds from another thread, beside the sorter's own add() and other producers. What it has added
  // stays when it is destroyed, which must be before finish(). If the sorter is destroyed first, it
  // throws Error (cancelled), and keeps the sorter's memory while it lasts.
  class Producer {
   public:
    Producer(Producer&& other) noexcept;
    Producer& operator=(Producer&& other) noexcept;
    ~Producer();

    void add(std::string_view key, std::string_view value = {}, std::uint32_t partition = 0);
    void add(std::span<const Record> records);

   private:
    friend class Sorter;
    Producer(std::shared_ptr<detail::SorterState> state, unsigned number)
        : state_(std::move(state)), number_(number) {}

    std::shared_ptr<detail::SorterState> state_;
    unsigned number_;
  };

  explicit Sorter(SorterOptions options = {});
  Sorter(Sorter&&) noexcept;
  Sorter& operator=(Sorter&&) noexcept;
  ~Sorter();

  // From one thread at a time:

  // Copies the bytes. Blocks only while the buffer is full. A batch with a record that is refused
  // adds none.
  void add(std::string_view key, std::string_view value = {}, std::uint32_t partition = 0);
  void add(std::span<const Record> records);
  // As reclaim_memory(), and including all that add() was given.
  std::size_t spill_now();
  // Ends the input, and runs every merge pass but the last.
  void finish();
  // After finish(): the next record, whose views last until the next call. At the end it returns
  // nothing, and the sorter has given up its memory, threads and files.
  std::optional<Record> next();

  // From any thread, while the sorter exists:

  [[nodiscard]] Producer producer();
  // Spills the buffer, frees its memory, and returns how many bytes that was. The last records of
  // each thread that adds are not in the buffer yet. After finish() it does nothing.
  std::size_t reclaim_memory();
  // Ends the sort with Error (cancelled), also in calls that are under way.
  void cancel();
  [[nodiscard]] Progress progress() const;
  [[nodiscard]] Stats stats() const;

 private:
  std::shared_ptr<detail::SorterState> state_;
};

}  // namespace spillway
