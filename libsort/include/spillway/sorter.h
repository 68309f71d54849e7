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
#include <vector>

namespace spillway {

// Views of any bytes. Together they may have up to 2 GiB.
struct Record {
  std::string_view key;
  std::string_view value;
  std::uint32_t partition = 0;
};

// These run on several threads at once, and must not call a sorter. Under a shared budget they may
// run within another sorter's add(). An exception from one ends the sort, and reaches the caller
// unchanged.
//
// Returns a negative number, zero or a positive one.
using RawComparator = std::function<int(std::string_view a, std::string_view b)>;
// Folds `next` into `value`. Both belong to `key`, and `next` came later. It must be associative.
using CombineFunction =
    std::function<void(std::string_view key, std::string& value, std::string_view next)>;

// A number that orders keys as far as it can: a key with a lesser one sorts first, and keys that
// the comparator calls equal have the same.
using KeyPrefixFunction = std::function<std::uint64_t(std::string_view key)>;
using RecordPredicate = std::function<bool(std::string_view key, std::string_view value)>;

// The records whose keys are not less than `from`, and are less than `to`. What is unset sets no
// bound. If there are several partitions, a bound on keys needs one of them.
struct Range {
  std::optional<std::uint32_t> partition;
  std::optional<std::string> from;
  std::optional<std::string> to;
};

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
  // With a comparator: it is then called only where prefixes tie, and merges use all threads.
  KeyPrefixFunction key_prefix;
  // Leaves out records, such as tombstones. It sees what the combiner has made of all values of a
  // key, so no older value comes back. The limit counts the records that stay.
  RecordPredicate drop_if;
  // How many Readers may exist at once. Memory is set aside for each. Not with a limit.
  unsigned readers = 0;
  // Keeps the records until the sorter is destroyed, so that they can be read again. Readers imply
  // it.
  bool rewindable = false;
};

namespace detail {
struct SorterState;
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

  // Reads one range by a merge of its own, on the calling thread, beside the sorter's own next()
  // and other readers. If the sorter is destroyed first, it does as a Producer does.
  class Reader {
   public:
    Reader(Reader&& other) noexcept;
    Reader& operator=(Reader&& other) noexcept;
    ~Reader();

    // As the sorter's.
    std::optional<Record> next();
    std::span<const Record> next_batch(std::size_t most_records = SIZE_MAX);
    void rewind();

   private:
    friend class Sorter;
    struct State;
    [[gnu::visibility("hidden")]] Reader(const std::shared_ptr<detail::SorterState>& sorter,
                                         const Range& range);

    std::unique_ptr<State> state_;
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
  // nothing, and the sorter has given up its memory, threads and files, unless it is rewindable.
  std::optional<Record> next();
  // The same for up to `most_records`, as many as are at hand. Empty only at the end.
  std::span<const Record> next_batch(std::size_t most_records = SIZE_MAX);
  // Has next() start again from the first record.
  void rewind();

  // From any thread, while the sorter exists:

  [[nodiscard]] Producer producer();
  // After finish().
  [[nodiscard]] Reader reader(const Range& range = {});
  // After finish(), and with `readers`: cuts a partition into at most `count` ranges, in order,
  // that had about the same number of bytes added. No key lies in two.
  [[nodiscard]] std::vector<Range> ranges(std::size_t count, std::uint32_t partition = 0) const;
  // Moves the records in memory to disk, and returns how many bytes that freed. The last records of
  // each thread that adds stay. Once reading has begun, it merges all that is still needed into one
  // run, which takes a pass; the views that a reader holds stay valid. It frees nothing while a
  // reader holds a record of over 4 MiB.
  std::size_t reclaim_memory();
  // Ends the sort with Error (cancelled), also in calls that are under way.
  void cancel();
  [[nodiscard]] Progress progress() const;
  [[nodiscard]] Stats stats() const;

 private:
  std::shared_ptr<detail::SorterState> state_;
};

}  // namespace spillway
