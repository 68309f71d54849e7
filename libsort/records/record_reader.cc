#include "libsort/records/record_reader.h"

#include "libsort/base/byte_order_mark.h"
#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/records/schema.h"

namespace spillway {
namespace {

constexpr std::size_t kMaxQuotedBytes = 128 * kMiB;

std::string at_line(const std::string& name, std::uint64_t line) {
  return name + ", line " + std::to_string(line);
}

// Files saved by different programs may differ in these and still have the same header.
std::string without_marks(std::string_view header) {
  consume(header, kByteOrderMark);
  std::string plain(header);
  std::erase_if(plain, [](char byte) { return byte == '\r' || byte == '"'; });
  return plain;
}

}  // namespace

std::string input_name(std::string_view path) {
  return path == "-" ? "standard input" : in_quotes(path);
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
                           const PieceLayout& layout, const InputFormat& format, Header& header)
    : paths_(std::move(paths)),
      open_(std::move(open)),
      layout_(layout),
      format_(format),
      header_(header),
      scanner_(format.framing) {}

std::string_view RecordReader::preview(std::size_t bytes) {
  Pages buffer;
  while (source_ || open_next()) {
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
  if (position.file == 0 && position.offset == 0) return;
  source_.reset();
  size_ = 0;
  opened_ = std::min<std::uint64_t>(position.file, paths_.size());
  if (position.offset == 0 || !open_next()) return;
  source_->skip(position.offset);
  read_bytes_ = position.offset;
  at_header_ = false;
  line_ = position.line;
}

bool RecordReader::next(Chunk& chunk, std::size_t wanted_bytes) {
  // Small files share a chunk, unless each one's lines or header must be told apart.
  const bool packs = !format_.is_table && format_.header_records == 0;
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
    const std::size_t whole = scan(pending());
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
      size_ > layout_.headroom_bytes)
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
  if (format_.is_table) {
    chunk.input_name = name_;
    chunk.first_line = line_;
    line_ += count_byte(chunk.records, format_.framing.terminator);
  }
  size_ = 0;
  append(bytes.substr(whole));
  chunk.end =
      source_ ? InputPosition{opened_ - 1, read_bytes_ - size_, line_} : InputPosition{opened_};
  scanner_ = RecordScanner(format_.framing);
}

bool RecordReader::open_next() {
  if (opened_ == paths_.size()) return false;
  name_ = spillway::input_name(paths_[opened_]);
  source_ = open_(opened_++);
  read_bytes_ = 0;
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
  size_ -= size;
  std::memmove(pending_.data(), pending_.data() + size, size_);
}

void RecordReader::take_header(Pages& buffer) {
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

  RecordScanner scanner(format_.framing);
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
  check_header(std::move(text));
}

void RecordReader::check_form() const {
  const char terminator = format_.framing.terminator;
  if (format_.framing.record_bytes != 0 || terminator == '\0') return;
  refuse_wide_text(pending(), name_, format_.is_table);
  if (!format_.is_table || !header_.origin) return;
  const char line_end = find_line_end(pending());
  if (line_end == '\0' || line_end == terminator) return;
  throw Error(ErrorCode::bad_input, "the lines of " + name_ + " end in " +
                                        (line_end == '\r' ? "CR" : "LF") + ", unlike those of " +
                                        *header_.origin + "; save both in the same way");
}

void RecordReader::check_header(std::string text) {
  if (!header_.origin) {
    header_.text = std::move(text);
    header_.origin = name_;
  } else if (without_marks(text) != without_marks(header_.text)) {
    throw Error(ErrorCode::bad_input,
                "the header of " + name_ + ", " + in_quotes(trim(text)) +
                    ", differs from that of " + *header_.origin + ", " +
                    in_quotes(trim(header_.text)) +
                    "; give the files the same header and titles, or sort them apart");
  }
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
