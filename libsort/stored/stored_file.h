// An input of any format: finds out which it is, and passes on its contents.
#pragma once

#include "libsort/base/team.h"
#include "libsort/formats/hadoop/ifile_index.h"
#include "libsort/formats/hadoop/sequence_reader.h"
#include "libsort/formats/hadoop/text_pairs.h"
#include "libsort/io/codec_files.h"
#include "libsort/io/file_stamp.h"
#include "libsort/io/signatures.h"

namespace spillway {

enum class FileFormat { text, sequencefile, ifile, run };
constexpr std::array<std::string_view, 4> kFileFormatNames = {"text", "sequencefile", "ifile",
                                                              "run"};

// Enough of a file's start to tell any format or codec that has a magic.
constexpr std::size_t kMagicBytes = 32;

// Whatever is left out is found from the file. Types that it does not name are `text`. Text with
// neither a format nor a codec given is judged by its signature before its extension.
struct ReadOptions {
  std::optional<FileFormat> format;
  const Codec* codec = nullptr;  // Of text or an IFile; the other formats name their own.
  PairTypes types;
  std::optional<std::uint64_t> partition;  // Of an IFile.
  std::optional<ByteRange> range;          // Of text or a SequenceFile.
  std::optional<char> terminator;          // Of the lines in a range. By default LF, CRLF or CR.
  Team* team = nullptr;                    // Borrowed. Decodes splittable text on several threads.
};

// The contents can be read once, by one of the send functions or through stream() or sequence().
// Reading throws Error (io) if the file shrinks or changes meanwhile.
class StoredFile {
 public:
  // Borrows `queue`. The path "-" is the standard input. Reads the header or the index, and throws
  // Error (invalid_argument) if the options do not suit the file.
  StoredFile(IoQueue& queue, std::string path, const ReadOptions& options);
  StoredFile(const StoredFile&) = delete;  // Not movable either: its parts point at each other.
  StoredFile& operator=(const StoredFile&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const File& file() const { return file_; }
  [[nodiscard]] FileFormat format() const { return format_; }
  [[nodiscard]] const Codec& codec() const { return *codec_; }
  [[nodiscard]] PairTypes types() const { return types_; }

  // How it was when it was opened, if `path` leads to it.
  [[nodiscard]] std::optional<FileStamp> stamp_if_at(const std::string& path) const;

  // Null unless this is a regular file that tells its true size, read from its start.
  [[nodiscard]] const RandomSource* random() const { return random_ ? &*random_ : nullptr; }
  // Null unless what passes for uncompressed text has the signature of a container.
  [[nodiscard]] const BinaryFormat* container() const { return container_; }
  // Null unless this is a SequenceFile.
  [[nodiscard]] SequenceReader* sequence() { return sequence_ ? &*sequence_ : nullptr; }
  // Empty unless this is an IFile with an index.
  [[nodiscard]] const IFileIndex& index() const { return index_; }
  // The stored bytes.
  [[nodiscard]] ByteCursor& stream() { return stream_; }

  // Text as it is once decompressed, pairs as Hadoop prints them, and a run's records as lines.
  void send_text(ByteSink& sink, Separators separators);
  // Of text: lends the decompressed lines of the range. Refuses a container, such as Parquet.
  void with_plain_text(const std::function<void(ByteSource&)>& use);
  // Passes on only pairs that are valid for types(). Does not call writer.finish().
  void send_pairs(PairWriter& writer);
  // For a reader that does not take stream() to its end.
  void verify_unchanged() const { source_.verify_unchanged(); }

 private:
  void open_random();
  FileFormat detect_format();
  void heed_signature();
  [[nodiscard]] bool heeds_signature() const { return !options_.format && !options_.codec; }
  void with_decoded(const std::function<void(ByteSource&)>& use);
  [[nodiscard]] std::unique_ptr<FileRandomSource> open_index() const;
  void check_options() const;
  void open_sequence();
  void open_ifile();
  [[nodiscard]] const Writable* declared_type(const std::string& hadoop_class,
                                              const Writable* requested) const;
  void send_segments(PairWriter& writer);
  void send_partition(PairReader& reader, PairWriter& writer) const;
  [[nodiscard]] Error unsuitable(const std::string& cause) const;

  IoQueue& queue_;
  const std::string path_;
  const ReadOptions options_;
  const File file_;
  const FileStamp stamp_ = FileStamp::of(file_.status());
  FileByteSource source_;
  std::optional<FileRandomSource> random_;
  bool has_false_size_ = false;              // As under /proc and /sys.
  const BinaryFormat* container_ = nullptr;  // That of uncompressed bytes that pass for text.
  ByteCursor stream_;
  FileFormat format_ = FileFormat::text;
  const Codec* codec_;
  PairTypes types_;
  std::optional<SequenceReader> sequence_;
  IFileIndex index_;
};

}  // namespace spillway
