// SequenceFile, version 6. After the header come, by its kind of compression:
//
//   none, record   [sync] i32(key + value bytes) i32(key bytes) key value
//   block          sync vint(records) key-lengths keys value-lengths values
//
// With `record`, each value is a codec stream. Each of a block's four parts is a vint length and a
// codec stream. A sync is ff ff ff ff and the header's marker. There is no trailer or checksum.
#pragma once

#include <utility>
#include <vector>

#include "libsort/formats/hadoop/java_bytes.h"

namespace spillway {

enum class SequenceCompression { none, record, block };
constexpr std::array<std::string_view, 3> kSequenceCompressionNames = {"none", "record", "block"};

using SequenceMetadata = std::vector<std::pair<std::string, std::string>>;

struct SequenceHeader {
  static constexpr std::size_t kMaxBytes = 16 * kMiB;

  std::string key_class;
  std::string value_class;
  SequenceCompression compression = SequenceCompression::none;
  const Codec* codec = nullptr;  // Null exactly if there is no compression.
  SequenceMetadata metadata;
  std::array<char, 16> marker{};

  // Whether `head` starts a SequenceFile of any version.
  static bool has_magic(std::string_view head);
  static SequenceHeader read(ByteCursor& input);

  // Whether Hadoop can read a SequenceFile that is compressed with `codec`.
  static bool admits(const Codec& codec);

  // Throws Error (invalid_argument) if the codec is not admitted.
  [[nodiscard]] std::string encode() const;
  [[nodiscard]] std::string sync() const;
};

// What a sync starts with, in the place of a record's length.
constexpr std::string_view kSyncEscape = "\xff\xff\xff\xff";

// The parts of a block, in their order in the file.
template <typename Part>
struct SequenceBlock {
  Part key_lengths;
  Part keys;
  Part value_lengths;
  Part values;

  std::array<Part*, 4> parts() { return {&key_lengths, &keys, &value_lengths, &values}; }
};

}  // namespace spillway
