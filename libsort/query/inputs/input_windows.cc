#include "libsort/query/inputs/input_windows.h"

#include <unistd.h>

#include "libsort/base/errors.h"
#include "libsort/io/codec_traits.h"
#include "libsort/records/record_reader.h"

namespace spillway {
namespace {

// For all files together. Only reading finds where a frame ends, and this must not become a pass.
constexpr std::size_t kMostSearchedBytes = 16 * kMiB;

std::uint64_t window_of(const InputFile& input, std::size_t searched_bytes) {
  if (input.peeked) {
    ViewSource head(input.peeked->head(), input.path);
    return largest_window_bytes(*input.codec, head);
  }
  if (!input.size_bytes) return 0;
  File file = input.open();
  const std::uint64_t start = std::max<off_t>(lseek(file.fd(), 0, SEEK_CUR), 0);
  const FileRandomSource whole(std::move(file));
  SliceSource head(whole, start, start + searched_bytes);
  return largest_window_bytes(*input.codec, head);
}

class AdvisingSource final : public ByteSource {
 public:
  AdvisingSource(std::shared_ptr<ByteSource> decoded, const Codec& codec, const Plan& plan,
                 std::size_t budget_share)
      : decoded_(std::move(decoded)), codec_(codec), plan_(plan), budget_share_(budget_share) {}

  [[nodiscard]] std::string_view name() const override { return decoded_->name(); }

  std::size_t read(std::span<char> room) override {
    try {
      return decoded_->read(room);
    } catch (const WindowError& error) {
      const std::size_t bytes =
          memory_for_window(plan_, codec_, error.window_bytes(), budget_share_);
      throw error.with_suffix((" to " + in_mebibytes(bytes)));
    }
  }

 private:
  const std::shared_ptr<ByteSource> decoded_;
  const Codec& codec_;
  const Plan& plan_;
  const std::size_t budget_share_;
};

}  // namespace

WindowDemand find_largest_window(std::span<const InputFile> files) {
  WindowDemand largest;
  for (const InputFile& file : files) {
    if (!may_have_long_window(file.codec)) continue;
    const std::uint64_t bytes = window_of(file, std::max(kMostSearchedBytes / files.size(), kKiB));
    if (bytes > largest.bytes) largest = {bytes, file.codec, input_name(std::string(file.path))};
  }
  return largest;
}

std::size_t memory_for_window(const Plan& plan, const Codec& codec, std::uint64_t window_bytes,
                              std::size_t budget_share) {
  return plan.reserved_bytes() +
         budget_share * make_decoder(codec, {std::bit_ceil(window_bytes)})->memory_bytes();
}

std::shared_ptr<ByteSource> with_budget_advice(std::shared_ptr<ByteSource> decoded,
                                               const Codec& codec, const Plan& plan,
                                               std::size_t budget_share) {
  return std::make_shared<AdvisingSource>(std::move(decoded), codec, plan, budget_share);
}

}  // namespace spillway
