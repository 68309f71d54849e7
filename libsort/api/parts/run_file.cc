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

RunFormat format_of(const RunWriterOptions& options) {
  require(options.block_bytes >= 4 * kKiB && options.block_bytes <= 16 * kMiB,
          "a run's blocks must have from 4 KiB to 16 MiB");
  return {round_up(options.block_bytes, kDirectAlignment), find_codec(options.codec).id};
}

Workspace workspace_for(const RunWriterOptions& options) {
  const Codec& codec = find_codec(options.codec);
  return {open_queue(options.host),
          codec.id == 0 ? nullptr : make_block_codec(codec, options.level), options.host.allocator};
}

}  // namespace

class detail::RunWriterState {
 public:
  RunWriterState(const std::string& path, const RunWriterOptions& options)
      : format_(format_of(options)),
        workspace_(workspace_for(options)),
        output_({.path = path, .sync = options.sync}),
        file_(File::borrow(output_.file().fd(), output_.file().name()), meter_),
        writer_(rules_.schema(), format_, workspace_, TempFile::Lease(&file_)) {
    require(output_.start() == 0U, "a run must be written to a regular file");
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
    failure_.guard([&] {
      writer_.append_mark(FrameKind::last);
      writer_.finish();
      output_.commit(file_.size());
    });
    return file_.size();
  }

 private:
  const PairRules rules_{PairRules::kAnyPartitions};
  const RunFormat format_;
  Workspace workspace_;
  OutputFile output_;
  Meter meter_;
  TempFile file_;
  Pages record_;
  bool is_finished_ = false;
  FirstFailure failure_;
  spillway::RunWriter writer_;  // Declared last, so its writes end before the file closes.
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
