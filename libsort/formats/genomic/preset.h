// The text formats of genomics that Spillway knows.
#pragma once

#include <array>
#include <string_view>

namespace spillway {

enum class Preset { vcf, sam, bed, gff, pairs };
constexpr std::array<std::string_view, 5> kPresetNames = {"vcf", "sam", "bed", "gff", "pairs"};

// Whether it may have lines for a genome browser, and comments among its records.
constexpr bool has_tracks(Preset preset) { return preset == Preset::bed || preset == Preset::gff; }

}  // namespace spillway
