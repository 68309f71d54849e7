// Adapters that make a ByteSource of something else. Each borrows what it is given
// by reference.
#pragma once

#include <algorithm>

#include <spillway/codec_split.h>

#include "libsort/base/stage_time.h"

namespace spillway {

// The bytes [begin, end) of a file, as far as it has them.
class SliceSource final : public ByteSource {
 public:
  explicit SliceSource(const RandomSource& file, std::uint64_t begin = 0,
                       std::uint64_t end = UINT64_MAX)
      : file_(&file), end_(std::min(end, file.size())), next_(std::min(begin, end_)) {}

  std::size_t read(std::span<char> room) override {
    room = room.first(std::min<std::uint64_t>(room.size(), end_ - next_));
    if (!room.empty()) file_->read_at(next_, room);
    next_ += room.size();
    return room.size();
  }
  [[nodiscard]] std::string_view name() const override { return file_->name(); }

 private:
  const RandomSource* file_;
  std::uint64_t end_;
  std::uint64_t next_;
};

// What a Decoder or a RangeDecoder yields.
template <typename AnyDecoder>
class DecodedSource final : public ByteSource {
 public:
  DecodedSource(AnyDecoder& decoder, std::string name)
      : decoder_(&decoder), name_(std::move(name)) {}

  std::size_t read(std::span<char> room) override {
    const StageTime timed(SortStage::input_codec);
    const std::size_t count = ended_ ? 0 : decoder_->read(room);
    ended_ = count < room.size();
    return count;
  }
  [[nodiscard]] std::string_view name() const override { return name_; }

 private:
  AnyDecoder* decoder_;
  std::string name_;
  bool ended_ = false;
};

// A source whose first bytes can be looked at before they are read. `source` must fall short only
// at its end, and then so does this one.
class PeekedSource final : public ByteSource {
 public:
  PeekedSource(ByteSource& source, std::size_t head_bytes)
      : source_(&source), head_(head_bytes, '\0') {
    head_.resize(source.read(head_));
    has_more_ = head_.size() == head_bytes;
  }
  PeekedSource(std::shared_ptr<ByteSource> source, std::size_t head_bytes)
      : PeekedSource(*source, head_bytes) {
    owner_ = std::move(source);
  }

  [[nodiscard]] std::string_view head() const { return head_; }

  std::size_t read(std::span<char> room) override {
    const std::size_t count = head_.copy(room.data(), room.size(), next_);
    next_ += count;
    return has_more_ && count < room.size() ? count + source_->read(room.subspan(count)) : count;
  }
  [[nodiscard]] std::string_view name() const override { return source_->name(); }

 private:
  ByteSource* source_;
  std::shared_ptr<ByteSource> owner_;
  std::string head_;
  std::size_t next_ = 0;  // In the head.
  bool has_more_ = false;
};

// Decodes a source, and keeps it alive.
class DecodingSource final : public ByteSource {
 public:
  DecodingSource(std::shared_ptr<ByteSource> source, std::unique_ptr<Decoder> decoder)
      : source_(std::move(source)), decoder_(std::move(decoder)) {
    decoder_->reset(*source_);
  }

  std::size_t read(std::span<char> room) override {
    const StageTime timed(SortStage::input_codec);
    return decoder_->read(room);
  }
  [[nodiscard]] std::string_view name() const override { return source_->name(); }

 private:
  std::shared_ptr<ByteSource> source_;
  std::unique_ptr<Decoder> decoder_;
};

}  // namespace spillway
