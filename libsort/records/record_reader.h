// Cuts a list of inputs into chunks of whole records.
//
// This is the only serial step of collection, so it touches as few bytes as it can: a piece is read
// straight into the chunk's buffer, and only the record that straddles two pieces is copied, into
// the headroom before the second. Long records, small files and headers take a slower way, through
// a buffer that grows. Where a file is in the page cache, it only finds the cuts, and the threads
// that take the chunks copy them side by side.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <spillway/error.h>

#include "libsort/io/piece_source.h"
#include "libsort/records/header.h"
#include "libsort/records/input_position.h"
#include "libsort/records/record_mapper.h"
#include "libsort/records/record_scanner.h"
#include "libsort/records/text_form.h"
#include "libsort/records/torn_rows.h"

namespace spillway {

constexpr std::size_t kPreviewBytes = 256 * kKiB;
constexpr std::size_t kMaxHeaderBytes = 16 * kMiB;
constexpr std::size_t kMaxCommentBytes = 1 * kGiB;

struct InputFormat {
  RecordFraming framing;
  std::size_t header_records = 0;  // At the start of every file.
  // Cells can be wrong, so lines are counted; and a byte order mark belongs to the header.
  bool is_table = false;
  bool ends_in_crlf = false;  // Then so does a last record that lacks its terminator.
  std::size_t row_cells = 0;  // In most of the first rows.
  // The leading lines of a file that start with one of these precede even its header.
  std::vector<std::string> comment_prefixes;
  bool keeps_stray_lines = false;  // So do those before the first start of a record.
  LaterComments later_comments = LaterComments::merge;
  std::string appendix_mark;  // If set, a line that starts the part of a file that has no records.
  bool tells_positions = false;  // Chunk::position is needed.
  bool checks_order = false;     // A merge stops at a record that is out of order.

  [[nodiscard]] bool has_comments() const { return !comment_prefixes.empty() || keeps_stray_lines; }
  // Small files share a chunk, unless each one's lines or header must be told apart.
  [[nodiscard]] bool packs_files() const {
    return !is_table && header_records == 0 && !has_comments() && !tells_positions &&
           framing.record_start == nullptr;
  }
};

struct Chunk {
  Pages buffer;
  std::string_view records;  // Each with its terminator. Slack follows.
  InputPosition end;
  std::uint64_t position = 0;  // Of its first byte: the file's number, above the offset in it.
  std::size_t appendix_offset = SIZE_MAX;
  std::optional<FileStretch> unread;  // The last bytes of `records`, until load().

  // For tables, and where the order is checked:
  std::string input_name;
  std::uint64_t first_line = 0;

  void load(IoQueue& queue, const RecordFraming& framing);

  [[nodiscard]] std::uint64_t position_at(std::size_t offset) const {
    return offset < appendix_offset ? position + offset : kInAppendix;
  }
  // The line on which the record at `offset` starts.
  [[nodiscard]] std::uint64_t line_at(std::size_t offset, const RecordFraming& framing) const {
    return first_line + count_byte(records.substr(0, offset), framing.terminator);
  }
  // `error` with the file and the line of the record at `offset`, if it is about a cell.
  [[nodiscard]] Error blame(const Error& error, std::size_t offset,
                            const RecordFraming& framing) const;
};

// Use it from one thread at a time.
class RecordReader {
 public:
  using Opener = std::function<std::unique_ptr<PieceSource>(std::size_t index_of_path)>;

  // Borrows the paths, `format` and `header`. The format may be filled in after preview().
  // An InputPosition counts the paths from `first_file`.
  RecordReader(std::vector<std::string_view> paths, Opener open, const PieceLayout& layout,
               const InputFormat& format, Header& header, std::size_t first_file = 0);

  // The start of the first input that is not empty, which next() will still deliver: at least
  // `bytes`, or all of it.
  std::string_view preview(std::size_t bytes = kPreviewBytes);
  // Reads as far as the header of that input.
  void read_header();

  // Before next(): passes over all that lies before the end of a chunk of an earlier reader.
  void skip_to(const InputPosition& position);

  // Refills `chunk` with about `wanted_bytes`, or returns false at the end.
  bool next(Chunk& chunk, std::size_t wanted_bytes);
  // Like next(), but the chunk has yet to be loaded. Returns false, having taken nothing, where
  // only next() can go on.
  bool next_unloaded(Chunk& chunk, std::size_t wanted_bytes);
  // True if it is already known that next() would return false.
  [[nodiscard]] bool at_end() const { return !source_ && opened_ == paths_.size() && size_ == 0; }

  [[nodiscard]] const InputFormat& format() const { return format_; }
  [[nodiscard]] const RecordFraming& framing() const { return format_.framing; }
  [[nodiscard]] const std::string& input_name() const { return name_; }

  // Is told before the memory for one record grows to more than an ordinary chunk's.
  void on_long_record(std::function<void(std::size_t bytes)> observer) {
    observer_ = std::move(observer);
  }

 private:
  [[nodiscard]] std::string_view pending() const { return {pending_.data(), size_}; }
  bool open_next();
  std::size_t next_piece(Pages& buffer, std::size_t wanted_bytes);
  bool pull(Pages& buffer);
  void append(std::string_view bytes);
  void drop_front(std::size_t size);
  void take_header(Pages& buffer);
  void find_appendix(Chunk& chunk);
  void check_form() const;
  void take_comments(Pages& buffer);
  [[nodiscard]] bool is_comment(std::string_view line) const;
  [[nodiscard]] bool starts_record(std::string_view line) const;
  std::size_t scan(std::string_view bytes);
  void refuse_torn_row(std::string_view records);
  void complete_last_record();
  bool join_in_place(Chunk& chunk, std::size_t piece_bytes);
  void deliver(Chunk& chunk, std::string_view bytes, std::size_t whole);
  [[nodiscard]] Error unclosed_quote(std::string_view bytes, std::size_t at) const;

  const std::vector<std::string_view> paths_;
  const Opener open_;
  const PieceLayout layout_;
  const InputFormat& format_;
  Header& header_;
  const std::size_t first_file_;
  std::function<void(std::size_t)> observer_;

  std::size_t opened_ = 0;
  std::unique_ptr<PieceSource> source_;
  std::string name_;
  std::uint64_t read_bytes_ = 0;        // From that source.
  std::optional<bool> is_in_appendix_;  // Unknown after a skip.
  bool at_comments_ = false;
  bool at_header_ = false;
  // Of the first pending byte:
  std::uint64_t line_ = 1;
  std::uint64_t offset_ = 0;

  Pages pending_;  // What has been read and not delivered. It begins with a record.
  std::size_t size_ = 0;
  RecordScanner scanner_;
  std::optional<TornRowFinder> torn_rows_;
};

std::string input_name(std::string_view path);
Error unmatched_start_error(const std::string& name);

}  // namespace spillway
