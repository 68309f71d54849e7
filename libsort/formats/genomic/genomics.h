// The text formats of genomics, ordered as their own tools order them.
#pragma once

#include <optional>
#include <string>

#include "libsort/records/record_mapper.h"

namespace spillway {

enum class Preset { vcf, sam, bed, gff, pairs };

constexpr std::array<std::string_view, 5> kPresetNames = {"vcf", "sam", "bed", "gff", "pairs"};

// What the lines of its header start with.
std::vector<std::string> header_prefixes(Preset preset);
// Whether the header gives the records their meaning, so that all inputs need the same.
bool needs_one_header(Preset preset);

// The header, with its own field saying that the file is sorted. Nothing if it has no such field.
std::optional<std::string> sorted_header(Preset preset, std::string_view header, char terminator);

// A record is mapped to its key, the line, and the size of the key in four bytes, for an order by a
// counted tail. Empty lines and GFF3's ### are dropped.
MapperFactory genomic_mappers(Preset preset, std::string_view header, char terminator);
std::string_view genomic_line(std::string_view mapped);

}  // namespace spillway
