// The base of every Decoder. A format supplies step(); this class makes reads of any size from it.
#pragma once

#include "input.h"

namespace spillway::codecs {

class StreamDecoder : public Decoder {
 public:
  using BlockVisitor = std::function<void(const StoredBlock&)>;

  explicit StreamDecoder(const DecoderOptions& options);

  void reset(ByteSource& source, std::uint64_t offset) final;
  std::size_t read(std::span<char> room) final;

  // Borrows `visit`.
  void visit_blocks(const BlockVisitor& visit) { visit_ = &visit; }

 protected:
  static constexpr std::size_t least_window_bytes = 256 << 10;
  static constexpr std::size_t most_window_bytes = std::size_t{1} << 31;

  // Forgets the stream in hand.
  virtual void restart() = 0;
  // Makes some progress. It either writes to the front of `room`, which is never empty, and
  // shrinks it, or calls deliver() once, or yields nothing. Returns false at the end.
  virtual bool step(std::span<char>& room) = 0;

  // Where to decode a block: straight into `room` if it fits, else into a buffer.
  std::span<char> space_for(std::size_t plain_bytes, std::span<char> room);
  // `plain` is the front of `room`, or else stays valid until the next step.
  void deliver(std::span<const char> plain, std::span<char>& room);

  // Reports a block that began at `offset` and ends where the input stands.
  void end_block(std::uint64_t offset, std::uint64_t plain_bytes) const;

  [[nodiscard]] std::size_t max_window_bytes() const { return max_window_bytes_; }
  void require_window(std::uint64_t bytes) const;
  [[noreturn]] void fail_window(std::string_view need, std::uint64_t window_bytes) const;
  // The most memory for a format that holds one whole block, both stored and plain.
  [[nodiscard]] std::size_t whole_block_memory_bytes() const;
  // No block codec here grows `plain_bytes` to more than this.
  static std::uint64_t most_stored_bytes(std::uint64_t plain_bytes) {
    return plain_bytes + plain_bytes / 6 + 128;
  }

  Input input;
  // Cleared during work that may throw: reading on could skip the damage and end cleanly.
  bool usable = false;

 private:
  std::size_t max_window_bytes_;
  std::string window_remedy_;
  const BlockVisitor* visit_ = nullptr;
  Buffer<> block_;
  std::string_view pending_;  // Delivered, but not yet read.
};

}  // namespace spillway::codecs
