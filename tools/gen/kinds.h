// The kinds of data there are. A kind and a seed give the same bytes on every platform.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "tools/gen/generator.h"

namespace spillway::gen {

using MakeGenerator = std::unique_ptr<Generator>(std::uint64_t seed);

MakeGenerator make_gensort, make_gensort_ascii, make_teragen;         // sort_benchmark.cc
MakeGenerator make_random, make_words, make_mixed_case;               // text.cc
MakeGenerator make_urls, make_log;                                    // web.cc
MakeGenerator make_integers, make_floats, make_sizes, make_versions;  // numbers.cc
MakeGenerator make_names;                                             // names.cc
MakeGenerator make_bed, make_csv;                                     // tables.cc

// The kind `random`, with another size.
std::unique_ptr<Generator> make_random_lines(std::uint64_t seed, std::size_t line_bytes);

struct Kind {
  std::string_view name;
  MakeGenerator* make;
  std::string_view description;
};

inline constexpr Kind kKinds[] = {
    {"gensort", make_gensort, "Sort Benchmark's 100-byte binary records, as gensort 1.5"},
    {"gensort-ascii", make_gensort_ascii, "The same in ASCII, as gensort -a"},
    {"teragen", make_teragen, "The same keys with the payload of Hadoop's TeraGen"},
    {"random", make_random, "Random lines of 100 bytes"},
    {"urls", make_urls, "URLs with long shared prefixes"},
    {"log", make_log, "A server log whose timestamps are nearly in order"},
    {"bed", make_bed, "Genome intervals, for -k1,1 -k2,2n"},
    {"integers", make_integers, "Signed integers of every magnitude, for -n"},
    {"words", make_words, "About a million words by Zipf's law, for -u and --count"},
    {"names", make_names, "Accented names in UTF-8, for sorting in a locale"},
    {"floats", make_floats, "Decimal and scientific numbers, for -g"},
    {"sizes", make_sizes, "Sizes and paths as du -h prints them, for -h"},
    {"versions", make_versions, "Package names with versions, for -V"},
    {"mixed-case", make_mixed_case, "Phrases in lower, title and upper case, for -f"},
    {"csv", make_csv, "A table with a header and quoted fields, for --csv"},
};

}  // namespace spillway::gen
