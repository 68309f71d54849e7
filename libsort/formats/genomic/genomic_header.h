// The headers of the text formats of genomics.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "libsort/formats/genomic/preset.h"
#include "libsort/records/header.h"

namespace spillway {

// Whether the line is one that a header may have.
bool is_header_line(Preset preset, std::string_view line);
inline bool is_track_line(std::string_view line) {
  return line.starts_with("track ") || line.starts_with("track\t");
}

// What a header says of its records.
struct GenomicHeader {
  GenomicHeader(Preset preset, std::string_view header, char terminator);

  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  std::unordered_map<std::string, std::uint32_t, Hash, std::equal_to<>> ranks;  // Of its contigs.
  std::optional<std::size_t> pair_type_field = 7;
};

// The lines that give the records their meaning must be the same in both. The others are added.
void merge_genomic_headers(Preset preset, Comments& header, std::string_view later);

// The header, with its own field saying that the file is sorted.
std::string sorted_header(Preset preset, std::string_view header, char terminator);

}  // namespace spillway
