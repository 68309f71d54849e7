#include "libsort/engine/merge/file_input.h"

#include "libsort/engine/merge/file_source.h"

namespace spillway {
namespace {

class WholeFileSource final : public FileSource {
 public:
  WholeFileSource(const Schema& schema, std::shared_ptr<RecordReader> reader, Meter& meter,
                  std::size_t window_bytes, std::size_t step_bytes,
                  std::unique_ptr<RecordMapper> mapper)
      : FileSource(schema, reader->format(), window_bytes, std::move(mapper)),
        reader_(std::move(reader)),
        step_bytes_(step_bytes) {
    restart(&meter);
  }

  Extent seek(const Slice& /*slice*/) override { return {}; }

 private:
  bool read(Chunk& chunk) override { return reader_->next(chunk, step_bytes_); }

  std::shared_ptr<RecordReader> reader_;
  const std::size_t step_bytes_;
};

}  // namespace

std::unique_ptr<Source> FileInput::open(Workspace& /*workspace*/,
                                        const SourceOptions& options) const {
  return std::make_unique<WholeFileSource>(schema_, open_(), meter_, options.window_bytes,
                                           load().pipes > 0 ? kPipeStepBytes : SIZE_MAX,
                                           make_mapper_ ? make_mapper_() : nullptr);
}

}  // namespace spillway
