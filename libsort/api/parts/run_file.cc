#include <spillway/codec.h>
#include <spillway/parts.h>

#include "libsort/api/parts/first_failure.h"
#include "libsort/io/codec_files.h"
#include "libsort/io/output_file.h"
#include "libsort/sort/pair_rules.h"
#include "libsort/spill/frame_reader.h"
#include "libsort/spill/run_writer.h"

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
      : queue_(open_queue(host)), source_(*queue_, File::open_input(path)), frames_(source_) {
    if (!frames_.next_frame() || !frames_.is_run_file()) {
      throw Error(ErrorCode::corrupt,
                  std::string(source_.name()) + " does not start as a run file does");
    }
  }

  std::optional<Record> next() {
    return failure_.guard([&]() -> std::optional<Record> {
      std::string_view record;
      while (!frames_.next_record(record)) {
        if (!frames_.next_frame()) return std::nullopt;
      }
      return rules_.read(record);
    });
  }

 private:
  const PairRules rules_{PairRules::kAnyPartitions};
  const std::unique_ptr<IoQueue> queue_;
  FileByteSource source_;
  FrameReader frames_;
  FirstFailure failure_;
};

RunReader::RunReader(const std::string& path, const Host& host)
    : state_(std::make_unique<detail::RunReaderState>(path, host)) {}
RunReader::RunReader(RunReader&&) noexcept = default;
RunReader& RunReader::operator=(RunReader&&) noexcept = default;
RunReader::~RunReader() = default;

std::optional<Record> RunReader::next() { return state_->next(); }

}  // namespace spillway::parts
