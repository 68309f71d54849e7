#include "libsort/formats/genomic/genomic_header.h"

#include <algorithm>
#include <span>

#include "libsort/base/byte_order_mark.h"
#include "libsort/base/errors.h"
#include "libsort/base/text.h"

namespace spillway {
namespace {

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
    part = trim(part);
    if (consume(part, tag)) return part;
  }
  return std::nullopt;
}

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

// What must be the same of that line in the headers of all inputs, or nothing.
std::string_view meaning_of(Preset preset, std::string_view line) {
  if (preset == Preset::vcf && consume(line, "##contig=<"))
    return tagged(line.substr(0, line.rfind('>')), ',', "ID=").value_or("");
  const bool counts = is_track_line(line) || line.starts_with("#CHROM") ||
                      line.starts_with("@SQ") || line.starts_with("#columns:") ||
                      line.starts_with("#chromsize:") || line.starts_with("#shape:");
  return counts && (is_track_line(line) || !has_tracks(preset)) ? line : "";
}

// What a line defines, of which a header must not have two.
std::string subject_of(std::string_view line) {
  if (line.starts_with("@RG\t") || line.starts_with("@PG\t"))
    return std::string(line.substr(0, 4)).append(tagged(line, '\t', "ID:").value_or(""));
  for (const std::string_view sole :
       {"@HD", "##fileformat=", "## pairs format", "#sorted:", "#chromosomes:", "##gff-version"}) {
    if (line.starts_with(sole)) return std::string(sole);
  }
  return std::string(line.starts_with("##contig=<") ? meaning_of(Preset::vcf, line) : line);
}

}  // namespace

bool is_header_line(Preset preset, std::string_view line) {
  if (line.starts_with(preset == Preset::sam ? '@' : '#')) return true;
  return has_tracks(preset) &&
         (is_track_line(line) || line.starts_with("browser ") || line.starts_with("browser\t"));
}

GenomicHeader::GenomicHeader(Preset preset, std::string_view header, char terminator) {
  const auto add_contig = [&](std::string_view name) {
    ranks.emplace(name, static_cast<std::uint32_t>(ranks.size()));
  };
  for (std::string_view line : header_lines(header, terminator)) {
    if (preset == Preset::vcf && line.starts_with("##contig=<")) {
      add_contig(meaning_of(preset, line));
    } else if (preset == Preset::sam && consume(line, "@SQ\t")) {
      add_contig(tagged(line, '\t', "SN:").value_or(""));
    } else if (preset == Preset::pairs && consume(line, "#columns:")) {
      const std::vector<std::string_view> names = split(trim(line), ' ');
      const auto type = std::ranges::find(names, "pair_type");
      pair_type_field = type == names.end() ? std::nullopt : std::optional(type - names.begin());
    }
  }
}

void merge_genomic_headers(Preset preset, Comments& header, std::string_view later) {
  const auto refuse = [](std::string_view line) {
    return Error(ErrorCode::bad_input,
                 "at " + in_quotes(line) + "; give the files one header, or sort them apart");
  };
  const std::array lines = {header_lines(header.text, header.terminator),
                            header_lines(later, header.terminator)};
  std::array<std::vector<std::string_view>, 2> telling;
  for (const std::size_t side : {0, 1})
    std::ranges::copy_if(lines[side], std::back_inserter(telling[side]),
                         [&](auto line) { return !meaning_of(preset, line).empty(); });
  const auto [ours, theirs] = std::ranges::mismatch(telling[0], telling[1], [&](auto a, auto b) {
    return meaning_of(preset, a) == meaning_of(preset, b);
  });
  if (theirs != telling[1].end()) throw refuse(*theirs);
  if (ours != telling[0].end() && !has_tracks(preset)) throw refuse(*ours);

  std::unordered_map<std::string, std::string_view> known;
  for (const std::string_view line : lines[0]) known.emplace(subject_of(line), line);
  const std::string line_end =
      header.text.ends_with("\r\n") ? "\r\n" : std::string(1, header.terminator);
  std::string added;
  for (const std::string_view line : lines[1]) {
    const auto [place, is_new] = known.emplace(subject_of(line), line);
    if (is_new && !line.empty()) added.append(line) += line_end;
    if (place->second != line && line.starts_with("@RG")) throw refuse(line);
  }
  // The names of the columns stay last.
  const std::string_view last = lines[0].back();
  const bool ends_in_names =
      !has_tracks(preset) && (last.starts_with("#CHROM") || last.starts_with("#columns:"));
  header.text.insert(ends_in_names ? last.data() - header.text.data() : header.text.size(), added);
}

std::string sorted_header(Preset preset, std::string_view header, char terminator) {
  if ((preset != Preset::sam && preset != Preset::pairs) || header.empty())
    return std::string(header);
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

}  // namespace spillway
