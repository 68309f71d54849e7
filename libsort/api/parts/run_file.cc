#include <spillway/codec.h>
#include <spillway/parts.h>

#include "libsort/api/parts/first_failure.h"
#include "libsort/api/record_order.h"
#include "libsort/engine/pair_rules.h"
#include "libsort/engine/spill/frame_reader.h"
#include "libsort/engine/spill/run_writer.h"
#include "libsort/io/codec_files.h"
#include "libsort/io/output_file.h"

namespace spillway::parts {
namespace {

std::unique_ptr<IoQueue> open_queue(const Host& host) {
  return host.io != nullptr ? host.io->open_queue() : make_io(IoBackend::uring)->open_queue();
}

StoreOptions store_options(const RunWriterOptions& options) {
  require(options.block_bytes >= 4 * kKiB && options.block_bytes <= 16 * kMiB,
          "a run's blocks must have from 4 KiB to 16 MiB");
  // It has one file, and nothing to choose.
  return {.directories = {""},
          .block_bytes = round_up(options.block_bytes, kDirectAlignment),
          .free_memory_bytes = 0,
          .codec_id = find_codec(options.codec).id,
          .codec_level = options.level};
}

}  // namespace

class detail::RunWriterState {
 public:
  RunWriterState(const std::string& path, const RunWriterOptions& options)
      : store_(store_options(options), meter_, options.host),
        output_({.path = path, .sync = options.sync}),
        workspace_(store_.make_workspace()),
        writer_(rules_.schema(), store_, workspace_) {
    require(output_.start() == 0U, "a run must be written to a regular file");
    if (const std::uint8_t id = store_.options().codec_id)
      store_.codec(id, workspace_);  // Checks the level.
    store_.keep_files([this](std::size_t /*number*/) {
      return File::borrow(output_.file().fd(), output_.file().name());
    });
    writer_.append_mark(FrameKind::first);
  }

  void append(const Record& record) {
    require(!is_finished_, "append() was called after finish()");
    const std::size_t size = rules_.check(record);
    record_.grow_to(size);
    rules_.write(record_.data(), record);
    failure_.guard([&] { writer_.append({record_.data(), size}); });
  }

  std::uint64_t finish() {
    require(!std::exchange(is_finished_, true), "finish() was called twice");
    return failure_.guard([&] {
      const std::uint64_t size = writer_.append_mark(FrameKind::last);
      output_.commit(size);
      return size;
    });
  }

 private:
  const PairRules rules_{PairRules::kAnyPartitions};
  Meter meter_;
  SpillStore store_;
  OutputFile output_;
  Workspace workspace_;
  Pages record_;
  bool is_finished_ = false;
  FirstFailure failure_;
  spillway::RunWriter writer_;
};

RunWriter::RunWriter(const std::string& path, const RunWriterOptions& options)
    : state_(std::make_unique<detail::RunWriterState>(path, options)) {}
RunWriter::RunWriter(RunWriter&&) noexcept = default;
RunWriter& RunWriter::operator=(RunWriter&&) noexcept = default;
RunWriter::~RunWriter() = default;

void RunWriter::append(const Record& record) { state_->append(record); }
std::uint64_t RunWriter::finish() { return state_->finish(); }

class detail::RunReaderState {
 public:
  RunReaderState(const std::string& path, const Host& host)
      : queue_(open_queue(host)), file_(File::open_input(path)), frames_(open_source()) {
    if (!frames_.next_frame() || !frames_.is_run_file()) {
      throw Error(ErrorCode::corrupt, file_.name() + " does not start as a run file does", 0, path);
    }
  }

  std::optional<Record> next() {
    return failure_.guard([&] { return found_ ? std::exchange(found_, std::nullopt) : read(); });
  }

  void seek(const Range& range, const spillway::detail::RecordOrder& order) {
    require(file_.position().has_value(), "seek() needs a regular file");
    failure_.guard([&] {
      if (places_.empty()) places_ = FrameReader::list_frames(*queue_, file_);
      const auto precedes = [&](const std::optional<Record>& record) {
        return record && order.precedes(*record, range);
      };
      const auto after = std::ranges::partition_point(
          places_, [&](const FrameReader::Place& place) { return precedes(read_from(place)); });
      found_ = read_from(after == places_.begin() ? FrameReader::Place() : after[-1]);
      while (precedes(found_)) found_ = read();
    });
  }

 private:
  ByteSource& open_source() {
    File borrowed = File::borrow(file_.fd(), "");
    borrowed.rename(file_.name(), file_.path());
    return source_.emplace(*queue_, std::move(borrowed));
  }

  std::optional<Record> read_from(const FrameReader::Place& place) {
    file_.seek(place.offset);
    frames_.jump_to(place, open_source());
    return read();
  }

  std::optional<Record> read() {
    std::string_view record;
    while (!frames_.next_record(record)) {
      if (!frames_.next_frame()) return std::nullopt;
    }
    return rules_.read(record);
  }

  const PairRules rules_{PairRules::kAnyPartitions};
  const std::unique_ptr<IoQueue> queue_;
  const File file_;
  std::optional<FileByteSource> source_;
  FrameReader frames_;
  std::vector<FrameReader::Place> places_;  // Listed by the first seek.
  std::optional<Record> found_;             // By a seek, and not given yet.
  FirstFailure failure_;
};

RunReader::RunReader(const std::string& path, const Host& host)
    : state_(std::make_unique<detail::RunReaderState>(path, host)) {}
RunReader::RunReader(RunReader&&) noexcept = default;
RunReader& RunReader::operator=(RunReader&&) noexcept = default;
RunReader::~RunReader() = default;

std::optional<Record> RunReader::next() { return state_->next(); }

void RunReader::seek(std::string_view key, std::uint32_t partition,
                     const RawComparator& comparator) {
  state_->seek({partition, std::string(key)}, spillway::detail::RecordOrder(comparator));
}

}  // namespace spillway::parts
