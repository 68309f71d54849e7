// Sample keys and pairs, and one-call forms of the readers and writers.
#pragma once

#include <random>

#include "libsort/formats/hadoop/ifile.h"
#include "libsort/formats/hadoop/sequence_reader.h"
#include "libsort/formats/hadoop/sequence_writer.h"
#include "libsort/formats/hadoop/writable.h"
#include "tests/codecs/support.h"

namespace spillway::test {

using Pairs = std::vector<std::pair<std::string, std::string>>;

inline std::string serialize(const Writable& type, std::string_view text) {
  std::string bytes;
  if (!type.parse(text, bytes)) throw std::invalid_argument(std::string(text));
  return bytes;
}

inline std::string printed(const Writable& type, std::string_view bytes) {
  std::string text;
  type.print(bytes, text);
  return text;
}

inline bool is_floating(const Writable& type) {
  return type.name == "float" || type.name == "double";
}

// Serialized. Strings share prefixes and have high bytes; numbers have every magnitude.
inline std::string random_value(const Writable& type, std::mt19937_64& random) {
  if (type.name == "null") return "";
  if (type.name == "boolean") return serialize(type, random() % 2 == 0 ? "true" : "false");
  if (type.name == "text" || type.name == "bytes") {
    std::string payload(random() % 16 == 0 ? random() % 300 : random() % 4, '\0');
    for (char& byte : payload) byte = "\0a\x7f\x80\xff"[random() % 5];
    return serialize(type, type.name == "text" ? payload : printed(opaque_writable(), payload));
  }
  if (is_floating(type)) {
    constexpr std::array kEdges = {"NaN", "Infinity", "-Infinity", "0.0", "-0.0", "0.001", "1e7"};
    if (random() % 4 == 0) return serialize(type, kEdges[random() % kEdges.size()]);
    std::string bits;
    append_big_endian(bits, random(), type.name == "float" ? 4 : 8);
    return serialize(type, printed(type, bits));  // Makes a NaN the canonical one.
  }
  const unsigned shift = type.name.ends_with("int") ? 32 + random() % 32 : random() % 64;
  return serialize(type, std::to_string(static_cast<std::int64_t>(random()) >> shift));
}

inline Pairs random_pairs(const Writable& key, const Writable& value, std::size_t count) {
  std::mt19937_64 random(count);
  Pairs pairs(count);
  for (auto& pair : pairs) pair = {random_value(key, random), random_value(value, random)};
  return pairs;
}

inline std::vector<const Codec*> hadoop_codecs() {
  std::vector<const Codec*> codecs;
  for (const Codec* codec : all_codecs()) {
    if (is_built(*codec) && (codec->id == 0 || !codec->hadoop_classes[0].empty())) {
      codecs.push_back(codec);
    }
  }
  return codecs;
}

// Every way that a SequenceFile can be compressed.
inline std::vector<SequenceHeader> sequence_headers(const Writable& key, const Writable& value) {
  SequenceHeader header{std::string(key.hadoop_class), std::string(value.hadoop_class)};
  std::vector<SequenceHeader> headers = {header};
  for (const Codec* codec : hadoop_codecs()) {
    for (const auto compression : {SequenceCompression::record, SequenceCompression::block}) {
      header.compression = compression;
      header.codec = codec;
      if (SequenceHeader::admits(*codec)) headers.push_back(header);
    }
  }
  return headers;
}

inline Pairs read_pairs(PairReader& reader) {
  Pairs pairs;
  for (Pair pair; reader.next(pair);) pairs.emplace_back(pair.key, pair.value);
  return pairs;
}

inline std::string write_sequence(const SequenceHeader& header, const Pairs& pairs,
                                  const SequenceWriterOptions& options = {}) {
  std::string bytes;
  StringSink sink(bytes);
  SequenceWriter writer(sink, header, options);
  for (const auto& [key, value] : pairs) writer.append({key, value});
  writer.finish();
  return bytes;
}

inline Pairs read_sequence(std::string_view bytes) {
  ViewSource source(bytes, "sample");
  SequenceReader reader(source);
  return read_pairs(reader);
}

struct IFile {
  std::string data;
  std::string index;
};

inline IFile write_ifile(const Codec& codec, const std::vector<Pairs>& partitions) {
  IFile file;
  StringSink sink(file.data);
  StringSink index(file.index);
  IFileWriter writer(sink, &index, codec);
  for (const Pairs& pairs : partitions) {
    for (const auto& [key, value] : pairs) writer.append({key, value});
    writer.end_partition();
  }
  writer.finish();
  return file;
}

inline std::vector<Pairs> read_ifile(const Codec& codec, const IFile& file) {
  const MemoryFile data(file.data);
  IFileReader reader(codec);
  std::vector<Pairs> partitions;
  for (const IFileSegment& segment : read_ifile_index(MemoryFile(file.index), data)) {
    SliceSource stored(data, segment.offset, segment.end());
    reader.open(stored, segment);
    partitions.push_back(read_pairs(reader));
  }
  return partitions;
}

}  // namespace spillway::test
