#include "libsort/buffer/chunk_sorter.h"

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
      producers_(options.members),
      fitting_bytes_(options.chunk_bytes / 4) {}

ChunkSorter::Producer& ChunkSorter::producer(unsigned member) {
  std::unique_ptr<Producer>& producer = producers_[member];
  if (!producer) producer = std::make_unique<Producer>(schema_, options_.stage, member, allocator_);
  return *producer;
}

void ChunkSorter::sort(Producer& producer, std::size_t terminator_bytes, std::size_t records,
                       bool ends_chunk) {
  Stage& stage = producer.stage;
  meter_.input_records += records;
  for (std::size_t first = 0, next = 0; first < records; first = next) {
    const std::shared_ptr<const Cutoff> cutoff = spiller_.cutoff();
    next = stage.sort(producer.chunk.records.data(), terminator_bytes, first, records,
                      cutoff ? &cutoff->keyed : nullptr);
    if (options_.stage.repeats != Repeats::keep) {
      meter_.combiner_input_records += next - first;
      meter_.combiner_output_records += stage.left().records;
    }
    // A chunk that needs two batches holds up the others, so aim a little short of a full stage.
    const double fill = std::max(
        static_cast<double>(next - first) / static_cast<double>(options_.stage.max_records),
        static_cast<double>(stage.words_used()) / static_cast<double>(options_.stage.max_words));
    const double fitting = 0.9 * (stage.bounds()[next] - stage.bounds()[first]) / fill;

    Team::Lock lock = team_.lock();
    fitting_bytes_ = std::max(static_cast<std::size_t>(fitting), options_.chunk_bytes / 64);
    admission_.await_turn(lock, producer.member, producer.ticket);
    admission_.store(
        lock, stage,
        {producer.member, ends_chunk && next == records, producer.chunk.end, producer.keeps_turn});
  }
}

void ChunkSorter::end(const Team::Lock& lock, const Producer& producer) {
  meter_.input_bytes += producer.chunk.records.size();
  --chunks_in_hand_;
  if (producer.keeps_turn) admission_.pass_turn(lock);
}

}  // namespace spillway
