#include "libsort/io/decoded_pieces.h"

#include <algorithm>
#include <deque>

#include "libsort/base/bytes.h"
#include "libsort/base/stage_time.h"
#include "libsort/io/codec_files.h"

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

struct SplitFile {
  FileRandomSource file;
  std::unique_ptr<FileRandomSource> lzop_index;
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
class RangeDecoded final : public ByteSource {
 public:
  RangeDecoded(IoQueue& queue, std::string path, const std::shared_ptr<const SplitFile>& file,
               const Codec& codec, const DecodeOptions& options, std::size_t ranges)
      : queue_(queue),
        path_(std::move(path)),
        codec_(codec),
        options_(options),
        file_bytes_(file->file.size()),
        name_(file->file.name()),
        checker_(name_) {
    for (; ranges > 0 && next_start_ < file_bytes_; --ranges) {
      start(std::make_shared<Range>(Range{
          file, make_range_decoder(codec, file->file, {options.decoder, file->lzop_index.get()})}));
    }
  }

  [[nodiscard]] std::string_view name() const override { return name_; }

  std::size_t read(std::span<char> room) override {
    if (!stream_) {
      try {
        const std::size_t size = read_ranges(room);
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
  void start(const std::shared_ptr<Range>& range) {
    range->stored_bytes = range_bytes_;
    range->ready = false;
    ranges_.push_back(range);
    Team& team = *options_.team;
    team.post_short(team.lock(), [&team, range, start = next_start_](unsigned /*member*/) {
      range->decode(start);
      const Team::Lock lock = team.lock();
      range->ready = true;
    });
    next_start_ += range_bytes_;
  }

  Range& await(Range& range) const {
    options_.team->await_short([&] { return range.ready; });
    return range;
  }

  std::size_t read_ranges(std::span<char> room) {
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

  void finish_first_range() {
    const std::shared_ptr<Range> range = std::move(ranges_.front());
    ranges_.pop_front();
    checker_.add(range->decoder->summary());
    // What overflows a range's buffer is decoded serially, so ranges aim at half of it.
    stored_bytes_ += range->stored_bytes;
    const double ratio = static_cast<double>(plain_bytes_) / static_cast<double>(stored_bytes_);
    range_bytes_ = std::max(
        static_cast<std::size_t>(0.5 * kDecodeAheadBytes / std::max(ratio, 1.0)), 4 * kKiB);
    if (next_start_ < file_bytes_) start(range);
    if (ranges_.empty()) checker_.finish();
  }

  // A file can be sound and still not split: BGZF with plain gzip appended, or lzop with a stale
  // index. So a stream decoder has the last word on what is corrupt.
  void resume_as_stream(std::span<char> scratch) {
    for (const auto& range : ranges_) await(*range);
    ranges_.clear();
    stream_.emplace(queue_, File::open_input(path_), codec_, options_.decoder);
    for (std::uint64_t left = delivered_bytes_; left > 0;) {
      const std::span room = scratch.first(std::min<std::uint64_t>(left, scratch.size()));
      if (stream_->read(room) < room.size()) throw;
      left -= room.size();
    }
  }

  IoQueue& queue_;
  const std::string path_;
  const Codec& codec_;
  const DecodeOptions options_;
  const std::uint64_t file_bytes_;
  const std::string name_;
  RangeChecker checker_;
  std::deque<std::shared_ptr<Range>> ranges_;
  std::uint64_t next_start_ = 0;
  std::size_t range_bytes_ = 256 * kKiB;
  std::uint64_t stored_bytes_ = 0;  // Of the finished ranges.
  std::uint64_t plain_bytes_ = 0;
  std::uint64_t delivered_bytes_ = 0;
  std::optional<StreamDecoded> stream_;
};

}  // namespace

std::unique_ptr<ByteSource> open_decoded(IoQueue& queue, const std::string& path,
                                         const Codec& codec, const DecodeOptions& options) {
  File file = File::open_input(path);
  const struct stat status = file.status();
  if (options.team && options.team->size() > 1 && path != "-" && S_ISREG(status.st_mode) &&
      static_cast<std::size_t>(status.st_size) > 256 * kKiB) {
    const auto split = std::make_shared<const SplitFile>(SplitFile{
        FileRandomSource(std::move(file)), codec.name == "lzop" ? open_index_of(path) : nullptr});
    if (is_splittable(codec, split->file)) {
      const std::size_t range_bytes =
          kDecodeAheadBytes +
          make_range_decoder(codec, split->file, {options.decoder})->memory_bytes();
      const std::size_t ranges =
          std::min<std::size_t>(options.team->size() + 1, options.memory_bytes / range_bytes);
      if (ranges > 1) {
        return std::make_unique<RangeDecoded>(queue, path, split, codec, options, ranges);
      }
    }
    file = File::open_input(path);
  }
  DecoderOptions decoder = options.decoder;
  if (options.team != nullptr) {
    decoder.threads = options.team->size();
    decoder.threading_bytes = options.memory_bytes;
  }
  return std::make_unique<StreamDecoded>(queue, std::move(file), codec, decoder);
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
