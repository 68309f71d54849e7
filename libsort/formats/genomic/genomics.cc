#include "libsort/formats/genomic/genomics.h"

#include <algorithm>
#include <atomic>
#include <charconv>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/formats/genomic/genomic_header.h"
#include "libsort/keys/numbers.h"
#include "libsort/records/row_index.h"

namespace spillway {
namespace {

// The first byte of a key.
enum class Section : char { comment, listed_contig, other_contig, unplaced, appendix };

constexpr std::string_view kSequencesMark = "##FASTA";

// The sequences of several files become one appendix, so all marks but the first are blanked.
class SequenceFinder {
 public:
  SequenceFinder(std::shared_ptr<std::atomic<bool>> has_mark, bool has_skipped)
      : has_mark_(std::move(has_mark)) {
    if (!has_skipped) is_in_sequences_ = false;
  }

  void operator()(Chunk& chunk) {
    const std::string_view records = chunk.records;
    if (!is_in_sequences_) {  // Only features have tabs.
      const std::string_view line = trim(records.substr(0, records.find(chunk.terminator)));
      is_in_sequences_ = !line.empty() && !line.starts_with('#') && line.find('\t') == line.npos;
      if (*is_in_sequences_) *has_mark_ = true;
    }
    chunk.appendix_offset = *is_in_sequences_ ? 0 : SIZE_MAX;
    for (std::size_t at = 0;
         !*is_in_sequences_ && (at = records.find(kSequencesMark, at)) != records.npos; ++at) {
      if (at > 0 && records[at - 1] != chunk.terminator) continue;
      is_in_sequences_ = true;
      chunk.appendix_offset = at;
      if (!has_mark_->exchange(true)) return;
      std::fill_n(chunk.buffer.data() + (records.data() - chunk.buffer.data()) + at,
                  kSequencesMark.size(), ' ');
      ++chunk.appendix_offset;
    }
  }

 private:
  std::shared_ptr<std::atomic<bool>> has_mark_;
  std::optional<bool> is_in_sequences_;
};

class GenomicMapper final : public RecordMapper {
 public:
  GenomicMapper(Preset preset, std::shared_ptr<const GenomicHeader> header, char terminator)
      : preset_(preset),
        header_(std::move(header)),
        by_tabs_({terminator, '\t'}),
        by_blanks_({terminator}) {}

 private:
  Mapped map_batch(const Chunk& chunk, std::size_t offset, std::size_t most,
                   RecordList& out) override {
    Mapped mapped;
    for (const std::size_t rows = by_tabs_.index(chunk.records.substr(offset), most);
         mapped.input.records < rows;) {
      const std::string_view record = by_tabs_.row(row_ = mapped.input.records);
      const bool is_in_appendix = offset + mapped.input.bytes >= chunk.appendix_offset;
      mapped.input += {1, record.size() + 1};
      line_ = record.substr(0, record.find_last_not_of("\r ") + 1);
      if (!is_in_appendix && (trim(line_).empty() || (preset_ == Preset::gff && line_ == "###"))) {
        ++mapped.skipped;
        continue;
      }
      constexpr std::size_t kMostKeyOverhead = 48;
      char* const begin = out_ = out.reserve(2 * record.size() + kMostKeyOverhead);
      is_in_appendix ? put_sequence() : put_key();
      char* const end = copy_exactly(out_, record);
      store(end, static_cast<std::uint32_t>(out_ - begin));
      out.commit(end + sizeof(std::uint32_t), record);
    }
    return mapped;
  }

  void put_key() {
    if (is_header_line(preset_, line_)) return put_comment();
    switch (preset_) {
      case Preset::vcf:
        return put_variant();
      case Preset::sam:
        return put_alignment();
      case Preset::pairs:
        return put_pair();
      default:
        split_fields(preset_ == Preset::bed ? 3 : 5);
        put_contig(fields_[0]);
        put_number(number_in(preset_ == Preset::bed ? 1 : 3));
    }
  }

  void put_comment() {
    if (is_track_line(line_)) {
      throw Error(
          ErrorCode::bad_input,
          in_quotes(line_) +
              " starts another track; sort each track apart, or remove the line to make them one");
    }
    if (has_tracks(preset_)) return put(Section::comment);
    throw Error(ErrorCode::bad_input, in_quotes(line_) +
                                          " is a header line among the records; name "
                                          "the files in place of joining them");
  }

  void put_sequence() {
    if (line_.starts_with('>') || line_.find('\t') == line_.npos) return put(Section::appendix);
    throw Error(
        ErrorCode::bad_input,
        in_quotes(line_) + " is a feature after ##FASTA; name the files in place of joining them");
  }

  // Ties go by the alleles in turn, in any case.
  void put_variant() {
    split_fields(5);
    put_contig(fields_[0]);
    put_number(number_in(1));
    const auto spell = [](char byte) { return byte == ',' ? '\0' : ascii_lower(byte); };
    out_ = std::ranges::transform(fields_[3], out_, spell).out;
    if (fields_[4] == ".") return;
    *out_++ = '\0';
    out_ = std::ranges::transform(fields_[4], out_, spell).out;
  }

  // The forward strand comes first. A read at position 0 has no place, whatever its contig.
  void put_alignment() {
    constexpr std::uint64_t kReverseStrand = 0x10;
    split_fields(4);
    const std::uint64_t position = number_in(3);
    fields_[2] == "*" || position == 0 ? put(Section::unplaced) : put_contig(fields_[2]);
    put_number(position);
    *out_++ = (number_in(1) & kReverseStrand) != 0 ? 1 : 0;
  }

  void put_pair() {
    split_fields(5);
    put_contig(fields_[1]);
    put_contig(fields_[3]);
    put_number(number_in(2));
    put_number(number_in(4));
    const std::size_t type = header_->pair_type_field.value_or(fields_.size());
    if (type >= 5 && type < field_count_) out_ = copy_exactly(out_, fields_[type]);
  }

  void put(Section section) { *out_++ = static_cast<char>(section); }

  void put_contig(std::string_view name) {
    const auto listed = header_->ranks.find(name);
    if (listed != header_->ranks.end()) {
      put(Section::listed_contig);
      return put_number(listed->second);
    }
    put(Section::other_contig);
    out_ = copy_exactly(out_, name);
    *out_++ = '\0';
  }

  void put_number(std::uint64_t number) { out_ = spell_integer(number, out_); }

  // BED may have spaces in place of tabs.
  void split_fields(std::size_t least) {
    const bool has_spaces = preset_ == Preset::bed && by_tabs_.field_count(row_) == 1;
    if (has_spaces) by_blanks_.index(line_, 1);
    const RowIndex& index = has_spaces ? by_blanks_ : by_tabs_;
    const std::size_t row = has_spaces ? 0 : row_;
    field_count_ =
        std::min(index.field_count(row), preset_ == Preset::pairs ? fields_.size() : least);
    if (field_count_ < least) fail("it lacks fields, or they are not separated by tabs");
    for (std::size_t i = 0; i < field_count_; ++i) {
      const std::string_view field = index.field(row, i);
      fields_[i] = has_spaces || field.end() > line_.end() ? trim(field) : field;
    }
  }

  [[nodiscard]] std::uint64_t number_in(std::size_t field) const {
    const std::string_view text = fields_[field];
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error == std::errc() && end == text.end()) return number;
    fail("field " + std::to_string(field + 1) + ", " + in_quotes(text) + ", is not a whole number");
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw Error(ErrorCode::bad_input, in_quotes(line_) + " does not fit --preset " +
                                          std::string(kPresetNames[static_cast<int>(preset_)]) +
                                          ": " + cause + "; correct the line, or start it with " +
                                          (preset_ == Preset::sam ? "@" : "#") +
                                          " if it belongs to the header");
  }

  const Preset preset_;
  const std::shared_ptr<const GenomicHeader> header_;
  RowIndex by_tabs_;
  RowIndex by_blanks_;
  std::size_t row_ = 0;
  std::string_view line_;
  std::array<std::string_view, 12> fields_;
  std::size_t field_count_ = 0;
  char* out_ = nullptr;
};

}  // namespace

void describe_preset(Preset preset, InputFormat& format) {
  format.is_comment = [preset, is_given = std::move(format.is_comment)](std::string_view line) {
    if (preset == Preset::gff && trim(line) == kSequencesMark) return false;
    return is_header_line(preset, line) || (is_given && is_given(line));
  };
  format.merge_comments = std::bind_front(merge_genomic_headers, preset);
  if (preset != Preset::gff) return;
  format.make_appendix_finder = [has_mark =
                                     std::make_shared<std::atomic<bool>>()](bool has_skipped) {
    return SequenceFinder(has_mark, has_skipped);
  };
}

MapperFactory genomic_mappers(Preset preset, std::string_view header, char terminator) {
  return [preset, terminator,
          parsed = std::make_shared<const GenomicHeader>(preset, header, terminator)] {
    return std::make_unique<GenomicMapper>(preset, parsed, terminator);
  };
}

}  // namespace spillway
