#include "libsort/engine/buffer/admission.h"

namespace spillway {

Admission::Admission(const CollectorOptions& options, Team& team, Spiller& spiller, Meter& meter,
                     Allocator* allocator)
    : options_(options),
      team_(team),
      spiller_(spiller),
      meter_(meter),
      ring_(options.ring_bytes, options.spill_percent, options.record_percent, allocator) {}

void Admission::await_turn(Team::Lock& lock, unsigned member, std::uint64_t ticket) {
  const Activity idle(meter_.recorder, member, "");
  team_.wait(
      lock, member, [&] { return turn_ == ticket; }, [&] { return is_stalled_; });
}

// Moves the stage's records into the ring, in several parts if a threshold or the end of the ring
// comes between them. The turn passes on as soon as the last part has its place.
void Admission::store(Team::Lock& lock, Staged& stage, const Delivery& delivery) {
  const auto pass_turn_if_done = [&] {
    if (!delivery.ends_chunk || stage.left().records > 0) return;
    stored_to_ = delivery.chunk_end;
    if (!delivery.keeps_turn) pass_turn(lock);
  };
  if (options_.spills_between_chunks && stored_to_ && stage.left().records > 0) {
    await_room_for_all(lock, stage.left(), delivery.member);
  }
  longest_record_bytes_ = std::max(longest_record_bytes_, stage.longest_record_bytes());
  pass_turn_if_done();
  while (stage.left().records > 0) {
    const std::size_t longest_bytes = longest_storable_bytes();
    // Usually the whole batch fits, and then its earliest record need not be looked for.
    const bool fits =
        stage.longest_record_bytes() <= longest_bytes && ring_.takes_whole(stage.left());
    const Usage next = fits ? stage.left() : stage.earliest();
    if (!fits && (next.record_bytes > longest_bytes || !ring_.could_hold(next))) {
      drain(lock, delivery.member);
      stored_to_.reset();
      lock.unlock();
      const std::string_view record = stage.take_alone();
      const bool is_last = delivery.ends_chunk && stage.left().records == 0;
      spiller_.write_alone(record, is_last ? std::optional(delivery.chunk_end) : std::nullopt,
                           delivery.member);
      lock.lock();
      pass_turn_if_done();
      continue;
    }

    const Room room = fits ? Room() : await_room(lock, next, delivery.member);
    const Staged::Part part = stage.take(room, longest_bytes);
    const Reservation reservation = ring_.reserve(part.usage, stage.packing());
    stored_to_.reset();
    note_fill();
    ++writers_;
    pass_turn_if_done();
    lock.unlock();
    stage.write(part, reservation);
    lock.lock();
    --writers_;
  }
}

// Or for the empty ring, if even that is too small.
void Admission::await_room_for_all(Team::Lock& lock, const Usage& batch, unsigned member) {
  while (!ring_.takes_whole(batch) && ring_.used_bytes() > 0) {
    if (ring_.is_spilling()) {
      await_spill(lock, member);
    } else {
      start_spill(lock, ring_.spill_due(batch).value_or(SpillTrigger::full));
    }
  }
}

Room Admission::await_room(Team::Lock& lock, const Usage& next, unsigned member) {
  for (;;) {
    if (const auto trigger = ring_.spill_due(next)) start_spill(lock, *trigger);
    const Room room = ring_.room(next);
    if (room.holds(next)) return room;
    if (!ring_.is_spilling()) start_spill(lock, SpillTrigger::full);
    await_spill(lock, member);
  }
}

void Admission::start_spill(Team::Lock& lock, SpillTrigger trigger) {
  team_.wait(lock, [&] { return writers_ == 0; });
  meter_.chain.end_step();
  spiller_.start(lock, ring_.seal(), trigger, stored_to_, [this] {
    ring_.release();
    note_fill();
  });
  note_fill();
}

void Admission::note_fill() {
  if (meter_.recorder.is_on()) meter_.recorder.note_fill(ring_.filling_share(), ring_.used_share());
}

void Admission::await_spill(Team::Lock& lock, unsigned member, bool is_blocked) {
  if (!ring_.is_spilling()) return;
  const Stopwatch watch;
  const Activity idle(meter_.recorder, member, "");
  is_stalled_ = true;
  team_.help_until(lock, member, [&] { return !ring_.is_spilling(); });
  is_stalled_ = false;
  if (!is_blocked) return;
  blocked_seconds_ += watch.seconds();
  meter_.recorder.note_blocked(watch.seconds());
}

void Admission::drain(Team::Lock& lock, unsigned member, bool is_blocked) {
  await_spill(lock, member, is_blocked);
  if (!ring_.filling().empty()) start_spill(lock, SpillTrigger::flush);
  await_spill(lock, member, is_blocked);
}

// A record is in memory once more while it is copied into the ring.
std::size_t Admission::longest_storable_bytes() const {
  const std::size_t free_bytes = options_.ring_bytes - ring_.used_bytes();
  return std::max(options_.long_record_bytes,
                  (options_.long_record_bytes + free_bytes) / (options_.record_copies + 1));
}

void Admission::lend_ring_to(Team::Lock& lock, std::size_t record_bytes, unsigned member) {
  if (record_bytes <= options_.long_record_bytes) return;
  if (record_bytes > longest_storable_bytes()) drain(lock, member);
  ring_.discard_free_pages();
}

}  // namespace spillway
