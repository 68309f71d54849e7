#include "libsort/format/frame_reader.h"

namespace spillway {

FrameReader::FrameReader(ByteSource& source) : named_(-1, std::string(source.name())) {
  input_.reset(source);
}

bool FrameReader::has_magic(std::string_view head) {
  if (head.size() < sizeof(FrameHeader)) return false;
  const auto header = load<FrameHeader>(head.data());
  return header.magic == FrameHeader().magic && header.zero == 0;
}

bool FrameReader::next_frame() {
  offset_ = input_.offset();
  if (input_.at_end()) {
    if (unindexed_frames_ > 0) throw damaged("it ends before the index of its last segment");
    return false;
  }
  std::string_view frame = input_.peek(sizeof(FrameHeader));
  if (has_magic(frame)) {
    const auto claimed = load<FrameHeader>(frame.data());
    if (claimed.stored_bytes > claimed.plain_bytes) throw damaged("the lengths are impossible");
    frame = input_.take(claimed.frame_bytes());
  }
  header_ = verify_frame(frame, named_, offset_);
  stored_ = frame.substr(sizeof header_, header_.stored_bytes);
  if (header_.zero != 0 || header_.kind < FrameKind::records || header_.kind > FrameKind::index) {
    throw damaged("the kind of frame is unknown");
  }
  if (header_.kind != FrameKind::index) {
    ++unindexed_frames_;
  } else if (header_.items != std::exchange(unindexed_frames_, 0)) {
    throw damaged("the index does not list the frames before it");
  }
  return true;
}

void FrameReader::read_records(const std::function<void(std::string_view record)>& visit) {
  if (header_.kind == FrameKind::index) return;
  if (header_.kind == FrameKind::long_record) return visit(stored_);
  const std::string_view plain = header_.codec_id == 0 ? stored_ : decompress();
  const char* in = plain.begin();
  record_.clear();
  for (std::uint32_t i = 0; i < header_.items; ++i) {
    CodedRecord coded;
    if (!coded.decode(in, plain.end(), record_.size())) throw damaged("a record is malformed");
    record_.resize(coded.shared_bytes);
    record_ += coded.rest;
    visit(record_);
  }
  if (in != plain.end()) throw damaged("a block holds more than its records");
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
