#include "libsort/formats/hadoop/sequence_reader.h"

namespace spillway {

SequenceReader::SequenceReader(ByteSource& source, const DecoderOptions& options) {
  input_.reset(source);
  header_ = SequenceHeader::read(input_);
  sync_ = header_.sync();
  header_bytes_ = sync_offset_ = input_.offset();
  if (header_.codec != nullptr) decoder_ = make_decoder(*header_.codec, options);
}

void SequenceReader::seek(const RandomSource& file, ByteRange split) {
  const std::uint64_t start = std::max(split.start, header_bytes_);
  input_.reset(slice_.emplace(file, start), start);
  split_end_ = split.end;
  unread_ = {};
  unread_records_ = 0;
  if (start > header_bytes_) find_sync();
  sync_offset_ = input_.offset();
}

// Stops at the next sync, at the end of the file, or once the split is known to have none.
void SequenceReader::find_sync() {
  while (input_.offset() < split_end_) {
    const std::string_view bytes = input_.peek(sync_.size());
    if (bytes.size() < sync_.size()) return input_.skip(bytes.size());
    const std::size_t found = bytes.find(sync_);
    if (found != std::string_view::npos) return input_.skip(found);
    input_.skip(bytes.size() - sync_.size() + 1);
  }
}

// Returns whether a record or a block of this split comes next. The sync that ends a split is
// checked too: if it is damaged, the next split will not find it, and nobody else would tell.
bool SequenceReader::pass_syncs() {
  const bool in_blocks = header_.compression == SequenceCompression::block;
  while (sync_offset_ < split_end_ && !input_.at_end()) {
    item_offset_ = input_.offset();
    if (!in_blocks && !input_.peek(kSyncEscape.size()).starts_with(kSyncEscape)) return true;
    if (input_.take(sync_.size()) != sync_) throw damaged("the sync marker does not match");
    sync_offset_ = item_offset_;
    if (in_blocks) return sync_offset_ < split_end_;
  }
  return false;
}

bool SequenceReader::next(Pair& pair) {
  while (unread_records_ == 0) {
    if (!pass_syncs()) return false;
    if (header_.compression != SequenceCompression::block) {
      pair = read_record();
      return true;
    }
    read_block();
  }
  pair = {take_field(unread_.key_lengths, unread_.keys),
          take_field(unread_.value_lengths, unread_.values)};
  if (--unread_records_ == 0) check_block_is_spent();
  return true;
}

Pair SequenceReader::read_record() {
  const std::size_t size = input_.checked_length(take_int(input_));
  const std::size_t key_bytes = input_.checked_length(take_int(input_));
  if (key_bytes > size) throw damaged("a key is longer than its record");
  const std::string_view record = input_.take(size);
  const std::string_view value = record.substr(key_bytes);
  return {record.substr(0, key_bytes), decoder_ ? decompress(value, plain_.values) : value};
}

void SequenceReader::read_block() {
  const std::size_t records = input_.checked_length(take_vlong(input_));
  for (std::size_t part = 0; part < plain_.parts().size(); ++part) {
    const std::string_view stored = input_.take(input_.checked_length(take_vlong(input_)));
    *unread_.parts()[part] = decompress(stored, *plain_.parts()[part]);
  }
  unread_records_ = records;
  if (records == 0) check_block_is_spent();
}

std::string_view SequenceReader::take_field(std::string_view& lengths,
                                            std::string_view& fields) const {
  const auto size = static_cast<std::uint64_t>(take_vlong(lengths).value_or(-1));
  if (size > fields.size()) throw damaged("a block holds less than its lengths say");
  const std::string_view field = fields.substr(0, size);
  fields.remove_prefix(size);
  return field;
}

void SequenceReader::check_block_is_spent() {
  for (const std::string_view* part : unread_.parts()) {
    if (!part->empty()) throw damaged("a block holds more than its records");
  }
}

// `stored` is what was last taken from the input.
std::string_view SequenceReader::decompress(std::string_view stored, Pages& plain) {
  constexpr std::size_t kLeastRoomBytes = 64 * kKiB;
  ViewSource source(stored, input_.name());
  decoder_->reset(source, input_.offset() - stored.size());
  std::size_t size = 0;
  do {
    if (size > kMaxJavaLength) throw damaged("it decompresses to more than 2 GiB");
    plain.grow_to(size + kLeastRoomBytes);
    size += decoder_->read({plain.data() + size, plain.size() - size});
  } while (size == plain.size());
  return {plain.data(), size};
}

Error SequenceReader::damaged(std::string_view cause) const {
  return damaged_data(input_.name(), item_offset_, cause);
}

std::string SequenceReader::place() const {
  return std::string(input_.name()) + " at offset " + std::to_string(item_offset_);
}

}  // namespace spillway
