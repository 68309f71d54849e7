#include "libsort/query/spread/file_cutter.h"

#include "libsort/base/text.h"

namespace spillway {
namespace {

constexpr std::size_t kMostWindowBytes = 16 * kMiB;

// The file may still be sound, which is for the decoder of the whole stream to say.
template <typename Cut>
std::vector<FileCutter::Found> unless_corrupt(Cut cut) {
  try {
    return cut();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::corrupt) throw;
    return {};
  }
}

}  // namespace

// The whole file as text, decoded from one offset to the next.
class FileCutter::Ranges final : public ByteSource {
 public:
  Ranges(const FileCutter& cutter, std::span<const std::uint64_t> offsets)
      : name_(cutter.stored_.file.name()),
        decoder_(cutter.stored_.make_decoder(cutter.plan_.decoder_options(cutter.stored_.codec))),
        offsets_(offsets),
        file_bytes_(cutter.stored_.file.size()) {
    decoder_->seek(0, next_offset());
  }

  std::size_t read(std::span<char> room) override {
    std::size_t size = 0;
    while (!has_ended_ && (size += decoder_->read(room.subspan(size))) < room.size()) {
      checker_.add(decoder_->summary());
      has_ended_ = starts.size() == offsets_.size();
      if (has_ended_) {
        checker_.finish();
      } else {
        const std::uint64_t offset = next_offset();
        starts.push_back(delivered_bytes_ + size);
        decoder_->seek(offset, next_offset());
      }
    }
    delivered_bytes_ += size;
    return size;
  }
  [[nodiscard]] std::string_view name() const override { return name_; }

  std::vector<std::uint64_t> starts;  // In the text, of the offsets that it has reached.

 private:
  [[nodiscard]] std::uint64_t next_offset() const {
    return starts.size() < offsets_.size() ? offsets_[starts.size()] : file_bytes_;
  }

  const std::string name_;
  const std::unique_ptr<RangeDecoder> decoder_;
  const std::span<const std::uint64_t> offsets_;
  const std::uint64_t file_bytes_;
  RangeChecker checker_{name_};
  std::uint64_t delivered_bytes_ = 0;
  bool has_ended_ = false;
};

FileCutter::FileCutter(const InputFile& file, const InputFormat& format, const Plan& plan)
    : file_(file),
      format_(format),
      plan_(plan),
      stored_(file.open(), std::string(file.path),
              file.codec != nullptr ? *file.codec : find_codec("none")) {}

bool FileCutter::can_cut() const {
  return file_.codec == nullptr ||
         (format_.framing.record_bytes == 0 && is_splittable(*file_.codec, stored_.file));
}

RecordReader FileCutter::read(const std::shared_ptr<Ranges>& ranges, Header& header) const {
  const auto open = [this, ranges](std::size_t /*index*/) {
    return std::make_unique<DecodedPieces>(ranges, plan_.pieces);
  };
  return {{file_.path}, open, plan_.pieces, format_, header};
}

std::vector<FileCutter::Found> FileCutter::guess(std::span<const std::uint64_t> offsets) const {
  return unless_corrupt([&] {
    Header header;
    const auto top = std::make_shared<Ranges>(*this, offsets);
    const std::uint64_t header_bytes = read(top, header).read_header();
    const std::size_t in_header =
        std::ranges::upper_bound(top->starts, header_bytes) - top->starts.begin();
    const std::unique_ptr<RangeDecoder> decoder =
        stored_.make_decoder(plan_.decoder_options(stored_.codec));
    std::vector<Found> found;
    for (const std::uint64_t offset : offsets.subspan(in_header)) {
      const bool is_passed = file_.codec == nullptr && !found.empty() &&
                             offset < found.back().cut.stored + found.back().cut.plain;
      if (const std::optional<std::uint64_t> plain =
              is_passed ? std::nullopt : guess_at(*decoder, offset))
        found.push_back({{offset, *plain}});
    }
    return found;
  });
}

std::optional<std::uint64_t> FileCutter::guess_at(RangeDecoder& decoder,
                                                  std::uint64_t offset) const {
  const std::size_t footer_bytes = format_.footer_lines > 0 ? kMaxFooterBytes : 0;
  const std::string blanks = {' ', '\t', '\r', kEndOfFileMark, format_.framing.terminator};
  decoder.seek(offset, stored_.file.size());
  std::string window;
  for (std::size_t size = 128 * kKiB; size <= kMostWindowBytes; size *= 2) {
    const std::size_t had = window.size();
    window.reserve(size + kSlackBytes);
    window.resize(size);
    window.resize(had + decoder.read(std::span(window).subspan(had)));
    const std::size_t width = format_.framing.record_bytes;
    const std::optional<std::size_t> start =
        width != 0 ? width - offset % width : first_record_in(window);
    if (start && window.find_first_not_of(blanks, *start + footer_bytes) != window.npos)
      return start;
    if (window.size() < size) break;
  }
  return std::nullopt;
}

std::optional<std::size_t> FileCutter::first_record_in(std::string_view bytes) const {
  const RecordFraming& framing = format_.framing;
  const std::size_t line = bytes.find(framing.terminator) + 1;
  if (line == 0) return std::nullopt;
  if (framing.record_start == nullptr)
    return framing.csv_separator ? first_row_in(bytes, line) : line;
  // The first of these lines may be the middle of a record, and the last the middle of a line.
  const std::string_view lines = bytes.substr(line, bytes.rfind(framing.terminator) + 1 - line);
  std::size_t size = lines.size();
  RecordScanner(framing).for_each(lines, [&](std::string_view record) {
    size = record.size() + 1;
    return false;
  });
  return size < lines.size() ? std::optional(line + size) : std::nullopt;
}

// Read from within a quoted cell, a table has quotes out of place, or rows of the wrong width. So
// this takes the line, from `line` on, after which most of the next rows look right.
std::size_t FileCutter::first_row_in(std::string_view bytes, std::size_t line) const {
  constexpr int kMostLines = 4096;
  constexpr std::size_t kJudgedRows = 8;
  constexpr std::size_t kJudgedBytes = 32 * kKiB;
  const RecordFraming& framing = format_.framing;
  std::pair<std::size_t, std::size_t> best(0, line);  // Its score, and its offset.
  for (int tried = 0; line != 0 && tried < kMostLines && best.first <= kJudgedRows; ++tried) {
    const std::string_view rest = bytes.substr(line, kJudgedBytes);
    RecordScanner scanner(framing);
    std::size_t rows = 0;
    std::size_t score = 0;
    scanner.for_each(rest, [&](std::string_view row) {
      const bool fits = framing.dialect().fields(row).size() == format_.row_cells;
      score += fits && (rows == 0 || score > 0) ? 1 : 0;
      return ++rows < kJudgedRows && score > 0;
    });
    score += scanner.quotes().loose_quotes() == 0 && !scanner.quotes().runaway_quote() ? 1 : 0;
    if (score > best.first) best = {score, line};
    line = bytes.find(framing.terminator, line) + 1;
  }
  return best.second;
}

std::vector<FileCutter::Found> FileCutter::scan(
    std::span<const std::uint64_t> offsets, const std::function<void(std::size_t)>& advance) const {
  return unless_corrupt([&] {
    Header header;
    const auto ranges = std::make_shared<Ranges>(*this, offsets);
    RecordReader reader = read(ranges, header);
    const std::uint64_t header_bytes = reader.read_header();
    std::vector<Found> found;
    std::size_t next = 0;
    const auto is_due = [&](std::uint64_t at) {
      return next < ranges->starts.size() && ranges->starts[next] <= at;
    };
    for (Chunk chunk; reader.next(chunk, SIZE_MAX); advance(chunk.records.size())) {
      if (!is_due(chunk.position + chunk.records.size())) continue;
      RecordScanner(format_.framing).for_each(chunk.records, [&](std::string_view record) {
        const std::size_t offset = record.data() - chunk.records.data();
        const std::uint64_t at = chunk.position + offset;
        if (!is_due(at) || at == header_bytes) return true;
        while (is_due(at)) ++next;
        found.push_back(
            {{offsets[next - 1], at - ranges->starts[next - 1]}, chunk.line_at(offset)});
        return true;
      });
    }
    return found;
  });
}

}  // namespace spillway
