// Writes a file's contents in another format or codec.
#pragma once

#include "libsort/stored/stored_file.h"

namespace spillway {

struct ConvertOptions {
  // By default: a SequenceFile for a path in .seq, or if `compression` is given; text for "-" and
  // for a path in .txt, .tsv or a codec's extension; else the format of the input.
  std::optional<FileFormat> format;
  std::optional<std::string> codec;  // As OutputCodec::choose() takes it.
  // By default `block` if there is a codec. Without one, `record` and `block` use deflate.
  std::optional<SequenceCompression> compression;
};

// Records keep their order, and an IFile its partitions. An IFile's index goes to PATH.index.
// Nothing takes its final name until all is written. The path "-" is the standard output.
// Text is compressed on all of the team's threads.
void convert_file(IoQueue& queue, Team& team, StoredFile& input, const std::string& path,
                  const ConvertOptions& options);

}  // namespace spillway
