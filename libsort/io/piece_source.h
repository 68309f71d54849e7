// An input as a sequence of pieces, each in a buffer that the reader may keep.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "libsort/base/pages.h"
#include "libsort/io/change_check.h"
#include "libsort/io/io.h"

namespace spillway {

struct PieceLayout {
  std::size_t headroom_bytes = 0;  // Left free before a piece, for the end of the one before it.
  std::size_t piece_bytes = 0;     // The most in one piece.

  [[nodiscard]] std::size_t buffer_bytes() const { return headroom_bytes + piece_bytes; }
};

// Bytes of a file that any one thread may read, while the source goes on past them.
struct FileStretch {
  std::shared_ptr<const File> file;
  std::uint64_t offset = 0;
  std::size_t size = 0;
};

class PieceSource {
 public:
  virtual ~PieceSource() = default;

  // Exchanges `buffer` for one that holds the next piece after its headroom, and returns the size
  // of the piece: 0 at the end. Pieces come to have about `wanted_bytes`.
  virtual std::size_t next(Pages& buffer, std::size_t wanted_bytes) = 0;

  // Before next(): passes over the first bytes of a regular file.
  virtual void skip(std::uint64_t bytes) = 0;

  // True if it is already known that next() would return 0.
  [[nodiscard]] virtual bool at_end() const = 0;

  // In place of next(), for a file in the page cache: passes over a piece and leaves it to the
  // caller to read. Of `wanted_bytes` it keeps back as many as excess() says, given the last few.
  // Slack follows those. At least `least_left_bytes` must follow the piece.
  using Excess = std::function<std::optional<std::size_t>(std::string_view last_bytes)>;
  virtual std::optional<FileStretch> hand_over(std::size_t /*wanted_bytes*/,
                                               std::size_t /*least_left_bytes*/,
                                               const Excess& /*excess*/) {
    return std::nullopt;
  }
};

// Reads a file from its current position, and throws at the end if it has shrunk or changed.
//
// Other processes may share that position, and no byte may reach two readers. So the rest of a
// regular file is first claimed, by moving the position past it in one step. The claim is read at
// explicit offsets, ahead of the caller, and whatever follows it is read as a stream.
class ReadAhead final : public PieceSource {
 public:
  ReadAhead(IoQueue& queue, File file, const PieceLayout& layout, unsigned depth);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  // Gives back the part of the claim that was not delivered.
  ~ReadAhead() override;

  // Before next(): makes the file end there, if it is longer.
  void end_at(std::uint64_t offset);

  std::size_t next(Pages& buffer, std::size_t wanted_bytes) override;
  void skip(std::uint64_t bytes) override;
  [[nodiscard]] bool at_end() const override { return at_end_; }
  std::optional<FileStretch> hand_over(std::size_t wanted_bytes, std::size_t least_left_bytes,
                                       const Excess& excess) override;

 private:
  struct Read {
    explicit Read(IoQueue& queue) : transfer(queue) {}
    Pages buffer;
    std::size_t size = 0;
    Transfer transfer;  // Declared last, so it ends before the buffer is freed.
  };

  void claim_rest();
  std::size_t next_of_claim(Pages& buffer, std::size_t wanted_bytes);
  void start_read(Pages buffer, std::size_t wanted_bytes);

  IoQueue& queue_;
  const std::shared_ptr<const File> file_;
  const ChangeCheck change_check_;
  PieceLayout layout_;
  unsigned depth_;
  // Invariant: delivered_to_ <= requested_to_ <= claimed_to_.
  std::uint64_t delivered_to_ = 0;
  std::uint64_t requested_to_ = 0;
  std::uint64_t claimed_to_ = 0;
  std::uint64_t next_probe_at_ = 0;
  bool ends_with_claim_ = false;
  bool at_end_ = false;
  std::deque<Read> reads_;
};

}  // namespace spillway
