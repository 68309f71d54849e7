// The stages of a sort, each by itself, for an engine that composes them in its own way. They run
// the same code as Sorter. Use each object from one thread at a time. A record that add() or
// append() refuses changes nothing; after any other exception, every call that adds or reads throws
// it again.
#pragma once

#include <spillway/sorter.h>

#include <vector>

namespace spillway::parts {

namespace detail {
class MergerState;
class RingState;
class RunReaderState;
class RunWriterState;
}  // namespace detail

// Records by partition, and then by key.
class Source {
 public:
  virtual ~Source() = default;
  // The views last until the next call. Nothing at the end.
  virtual std::optional<Record> next() = 0;
};

struct RingOptions {
  std::size_t capacity_bytes = std::size_t{100} << 20;
  double spill_percent = 0.8;
  std::optional<double> record_percent;
  std::uint32_t partitions = 1;
  RawComparator comparator;
  // Counts the calling thread. With 1, a spill runs inside add(), once the ring is full.
  unsigned threads = 2;
  Host host;
};

// The circular buffer: it collects and sorts records, and leaves it to you where spills go.
class Ring {
 public:
  // Takes the records of a spill, in order, on any of the ring's threads, while adding goes on.
  // Spills come one at a time, oldest first. Their space is reused once it returns.
  using SpillFunction = std::function<void(Source& records, SpillTrigger trigger)>;

  Ring(RingOptions options, SpillFunction spill);
  Ring(Ring&&) noexcept;
  Ring& operator=(Ring&&) noexcept;
  ~Ring();

  // Copies the bytes. Blocks only while the ring is full.
  void add(std::string_view key, std::string_view value = {}, std::uint32_t partition = 0);
  // Returns when all that was added has been spilled. More may be added afterwards.
  void flush();
  [[nodiscard]] double blocked_seconds() const;

 private:
  std::unique_ptr<detail::RingState> state_;
};

struct RunWriterOptions {
  std::string codec = "none";
  std::optional<int> level;                          // By default, the codec's fastest.
  std::size_t block_bytes = std::size_t{256} << 10;  // From 4 KiB to 16 MiB.
  bool sync = false;                                 // Make the file survive a power cut.
  Host host;
};

// Writes a run file: checksummed blocks in the format of docs/run-format.md. Destroying it before
// finish() leaves `path` as it was.
class RunWriter {
 public:
  explicit RunWriter(const std::string& path, const RunWriterOptions& options = {});
  RunWriter(RunWriter&&) noexcept;
  RunWriter& operator=(RunWriter&&) noexcept;
  ~RunWriter();

  // Copies the bytes. The order is not checked here, but by a Merger.
  void append(const Record& record);
  // Gives the file its name, and returns its size.
  std::uint64_t finish();

 private:
  std::unique_ptr<detail::RunWriterState> state_;
};

// Reads one. Damage, and a file that is cut short anywhere, are Error (corrupt).
class RunReader final : public Source {
 public:
  explicit RunReader(const std::string& path, const Host& host = {});
  RunReader(RunReader&&) noexcept;
  RunReader& operator=(RunReader&&) noexcept;
  ~RunReader() override;

  std::optional<Record> next() override;
  // Moves, forwards or back, to the first record that does not sort before this key. The file must
  // be in that order. The first call reads 32 bytes of each block, and every call a few blocks.
  void seek(std::string_view key, std::uint32_t partition = 0,
            const RawComparator& comparator = {});

 private:
  std::unique_ptr<detail::RunReaderState> state_;
};

// The numbers of the runs that one merge takes, in input order. The runs given are numbered from 0,
// and the result of each step takes the next number.
using MergeStep = std::vector<std::size_t>;

// Returns the steps that move the fewest bytes, each with at most `factor` inputs. The last step
// yields the output. If `stable`, a step takes only runs that are neighbours in the input.
//
// Without `stable` this is Huffman's tree, which is optimal. With it, the plan is optimal for up to
// 64 runs. More are first brought down in whole passes, which is optimal when they are of one size,
// as spills are.
[[nodiscard]] std::vector<MergeStep> plan_merges(std::span<const std::uint64_t> run_bytes,
                                                 std::size_t factor, bool stable);

struct MergerOptions {
  RawComparator comparator;
  CombineFunction combiner;
  RecordPredicate
      drop_if;  // After the combiner. Drop tombstones only if no older source is left out.
};

// Merges sources on the calling thread. Records with equal keys come in the order of their sources.
// A source that is out of order is Error (bad_input).
class Merger final : public Source {
 public:
  // Borrows the sources, and reads up to 256 records ahead in each.
  explicit Merger(const std::vector<Source*>& sources, MergerOptions options = {});
  Merger(Merger&&) noexcept;
  Merger& operator=(Merger&&) noexcept;
  ~Merger() override;

  std::optional<Record> next() override;

 private:
  std::unique_ptr<detail::MergerState> state_;
};

}  // namespace spillway::parts
