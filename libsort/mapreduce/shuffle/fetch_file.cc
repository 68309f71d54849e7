#include "libsort/io/byte_sources.h"
#include "libsort/io/codec_files.h"
#include "libsort/mapreduce/shuffle/fetch.h"

namespace spillway::mapreduce {
namespace {

class FileFetch final : public Fetch {
 public:
  explicit FileFetch(const FetchRequest& request)
      : file_(File::open_input(request.location)),
        segment_(find_segment(request)),
        stored_(file_, segment_.offset, segment_.end()) {}

  [[nodiscard]] IFileSegment segment() const override { return segment_; }
  std::size_t read(std::span<char> room) override { return stored_.read(room); }
  [[nodiscard]] std::string_view name() const override { return file_.name(); }

 private:
  [[nodiscard]] IFileSegment find_segment(const FetchRequest& request) const {
    const FileRandomSource index_file(File::open_input(request.location + ".index"));
    const auto [found, partitions] = find_ifile_segment(index_file, file_, request.partition);
    if (found) return *found;
    throw FetchError("its partitions are 0 to " + std::to_string(partitions - 1), "WRONG_REDUCE");
  }

  const FileRandomSource file_;
  const IFileSegment segment_;
  SliceSource stored_;
};

}  // namespace

std::unique_ptr<Fetch> fetch_file(const FetchRequest& request) {
  return std::make_unique<FileFetch>(request);
}

}  // namespace spillway::mapreduce
