#include "libsort/engine/buffer/collector.h"

#include "libsort/base/stage_time.h"

namespace spillway {

Collector::Collector(const Schema& schema, const CollectorOptions& options, Team& team,
                     Spiller& spiller, Meter& meter, Allocator* allocator)
    : options_(options),
      team_(team),
      meter_(meter),
      allocator_(allocator),
      admission_(options_, team, spiller, meter, allocator),
      sorter_(schema, options_, team, admission_, spiller, meter, allocator) {}

std::unique_ptr<AddedChunk> Collector::empty_chunk(std::size_t record_bytes, unsigned member) {
  return team_.guard([&] {
    Team::Lock lock = team_.lock();
    if (record_bytes > options_.chunk_bytes) {
      take_turn(lock, member);
      admission_.lend_ring_to(lock, record_bytes, member);
      admission_.pass_turn(lock);
    }
    std::unique_ptr<AddedChunk> chunk;
    if (!spare_.empty()) {
      chunk = std::move(spare_.back());
      spare_.pop_back();
    }
    lock.unlock();
    if (!chunk) chunk = std::make_unique<AddedChunk>(allocator_);
    chunk->bytes.resize(std::max(options_.chunk_bytes, record_bytes));
    chunk->bounds.resize((options_.stage.max_records + 1) * sizeof(std::uint32_t));
    return chunk;
  });
}

void Collector::submit(std::unique_ptr<AddedChunk> chunk, unsigned member) {
  team_.guard([&] {
    Team::Lock lock = team_.lock();
    team_.throw_if_failed();
    chunk->ticket = admission_.take_ticket(lock);
    // Nobody is left holding a long record when its adder has returned.
    const std::size_t most_queued = is_long(*chunk) ? 0 : team_.size() - 1;
    queued_.push_back(std::move(chunk));
    while (queued_.size() > most_queued) sort_oldest(lock, member);
    if (posted_tasks_ >= queued_.size()) return;
    ++posted_tasks_;
    team_.post_blocking(lock, [this](unsigned idle_member) {
      Team::Lock held = team_.lock();
      --posted_tasks_;
      if (!queued_.empty()) sort_oldest(held, idle_member);
    });
  });
}

void Collector::sort_oldest(Team::Lock& lock, unsigned member) {
  std::unique_ptr<AddedChunk> chunk = std::move(queued_.front());
  queued_.pop_front();
  sorter_.begin(lock);
  lock.unlock();

  const ChainMeter::Task task(&meter_.chain);
  const Activity activity(meter_.recorder, member, "sort");
  const StageTime timed(SortStage::sorting);
  if (chunk->late_write) std::exchange(chunk->late_write, nullptr)->complete();
  ChunkSorter::Producer& self = sorter_.producer(member);
  const std::span<std::uint32_t> bounds = self.stage.bounds();
  std::copy_n(chunk->bounds.as<std::uint32_t>(), chunk->records + 1, bounds.begin());
  self.chunk.records = {chunk->bytes.data(), bounds[chunk->records]};
  self.ticket = chunk->ticket;
  self.keeps_turn = is_long(*chunk);
  sorter_.sort(self, {.bytes = self.chunk.records.data(),
                      .records = chunk->records,
                      .input = counts_input_ ? std::nullopt : std::optional(Extent())});
  meter_.advance(self.chunk.records.size());
  if (self.keeps_turn) chunk->bytes.reset();

  lock.lock();
  spare_.push_back(std::move(chunk));
  sorter_.end(lock, self);
}

// Returns when all that was submitted before has its place in the ring. Nothing later gets one
// until pass_turn().
void Collector::take_turn(Team::Lock& lock, unsigned member) {
  const std::uint64_t ticket = admission_.take_ticket(lock);
  while (!queued_.empty() && queued_.front()->ticket < ticket) sort_oldest(lock, member);
  admission_.await_turn(lock, member, ticket);
}

std::size_t Collector::spill_now(unsigned member) {
  return team_.guard([&] {
    Team::Lock lock = team_.lock();
    take_turn(lock, member);
    admission_.drain(lock, member, false);
    const std::size_t freed_bytes = admission_.ring().resident_bytes();
    admission_.ring().discard_free_pages();
    admission_.pass_turn(lock);
    return freed_bytes;
  });
}

void Collector::finish() {
  Team::Lock lock = team_.lock();
  take_turn(lock, 0);
  team_.help_until(lock, 0, [&] { return sorter_.is_idle() && !admission_.ring().is_spilling(); });
  admission_.pass_turn(lock);
  sorter_.free_producers();
  spare_.clear();
  admission_.ring().discard_free_pages();
}

void Collector::clear() {
  const Team::Lock lock = team_.lock();
  admission_.ring().seal();
  admission_.ring().release();
  admission_.ring().discard_free_pages();
}

std::size_t Collector::resident_bytes() const {
  const Team::Lock lock = team_.lock();
  return admission_.ring().resident_bytes();
}

double Collector::blocked_seconds() const {
  const Team::Lock lock = team_.lock();
  return admission_.blocked_seconds();
}

}  // namespace spillway
