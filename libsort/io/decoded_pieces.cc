#include "libsort/io/decoded_pieces.h"

#include <algorithm>
#include <deque>

#include "libsort/base/byte_cursor.h"
#include "libsort/base/bytes.h"
#include "libsort/base/stage_time.h"

namespace spillway {
namespace {

class StreamDecoded final : public ByteSource {
 public:
  StreamDecoded(IoQueue& queue, File file, const Codec& codec, const DecoderOptions& options)
      : source_(queue, std::move(file)), decoder_(make_decoder(codec, options)) {
    decoder_->reset(source_);
  }

  [[nodiscard]] std::string_view name() const override { return source_.name(); }
  std::size_t read(std::span<char> room) override {
    const StageTime timed(SortStage::input_codec);
    return decoder_->read(room);
  }

 private:
  FileByteSource source_;
  std::unique_ptr<Decoder> decoder_;
};

// One range being decoded. A task shares it, and so may outlive the reader.
struct Range {
  std::shared_ptr<const SplitFile> file;
  std::unique_ptr<RangeDecoder> decoder;
  Pages plain{kDecodeAheadBytes};
  std::uint64_t stored_bytes = 0;
  std::string_view unread;
  bool has_more = false;  // The decoder has more than fitted in `plain`.
  std::exception_ptr failure;
  bool ready = false;  // Guarded by the team's lock, and publishes the rest.

  void decode(std::uint64_t start) {
    try {
      const StageTime timed(SortStage::input_codec);
      decoder->seek(start, start + stored_bytes);
      unread = {plain.data(), decoder->read({plain.data(), plain.size()})};
      has_more = unread.size() == plain.size();
    } catch (const Error&) {
      failure = std::current_exception();
    }
  }
};

// Members decode consecutive byte ranges side by side, and the reader takes them in order.
class RangeReader {
 public:
  RangeReader(const std::shared_ptr<const SplitFile>& file, const DecodeOptions& options,
              std::size_t ranges, std::uint64_t begin, std::uint64_t end)
      : team_(*options.team),
        end_(std::min(end, file->file.size())),
        checker_(std::string(file->file.name())),
        next_start_(begin) {
    for (; ranges > 0 && next_start_ < end_; --ranges)
      start(std::make_shared<Range>(Range{file, file->make_decoder(options.decoder)}));
  }

  // How many ranges the options have room for.
  static std::size_t ranges_for(const SplitFile& file, const DecodeOptions& options) {
    const std::size_t range_bytes =
        kDecodeAheadBytes + file.make_decoder(options.decoder)->memory_bytes();
    return std::min<std::size_t>(options.team->size() + 1, options.memory_bytes / range_bytes);
  }

  // It falls short only at the end.
  std::size_t read(std::span<char> room) {
    std::size_t size = 0;
    while (size < room.size() && !ranges_.empty()) {
      Range& range = await(*ranges_.front());
      if (range.failure) std::rethrow_exception(range.failure);
      std::size_t count = range.unread.copy(room.data() + size, room.size() - size);
      range.unread.remove_prefix(count);
      if (range.has_more && size + count < room.size()) {
        const StageTime timed(SortStage::input_codec);
        count += range.decoder->read(room.subspan(size + count));
      }
      size += count;
      plain_bytes_ += count;
      if (size < room.size()) finish_first_range();
    }
    return size;
  }

  // Of the ranges that have been read to their end.
  [[nodiscard]] const RangeSummary& summary() const { return summary_; }

  void abandon() {
    for (const auto& range : ranges_) await(*range);
    ranges_.clear();
  }

 private:
  void start(const std::shared_ptr<Range>& range) {
    range->stored_bytes = std::min<std::uint64_t>(range_bytes_, end_ - next_start_);
    range->ready = false;
    ranges_.push_back(range);
    team_.post_short(team_.lock(),
                     [&team = team_, range, start = next_start_](unsigned /*member*/) {
                       range->decode(start);
                       const Team::Lock lock = team.lock();
                       range->ready = true;
                     });
    next_start_ += range->stored_bytes;
  }

  Range& await(Range& range) const {
    team_.await_short([&] { return range.ready; });
    return range;
  }

  void finish_first_range() {
    const std::shared_ptr<Range> range = std::move(ranges_.front());
    ranges_.pop_front();
    summary_ = checker_.join(summary_, range->decoder->summary());
    // What overflows a range's buffer is decoded serially, so ranges aim at half of it.
    stored_bytes_ += range->stored_bytes;
    const double ratio = static_cast<double>(plain_bytes_) / static_cast<double>(stored_bytes_);
    range_bytes_ = std::max(
        static_cast<std::size_t>(0.5 * kDecodeAheadBytes / std::max(ratio, 1.0)), 4 * kKiB);
    if (next_start_ < end_) start(range);
  }

  Team& team_;
  const std::uint64_t end_;
  const RangeChecker checker_;
  RangeSummary summary_;
  std::deque<std::shared_ptr<Range>> ranges_;
  std::uint64_t next_start_;
  std::size_t range_bytes_ = 256 * kKiB;
  std::uint64_t stored_bytes_ = 0;  // Of the finished ranges.
  std::uint64_t plain_bytes_ = 0;
};

class RangeDecoded final : public ByteSource {
 public:
  RangeDecoded(IoQueue& queue, std::string path, const std::shared_ptr<const SplitFile>& file,
               const DecodeOptions& options, std::size_t ranges)
      : queue_(queue),
        path_(std::move(path)),
        codec_(file->codec),
        options_(options.decoder),
        name_(file->file.name()),
        ranges_(file, options, ranges, 0, UINT64_MAX) {}

  [[nodiscard]] std::string_view name() const override { return name_; }

  std::size_t read(std::span<char> room) override {
    if (!stream_) {
      try {
        const std::size_t size = ranges_.read(room);
        if (size < room.size()) check_whole();
        delivered_bytes_ += size;
        return size;
      } catch (const Error& error) {
        if (error.code() != ErrorCode::corrupt) throw;
        resume_as_stream(room);
      }
    }
    return stream_->read(room);
  }

 private:
  void check_whole() const {
    RangeChecker checker(name_);
    checker.add(ranges_.summary());
    checker.finish();
  }

  // A file can be sound and still not split: BGZF with plain gzip appended, or lzop with a stale
  // index. So a stream decoder has the last word on what is corrupt.
  void resume_as_stream(std::span<char> scratch) {
    ranges_.abandon();
    stream_.emplace(queue_, File::open_input(path_), codec_, options_);
    for (std::uint64_t left = delivered_bytes_; left > 0;) {
      const std::span room = scratch.first(std::min<std::uint64_t>(left, scratch.size()));
      if (stream_->read(room) < room.size()) throw;
      left -= room.size();
    }
  }

  IoQueue& queue_;
  const std::string path_;
  const Codec& codec_;
  const DecoderOptions options_;
  const std::string name_;
  RangeReader ranges_;
  std::uint64_t delivered_bytes_ = 0;
  std::optional<StreamDecoded> stream_;
};

class StretchDecoded final : public ByteSource {
 public:
  StretchDecoded(std::shared_ptr<const SplitFile> file, const DecodeOptions& options,
                 const DecodedStretch& stretch, RangeSummary& summary)
      : file_(std::move(file)),
        options_(options.decoder),
        left_(stretch),
        summary_(summary),
        ranges_(file_, options, std::max<std::size_t>(RangeReader::ranges_for(*file_, options), 1),
                stretch.begin, stretch.end) {}

  [[nodiscard]] std::string_view name() const override { return file_->file.name(); }

  std::size_t read(std::span<char> room) override {
    while (left_.skipped_bytes > 0) {
      const std::span scratch =
          room.first(std::min<std::uint64_t>(left_.skipped_bytes, room.size()));
      if (read_on(scratch) < scratch.size()) throw ended_early();
      left_.skipped_bytes -= scratch.size();
    }
    return read_on(room);
  }

 private:
  std::size_t read_on(std::span<char> room) {
    const std::size_t size = ranges_.read(room);
    summary_ = ranges_.summary();
    room = room.subspan(size, std::min<std::uint64_t>(left_.further_bytes, room.size() - size));
    if (room.empty()) return size;
    if (!further_) (further_ = file_->make_decoder(options_))->seek(left_.end, file_->file.size());
    if (further_->read(room) < room.size()) throw ended_early();
    left_.further_bytes -= room.size();
    return size + room.size();
  }

  [[nodiscard]] Error ended_early() const {
    return damaged_data(name(), left_.begin, "its blocks hold less than they did");
  }

  const std::shared_ptr<const SplitFile> file_;
  const DecoderOptions options_;
  DecodedStretch left_;
  RangeSummary& summary_;
  RangeReader ranges_;
  std::unique_ptr<RangeDecoder> further_;
};

}  // namespace

SplitFile::SplitFile(File opened, const std::string& path, const Codec& its_codec)
    : codec(its_codec),
      file(std::move(opened)),
      lzop_index(codec.name == "lzop" ? open_index_of(path) : nullptr) {}

std::unique_ptr<ByteSource> open_decoded(IoQueue& queue, const std::string& path,
                                         const Codec& codec, const DecodeOptions& options) {
  File file = File::open_input(path);
  const struct stat status = file.status();
  if (options.team && options.team->size() > 1 && path != "-" && S_ISREG(status.st_mode) &&
      static_cast<std::size_t>(status.st_size) > 256 * kKiB) {
    const auto split = std::make_shared<const SplitFile>(std::move(file), path, codec);
    const std::size_t ranges =
        is_splittable(codec, split->file) ? RangeReader::ranges_for(*split, options) : 0;
    if (ranges > 1) return std::make_unique<RangeDecoded>(queue, path, split, options, ranges);
    file = File::open_input(path);
  }
  DecoderOptions decoder = options.decoder;
  if (options.team != nullptr) {
    decoder.threads = options.team->size();
    decoder.threading_bytes = options.memory_bytes;
  }
  return std::make_unique<StreamDecoded>(queue, std::move(file), codec, decoder);
}

std::unique_ptr<ByteSource> open_decoded(const std::string& path, const Codec& codec,
                                         const DecodeOptions& options,
                                         const DecodedStretch& stretch, RangeSummary& summary) {
  return std::make_unique<StretchDecoded>(
      std::make_shared<const SplitFile>(File::open_input(path), path, codec), options, stretch,
      summary);
}

void DecodedPieces::skip(std::uint64_t bytes) {
  for (Pages buffer; bytes > 0 && !at_end_;) bytes -= next(buffer, bytes);
}

std::size_t DecodedPieces::next(Pages& buffer, std::size_t wanted_bytes) {
  if (at_end_) return 0;
  buffer.resize(layout_.buffer_bytes());
  const std::span room(buffer.data() + layout_.headroom_bytes,
                       std::min(wanted_bytes, layout_.piece_bytes));
  const std::size_t size = source_->read(room);
  at_end_ = size < room.size();
  return size;
}

}  // namespace spillway
