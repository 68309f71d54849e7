#include "libsort/records/record_reader.h"

#include "libsort/base/byte_order_mark.h"
#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/records/schema.h"

namespace spillway {

std::string input_name(std::string_view path) {
  return path == "-" ? "standard input" : in_quotes(path);
}

Error unmatched_start_error(const std::string& name) {
  return {ErrorCode::invalid_argument, "--record-start matches none of the first lines of " + name +
                                           "; it takes the syntax of RE2, as in '^\\d{4}-'"};
}

RecordReader::RecordReader(std::vector<std::string_view> paths, Opener open,
                           const PieceLayout& layout, const InputFormat& format, Header& header,
                           std::size_t first_file)
    : paths_(std::move(paths)),
      open_(std::move(open)),
      layout_(layout),
      format_(format),
      header_(header),
      first_file_(first_file) {}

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

std::uint64_t RecordReader::read_header() {
  Pages buffer;
  if (size_ == 0) preview();
  if (source_ && at_header_) take_header(buffer);
  return offset_;
}

void RecordReader::skip_to(const InputPosition& position) {
  if (position.file < first_file_ || (position.file == first_file_ && position.offset == 0)) return;
  const std::size_t file = std::min<std::uint64_t>(position.file - first_file_, paths_.size());
  if (format_.footer_lines > 0) {  // Only reading a file finds its footer.
    for (Chunk chunk; opened_ - (source_ ? 1 : 0) < file && next(chunk, SIZE_MAX);) {
    }
  }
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
  if (format_.make_appendix_finder) find_appendix_ = format_.make_appendix_finder(true);
  line_ = position.line;
}

bool RecordReader::next(Chunk& chunk, std::size_t wanted_bytes) {
  await_loads();
  const bool packs = format_.packs_files();
  while (source_ || open_next()) {
    if (at_header_) take_header(chunk.buffer);
    const std::size_t size = next_piece(chunk.buffer, wanted_bytes);
    const bool ended = size == 0 || source_->at_end();
    if (!ended && join_in_place(chunk, size)) return true;

    if (size > 0) append({chunk.buffer.data() + layout_.headroom_bytes, size});
    if (ended) {
      if (part() == nullptr || !part()->end) take_footer();
      complete_last_record();
      source_.reset();
    }
    const std::size_t whole = ended ? size_ : scan(pending());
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
  if (!source_ || at_header_ || find_appendix_ || framing.record_start != nullptr ||
      size_ > layout_.headroom_bytes || has_long_rest_)
    return false;
  wanted_bytes = std::min(wanted_bytes, layout_.piece_bytes);
  std::optional<FileStretch> stretch =
      source_->hand_over(wanted_bytes, kMaxFooterBytes, [&](std::string_view last) {
        const std::size_t excess = framing.record_bytes != 0
                                       ? (size_ + wanted_bytes) % framing.record_bytes
                                       : guess_partial_bytes(last, framing);
        return excess < last.size() ? std::optional(excess) : std::nullopt;
      });
  if (!stretch) return false;
  read_bytes_ += stretch->size;
  chunk.buffer.resize(layout_.buffer_bytes());
  char* const begin = chunk.buffer.data() + layout_.headroom_bytes - size_;
  const std::string_view records(begin, pending().copy(begin, size_) + stretch->size);
  size_ = 0;
  describe(chunk, records);

  Chunk::Unread& unread = chunk.unread.emplace(Chunk::Unread{*this, std::move(*stretch)});
  if (!format_.counts_lines()) return true;
  if (!seam_.valid()) {
    std::promise<Seam> first;
    first.set_value({.line = line_, .last_row = last_row_});
    seam_ = first.get_future();
  }
  unread.before = std::exchange(seam_, unread.after.get_future());
  return true;
}

void RecordReader::load(Chunk& chunk, IoQueue& queue) const {
  Chunk::Unread unread = std::move(*chunk.unread);
  chunk.unread.reset();
  try {
    const auto& [file, offset, size] = unread.stretch;
    char* const into = chunk.buffer.data() + layout_.headroom_bytes;
    const std::size_t read_bytes = read_fully(queue, *file, {into, size}, offset);
    if (read_bytes < size) throw shrank_error(*file, offset + read_bytes);
    if (framing().record_bytes == 0 && chunk.records.back() != framing().terminator) {
      throw Error(ErrorCode::io, file->name() + " changed while it was being read, at offset " +
                                     std::to_string(offset + size) +
                                     "; try again once it is complete");
    }
  } catch (...) {
    unread.after.set_exception(std::current_exception());
    throw;
  }
  if (unread.before.valid()) join_seam(chunk, unread);
}

void RecordReader::join_seam(Chunk& chunk, Chunk::Unread& unread) const {
  ChunkScanner scanner(format_);
  std::string_view bytes = chunk.records;
  chunk.records = bytes.substr(0, scanner.whole_records(bytes));
  std::uint64_t lines = count_byte(chunk.records, chunk.terminator);
  Seam before;
  try {
    before = unread.before.get();
    if (const std::size_t size = before.rest.size(); size > 0) {
      // The chunk before was loaded too, so this one starts right after the headroom.
      const std::size_t headroom = layout_.headroom_bytes;
      const std::size_t start = std::max(size, headroom);
      chunk.buffer.grow_to(start + bytes.size());
      char* const data = chunk.buffer.data();
      if (start > headroom) std::memmove(data + start, data + headroom, bytes.size());
      bytes = {data + start - size, before.rest.copy(data + start - size, size) + bytes.size()};
      scanner = ChunkScanner(format_);
      chunk.records = bytes.substr(0, scanner.whole_records(bytes));
      lines = count_byte(chunk.records, chunk.terminator);
      chunk.position -= size;
    }
    scanner.refuse_unclosed_quote(bytes, false, chunk.input_name, before.line);
    const std::string_view rest = bytes.substr(chunk.records.size());
    if (rest.size() > layout_.headroom_bytes) has_long_rest_ = true;
    chunk.first_line = before.line;
    chunk.end = {chunk.end.file, chunk.end.offset - rest.size(), before.line + lines};
    unread.after.set_value(
        {std::string(rest), chunk.end.line, scanner.last_row(chunk.records, before.last_row)});
  } catch (...) {
    unread.after.set_exception(std::current_exception());
    throw;
  }
  scanner.refuse_torn_row(chunk.records, before.last_row, chunk.input_name, before.line);
}

void RecordReader::await_loads() {
  if (!seam_.valid()) return;
  const Seam seam = seam_.get();
  has_long_rest_ = false;
  line_ = seam.line;
  last_row_ = seam.last_row;
  offset_ -= seam.rest.size();
  append(seam.rest);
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
  const std::string_view records = bytes.substr(0, whole);
  scanner_.refuse_torn_row(records, last_row_, name_, line_);
  last_row_ = scanner_.last_row(records, last_row_);
  chunk.first_line = line_;
  if (format_.counts_lines()) line_ += count_byte(records, format_.framing.terminator);
  size_ = 0;
  append(bytes.substr(whole));
  describe(chunk, records);
  if (find_appendix_) find_appendix_(chunk);
}

// What is pending follows the records.
void RecordReader::describe(Chunk& chunk, std::string_view records) {
  chunk.records = records;
  chunk.terminator = format_.framing.terminator;
  if (format_.counts_lines()) chunk.input_name = name_;
  chunk.position =
      offset_ + (part() != nullptr ? part()->position : first_position(opened_ - 1, paths_.size()));
  offset_ += records.size();
  const std::size_t next_file = first_file_ + opened_;
  chunk.end =
      source_ ? InputPosition{next_file - 1, read_bytes_ - size_, line_} : InputPosition{next_file};
  has_delivered_ = true;
  scanner_ = ChunkScanner(format_);
}

bool RecordReader::open_next() {
  if (opened_ == paths_.size()) return false;
  name_ = spillway::input_name(paths_[opened_]);
  source_ = open_(opened_++);
  offset_ = read_bytes_ = 0;
  has_delivered_ = false;
  if (format_.make_appendix_finder) find_appendix_ = format_.make_appendix_finder(false);
  at_header_ = part() == nullptr || part()->starts_file();
  at_comments_ = at_header_ && format_.has_comments();
  last_row_ = {};
  line_ = part() != nullptr ? part()->line : 1;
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
  const std::size_t lines = count_byte(pending().substr(0, size), format_.framing.terminator);
  line_ += lines;
  header_.header_lines += lines;
  offset_ += size;
  size_ -= size;
  std::memmove(pending_.data(), pending_.data() + size, size_);
}

bool RecordReader::starts_record(std::string_view line) const {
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
    std::string_view line = pending().substr(next, end - next);
    next = std::min(next + line.size() + 1, size_);
    consume(line, kByteOrderMark);
    if (format_.is_comment && format_.is_comment(line)) {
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
  header_.add_comments(std::move(comments), terminator, format_.merge_comments, name_);
}

void RecordReader::take_header(Pages& buffer) {
  if (at_comments_) take_comments(buffer);
  at_header_ = false;
  if (format_.is_made || (!format_.is_table && format_.header_records == 0)) return;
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
      take_end_mark();
      complete_last_record();
    }
  }
  text += pending().substr(0, size);
  drop_front(size);
  scanner_ = ChunkScanner(format_);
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

// The lines that may yet prove to be the last of the input are not scanned.
std::size_t RecordReader::scan(std::string_view bytes) {
  std::size_t lines = std::max<std::size_t>(format_.footer_lines, format_.check_last_line ? 1 : 0);
  if (lines > 0) {
    const std::size_t tail = minus(bytes.size(), kMaxFooterBytes);
    const std::size_t ended = bytes.substr(tail).rfind(format_.framing.terminator) + 1;
    bytes = bytes.substr(0, tail + start_of_last_lines(bytes.substr(tail, ended), lines));
  }
  const std::size_t whole = scanner_.whole_records(bytes);
  scanner_.refuse_unclosed_quote(bytes, false, name_, line_);
  return whole;
}

std::string_view RecordReader::without_footer(std::string_view input) const {
  std::size_t lines = format_.footer_lines;
  return input.substr(0, start_of_last_lines(input, lines));
}

// Goes back over as many lines that are not empty, and leaves in `lines` how many are lacking.
std::size_t RecordReader::start_of_last_lines(std::string_view bytes, std::size_t& lines) const {
  while (lines > 0 && !bytes.empty()) {
    const std::size_t start =
        bytes.substr(0, bytes.size() - 1).rfind(format_.framing.terminator) + 1;
    const std::string_view line = trim(bytes.substr(start));
    lines -= line.empty() || line == std::string_view(&format_.framing.terminator, 1) ? 0 : 1;
    bytes = bytes.substr(0, start);
  }
  return bytes.size();
}

void RecordReader::take_end_mark() {
  if (!format_.is_table || !pending().ends_with(kEndOfFileMark)) return;
  --size_;
  header_.has_end_mark = true;
}

void RecordReader::take_footer() {
  const char terminator = format_.framing.terminator;
  take_end_mark();
  if (format_.footer_lines > 0) {
    std::size_t lines = format_.footer_lines;
    std::string footer(pending().substr(start_of_last_lines(pending(), lines)));
    if (footer.size() > kMaxFooterBytes || (lines > 0 && has_delivered_)) {
      throw Error(ErrorCode::limit, "the footer of " + name_ + " is longer than the limit of " +
                                        format_bytes(kMaxFooterBytes) + "; check --footer");
    }
    size_ -= footer.size();
    if (!footer.empty() && !footer.ends_with(terminator)) {
      if (format_.ends_in_crlf && !footer.ends_with('\r')) footer += '\r';
      footer += terminator;
    }
    header_.footer_lines += std::ranges::count(footer, terminator);
    header_.set_footer(part() != nullptr ? part()->file : first_file_ + opened_ - 1, footer);
  }
  if (!format_.check_last_line) return;
  std::size_t lines = 1;
  const std::size_t start = start_of_last_lines(pending(), lines);
  const std::string_view last = pending().substr(start);
  try {
    format_.check_last_line(last.substr(0, last.find(terminator)));
  } catch (const Error& error) {
    const std::uint64_t line = line_ + count_byte(pending().substr(0, start), terminator);
    throw error.with_prefix(name_ + ", line " + std::to_string(line) + ": ");
  }
}

// Leaves only whole records pending, and the scanner at their end.
void RecordReader::complete_last_record() {
  const RecordFraming& framing = format_.framing;
  if (framing.record_bytes != 0 && size_ % framing.record_bytes != 0) {
    throw Error(ErrorCode::bad_input,
                name_ + " ends with " + std::to_string(size_ % framing.record_bytes) +
                    " bytes of a record of " + std::to_string(framing.record_bytes) +
                    "; check --record-size, and that the file is complete");
  }
  if (framing.record_bytes == 0 && size_ > 0 && !pending().ends_with(framing.terminator)) {
    if (format_.ends_in_crlf && !pending().ends_with('\r')) append("\r");
    append({&framing.terminator, 1});
  }
  if (!framing.csv_separator) return;
  scanner_ = ChunkScanner(format_);
  scanner_.whole_records(pending());
  scanner_.refuse_unclosed_quote(pending(), true, name_, line_);
}

}  // namespace spillway
