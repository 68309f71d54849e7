// Compresses one stream on all of a team's threads, a piece each, and passes the pieces on in
// order.
#pragma once

#include <deque>

#include "libsort/base/pages.h"
#include "libsort/base/team.h"
#include "libsort/io/codec_files.h"
#include "libsort/io/file_sink.h"

namespace spillway {

// Only member 0 calls it.
class ParallelEncoder final : public ByteSink {
 public:
  // Borrows `team` and `sink`, which is empty. It holds at most `most_pieces`, each with an
  // encoder.
  ParallelEncoder(Team& team, const OutputCodec& codec, FileSink& sink,
                  std::size_t most_pieces = SIZE_MAX);

  void write(std::string_view plain) override;
  // Completes the stream.
  void finish();
  // After finish(): starts another stream, with the memory of the last.
  void begin(FileSink& sink);

 private:
  struct Piece;

  void start_filled();
  void pass_on_oldest();

  Team& team_;
  const OutputCodec codec_;
  FileSink* sink_ = nullptr;
  const std::size_t most_pieces_;
  const std::unique_ptr<PieceEncoder> framer_;  // For the header and the trailer.
  ByteSink* content_checksum_ = nullptr;
  std::shared_ptr<Piece> filling_;
  std::deque<std::shared_ptr<Piece>> started_;
  std::vector<std::shared_ptr<Piece>> spare_;
  PieceSummary passed_on_;
};

}  // namespace spillway
