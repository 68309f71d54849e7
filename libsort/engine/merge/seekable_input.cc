#include "libsort/engine/merge/seekable_input.h"

#include "libsort/engine/merge/file_source.h"
#include "libsort/records/range_reader.h"

namespace spillway {
namespace {

// Looks up the keys of single records.
class Prober {
 public:
  Prober(IoQueue& queue, const SeekableInput::Opened& opened, const Schema& schema,
         const RecordFraming& framing)
      : schema_(schema),
        size_(opened.check.size_bytes()),
        terminator_bytes_(framing.terminator_bytes()),
        reader_(queue, opened.file, framing) {}

  // The key of the first record that starts at or after `offset`, if there is one.
  std::optional<Keyed> key_near(std::uint64_t offset) {
    start_ = reader_.seek_near(offset, size_);
    return read_key();
  }

  // Where a record starts that is not before `cut`, and follows one that is.
  std::uint64_t search(const Cut& cut) {
    const auto precedes = [&](const std::optional<Keyed>& key) {
      return key && cut.key.compare(schema_.order, *key) > 0;
    };
    constexpr std::uint64_t kScanBytes = kKiB;
    std::uint64_t low = 0;
    for (std::uint64_t high = size_; high - low > kScanBytes;) {
      const std::uint64_t middle = low + (high - low) / 2;
      (precedes(key_near(middle)) ? low : high) = middle;
    }
    for (std::optional<Keyed> key = key_near(low); precedes(key); key = read_key()) start_ = end_;
    return start_;
  }

 private:
  std::optional<Keyed> read_key() {
    const std::string_view record = reader_.next_record();
    if (record.empty()) return std::nullopt;
    end_ = std::min(start_ + record.size(), size_);
    const std::size_t size = record.size() - terminator_bytes_;
    buffer_.clear();
    char* const out = buffer_.append(size + schema_.trailer_bytes);
    std::fill_n(out + record.copy(out, size), schema_.trailer_bytes, '\0');
    std::optional<Keyed> key;
    buffer_.seal(schema_, key);
    return key;
  }

  const Schema& schema_;
  const std::uint64_t size_;
  const std::size_t terminator_bytes_;
  RangeReader reader_;
  BatchBuffer buffer_;
  std::uint64_t start_ = 0;  // Of the last record read.
  std::uint64_t end_ = 0;
};

class FileMarks final : public Marks {
 public:
  FileMarks(const SeekableInput::Opened& opened, const Schema& schema, const RecordFraming& framing,
            std::uint64_t first, std::uint64_t stride)
      : prober_(plain_queue(), opened, schema, framing),
        order_(schema.order),
        offset_(first),
        stride_(stride) {}

  // A key that is out of order repeats the one before it.
  std::optional<Mark> next(Workspace& /*workspace*/) override {
    const std::optional<Keyed> key = prober_.key_near(offset_);
    if (!key) return std::nullopt;
    if (key_.words.empty() || key_.compare(order_, *key) < 0) key_.assign(order_, *key);
    offset_ += stride_;
    return Mark{.key = &key_, .weight = stride_};
  }

 private:
  Prober prober_;
  const Order& order_;
  std::uint64_t offset_;
  const std::uint64_t stride_;
  KeyPrefix key_;
};

class RangeSource final : public FileSource {
 public:
  RangeSource(IoQueue& queue, const SeekableInput::Opened& opened, const Schema& schema,
              const RecordFraming& framing, Meter& meter, std::size_t window_bytes)
      : FileSource(schema, {.framing = framing}, window_bytes),
        opened_(opened),
        order_(schema.order),
        meter_(meter),
        prober_(queue, opened, schema, framing),
        reader_(queue, opened.file, framing) {
    if (framing.record_bytes == 0 && size() > 0) {
      char last = 0;
      read_fully(queue, opened.file, {&last, 1}, size() - 1);
      lacks_terminator_ = last != framing.terminator;
    }
  }

  Extent seek(const Slice& slice) override {
    begin_ = slice.lower ? prober_.search(*slice.lower) : 0;
    end_ = slice.upper ? std::max(begin_, prober_.search(*slice.upper)) : size();
    rewind(&meter_);
    return {.bytes = begin_ + (begin_ == size() && lacks_terminator_ ? 1 : 0)};
  }

  bool lies_before(const Cut& upper) override {
    rewind(nullptr);
    while (next().size > 0) continue;
    const std::optional<Keyed>& greatest = window().greatest();
    const bool precedes = !greatest || upper.key.compare(order_, *greatest) > 0;
    rewind(&meter_);
    return precedes;
  }

 private:
  [[nodiscard]] std::uint64_t size() const { return opened_.check.size_bytes(); }

  void rewind(Meter* meter) {
    reader_.seek(begin_, end_);
    restart(meter);
  }

  bool read(Chunk& chunk) override {
    chunk.records = reader_.next();
    if (chunk.records.empty() && begin_ < end_) opened_.check.verify();
    return !chunk.records.empty();
  }

  const SeekableInput::Opened& opened_;
  const Order& order_;
  Meter& meter_;
  Prober prober_;
  RangeReader reader_;
  bool lacks_terminator_ = false;
  std::uint64_t begin_ = 0;
  std::uint64_t end_ = 0;
};

}  // namespace

MergeLoad SeekableInput::load() const {
  MergeLoad load = whole_.load();
  load.seek_bytes = 32 * kKiB;  // Two searches take about as long as merging this much.
  load.streams = 0;
  load.files = 1;
  return load;
}

std::unique_ptr<Marks> SeekableInput::marks(std::uint64_t first, std::uint64_t stride) const {
  opened_ = std::make_unique<Opened>(open_());
  return std::make_unique<FileMarks>(*opened_, schema_, framing_, first, stride);
}

std::unique_ptr<Source> SeekableInput::open(Workspace& workspace,
                                            const SourceOptions& options) const {
  if (!opened_) return whole_.open(workspace, options);
  return std::make_unique<RangeSource>(workspace.blocking_queue(), *opened_, schema_, framing_,
                                       meter_, options.window_bytes);
}

}  // namespace spillway
