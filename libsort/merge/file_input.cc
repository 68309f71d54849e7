#include "libsort/merge/file_input.h"

namespace spillway {
namespace {

class FileSource final : public Source {
 public:
  FileSource(const Schema& schema, std::shared_ptr<RecordReader> reader, Meter& meter, std::size_t window_bytes)
      : schema_(schema),
        reader_(std::move(reader)),
        meter_(meter),
        scanner_(reader_->framing()),
        window_(schema, window_bytes) {}

  Extent seek(const Slice& /*slice*/) override { return {}; }

  Batch next() override {
    if (next_ == count_ && !find_records()) return {};
    const std::size_t first = next_;
    const std::size_t terminator_bytes = reader_->framing().terminator_bytes();
    BatchBuffer& buffer = window_.begin();
    for (; next_ < count_ && !window_.is_full(buffer); ++next_) {
      const std::size_t size = bounds_[next_ + 1] - bounds_[next_] - terminator_bytes;
      char* const out = buffer.append(size + schema_.trailer_bytes);
      copy_with_slack(out, chunk_.records.data() + bounds_[next_], size);
      if (schema_.trailer_bytes != 0) store<std::uint64_t>(out + size, 1);
    }
    try {
      return window_.seal();
    } catch (const Error& error) {
      throw chunk_.blame(error, bounds_[first + buffer.failed_at()], reader_->framing());
    }
  }

 private:
  bool find_records() {
    bounds_[0] = bounds_[count_];
    next_ = 0;
    while ((count_ = scanner_.next_ends(chunk_.records, std::span(bounds_).subspan(1))) == 0) {
      chunk_.records = {};
      if (!reader_->next(chunk_, SIZE_MAX)) return false;
      meter_.input_bytes += chunk_.records.size();
      scanner_ = RecordScanner(reader_->framing());
      bounds_[0] = 0;
    }
    meter_.input_records += count_;
    return true;
  }

  const Schema& schema_;
  std::shared_ptr<RecordReader> reader_;
  Meter& meter_;
  Chunk chunk_;
  RecordScanner scanner_;
  std::array<std::uint32_t, 1024> bounds_{};  // Of records found in the chunk.
  std::size_t count_ = 0;
  std::size_t next_ = 0;
  Window window_;
};

}  // namespace

std::unique_ptr<Source> FileInput::open(Workspace& /*workspace*/, const SourceOptions& options) const {
  return std::make_unique<FileSource>(schema_, open_(), meter_, options.window_bytes);
}

}  // namespace spillway
