#include "libsort/formats/hadoop/sequence_writer.h"

#include <unistd.h>

#include <cerrno>

#include "libsort/base/errors.h"

namespace spillway {

SequenceWriter::SequenceWriter(ByteSink& sink, SequenceHeader header,
                               const SequenceWriterOptions& options)
    : sink_(sink), options_(options), in_blocks_(header.compression == SequenceCompression::block) {
  // A marker that could be predicted could also be inside a record, and would mislead a split.
  if (getentropy(header.marker.data(), header.marker.size()) != 0) {
    throw system_failure("cannot draw a sync marker", errno);
  }
  sync_ = header.sync();
  const std::string header_bytes = header.encode();
  if (header.compression != SequenceCompression::none) {
    encoder_ = make_encoder(*header.codec, {.level = options.level, .framing = Framing::hadoop});
  }
  write(header_bytes);
}

void SequenceWriter::append(const Pair& pair) {
  in_blocks_ ? add_to_block(pair) : write_record(pair);
}

void SequenceWriter::finish() {
  if (block_records_ > 0) write_block();
}

void SequenceWriter::write_record(const Pair& pair) {
  if (bytes_since_sync_ >= options_.sync_interval_bytes) {
    write(sync_);
    bytes_since_sync_ = 0;
  }
  const std::string_view value = encoder_ ? compress(pair.value) : pair.value;
  fields_.clear();
  append_big_endian(fields_, java_length(pair.key.size() + value.size()), 4);
  append_big_endian(fields_, pair.key.size(), 4);
  write(fields_);
  write(pair.key);
  write(value);
}

void SequenceWriter::add_to_block(const Pair& pair) {
  append_vlong(block_.key_lengths, java_length(pair.key.size()));
  append_vlong(block_.value_lengths, java_length(pair.value.size()));
  block_.keys += pair.key;
  block_.values += pair.value;
  // Counting records too bounds the lengths, which pairs of nulls would pile up without end.
  const std::size_t size = std::max(block_.keys.size() + block_.values.size(), ++block_records_);
  if (size >= options_.block_bytes) write_block();
}

void SequenceWriter::write_block() {
  fields_ = sync_;
  append_vlong(fields_, java_length(std::exchange(block_records_, 0)));
  for (std::string* part : block_.parts()) {
    const std::string_view stored = compress(*part);
    append_vlong(fields_, java_length(stored.size()));
    write(fields_);
    write(stored);
    fields_.clear();
    part->clear();
  }
}

// The result lasts until the next call.
std::string_view SequenceWriter::compress(std::string_view plain) {
  java_length(plain.size());
  stored_.clear();
  StringSink sink(stored_);
  encoder_->reset(sink);
  encoder_->write(plain);
  encoder_->finish();
  return stored_;
}

void SequenceWriter::write(std::string_view bytes) {
  sink_.write(bytes);
  bytes_since_sync_ += bytes.size();
}

}  // namespace spillway
