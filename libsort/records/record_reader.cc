#include "libsort/records/record_reader.h"

#include "libsort/base/byte_order_mark.h"
#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/records/schema.h"

#include <bit>

namespace spillway {
namespace {

constexpr std::size_t kMaxQuotedBytes = 128 * kMiB;

std::string at_line(const std::string& name, std::uint64_t line) {
  return name + ", line " + std::to_string(line);
}

}  // namespace

std::string input_name(std::string_view path) {
  return path == "-" ? "standard input" : in_quotes(path);
}

Error unmatched_start_error(const std::string& name) {
  return {ErrorCode::invalid_argument, "--record-start matches none of the first lines of " + name +
                                           "; it takes the syntax of RE2, as in '^\\d{4}-'"};
}

Error Chunk::blame(const Error& error, std::size_t offset, const RecordFraming& framing) const {
  if (error.code() != ErrorCode::bad_input) return error;
  return {error.code(), at_line(input_name, line_at(offset, framing)) + ", " + error.what()};
}

void Chunk::load(IoQueue& queue, const RecordFraming& framing) {
  const auto [file, offset, size] = *std::exchange(unread, std::nullopt);
  char* const into = buffer.data() + (records.end() - buffer.data()) - size;
  const std::size_t read_bytes = read_fully(queue, *file, {into, size}, offset);
  if (read_bytes < size) throw shrank_error(*file, offset + read_bytes);
  if (framing.record_bytes == 0 && records.back() != framing.terminator) {
    throw Error(ErrorCode::io, file->name() + " changed while it was being read, at offset " +
                                   std::to_string(offset + size) +
                                   "; try again once it is complete");
  }
}

RecordReader::RecordReader(std::vector<std::string_view> paths, Opener open,
                           const PieceLayout& layout, const InputFormat& format, Header& header,
                           std::size_t first_file)
    : paths_(std::move(paths)),
      open_(std::move(open)),
      layout_(layout),
      format_(format),
      header_(header),
      first_file_(first_file),
      scanner_(format.framing) {}

std::string_view RecordReader::preview(std::size_t bytes) {
  Pages buffer;
  while (source_ || open_next()) {
    if (at_comments_) take_comments(buffer);
    while (size_ < bytes && pull(buffer)) {
    }
    if (size_ > 0) break;
    source_.reset();
  }
  return pending();
}

void RecordReader::read_header() {
  Pages buffer;
  if (size_ == 0) preview();
  if (source_ && at_header_) take_header(buffer);
}

void RecordReader::skip_to(const InputPosition& position) {
  if (position.file < first_file_ || (position.file == first_file_ && position.offset == 0)) return;
  const std::size_t file = std::min<std::uint64_t>(position.file - first_file_, paths_.size());
  if (format_.has_comments()) {
    for (Pages buffer; opened_ <= file && open_next(); take_comments(buffer)) size_ = 0;
  }
  source_.reset();
  size_ = 0;
  opened_ = file;
  if (position.offset == 0 || !open_next()) return;
  source_->skip(position.offset);
  offset_ = read_bytes_ = position.offset;
  at_comments_ = at_header_ = false;
  is_in_appendix_.reset();
  line_ = position.line;
}

bool RecordReader::next(Chunk& chunk, std::size_t wanted_bytes) {
  const bool packs = format_.packs_files();
  while (source_ || open_next()) {
    if (at_header_) take_header(chunk.buffer);
    const std::size_t size = next_piece(chunk.buffer, wanted_bytes);
    const bool ended = size == 0 || source_->at_end();
    if (!ended && join_in_place(chunk, size)) return true;

    if (size > 0) append({chunk.buffer.data() + layout_.headroom_bytes, size});
    if (ended) {
      complete_last_record();
      source_.reset();
    }
    const bool ends_lines = ended && format_.framing.record_start != nullptr;
    const std::size_t whole = ends_lines ? size_ : scan(pending());
    if (whole > 0 && (!ended || !packs || whole >= wanted_bytes / 2)) {
      chunk.buffer.swap(pending_);
      deliver(chunk, {chunk.buffer.data(), size_}, whole);
      return true;
    }
  }
  if (size_ == 0) return false;
  chunk.buffer.swap(pending_);
  deliver(chunk, {chunk.buffer.data(), size_}, size_);
  return true;
}

bool RecordReader::next_unloaded(Chunk& chunk, std::size_t wanted_bytes) {
  const RecordFraming& framing = format_.framing;
  // A table's quotes and line numbers depend on all that came before.
  if (!source_ || at_header_ || format_.is_table || framing.csv_separator ||
      framing.record_start != nullptr || size_ > layout_.headroom_bytes)
    return false;
  wanted_bytes = std::min(wanted_bytes, layout_.piece_bytes);
  chunk.unread = source_->hand_over(wanted_bytes, [&](std::string_view last) {
    const std::size_t excess = framing.record_bytes != 0
                                   ? (size_ + wanted_bytes) % framing.record_bytes
                                   : last.size() - (last.rfind(framing.terminator) + 1);
    return excess < last.size() ? std::optional(excess) : std::nullopt;
  });
  if (!chunk.unread) return false;
  read_bytes_ += chunk.unread->size;
  chunk.buffer.resize(layout_.buffer_bytes());
  char* const begin = chunk.buffer.data() + layout_.headroom_bytes - size_;
  const std::string_view bytes(begin, pending().copy(begin, size_) + chunk.unread->size);
  deliver(chunk, bytes, bytes.size());
  return true;
}

bool RecordReader::join_in_place(Chunk& chunk, std::size_t piece_bytes) {
  if (size_ > layout_.headroom_bytes) return false;
  char* const begin = chunk.buffer.data() + layout_.headroom_bytes - size_;
  pending().copy(begin, size_);
  const std::string_view bytes(begin, size_ + piece_bytes);
  const std::size_t whole = scan(bytes);
  if (whole > 0) deliver(chunk, bytes, whole);
  return whole > 0;
}

void RecordReader::deliver(Chunk& chunk, std::string_view bytes, std::size_t whole) {
  chunk.records = bytes.substr(0, whole);
  if (format_.framing.csv_separator) refuse_torn_row(chunk.records);
  if (format_.is_table || format_.checks_order) {
    chunk.input_name = name_;
    chunk.first_line = line_;
    line_ += count_byte(chunk.records, format_.framing.terminator);
  }
  size_ = 0;
  append(bytes.substr(whole));
  chunk.position =
      std::rotr(std::uint64_t{opened_ - 1}, static_cast<int>(std::bit_width(paths_.size()))) |
      offset_;
  if (!format_.appendix_mark.empty()) find_appendix(chunk);
  offset_ += whole;
  const std::size_t next_file = first_file_ + opened_;
  chunk.end =
      source_ ? InputPosition{next_file - 1, read_bytes_ - size_, line_} : InputPosition{next_file};
  scanner_ = RecordScanner(format_.framing);
}

// The appendices of several files become one, so all marks but the first are blanked.
void RecordReader::find_appendix(Chunk& chunk) {
  const std::string_view records = chunk.records;
  const std::string& mark = format_.appendix_mark;
  const char terminator = format_.framing.terminator;
  if (!is_in_appendix_) {  // Only records have tabs.
    const std::string_view line = trim(records.substr(0, records.find(terminator)));
    is_in_appendix_ = !line.empty() && !line.starts_with('#') && line.find('\t') == line.npos;
    header_.has_appendix |= *is_in_appendix_;
  }
  chunk.appendix_offset = *is_in_appendix_ ? 0 : SIZE_MAX;
  for (std::size_t at = 0; !*is_in_appendix_ && (at = records.find(mark, at)) != records.npos;
       ++at) {
    if (at > 0 && records[at - 1] != terminator) continue;
    is_in_appendix_ = true;
    chunk.appendix_offset = at;
    if (!std::exchange(header_.has_appendix, true)) return;
    std::fill_n(chunk.buffer.data() + (records.data() - chunk.buffer.data()) + at, mark.size(),
                ' ');
    ++chunk.appendix_offset;
  }
}

bool RecordReader::open_next() {
  if (opened_ == paths_.size()) return false;
  name_ = spillway::input_name(paths_[opened_]);
  source_ = open_(opened_++);
  offset_ = read_bytes_ = 0;
  is_in_appendix_ = false;
  at_comments_ = format_.has_comments();
  at_header_ = true;
  torn_rows_.reset();
  line_ = 1;
  return true;
}

std::size_t RecordReader::next_piece(Pages& buffer, std::size_t wanted_bytes) {
  const std::size_t size = source_->next(buffer, wanted_bytes);
  read_bytes_ += size;
  return size;
}

bool RecordReader::pull(Pages& buffer) {
  const std::size_t size = next_piece(buffer, kPreviewBytes);
  if (size > 0) append({buffer.data() + layout_.headroom_bytes, size});
  return size > 0;
}

void RecordReader::append(std::string_view bytes) {
  const std::size_t size = size_ + bytes.size();
  if (size_ > kMaxRecordBytes) throw long_record_error(name_);
  if (observer_ && size > 2 * layout_.piece_bytes) observer_(size);
  pending_.grow_to(size);
  size_ += bytes.copy(pending_.data() + size_, bytes.size());
}

void RecordReader::drop_front(std::size_t size) {
  line_ += count_byte(pending().substr(0, size), format_.framing.terminator);
  offset_ += size;
  size_ -= size;
  std::memmove(pending_.data(), pending_.data() + size, size_);
}

bool RecordReader::is_comment(std::string_view line) const {
  consume(line, kByteOrderMark);
  if (!format_.appendix_mark.empty() && trim(line) == format_.appendix_mark) return false;
  return std::ranges::any_of(format_.comment_prefixes,
                             [&](const std::string& prefix) { return line.starts_with(prefix); });
}

bool RecordReader::starts_record(std::string_view line) const {
  consume(line, kByteOrderMark);
  return format_.framing.record_start->matches(line.substr(0, line.find('\r')));
}

// Blank lines among them count as comments too.
void RecordReader::take_comments(Pages& buffer) {
  at_comments_ = false;
  bool has_more = pull(buffer);
  char terminator = format_.framing.terminator;
  if (terminator == '\n' && find_line_end(pending()) == '\r') terminator = '\r';
  std::string comments;
  std::size_t found_bytes = 0;  // Of those that are still pending.
  std::size_t stray_bytes = 0;
  const auto keep_found = [&] {
    comments += pending().substr(0, found_bytes);
    if (found_bytes > 0) drop_front(std::exchange(found_bytes, 0));
    if (comments.size() <= kMaxCommentBytes) return;
    throw Error(ErrorCode::limit, "the leading comments of " + name_ + " are over the limit of " +
                                      in_mebibytes(kMaxCommentBytes) + "; check --comment");
  };
  for (std::size_t next = 0; next < size_ || has_more;) {
    const std::size_t end = pending().find(terminator, next);
    if (end == std::string_view::npos && has_more) {
      next -= found_bytes;
      keep_found();
      has_more = pull(buffer);
      continue;
    }
    const std::string_view line = pending().substr(next, end - next);
    next = std::min(next + line.size() + 1, size_);
    if (is_comment(line)) {
      found_bytes = next;
    } else if (format_.keeps_stray_lines && !starts_record(line)) {
      found_bytes = next;
      stray_bytes += trim(line).size();
      if (stray_bytes > kPreviewBytes) break;
    } else if (!trim(line).empty() || next - found_bytes > kPreviewBytes) {
      break;
    }
  }
  keep_found();
  if (stray_bytes > (size_ == 0 ? 0 : kPreviewBytes)) throw unmatched_start_error(name_);
  if (comments.empty() && size_ == 0) return;
  if (!comments.empty() && !comments.ends_with(terminator)) comments += terminator;
  header_.add_comments(std::move(comments), terminator, format_.later_comments, name_);
}

void RecordReader::take_header(Pages& buffer) {
  if (at_comments_) take_comments(buffer);
  at_header_ = false;
  if (!format_.is_table && format_.header_records == 0) return;
  while (size_ < kByteOrderMark.size() && pull(buffer)) {
  }
  if (size_ == 0) return;
  check_form();
  std::string text;
  if (format_.is_table && pending().starts_with(kByteOrderMark)) {
    text = kByteOrderMark;
    drop_front(text.size());
  }

  RecordFraming by_lines = format_.framing;
  by_lines.record_start = nullptr;
  RecordScanner scanner(by_lines);
  std::array<std::uint32_t, 256> ends;
  std::size_t size = 0;
  bool ended = false;
  for (std::size_t missing = format_.header_records; missing > 0;) {
    const std::size_t count = std::min(scanner.next_ends(pending(), ends), missing);
    missing -= count;
    if (count > 0) {
      size = ends[count - 1];
    } else if (ended) {
      break;
    } else if (size_ > kMaxHeaderBytes) {
      throw Error(ErrorCode::limit, "the header of " + name_ + " is longer than the limit of " +
                                        in_mebibytes(kMaxHeaderBytes) +
                                        "; check --header, and look for an unclosed quote");
    } else if (!pull(buffer)) {
      ended = true;
      scanner_ = RecordScanner(format_.framing);
      complete_last_record();
    }
  }
  text += pending().substr(0, size);
  drop_front(size);
  scanner_ = RecordScanner(format_.framing);
  header_.add_rows(text, name_);
}

void RecordReader::check_form() const {
  const char terminator = format_.framing.terminator;
  if (format_.framing.record_bytes != 0 || terminator == '\0') return;
  refuse_wide_text(pending(), name_, format_.is_table);
  if (!format_.is_table || !header_.origin()) return;
  const char line_end = find_line_end(pending());
  if (line_end == '\0' || line_end == terminator) return;
  throw Error(ErrorCode::bad_input, "the lines of " + name_ + " end in " +
                                        (line_end == '\r' ? "CR" : "LF") + ", unlike those of " +
                                        *header_.origin() + "; save both in the same way");
}

std::size_t RecordReader::scan(std::string_view bytes) {
  const std::size_t whole = scanner_.whole_records(bytes);
  if (const auto quote = scanner_.runaway_quote()) throw unclosed_quote(bytes, *quote);
  if (const auto quote = scanner_.open_quote(); quote && bytes.size() - *quote > kMaxQuotedBytes) {
    throw unclosed_quote(bytes, *quote);
  }
  return whole;
}

void RecordReader::refuse_torn_row(std::string_view records) {
  if (!torn_rows_) torn_rows_.emplace(format_.framing, format_.row_cells);
  const std::optional<std::size_t> offset = torn_rows_->find(records, scanner_);
  if (!offset) return;
  const char terminator = format_.framing.terminator;
  const std::string_view rest = records.substr(*offset);
  throw Error(ErrorCode::bad_input,
              at_line(name_, line_ + count_byte(records.substr(0, *offset), terminator)) + ": " +
                  in_quotes(trim(rest.substr(0, rest.find(terminator)))) +
                  " seems to end a quoted cell of an earlier line; double each quote within that "
                  "cell, or leave out --csv if quotes mean nothing in this file");
}

void RecordReader::complete_last_record() {
  if (format_.is_table && pending().ends_with(kEndOfFileMark)) {
    --size_;
    header_.has_end_mark = true;
    scanner_ = RecordScanner(format_.framing);
  }
  const std::size_t partial = size_ - scan(pending());
  if (partial == 0) return;
  if (format_.framing.record_start != nullptr && pending().ends_with(format_.framing.terminator))
    return;
  if (const auto quote = scanner_.open_quote()) throw unclosed_quote(pending(), *quote);
  if (format_.framing.record_bytes != 0) {
    throw Error(ErrorCode::bad_input, name_ + " ends with " + std::to_string(partial) +
                                          " bytes of a record of " +
                                          std::to_string(format_.framing.record_bytes) +
                                          "; check --record-size, and that the file is complete");
  }
  if (format_.ends_in_crlf && !pending().ends_with('\r')) append("\r");
  append({&format_.framing.terminator, 1});
}

Error RecordReader::unclosed_quote(std::string_view bytes, std::size_t at) const {
  const char terminator = format_.framing.terminator;
  const std::string_view rest = bytes.substr(at, 40);
  return {ErrorCode::bad_input,
          at_line(name_, line_ + count_byte(bytes.substr(0, at), terminator)) + ": the quote at " +
              in_quotes(trim(rest.substr(0, rest.find(terminator)))) +
              " is not closed; close it, or leave out --csv if quotes mean nothing in this file"};
}

}  // namespace spillway
