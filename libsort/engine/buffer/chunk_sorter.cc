#include "libsort/engine/buffer/chunk_sorter.h"

namespace spillway {

ChunkSorter::ChunkSorter(const Schema& schema, const CollectorOptions& options, Team& team,
                         Admission& admission, const Spiller& spiller, Meter& meter,
                         Allocator* allocator)
    : schema_(schema),
      options_(options),
      team_(team),
      admission_(admission),
      spiller_(spiller),
      meter_(meter),
      allocator_(allocator),
      packs_(options.packs && schema.packing != nullptr),
      producers_(options.members),
      fitting_bytes_(options.chunk_bytes / 4) {
  const Combiner* const combiner = options.stage.combiner;
  if (combiner != nullptr && combiner->drops_copies() && options.cache_bytes > 0) {
    // The last member only spills.
    seen_ = std::make_unique<SeenRecords>((options.members - 1) * options.cache_bytes, allocator);
  }
}

ChunkSorter::Producer& ChunkSorter::producer(unsigned member) {
  std::unique_ptr<Producer>& producer = producers_[member];
  if (!producer)
    producer = std::make_unique<Producer>(schema_, options_.stage, member, allocator_, seen_.get());
  return *producer;
}

void ChunkSorter::sort(Producer& producer, const Load& load) {
  Stage& stage = producer.stage;
  const Extent input =
      load.input.value_or(Extent{load.records, stage.bounds()[load.records] - stage.bounds()[0]});
  spiller_.keep_writing();
  meter_.input_records += input.records;
  meter_.input_bytes += input.bytes;
  const std::optional<std::size_t> misfits = sort_packed(producer, load);
  if (misfits == 0U) return;
  if (!misfits)
    stage.find_repeats(producer.ticket, load.bytes, load.terminator_bytes, load.records);
  sort_unpacked(producer, load);
}

// Returns how many records it has left to the stage, or nothing if that is all of them. A few that
// do not pack make a batch of their own, unless their place among the others could be seen.
std::optional<std::size_t> ChunkSorter::sort_packed(Producer& producer, const Load& load) {
  if (!packs_) return std::nullopt;
  PackedStage& packed = *producer.packed;
  const bool combines = options_.stage.combiner != nullptr;
  const std::optional<std::size_t> misfits = packed.sort(
      {load.bytes, producer.stage.bounds().first(load.records + 1), load.terminator_bytes},
      schema_.is_total() && !combines ? load.records / 8 : 0);
  if (!misfits) return std::nullopt;
  Team::Lock lock = team_.lock();
  admission_.await_turn(lock, producer.member, producer.ticket);
  if (!packs_) return std::nullopt;
  if (combines) {
    meter_.combiner_input_records += load.records;
    meter_.combiner_output_records += packed.left().records;
  }
  note_fill(producer.stage, load, 0, load.records, 0);
  admission_.store(
      lock, packed,
      {producer.member, load.ends_chunk && misfits == 0U, producer.chunk.end, producer.keeps_turn});
  return misfits;
}

void ChunkSorter::sort_unpacked(Producer& producer, const Load& load) {
  Stage& stage = producer.stage;
  std::size_t next = 0;
  do {  // Even a load without records has to pass the turn on.
    const std::size_t first = next;
    const std::shared_ptr<const Cutoff> cutoff = spiller_.cutoff();
    next = stage.sort(load.bytes, load.terminator_bytes, first, load.records,
                      cutoff ? &cutoff->keyed : nullptr);
    if (options_.stage.combiner != nullptr) {
      meter_.combiner_input_records += next - first;
      meter_.combiner_output_records += stage.left().records;
    }
    Team::Lock lock = team_.lock();
    note_fill(stage, load, first, next, stage.words_used());
    admission_.await_turn(lock, producer.member, producer.ticket);
    if (next > first) note_unpacked();
    admission_.store(lock, stage,
                     {producer.member, load.ends_chunk && next == load.records, producer.chunk.end,
                      producer.keeps_turn});
  } while (next < load.records);
}

// A chunk that needs two batches holds up the others, so this aims a little short of a full stage.
void ChunkSorter::note_fill(const Stage& stage, const Load& load, std::size_t first,
                            std::size_t next, std::size_t words) {
  const auto share = [](std::size_t part, std::size_t whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  };
  const std::size_t bytes = stage.bounds()[next] - stage.bounds()[first];
  if (next == first || (load.input ? load.input->bytes : bytes) == 0) return;
  const double fill =
      std::max({share(next - first, options_.stage.max_records),
                share(words, options_.stage.max_words), share(bytes, load.most_bytes)});
  const double input_bytes = load.input ? share(load.input->bytes * (next - first), load.records)
                                        : static_cast<double>(bytes);
  fitting_bytes_ =
      std::max(static_cast<std::size_t>(0.9 * input_bytes / fill), options_.chunk_bytes / 64);
}

void ChunkSorter::end(const Team::Lock& lock, const Producer& producer) {
  --chunks_in_hand_;
  if (producer.keeps_turn) admission_.pass_turn(lock);
}

}  // namespace spillway
