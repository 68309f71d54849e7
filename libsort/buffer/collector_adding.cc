// The part of Collector that takes chunks from adders.
//
// A chunk gets its ticket as it joins the queue, and the queue is served in order, and only by
// members with nothing else in hand. So whoever waits for a turn waits only for chunks that are
// being worked on.

#include "libsort/buffer/collector.h"

namespace spillway {

std::unique_ptr<AddedChunk> Collector::empty_chunk(std::size_t record_bytes, unsigned member) {
  return team_.guard([&] {
    Team::Lock lock = team_.lock();
    if (record_bytes > options_.chunk_bytes) {
      take_turn(lock, member);
      lend_ring_to(lock, record_bytes, member);
      pass_turn();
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
    chunk->ticket = next_ticket_++;
    // Nobody is left holding a long record when its adder has returned.
    const std::size_t most_queued = is_long(*chunk) ? 0 : team_.size() - 1;
    queued_.push_back(std::move(chunk));
    while (queued_.size() > most_queued) collect_oldest(lock, member);
    if (waiting_chores_ >= queued_.size()) return;
    ++waiting_chores_;
    team_.post_blocking(lock, [this](unsigned idle_member) {
      Team::Lock held = team_.lock();
      --waiting_chores_;
      if (!queued_.empty()) collect_oldest(held, idle_member);
    });
  });
}

void Collector::collect_oldest(Team::Lock& lock, unsigned member) {
  std::unique_ptr<AddedChunk> chunk = std::move(queued_.front());
  queued_.pop_front();
  ++chunks_in_hand_;
  lock.unlock();

  const Activity activity(meter_.recorder, member, "sort");
  Producer& self = producer(member);
  const std::span<std::uint32_t> bounds = self.stage.bounds();
  std::copy_n(chunk->bounds.as<std::uint32_t>(), chunk->records + 1, bounds.begin());
  self.chunk.records = {chunk->bytes.data(), bounds[chunk->records]};
  self.ticket = chunk->ticket;
  self.keeps_turn = is_long(*chunk);
  collect(self, 0, chunk->records, true);
  meter_.advance(self.chunk.records.size());
  if (self.keeps_turn) chunk->bytes.reset();

  lock.lock();
  spare_.push_back(std::move(chunk));
  end_chunk(lock, self);
}

// Returns when all that was submitted before has its place in the ring. Nothing later gets one
// until pass_turn().
void Collector::take_turn(Team::Lock& lock, unsigned member) {
  const std::uint64_t ticket = next_ticket_++;
  while (!queued_.empty() && queued_.front()->ticket < ticket) collect_oldest(lock, member);
  await_turn(lock, member, ticket);
}

std::size_t Collector::spill_now(unsigned member) {
  return team_.guard([&] {
    Team::Lock lock = team_.lock();
    take_turn(lock, member);
    drain(lock, member, false);
    const std::size_t freed_bytes = ring_.resident_bytes();
    ring_.discard_free_pages();
    pass_turn();
    return freed_bytes;
  });
}

}  // namespace spillway
