// IFile, the format of Hadoop's map output: one segment for each partition, back to back.
//
//   segment = codec(record... ff ff) crc       record = vint vint key value
//
// The CRC-32 covers the stored bytes. Nothing in the file names the codec or the types.
#pragma once

#include "libsort/formats/hadoop/data_type.h"
#include "libsort/formats/hadoop/ifile_index.h"
#include "libsort/formats/hadoop/java_bytes.h"
#include "libsort/formats/hadoop/pairs.h"
#include "libsort/io/buffered_sink.h"
#include "libsort/io/byte_sources.h"

namespace spillway {

// Reads any number of segments, one after another, with the same memory.
class IFileReader final : public PairReader {
 public:
  explicit IFileReader(const Codec& codec, const DecoderOptions& options = {});
  IFileReader(const IFileReader&) = delete;  // Not movable either: its parts point at each other.
  IFileReader& operator=(const IFileReader&) = delete;

  // Starts on a segment, which is all of `stored`: a slice of a file, memory or a connection.
  // Borrows `stored`. `expected` is what an index or a shuffle header says of it.
  void open(ByteSource& stored, const std::optional<IFileSegment>& expected = {});

  // Is told before the memory for one record grows to more than `usual_bytes`.
  void on_long_record(std::size_t usual_bytes, std::function<void()> observer) {
    usual_bytes_ = usual_bytes;
    observer_ = std::move(observer);
  }

  bool next(Pair& pair) override;
  [[nodiscard]] std::string place() const override;

 private:
  // Yields all but the last four bytes of a segment, and ends only if they are the CRC of the rest.
  class CheckedSource final : public ByteSource {
   public:
    // `padding_bytes` of zeros follow a sound segment.
    void reset(ByteSource& stored, std::uint64_t offset, std::size_t padding_bytes);
    std::size_t read(std::span<char> room) override;
    [[nodiscard]] std::string_view name() const override { return stored_.name(); }

   private:
    ByteCursor stored_;
    std::uint32_t crc_ = 0;
    std::size_t padding_bytes_ = 0;
  };

  void check_end();

  const Codec& codec_;
  const std::unique_ptr<Decoder> decoder_;
  CheckedSource checked_;
  DecodedSource<Decoder> decoded_;
  ByteCursor plain_;
  std::optional<std::uint64_t> expected_end_;  // As plain_ counts.
  std::uint64_t record_offset_ = 0;
  bool ended_ = true;
  std::size_t usual_bytes_ = SIZE_MAX;
  std::function<void()> observer_;
};

// The caller orders the records, and calls end_partition() after each partition.
class IFileWriter final : public PairWriter {
 public:
  // Borrows `sink` and `index`, which may be null. A level of nothing is the codec's usual one.
  IFileWriter(ByteSink& sink, ByteSink* index, const Codec& codec, std::optional<int> level = {});
  IFileWriter(const IFileWriter&) = delete;  // Not movable either: the encoder points into it.
  IFileWriter& operator=(const IFileWriter&) = delete;

  void append(const Pair& pair) override;
  // Takes the fields in their bare form.
  void append(const DataTypes& types, std::string_view key, std::string_view value);
  void end_partition() override;
  // Ends the last partition, if it has records and is still open, and then the index.
  void finish() override;

 private:
  struct SummingSink final : ByteSink {
    explicit SummingSink(ByteSink& sink) : target(sink) {}
    void write(std::string_view bytes) override;

    ByteSink& target;
    std::uint64_t size = 0;
    std::uint32_t crc = 0;
  };

  void begin_record(std::size_t key_bytes, std::size_t value_bytes);
  void write_plain(std::string_view bytes) {
    plain_.write(bytes);
    plain_bytes_ += bytes.size();
  }

  SummingSink stored_;
  EncodingSink encoded_;
  BufferedSink plain_{encoded_};
  std::uint64_t plain_bytes_ = 0;  // Of the open segment; 0 if none is open.
  std::uint64_t segment_offset_ = 0;
  std::optional<IFileIndexWriter> index_;
};

}  // namespace spillway
