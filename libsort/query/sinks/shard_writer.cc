#include "libsort/query/sinks/shard_writer.h"

#include "libsort/engine/printed_slices.h"
#include "libsort/io/buffered_sink.h"
#include "libsort/io/parallel_encoder.h"
#include "libsort/query/sinks/last_key.h"
#include "libsort/records/text_form.h"

namespace spillway {
namespace {

// How many are being filled or compressed at once.
std::size_t pieces_in_hand(const Plan& plan, const OutputCodec& codec) {
  return std::clamp<std::size_t>(plan.budget_bytes / 3 / output_thread_bytes(plan, codec), 1,
                                 plan.threads + 1);
}

// One shard's bytes on their way to its file.
class Shard {
 public:
  // Borrows all. The shards take turns with `encoder`, which the first makes if they need one.
  Shard(Context& context, const OutputFormat& format, OutputFile& file,
        std::optional<ParallelEncoder>& encoder)
      : sink_(context.workspace(0).blocking_queue(), file), encoder_(encoder) {
    if (encoder_) {
      encoder_->begin(sink_);
    } else if (format.codec.compresses()) {
      encoder_.emplace(context.team, format.codec, sink_,
                       pieces_in_hand(context.plan, format.codec));
    }
    write(format.header());
  }

  void write(std::string_view bytes) { buffer_.write(bytes); }

  // Returns the size of the file.
  std::uint64_t finish() {
    buffer_.flush();
    if (encoder_) encoder_->finish();
    sink_.flush();
    return sink_.size();
  }

 private:
  struct Target final : ByteSink {
    explicit Target(Shard& its_shard) : shard(its_shard) {}
    void write(std::string_view bytes) override {
      shard.encoder_ ? shard.encoder_->write(bytes) : shard.sink_.write(bytes);
    }
    Shard& shard;
  };

  FileSink sink_;
  std::optional<ParallelEncoder>& encoder_;
  Target target_{*this};
  BufferedSink buffer_{target_};
};

// How much the shard in hand should still take: of bytes under a size, and else of the merge's
// weight.
class ShardRoom {
 public:
  ShardRoom(const Sharding& sharding, const Engine& engine, std::size_t header_bytes)
      : is_sized_(sharding.most_bytes.has_value()),
        counts_records_(engine.rules().limit < engine.extent().records),
        left_(counts_records_ ? engine.rules().limit : engine.extent().weight()),
        shards_left_(sharding.count.value_or(1)),
        share_(is_sized_ ? minus(*sharding.most_bytes, header_bytes) : fair_share()) {}

  [[nodiscard]] std::uint64_t weight(std::string_view record, std::size_t written_bytes) const {
    return is_sized_ ? written_bytes : counts_records_ ? 1 : record.size() + 1;
  }
  [[nodiscard]] std::uint64_t weight(const PrintedTexts& texts, std::size_t begin,
                                     std::size_t end) const {
    return is_sized_         ? texts.bytes(begin, end).size()
           : counts_records_ ? end - begin
                             : texts.weight(begin, end);
  }
  [[nodiscard]] std::uint64_t room() const { return minus(share_, taken_); }
  // A share need only be approached, from either side.
  [[nodiscard]] bool is_full_for(std::uint64_t weight) const {
    return is_sized_ ? weight > room() : shards_left_ > 1 && weight / 2 >= room();
  }
  void take(std::uint64_t weight) { taken_ += weight; }
  void next_partition() { taken_ = 0; }
  // What is left is shared out anew, so that a large key makes all later shards a little smaller.
  void next_shard() {
    left_ = minus(left_, std::exchange(taken_, 0));
    if (is_sized_) return;
    --shards_left_;
    share_ = fair_share();
  }

 private:
  [[nodiscard]] std::uint64_t fair_share() const {
    return shards_left_ > 1 ? (left_ + shards_left_ - 1) / shards_left_ : UINT64_MAX;
  }

  const bool is_sized_;
  const bool counts_records_;
  std::uint64_t left_;  // With what this shard has taken.
  std::uint64_t shards_left_;
  std::uint64_t share_;
  std::uint64_t taken_ = 0;
};

// Near the end of a shard, it holds a key's records back until it knows which shard they suit.
class ShardWriter {
 public:
  static constexpr std::size_t kMostHeldBytes = 2 * kMiB;

  ShardWriter(Context& context, const Engine& engine, const OutputFormat& format,
              const ShardRules& rules, OutputFiles& files)
      : context_(context),
        format_(format),
        rules_(rules),
        files_(files),
        terminator_(format.terminator ? 1 : 0, format.terminator.value_or('\0')),
        room_(rules.sharding, engine, format.header().size()),
        last_key_(engine.rules().schema) {}

  void write(const PrintedTexts& texts) {
    if (!rules_.partition_of) return write(texts, 0, texts.size());
    for (std::size_t begin = 0, end = 0; begin < texts.size(); begin = end) {
      if (std::string partition = rules_.partition_of(texts.record(begin));
          partition != partition_) {
        release();
        if (shard_) end_shard();
        room_.next_partition();
        partition_ = std::move(partition);
      }
      const auto is_in_it = [&](std::size_t more) {
        return rules_.partition_of(texts.record(begin + 1 + more)) == partition_;
      };
      const std::size_t rest = texts.size() - begin - 1;
      end = begin + 1 + (rest > 0 && is_in_it(rest - 1) ? rest : count_while(rest, is_in_it));
      write(texts, begin, end);
    }
  }

  // Those that are far from the end of the shard go as one.
  void write(const PrintedTexts& texts, std::size_t first, std::size_t last) {
    for (std::size_t next = first; next < last; ++next) {
      const auto is_far = [&](std::size_t more) {
        return room_.weight(texts, next, next + more + 1) + kMostHeldBytes <= room_.room();
      };
      if (!is_holding_ && next + 1 < last && is_far(0)) {
        const std::size_t end = next + count_while(last - next - 1, is_far);
        put(texts.bytes(next, end), room_.weight(texts, next, end));
        last_key_.set(texts.record(end - 1));
        next = end;
      }
      write(texts.record(next), texts.text(next));
    }
  }

  void write(std::string_view record, std::string_view text) {
    const std::uint64_t weight = room_.weight(record, text.size() + terminator_.size());
    const auto is_near_end = [&] { return room_.room() < weight + kMostHeldBytes; };
    if ((is_holding_ || is_near_end()) &&
        !(rules_.keeps_keys_whole && last_key_.is_shared_by(record))) {
      release();
      is_holding_ = is_near_end();
    }
    last_key_.set(record);
    if (is_holding_) {
      held_.append(text) += terminator_;
      held_weight_ += weight;
      if (held_.size() >= kMostHeldBytes) release();
    } else {
      put(text, weight);
      shard_->write(terminator_);
    }
  }

  void finish() {
    release();
    const std::string_view footer = format_.footer();
    if (!footer.empty() && footer != std::string_view(&kEndOfFileMark, 1)) put(footer, 0);
    if (shard_) end_shard();
    while (ended_ < rules_.sharding.count.value_or(rules_.partition_of ? 0 : 1)) {
      put("", 0);
      end_shard();
    }
  }

 private:
  void release() {
    if (!std::exchange(is_holding_, false)) return;
    if (shard_ && room_.is_full_for(held_weight_)) {
      end_shard();
      room_.next_shard();
    }
    put(held_, std::exchange(held_weight_, 0));
    held_.clear();
  }

  void put(std::string_view bytes, std::uint64_t weight) {
    if (!shard_) shard_.emplace(context_, format_, files_.next(partition_), encoder_);
    shard_->write(bytes);
    room_.take(weight);
  }

  void end_shard() {
    const std::uint64_t size = shard_->finish();
    files_.end(size);
    ++ended_;
    context_.meter.output_bytes += size;
    shard_.reset();
  }

  Context& context_;
  const OutputFormat& format_;
  const ShardRules& rules_;
  OutputFiles& files_;
  std::size_t ended_ = 0;
  std::string partition_;
  const std::string terminator_;
  ShardRoom room_;
  LastKey last_key_;
  std::optional<ParallelEncoder> encoder_;
  std::optional<Shard> shard_;
  bool is_holding_ = false;
  std::string held_;  // All records so far of the last key.
  std::uint64_t held_weight_ = 0;
};

}  // namespace

std::size_t shard_writer_bytes(const Plan& plan, const OutputCodec& codec) {
  return kMiB + ShardWriter::kMostHeldBytes +
         (codec.compresses() ? pieces_in_hand(plan, codec) * output_thread_bytes(plan, codec) : 0);
}

void write_shards(Context& context, Engine& engine, const OutputFormat& format,
                  const ShardRules& rules, OutputFiles& files) {
  ShardWriter writer(context, engine, format, rules, files);
  context.meter.output_records +=
      PrintedSlices(context, engine, {format.make_printer, format.terminator})
          .read([&](const PrintedTexts& texts) { writer.write(texts); });
  writer.finish();
}

}  // namespace spillway
