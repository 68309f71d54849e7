#include "libsort/engine/spill/frame_reader.h"

#include "libsort/base/stage_time.h"

namespace spillway {

FrameReader::FrameReader(ByteSource& source) : named_(-1, std::string(source.name())) {
  input_.reset(source);
}

bool FrameReader::has_magic(std::string_view head) {
  if (head.size() < sizeof(FrameHeader)) return false;
  const auto header = load<FrameHeader>(head.data());
  return header.magic == FrameHeader().magic && header.zero == 0;
}

std::vector<FrameReader::Place> FrameReader::list_frames(IoQueue& queue, const File& run_file) {
  std::vector<Place> places;
  std::array<char, sizeof(FrameHeader)> bytes;
  for (Place place; read_fully(queue, run_file, bytes, place.offset) == bytes.size();) {
    const auto header = load<FrameHeader>(bytes.data());
    if (!has_magic({bytes.data(), bytes.size()}) || header.stored_bytes > header.plain_bytes) break;
    const bool is_listed = spillway::holds_records(header.kind);
    if (is_listed) places.push_back(place);
    place = {place.offset + header.frame_bytes(), is_listed ? place.unindexed_frames + 1 : 0};
  }
  return places;
}

void FrameReader::jump_to(const Place& place, ByteSource& source) {
  input_.reset(source, place.offset);
  header_ = {};
  unindexed_frames_ = place.unindexed_frames;
  unread_records_ = 0;
}

bool FrameReader::next_frame() {
  offset_ = input_.offset();
  if (input_.at_end()) {
    if (unindexed_frames_ > 0) throw damaged("it ends before the index of its last segment");
    if (is_run_file_ && header_.kind != FrameKind::last) throw damaged("it ends early");
    return false;
  }
  std::string_view frame = input_.peek(sizeof(FrameHeader));
  if (has_magic(frame)) {
    const auto claimed = load<FrameHeader>(frame.data());
    if (claimed.stored_bytes > claimed.plain_bytes) throw damaged("the lengths are impossible");
    frame = input_.take(claimed.frame_bytes());
  }
  if (header_.kind == FrameKind::last) throw damaged("something follows its last frame");
  header_ = verify_frame(frame, named_, offset_);
  stored_ = frame.substr(sizeof header_, header_.stored_bytes);
  check_place();
  unread_.reset();
  unread_records_ = header_.kind == FrameKind::long_record ? 1
                    : holds_records()                      ? header_.items
                                                           : 0;
  record_.clear();
  return true;
}

void FrameReader::check_place() {
  const FrameKind kind = header_.kind;
  if (header_.zero != 0 || kind < FrameKind::records || kind > FrameKind::integers ||
      header_.version != version_of(kind)) {
    throw damaged("the kind of frame is unknown");
  }
  if (kind == FrameKind::first && offset_ != 0) throw damaged("a first frame lies within it");
  is_run_file_ |= kind == FrameKind::first;
  if (holds_records()) {
    ++unindexed_frames_;
  } else if (header_.items != std::exchange(unindexed_frames_, 0)) {
    throw damaged("the index does not list the frames before it");
  }
}

bool FrameReader::next_record(std::string_view& record) {
  if (unread_records_ == 0) return false;
  --unread_records_;
  record = stored_;
  if (header_.kind != FrameKind::long_record) {
    if (!unread_) unread_ = header_.codec_id == 0 ? stored_ : decompress();
    record = header_.kind == FrameKind::records    ? take_coded()
             : header_.kind == FrameKind::integers ? take_integer()
                                                   : take_fixed();
    if (unread_records_ == 0 && !unread_->empty())
      throw damaged("a block holds more than its records");
  }
  if (is_run_file_ && !run_file_layout().is_sound(record)) throw damaged("a pair is malformed");
  return true;
}

std::string_view FrameReader::take_coded() {
  const char* in = unread_->begin();
  CodedRecord coded;
  if (!coded.decode(in, unread_->end(), record_.size())) throw damaged("a record is malformed");
  unread_ = {in, unread_->end()};
  record_.resize(coded.shared_bytes);
  return record_ += coded.rest;
}

std::string_view FrameReader::take_fixed() {
  const std::size_t width = unread_->size() / (std::size_t{unread_records_} + 1);
  if (width == 0) throw damaged("a record is malformed");
  return std::exchange(*unread_, unread_->substr(width)).substr(0, width);
}

// No block holds more than a gibibyte of records, even if their steps take no room.
std::string_view FrameReader::take_integer() {
  if (unread_records_ + 1 == header_.items)
    integers_ = NarrowIntegers::open(std::exchange(*unread_, {}), header_.items);
  if (!integers_ || header_.items > kGiB / integers_->width())
    throw damaged("a record is malformed");
  Packing::Room packed{};
  integers_->widen(1, packed.data());
  return Packing::integers(integers_->trailer_bytes()).unpack(packed.data(), room_);
}

std::string_view FrameReader::decompress() {
  if (header_.codec_id != codec_id_) {
    const Codec* const codec = codec_with_id(header_.codec_id);
    if (codec == nullptr) {
      const bool by_program = header_.codec_id == kProgramCodecId;
      throw Error(ErrorCode::bad_input,
                  "cannot read " + named_.name() + " at offset " + std::to_string(offset_) +
                      ": it was compressed by " +
                      (by_program ? "a --compress-program" : "an unknown codec"));
    }
    codec_ = make_block_codec(*codec);
    codec_id_ = codec->id;
  }
  if (header_.plain_bytes > kGiB) throw damaged("the lengths are impossible");
  plain_.grow_to(header_.plain_bytes);  // Costs memory only where the codec really writes.
  try {
    const StageTime timed(SortStage::spill_codec);
    codec_->decompress(stored_, {plain_.data(), header_.plain_bytes});
  } catch (const Error& error) {
    throw damaged(error.what());
  }
  return {plain_.data(), header_.plain_bytes};
}

Error FrameReader::damaged(const std::string& cause) const {
  return damaged_data(named_.name(), offset_, cause);
}

}  // namespace spillway
