#include "libsort/engine/output_writer.h"

#include "libsort/base/stage_time.h"
#include "libsort/engine/output_sink.h"

namespace spillway {
namespace {

// What the threads that write one output share.
struct Destination {
  Context& context;
  const OutputFormat& format;
  OutputSink& sink;
  bool in_turn = false;
  std::size_t buffer_bytes = 0;
  // If the codec has one, a slice must wait for its turn in plain form too.
  ByteSink* content_checksum = nullptr;
  std::size_t plain_buffer_bytes = 0;

  // Only used if slices go in turn. The turn changes under the team's lock, and whoever has it
  // may use the rest.
  std::atomic<std::size_t> turn = 0;
  std::uint64_t size = 0;
  PieceSummary pieces;
};

std::unique_ptr<PieceEncoder> encoder_for(const OutputCodec& codec) {
  return codec.compresses() ? make_piece_encoder(*codec.codec, codec.options) : nullptr;
}

// Carries one thread's bytes to their place in the file.
class OutputBuffer {
 public:
  OutputBuffer(Destination& to, Workspace& workspace)
      : to_(to), workspace_(workspace), buffer_(to.buffer_bytes) {}

  // `position` only counts if slices do not go in turn.
  void begin_slice(std::size_t slice, std::uint64_t position) {
    slice_ = slice;
    position_ = position;
  }

  char* reserve(std::size_t size) {
    if (used_ + size > buffer_.size()) flush(false);
    return buffer_.data() + used_;
  }

  void commit(std::size_t size, const PieceSummary& piece = {}) {
    used_ += size;
    pieces_.append(piece);
    if (2 * used_ >= to_.context.plan.output_step_bytes && has_turn()) flush(false);
  }

  void end_slice() { flush(true); }

  [[nodiscard]] bool has_turn() const { return !to_.in_turn || to_.turn == slice_; }

  void await_turn() const {
    if (has_turn()) return;
    Team::Lock lock = to_.context.team.lock();
    to_.context.team.wait(lock, [&] { return has_turn(); });
  }

 private:
  void flush(bool ends_slice) {
    to_.context.team.throw_if_failed();
    await_turn();
    if (to_.in_turn) position_ = to_.size;
    const std::size_t rest = ends_slice ? 0 : to_.sink.unaligned_bytes(position_ + used_);
    const std::size_t size = 2 * rest < used_ ? used_ - rest : used_;
    if (to_.in_turn) {
      to_.size += size;
      to_.pieces.append(std::exchange(pieces_, {}));
    }
    // In a file the place is enough. In a stream the bytes must be out before the next slice's.
    if (ends_slice && !to_.sink.is_stream()) pass_turn();
    to_.sink.write(position_, {buffer_.data(), size}, workspace_);
    if (ends_slice && to_.sink.is_stream()) pass_turn();
    std::memcpy(buffer_.data(), buffer_.data() + size, used_ -= size);
    position_ += size;
    to_.context.meter.output_bytes += size;
  }

  void pass_turn() const {
    if (!to_.in_turn) return;
    const Team::Lock lock = to_.context.team.lock();
    ++to_.turn;
  }

  Destination& to_;
  Workspace& workspace_;
  Pages buffer_;
  std::size_t slice_ = 0;
  std::uint64_t position_ = 0;
  std::size_t used_ = 0;
  PieceSummary pieces_;
};

// Lays records out in pieces, straight in the slice's buffer unless they are to be compressed.
class RecordSink final : public Emit {
 public:
  RecordSink(Destination& to, OutputBuffer& buffer)
      : meter_(to.context.meter),
        buffer_(buffer),
        content_checksum_(to.content_checksum),
        encoder_(encoder_for(to.format.codec)),
        piece_bytes_(encoder_ ? encoder_->preferred_piece_bytes()
                              : to.context.plan.output_step_bytes) {
    terminator_ = to.format.terminator.value_or('\0');
    terminator_bytes_ = to.format.terminator ? 1 : 0;
    if (encoder_) plain_.resize(to.plain_buffer_bytes);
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

  void end_slice() {
    end_piece();
    if (held_bytes_ > 0) checksum_held();
    buffer_.end_slice();
  }

 private:
  // Where processes share a stream, their lines stay whole as long as each write ends with one.
  void overflow(std::span<const std::string_view> parts, std::size_t size) override {
    size += terminator_bytes_;
    if (!encoder_ && size > static_cast<std::size_t>(limit_ - out_) && size <= piece_bytes_)
      end_piece();
    for (const std::string_view part : parts) append(part);
    append({&terminator_, terminator_bytes_});
  }

  void begin_piece() {
    if (!encoder_) {
      begin_ = out_ = buffer_.reserve(piece_bytes_);
      limit_ = begin_ + piece_bytes_;
      return;
    }
    if (held_bytes_ > 0 && (held_bytes_ == plain_.size() || buffer_.has_turn())) checksum_held();
    begin_ = out_ = plain_.data() + held_bytes_;
    limit_ = begin_ + std::min(piece_bytes_, plain_.size() - held_bytes_);
  }

  void end_piece() {
    const std::string_view plain(begin_, out_);
    begin_ = out_ = limit_ = nullptr;
    if (plain.empty()) return;
    meter_.advance(plain.size());
    if (!encoder_) return buffer_.commit(plain.size());
    const StageTime timed(SortStage::output_codec);
    const std::size_t most = encoder_->max_stored_bytes(plain.size());
    const PieceSummary piece = encoder_->encode(plain, {buffer_.reserve(most), most});
    buffer_.commit(piece.stored_bytes, piece);
    if (content_checksum_ != nullptr) held_bytes_ += plain.size();
  }

  void checksum_held() {
    buffer_.await_turn();
    content_checksum_->write({plain_.data(), std::exchange(held_bytes_, 0)});
  }

  Meter& meter_;
  OutputBuffer& buffer_;
  ByteSink* const content_checksum_;
  const std::unique_ptr<PieceEncoder> encoder_;
  const std::size_t piece_bytes_;

  Pages plain_;
  std::size_t held_bytes_ = 0;  // At its front: encoded, but not yet in the content checksum.
  char* begin_ = nullptr;
};

void write_slices(Destination& to, SlicedMerge& merge, unsigned member) {
  Meter& meter = to.context.meter;
  const Activity activity(meter.recorder, member, "output");
  const StageTime timed(SortStage::merging);
  const OutputFormat& format = to.format;
  Workspace& workspace = to.context.workspace(member);
  MergeCursor cursor(merge, workspace, meter);
  if (!merge.rules().keeps_keys_whole) cursor.ignore_repeats();
  OutputBuffer buffer(to, workspace);
  RecordSink sink(to, buffer);
  const std::unique_ptr<Printer> printer = format.make_printer ? format.make_printer() : nullptr;
  while (const std::optional<std::size_t> slice = cursor.claim_slice(true)) {
    const ChainMeter::Task task(&meter.chain);
    cursor.open_slice();
    const Extent& before = cursor.before();
    const std::uint64_t position =
        format.header().size() + before.bytes + (format.terminator ? before.records : 0);
    buffer.begin_slice(*slice, *slice == 0 ? 0 : position);
    if (*slice == 0) sink.append(format.header());
    const std::uint64_t records_before = sink.records();
    for (std::span<const SortedRecord> records; !(records = cursor.take()).empty();) {
      printer ? printer->print(records, sink)
              : run_hot_loop([&] { sink.each(records, std::identity()); });
    }
    if (printer) printer->end_key(sink);
    if (cursor.has_ended_merge()) sink.append(format.footer());
    sink.end_slice();
    meter.output_records += sink.records() - records_before;
  }
}

// The smallest buffer that takes a step's worth of bytes and then one more piece, after what the
// last write has left.
std::size_t least_buffer_bytes(const Plan& plan, const PieceEncoder* encoder) {
  return plan.output_step_bytes + OutputSink::kAlignmentBytes +
         (encoder ? encoder->max_stored_bytes(encoder->preferred_piece_bytes()) : 0);
}

}  // namespace

std::size_t output_thread_bytes(const Plan& plan, const OutputCodec& codec) {
  const std::unique_ptr<PieceEncoder> encoder = encoder_for(codec);
  const std::size_t piece_bytes = encoder ? encoder->preferred_piece_bytes() : 0;
  return least_buffer_bytes(plan, encoder.get()) + piece_bytes +
         (encoder ? encoder->memory_bytes(piece_bytes) : 0);
}

Written write_output(Context& context, SlicedMerge& merge, std::size_t memory_bytes,
                     const OutputFormat& format, const OutputFile& output) {
  const Plan& plan = context.plan;
  const std::unique_ptr<PieceEncoder> encoder = encoder_for(format.codec);
  const Extent& extent = merge.extent();
  // A limit leaves little, and so may a codec.
  const bool is_limited = merge.rules().limit < extent.records;
  const bool changes_size = merge.rules().combiner || format.make_printer || encoder;
  OutputSink sink(context, output, is_limited ? 0 : extent.weight() / (encoder ? 4 : 1),
                  changes_size || merge.rules().may_be_disordered ? 0 : extent.bytes);
  Destination to{context, format, sink, sink.is_stream() || changes_size};
  if (encoder) to.content_checksum = encoder->start_content_checksum();

  const std::size_t waiting_buffers = !to.in_turn ? 0 : to.content_checksum ? 2 : 1;
  MergeLimits limits =
      plan.merge_limits(memory_bytes, output_thread_bytes(plan, format.codec) +
                                          sink.thread_bytes() + format.printer_bytes);
  limits.waiting_bytes_per_weight = static_cast<double>(waiting_buffers);
  const MergeSizing& sizing = merge.split(limits, context.meter);
  const std::size_t waiting_bytes =
      sizing.waiting_bytes / std::max<std::size_t>(waiting_buffers, 1);
  to.buffer_bytes = least_buffer_bytes(plan, encoder.get()) + waiting_bytes;
  if (encoder) {
    to.plain_buffer_bytes =
        encoder->preferred_piece_bytes() + (to.content_checksum ? waiting_bytes : 0);
  }

  Workspace& workspace = context.workspace(0);
  const auto write_frame = [&](const std::string& bytes) {
    sink.write(std::exchange(to.size, to.size + bytes.size()), bytes, workspace);
    context.meter.output_bytes += bytes.size();
  };
  if (encoder) write_frame(sink.is_stream() ? encoder->header() : encoder->sized_header(0));
  context.team.run(sizing.threads, [&](unsigned member) { write_slices(to, merge, member); });
  if (encoder) write_frame(encoder->trailer(to.pieces));
  sink.finish(context.meter.output_bytes);
  if (encoder && !sink.is_stream())
    sink.write(0, encoder->sized_header(to.pieces.plain_bytes), workspace);
  return {context.meter.output_bytes, sizing.threads};
}

}  // namespace spillway
