#include "libsort/formats/genomic/genomics.h"

#include <unordered_map>

#include "libsort/base/byte_order_mark.h"
#include "libsort/base/errors.h"
#include "libsort/base/text.h"

namespace spillway {
namespace {

// The first byte of a key.
enum class Section : char { comment, listed_contig, other_contig, unplaced, appendix };

std::vector<std::string_view> header_lines(std::string_view header, char terminator) {
  consume(header, kByteOrderMark);
  std::vector<std::string_view> lines = split(header, terminator);
  if (lines.size() > 1 && lines.back().empty()) lines.pop_back();
  for (std::string_view& line : lines) line = line.substr(0, line.find_last_not_of('\r') + 1);
  return lines;
}

// The value of the one of `parts` that starts with `tag`.
std::optional<std::string_view> tagged(std::string_view parts, char separator,
                                       std::string_view tag) {
  for (std::string_view part : split(parts, separator)) {
    if (consume(part, tag)) return part;
  }
  return std::nullopt;
}

// What a header says of its records.
struct GenomicHeader {
  GenomicHeader(Preset preset, std::string_view header, char terminator) {
    for (std::string_view line : header_lines(header, terminator)) {
      if (preset == Preset::vcf && consume(line, "##contig=<")) {
        add_contig(tagged(line.substr(0, line.rfind('>')), ',', "ID="));
      } else if (preset == Preset::sam && consume(line, "@SQ\t")) {
        add_contig(tagged(line, '\t', "SN:"));
      } else if (preset == Preset::pairs && consume(line, "#columns:")) {
        const std::vector<std::string_view> names = split(trim(line), ' ');
        const auto type = std::ranges::find(names, "pair_type");
        pair_type_field = type == names.end() ? std::nullopt : std::optional(type - names.begin());
      }
    }
  }

  void add_contig(std::optional<std::string_view> name) {
    if (name) ranks.emplace(*name, static_cast<std::uint32_t>(ranks.size()));
  }

  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  std::unordered_map<std::string, std::uint32_t, Hash, std::equal_to<>> ranks;
  std::optional<std::size_t> pair_type_field = 7;
};

class GenomicMapper final : public RecordMapper {
 public:
  GenomicMapper(Preset preset, std::shared_ptr<const GenomicHeader> header)
      : preset_(preset), header_(std::move(header)), prefixes_(header_prefixes(preset)) {}

  void map(std::string_view record, std::uint64_t position, RecordList& out) override {
    line_ = record.substr(0, record.find_last_not_of("\r ") + 1);
    const bool is_dropped = trim(line_).empty() || (preset_ == Preset::gff && line_ == "###");
    if (is_dropped && position != kInAppendix) return;
    constexpr std::size_t kMostKeyOverhead = 32;
    char* const begin = out_ = out.reserve(2 * record.size() + kMostKeyOverhead);
    position == kInAppendix ? put(Section::appendix) : put_key();
    char* const end = copy_exactly(out_, record);
    store(end, static_cast<std::uint32_t>(out_ - begin));
    out.commit(end + sizeof(std::uint32_t));
  }

 private:
  void put_key() {
    if (std::ranges::any_of(prefixes_,
                            [&](const auto& prefix) { return line_.starts_with(prefix); })) {
      return put_comment();
    }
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
    if (!needs_one_header(preset_)) return put(Section::comment);
    throw Error(ErrorCode::bad_input, in_quotes(line_) +
                                          " is a header line among the records; name "
                                          "the files in place of joining them");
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

  // Its size, and then its bytes from the highest.
  void put_number(std::uint64_t number) {
    const unsigned size = static_cast<unsigned>(std::bit_width(number) + 7) / 8;
    *out_ = static_cast<char>(size);
    store_big_endian(out_ + 1, number << (64 - 8 * size) % 64);
    out_ += 1 + size;
  }

  // BED may have spaces in place of tabs.
  void split_fields(std::size_t least) {
    const std::size_t wanted = preset_ == Preset::pairs ? fields_.size() : least;
    const bool has_spaces = preset_ == Preset::bed && line_.find('\t') == line_.npos;
    field_count_ = 0;
    for (const char* at = line_.begin(); at <= line_.end() && field_count_ < wanted;) {
      const char* const end = find_byte(at, line_.end(), has_spaces ? ' ' : '\t');
      if (!has_spaces || end != at) fields_[field_count_++] = {at, end};
      at = end + 1;
    }
    if (field_count_ < least) fail("it lacks fields, or they are not separated by tabs");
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
                                          prefixes_[0] + " if it belongs to the header");
  }

  const Preset preset_;
  const std::shared_ptr<const GenomicHeader> header_;
  const std::vector<std::string> prefixes_;
  std::string_view line_;
  std::array<std::string_view, 12> fields_;
  std::size_t field_count_ = 0;
  char* out_ = nullptr;
};

// Other tags that speak of the order no longer hold.
std::string sorted_sam_line(std::string_view line) {
  std::string sorted = "@HD";
  bool has_order = false;
  for (const std::string_view tag :
       split(line.substr(std::min<std::size_t>(4, line.size())), '\t')) {
    if (tag.empty() || tag.starts_with("GO:") || tag.starts_with("SS:")) continue;
    has_order |= tag.starts_with("SO:");
    sorted.append("\t") += tag.starts_with("SO:") ? "SO:coordinate" : tag;
  }
  return has_order ? sorted : sorted + "\tSO:coordinate";
}

std::string sorted_chromosome_list(std::string_view names) {
  std::vector<std::string_view> parts = split(trim(names), ' ');
  std::ranges::sort(parts);
  std::string line = "#chromosomes:";
  for (const std::string_view name : parts) line.append(" ") += name;
  return line;
}

}  // namespace

std::vector<std::string> header_prefixes(Preset preset) {
  if (preset == Preset::bed) return {"#", "track ", "track\t", "browser ", "browser\t"};
  return {preset == Preset::sam ? "@" : "#"};
}

bool needs_one_header(Preset preset) { return preset != Preset::bed && preset != Preset::gff; }

std::optional<std::string> sorted_header(Preset preset, std::string_view header, char terminator) {
  if ((preset != Preset::sam && preset != Preset::pairs) || header.empty()) return std::nullopt;
  const std::string line_end = header.ends_with("\r\n") ? "\r\n" : std::string(1, terminator);
  const std::vector<std::string_view> lines = header_lines(header, terminator);
  // The field goes into the first line of SAM, and after the first of pairs.
  const bool has_first = lines[0].starts_with(preset == Preset::sam ? "@HD" : "##");
  std::string sorted = preset == Preset::sam ? sorted_sam_line(has_first ? lines[0] : "@HD\tVN:1.6")
                                             : (has_first ? std::string(lines[0]) + line_end : "") +
                                                   "#sorted: chr1-chr2-pos1-pos2";
  sorted += line_end;
  for (std::string_view line : std::span(lines).subspan(has_first ? 1 : 0)) {
    if (line.starts_with("#sorted:")) continue;
    sorted.append(consume(line, "#chromosomes:") ? sorted_chromosome_list(line)
                                                 : std::string(line)) += line_end;
  }
  return sorted;
}

MapperFactory genomic_mappers(Preset preset, std::string_view header, char terminator) {
  return [preset, parsed = std::make_shared<const GenomicHeader>(preset, header, terminator)] {
    return std::make_unique<GenomicMapper>(preset, parsed);
  };
}

std::string_view genomic_line(std::string_view mapped) {
  const char* const end = mapped.end() - sizeof(std::uint32_t);
  return {mapped.data() + load<std::uint32_t>(end), end};
}

}  // namespace spillway
