// Cuts a list of inputs into chunks of whole records.
//
// This is the only serial step of collection, so it touches as few bytes as it can: a piece is read
// straight into the chunk's buffer, and only the record that straddles two pieces is copied, into
// the headroom before the second. Long records, small files and headers take a slower way, through
// a buffer that grows. Where a file is in the page cache, it only guesses the cuts, and the threads
// that take the chunks copy and scan them side by side. Each then learns from the one before it on
// which line it starts, and whether that cut fell within quotes. Only then does it scan again.
#pragma once

#include <atomic>
#include <bit>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <spillway/error.h>

#include "libsort/records/chunk_scanner.h"
#include "libsort/records/input_part.h"
#include "libsort/records/text_form.h"

namespace spillway {

// Use it from one thread at a time.
class RecordReader {
 public:
  using Opener = std::function<std::unique_ptr<PieceSource>(std::size_t index_of_path)>;

  // Borrows the paths, `format` and `header`. The format may be filled in after preview().
  // An InputPosition counts the paths from `first_file`.
  RecordReader(std::vector<std::string_view> paths, Opener open, const PieceLayout& layout,
               const InputFormat& format, Header& header, std::size_t first_file = 0);

  // Before all else: says that the opener gives only these parts, one for each path. Borrows them.
  void read_parts(std::vector<const InputPart*> parts) { parts_ = std::move(parts); }

  // The start of the first input that is not empty, which next() will still deliver: at least
  // `bytes`, or all of it.
  std::string_view preview(std::size_t bytes = kPreviewBytes);
  // For a preview that reaches the end of its input.
  [[nodiscard]] std::string_view without_footer(std::string_view input) const;
  // Reads as far as the header of that input, and returns how many of its bytes precede its
  // records.
  std::uint64_t read_header();

  // Before next(): passes over all that lies before the end of a chunk of an earlier reader.
  void skip_to(const InputPosition& position);

  // Refills `chunk` with about `wanted_bytes`, or returns false at the end.
  bool next(Chunk& chunk, std::size_t wanted_bytes);
  // Like next(), but the chunk has yet to be loaded. Returns false, having taken nothing, where
  // only next() can go on.
  bool next_unloaded(Chunk& chunk, std::size_t wanted_bytes);
  // Any thread may call this, and must do so before it waits for anything else.
  void load(Chunk& chunk, IoQueue& queue) const;
  // True if it is already known that next() would return false.
  [[nodiscard]] bool at_end() const { return !source_ && opened_ == paths_.size() && size_ == 0; }

  [[nodiscard]] const InputFormat& format() const { return format_; }
  [[nodiscard]] const RecordFraming& framing() const { return format_.framing; }
  [[nodiscard]] const std::string& input_name() const { return name_; }
  [[nodiscard]] std::size_t opened_inputs() const { return opened_; }

  // Is told before the memory for one record grows to more than an ordinary chunk's.
  void on_long_record(std::function<void(std::size_t bytes)> observer) {
    observer_ = std::move(observer);
  }

 private:
  [[nodiscard]] std::string_view pending() const { return {pending_.data(), size_}; }
  [[nodiscard]] const InputPart* part() const {
    return parts_.empty() ? nullptr : parts_[opened_ - 1];
  }
  bool open_next();
  std::size_t next_piece(Pages& buffer, std::size_t wanted_bytes);
  bool pull(Pages& buffer);
  void append(std::string_view bytes);
  void drop_front(std::size_t size);
  void take_header(Pages& buffer);
  void take_end_mark();
  void take_footer();
  [[nodiscard]] std::size_t start_of_last_lines(std::string_view bytes, std::size_t& lines) const;
  void check_form() const;
  void take_comments(Pages& buffer);

  [[nodiscard]] bool starts_record(std::string_view line) const;
  std::size_t scan(std::string_view bytes);
  void await_loads();
  void join_seam(Chunk& chunk, Chunk::Unread& unread) const;
  void complete_last_record();
  bool join_in_place(Chunk& chunk, std::size_t piece_bytes);
  void deliver(Chunk& chunk, std::string_view bytes, std::size_t whole);
  void describe(Chunk& chunk, std::string_view records);

  const std::vector<std::string_view> paths_;
  const Opener open_;
  const PieceLayout layout_;
  const InputFormat& format_;
  Header& header_;
  const std::size_t first_file_;
  std::vector<const InputPart*> parts_;
  std::function<void(std::size_t)> observer_;

  std::size_t opened_ = 0;
  std::unique_ptr<PieceSource> source_;
  std::string name_;
  std::uint64_t read_bytes_ = 0;  // From that source.
  AppendixFinder find_appendix_;
  bool has_delivered_ = false;
  bool at_comments_ = false;
  bool at_header_ = false;
  // Of the first pending byte:
  std::uint64_t line_ = 1;
  std::uint64_t offset_ = 0;

  Pages pending_;  // What has been read and not delivered. It begins with a record.
  std::size_t size_ = 0;
  ChunkScanner scanner_{format_};
  RowShape last_row_;

  // Set while chunks are being loaded. It stands in for line_, last_row_ and what is pending.
  std::future<Seam> seam_;
  mutable std::atomic<bool> has_long_rest_ = false;  // A seam has more than the headroom.
};

// The position of the first byte of one among `count` files or parts.
inline std::uint64_t first_position(std::uint64_t number, std::size_t count) {
  return std::rotr(number, static_cast<int>(std::bit_width(count)));
}

std::string input_name(std::string_view path);
Error unmatched_start_error(const std::string& name);

}  // namespace spillway
