#include "libsort/sort/output_writer.h"

#include "libsort/io/write_behind.h"

namespace spillway {
namespace {

constexpr std::size_t kMostWaitingBytes = 32 * kMiB;

// What the threads that write one output share.
struct Destination {
  Context& context;
  const OutputFormat& format;
  const OutputFile& output;
  bool in_turn = false;
  std::size_t buffer_bytes = 0;
  // If the codec has one, a range must wait for its turn in plain form too.
  ByteSink* content_checksum = nullptr;
  std::size_t plain_buffer_bytes = 0;

  // Guarded by the team's lock, and only used if ranges go in turn.
  std::size_t turn = 0;
  std::uint64_t size = 0;
  PieceSummary pieces;

  [[nodiscard]] std::uint64_t offset(std::uint64_t position) const {
    return output.start() ? *output.start() + position : kStreamOffset;
  }
};

std::unique_ptr<PieceEncoder> encoder_for(const OutputCodec& codec) {
  return codec.compresses() ? make_piece_encoder(*codec.codec, codec.options) : nullptr;
}

// Carries one thread's bytes to their place in the file.
class Outlet {
 public:
  Outlet(Destination& to, IoQueue& queue)
      : to_(to), writes_(queue, to.buffer_bytes, to.context.plan.settings.io_depth) {}

  // `position` only counts if ranges do not go in turn.
  void begin_range(std::size_t range, std::uint64_t position) {
    range_ = range;
    position_ = position;
  }

  char* reserve(std::size_t size) {
    if (used_ + size > writes_.buffer_bytes()) flush(false);
    return writes_.buffer() + used_;
  }

  void commit(std::size_t size, const PieceSummary& piece = {}) {
    used_ += size;
    pieces_.append(piece);
    if (used_ >= to_.context.plan.output_step_bytes && has_turn()) flush(false);
  }

  void end_range() { flush(true); }
  void drain() { writes_.drain(); }

  [[nodiscard]] bool has_turn() const {
    if (!to_.in_turn) return true;
    const Team::Lock lock = to_.context.team.lock();
    return to_.turn == range_;
  }

  Team::Lock await_turn() {
    Team::Lock lock = to_.context.team.lock();
    to_.context.team.wait(lock, [&] { return to_.turn == range_; });
    return lock;
  }

 private:
  void flush(bool ends_range) {
    to_.context.team.throw_if_failed();
    const std::size_t size = std::exchange(used_, 0);
    if (to_.in_turn) {
      const Team::Lock lock = await_turn();
      position_ = std::exchange(to_.size, to_.size + size);
      to_.pieces.append(std::exchange(pieces_, {}));
    }
    // In a file the place is enough. In a stream the bytes must be out before the next range's.
    const bool is_stream = !to_.output.start();
    if (ends_range && !is_stream) pass_turn();
    writes_.write(to_.output.file(), size, to_.offset(position_));
    if (ends_range && is_stream) pass_turn();
    position_ += size;
    to_.context.meter.output_bytes += size;
  }

  void pass_turn() const {
    const Team::Lock lock = to_.context.team.lock();
    ++to_.turn;
    to_.context.team.notify();
  }

  Destination& to_;
  std::size_t range_ = 0;
  std::uint64_t position_ = 0;
  std::size_t used_ = 0;
  PieceSummary pieces_;
  WriteBehind writes_;
};

// Lays records out in pieces, straight in the outlet's buffer unless they are to be compressed.
class RecordSink {
 public:
  RecordSink(Destination& to, Outlet& outlet)
      : meter_(to.context.meter),
        outlet_(outlet),
        content_checksum_(to.content_checksum),
        encoder_(encoder_for(to.format.codec)),
        piece_bytes_(encoder_ ? encoder_->preferred_piece_bytes()
                              : to.context.plan.output_step_bytes),
        terminator_(to.format.terminator.value_or('\0')),
        terminator_bytes_(to.format.terminator ? 1 : 0) {
    if (encoder_) plain_.resize(to.plain_buffer_bytes);
  }

  void append_record(std::string_view record) {
    if (record.size() >= static_cast<std::size_t>(limit_ - out_)) [[unlikely]] {
      append(record);
      return append({&terminator_, terminator_bytes_});
    }
    char* const out = out_;
    copy_with_slack(out, record.data(), record.size());
    out[record.size()] = terminator_;
    out_ = out + record.size() + terminator_bytes_;
  }

  void append(std::string_view bytes) {
    while (!bytes.empty()) {
      if (out_ == limit_) {
        end_piece();
        begin_piece();
      }
      const std::size_t size = bytes.copy(out_, limit_ - out_);
      bytes.remove_prefix(size);
      out_ += size;
    }
  }

  void end_range() {
    end_piece();
    if (held_bytes_ > 0) checksum_held();
    outlet_.end_range();
  }

 private:
  void begin_piece() {
    if (!encoder_) {
      begin_ = out_ = outlet_.reserve(piece_bytes_);
      limit_ = begin_ + piece_bytes_;
      return;
    }
    if (held_bytes_ > 0 && (held_bytes_ == plain_.size() || outlet_.has_turn())) checksum_held();
    begin_ = out_ = plain_.data() + held_bytes_;
    limit_ = begin_ + std::min(piece_bytes_, plain_.size() - held_bytes_);
  }

  void end_piece() {
    const std::string_view plain(begin_, out_);
    begin_ = out_ = limit_ = nullptr;
    if (plain.empty()) return;
    meter_.advance(plain.size());
    if (!encoder_) return outlet_.commit(plain.size());
    const std::size_t most = encoder_->max_stored_bytes(plain.size());
    const PieceSummary piece = encoder_->encode(plain, {outlet_.reserve(most), most});
    outlet_.commit(piece.stored_bytes, piece);
    if (content_checksum_ != nullptr) held_bytes_ += plain.size();
  }

  void checksum_held() {
    outlet_.await_turn();
    content_checksum_->write({plain_.data(), std::exchange(held_bytes_, 0)});
  }

  Meter& meter_;
  Outlet& outlet_;
  ByteSink* const content_checksum_;
  const std::unique_ptr<PieceEncoder> encoder_;
  const std::size_t piece_bytes_;
  const char terminator_;
  const std::size_t terminator_bytes_;
  Pages plain_;
  std::size_t held_bytes_ = 0;  // At its front: encoded, but not yet in the content checksum.
  char* begin_ = nullptr;
  char* out_ = nullptr;
  char* limit_ = nullptr;
};

void write_ranges(Destination& to, RangeMerge& merge, unsigned member) {
  const Activity activity(to.context.meter.recorder, member, "output");
  const OutputFormat& format = to.format;
  Workspace& workspace = to.context.workspace(member);
  RangeCursor cursor(merge, workspace, to.context.meter);
  Outlet outlet(to, *workspace.queue);
  RecordSink sink(to, outlet);
  std::string text;
  while (const std::optional<std::size_t> range = cursor.next_range()) {
    const Extent& before = cursor.before();
    const std::uint64_t position =
        format.header.size() + before.bytes + (format.terminator ? before.records : 0);
    outlet.begin_range(*range, *range == 0 ? 0 : position);
    if (*range == 0) sink.append(format.header);
    std::string_view record;
    if (format.decorate) {
      for (; cursor.next(record); text.clear()) {
        format.decorate(record, text);
        sink.append(text);
      }
    } else {
      while (cursor.next(record)) sink.append_record(record);
    }
    if (format.footer && *range + 1 == merge.ranges()) sink.append(format.footer());
    sink.end_range();
    to.context.meter.output_records += cursor.given();
  }
  outlet.drain();
}

// The smallest buffer that takes a step's worth of bytes and then one more piece.
std::size_t least_buffer_bytes(const Plan& plan, const PieceEncoder* encoder) {
  return plan.output_step_bytes +
         (encoder ? encoder->max_stored_bytes(encoder->preferred_piece_bytes()) : 0);
}

}  // namespace

std::size_t output_thread_bytes(const Plan& plan, const OutputCodec& codec) {
  const std::unique_ptr<PieceEncoder> encoder = encoder_for(codec);
  const std::size_t piece_bytes = encoder ? encoder->preferred_piece_bytes() : 0;
  return plan.settings.io_depth * least_buffer_bytes(plan, encoder.get()) + piece_bytes +
         (encoder ? encoder->memory_bytes(piece_bytes) : 0);
}

Written write_output(Context& context, RangeMerge& merge, std::size_t memory_bytes,
                     const OutputFormat& format, const OutputFile& output) {
  const Plan& plan = context.plan;
  const std::unique_ptr<PieceEncoder> encoder = encoder_for(format.codec);
  const std::size_t thread_bytes = merge.cursor_bytes() + output_thread_bytes(plan, format.codec);
  SplitOptions split{.threads = static_cast<unsigned>(
                         std::clamp<std::size_t>(memory_bytes / thread_bytes, 1, plan.threads)),
                     .sample_bytes = plan.sample_bytes};
  Destination to{context, format, output,
                 !output.start() || merge.rules().combiner || format.decorate || encoder,
                 least_buffer_bytes(plan, encoder.get())};
  if (encoder) {
    to.content_checksum = encoder->start_content_checksum();
    to.plain_buffer_bytes = encoder->preferred_piece_bytes();
  }
  if (to.in_turn && split.threads > 1) {
    const std::size_t buffers = split.threads * ((output.start() ? plan.settings.io_depth : 1) +
                                                 (to.content_checksum ? 1 : 0));
    const std::size_t waiting_bytes =
        std::min((memory_bytes - split.threads * thread_bytes) / buffers, kMostWaitingBytes);
    to.buffer_bytes += waiting_bytes;
    if (to.content_checksum) to.plain_buffer_bytes += waiting_bytes;
    split.buffered_weight = (to.content_checksum ? to.plain_buffer_bytes : to.buffer_bytes) / 4 * 3;
  }
  merge.split(split, context.workspace(0));
  const auto threads = static_cast<unsigned>(std::min<std::size_t>(split.threads, merge.ranges()));
  if (!output.start() && merge.extent().bytes > plan.output_step_bytes) output.file().widen_pipe();

  const auto write_frame = [&](const std::string& bytes) {
    write_fully(*context.workspace(0).queue, output.file(), bytes, to.offset(to.size));
    to.size += bytes.size();
    context.meter.output_bytes += bytes.size();
  };
  if (encoder) write_frame(output.start() ? encoder->sized_header(0) : encoder->header());
  context.team.run(threads, [&](unsigned member) { write_ranges(to, merge, member); });
  if (encoder) write_frame(encoder->trailer(to.pieces));
  if (encoder && output.start()) {
    write_fully(*context.workspace(0).queue, output.file(),
                encoder->sized_header(to.pieces.plain_bytes), to.offset(0));
  }
  return {context.meter.output_bytes, threads};
}

}  // namespace spillway
