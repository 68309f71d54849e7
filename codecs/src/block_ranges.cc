#include "block_ranges.h"

#include <algorithm>

#include "factories.h"
#include "splittable_decoder.h"

namespace spillway {
namespace codecs {
namespace {

class PlainRanges final : public BlockRanges {
 public:
  explicit PlainRanges(const RandomSource& file) : file_(file) {}

  void seek(std::uint64_t start, std::uint64_t end) override {
    start_ = next_ = std::min(start, file_.size());
    end_ = std::clamp(end, start_, file_.size());
  }

  std::size_t read(std::span<char> room) override {
    const std::size_t count = std::min<std::uint64_t>(room.size(), end_ - next_);
    if (count > 0) file_.read_at(next_, room.first(count));
    next_ += count;
    return count;
  }

  RangeSummary summary() const override {
    if (start_ > 0 && start_ == end_) return {};
    return {.first_bit = start_ * 8,
            .next_bit = end_ == file_.size() ? RangeSummary::end_of_file : end_ * 8};
  }

  std::size_t memory_bytes() const override { return sizeof *this; }
  void lift_end() override { end_ = file_.size(); }

 private:
  const RandomSource& file_;
  std::uint64_t start_ = 0;
  std::uint64_t next_ = 0;
  std::uint64_t end_ = 0;
};

class UnsplitRanges final : public BlockRanges {
 public:
  UnsplitRanges(const RandomSource& file, std::unique_ptr<Decoder> decoder)
      : file_(file), cursor_(file, 0), decoder_(std::move(decoder)) {}

  void seek(std::uint64_t start, std::uint64_t end) override {
    owns_file_ = owns_file_start(file_, start, end);
    cursor_ = FileCursor(file_, 0);
    decoder_->reset(cursor_);
  }

  std::size_t read(std::span<char> room) override { return owns_file_ ? decoder_->read(room) : 0; }

  RangeSummary summary() const override {
    return {.next_bit = owns_file_ ? RangeSummary::end_of_file : 0};
  }

  std::size_t memory_bytes() const override { return decoder_->memory_bytes(); }
  void lift_end() override {}

 private:
  const RandomSource& file_;
  FileCursor cursor_;
  std::unique_ptr<Decoder> decoder_;
  bool owns_file_ = false;
};

class SplitRanges final : public BlockRanges {
 public:
  SplitRanges(const RandomSource& file, std::unique_ptr<SplittableDecoder> decoder)
      : file_(file), decoder_(std::move(decoder)) {}

  void seek(std::uint64_t start, std::uint64_t end) override {
    has_bytes_ = start < std::min(end, file_.size()) || owns_file_start(file_, start, end);
    if (has_bytes_) decoder_->seek(file_, start, end);
  }

  std::size_t read(std::span<char> room) override { return has_bytes_ ? decoder_->read(room) : 0; }

  RangeSummary summary() const override {
    return has_bytes_ ? decoder_->summary() : RangeSummary{};
  }

  std::size_t memory_bytes() const override { return decoder_->memory_bytes(); }
  void lift_end() override { decoder_->lift_end(); }

 private:
  const RandomSource& file_;
  std::unique_ptr<SplittableDecoder> decoder_;
  bool has_bytes_ = false;
};

bool is_plain(const Codec& codec) { return codec.id == 0; }

std::unique_ptr<SplittableDecoder> make_splitter(const Codec& codec, const RandomSource& file,
                                                 const RangeOptions& options) {
  const auto splitter = factories_of(codec).splitter;
  return splitter != nullptr ? splitter(file, options) : nullptr;
}

}  // namespace

std::unique_ptr<BlockRanges> make_block_ranges(const Codec& codec, const RandomSource& file,
                                               const RangeOptions& options) {
  if (is_plain(codec)) return std::make_unique<PlainRanges>(file);
  if (auto splitter = make_splitter(codec, file, options)) {
    return std::make_unique<SplitRanges>(file, std::move(splitter));
  }
  return std::make_unique<UnsplitRanges>(file, make_decoder(codec, options.decoder));
}

}  // namespace codecs

bool is_splittable(const Codec& codec, const RandomSource& file) {
  return codecs::is_plain(codec) || codecs::make_splitter(codec, file, {}) != nullptr;
}

std::unique_ptr<RangeDecoder> make_range_decoder(const Codec& codec, const RandomSource& file,
                                                 const RangeOptions& options) {
  return codecs::make_block_ranges(codec, file, options);
}

}  // namespace spillway
