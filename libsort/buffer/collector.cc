#include "libsort/buffer/collector.h"

namespace spillway {
namespace {

// Smaller chunks stay in the cache and share out better; fewer make a narrower merge.
constexpr std::size_t kLeastChunkBytes = 256 * kKiB;
constexpr std::size_t kChunksWanted = 128;

}  // namespace

Collector::Collector(const Schema& schema, const CollectorOptions& options, Team& team,
                     Spiller& spiller, Meter& meter, Allocator* allocator)
    : schema_(schema),
      options_(options),
      team_(team),
      spiller_(spiller),
      meter_(meter),
      allocator_(allocator),
      producers_(options.members),
      ring_(options.ring_bytes, options.spill_percent, options.record_percent, allocator),
      fitting_bytes_(options.chunk_bytes / 4) {}

Collector::Producer& Collector::producer(unsigned member) {
  std::unique_ptr<Producer>& producer = producers_[member];
  if (!producer) producer = std::make_unique<Producer>(schema_, options_.stage, member, allocator_);
  return *producer;
}

void Collector::read(std::span<RecordReader* const> readers, std::uint64_t expected_bytes,
                     const QueueOfMember& queue_of) {
  expected_bytes_ = expected_bytes;
  lanes_.assign(readers.size(), {});
  for (std::size_t i = 0; i < readers.size(); ++i) {
    lanes_[i].reader = readers[i];
    readers[i]->on_long_record(
        [this, i](std::size_t bytes) { make_room_for(bytes, *lanes_[i].member); });
  }
  const auto collect_one = [&](unsigned member) {
    Producer& self = producer(member);
    if (!take_chunk(self, static_cast<bool>(queue_of))) return false;
    if (self.chunk.unread) self.chunk.load(queue_of(member), readers[0]->framing());
    collect_chunk(self, readers[0]->framing());
    return true;
  };
  // An input of one chunk starts no thread.
  if (collect_one(0) && (readers.size() > 1 || !readers[0]->at_end())) {
    team_.run(team_.size(), [&](unsigned member) {
      const Activity activity(meter_.recorder, member, "collect");
      while (collect_one(member)) {
      }
    });
  }
}

bool Collector::take_chunk(Producer& producer, bool may_load_it) {
  const unsigned member = producer.member;
  Team::Lock lock = team_.lock();
  while (member != 0 && team_.help(lock, member)) {
  }
  for (bool has_chunk = false; !has_chunk;) {
    auto lane = lanes_.end();
    const auto is_free = [](const Lane& it) { return !it.ended && !it.member; };
    const auto finds_lane = [&] {
      lane = std::find_if(lanes_.begin(), lanes_.end(), is_free);
      return lane != lanes_.end() ||
             std::all_of(lanes_.begin(), lanes_.end(), std::mem_fn(&Lane::ended));
    };
    team_.wait(lock, member, finds_lane, [&] { return member != 0 || stalled_; });
    if (lane == lanes_.end()) return false;

    lane->member = member;
    const std::size_t fair_bytes =
        std::max<std::uint64_t>(expected_bytes_, meter_.input_bytes) / kChunksWanted;
    const std::size_t wanted_bytes =
        std::min({options_.chunk_bytes, fitting_bytes_, std::max(fair_bytes, kLeastChunkBytes)});
    lock.unlock();
    has_chunk = (may_load_it && lane->reader->next_unloaded(producer.chunk, wanted_bytes)) ||
                lane->reader->next(producer.chunk, wanted_bytes);
    lock.lock();
    await_long_reader(lock, member);
    long_reader_.reset();
    *lane = {.reader = lane->reader, .ended = !has_chunk};
  }
  producer.ticket = next_ticket_++;
  ++chunks_in_hand_;
  return true;
}

void Collector::await_long_reader(Team::Lock& lock, unsigned member) {
  team_.help_until(lock, member, [&] { return long_reader_.value_or(member) == member; });
}

void Collector::collect_chunk(Producer& producer, const RecordFraming& framing) {
  const std::string_view records = producer.chunk.records;
  const std::span<std::uint32_t> bounds = producer.stage.bounds();
  producer.keeps_turn = records.size() > 2 * options_.chunk_bytes;
  RecordScanner scanner(framing);
  for (bounds[0] = 0; bounds[0] < records.size();) {
    const std::size_t count = scanner.next_ends(records, bounds.subspan(1));
    try {
      collect(producer, framing.terminator_bytes(), count, bounds[count] == records.size());
    } catch (const Error& error) {
      if (error.code() != ErrorCode::bad_input) throw;
      // Waiting for the chunks before it makes this the first bad cell of the input.
      Team::Lock lock = team_.lock();
      await_turn(lock, producer.member, producer.ticket);
      throw producer.chunk.blame(error, bounds[producer.stage.failed_at()], framing);
    }
    bounds[0] = bounds[count];
  }
  if (producer.keeps_turn) producer.chunk.buffer = {};
  meter_.advance(records.size());
  end_chunk(team_.lock(), producer);
}

void Collector::end_chunk(const Team::Lock& /*lock*/, const Producer& producer) {
  meter_.input_bytes += producer.chunk.records.size();
  --chunks_in_hand_;
  producer.keeps_turn ? pass_turn() : team_.notify();
}

// The stage's bounds describe that many records of the producer's chunk.
void Collector::collect(Producer& producer, std::size_t terminator_bytes, std::size_t records,
                        bool ends_chunk) {
  Stage& stage = producer.stage;
  meter_.input_records += records;
  for (std::size_t first = 0, next = 0; first < records; first = next) {
    std::shared_ptr<const Cutoff> cutoff;
    if (options_.has_limit) cutoff = spiller_.cutoff(team_.lock());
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
    await_turn(lock, producer.member, producer.ticket);
    store(lock, producer, ends_chunk && next == records);
  }
}

void Collector::await_turn(Team::Lock& lock, unsigned member, std::uint64_t ticket) {
  const Activity idle(meter_.recorder, member, "");
  team_.wait(
      lock, member, [&] { return turn_ == ticket; }, [&] { return stalled_; });
}

void Collector::pass_turn() {
  ++turn_;
}

// Moves the stage's records into the ring, in several parts if a threshold or the end of the ring
// comes between them. The turn passes on as soon as the last part has its place.
void Collector::store(Team::Lock& lock, Producer& producer, bool ends_chunk) {
  Stage& stage = producer.stage;
  const auto pass_turn_if_done = [&] {
    if (!ends_chunk || stage.left().records > 0) return;
    stored_to_ = producer.chunk.end;
    if (!producer.keeps_turn) pass_turn();
  };
  if (options_.spills_between_chunks && stored_to_ && stage.left().records > 0) {
    await_room_for_all(lock, stage.left(), producer.member);
  }
  pass_turn_if_done();
  while (stage.left().records > 0) {
    const std::size_t longest_bytes = longest_storable_bytes();
    // Usually the whole batch fits, and then its earliest record need not be looked for.
    const bool fits =
        stage.longest_record_bytes() <= longest_bytes && ring_.takes_whole(stage.left());
    const Usage next = fits ? stage.left() : stage.earliest();
    if (!fits && (next.record_bytes > longest_bytes || !ring_.could_hold(next))) {
      drain(lock, producer.member);
      stored_to_.reset();
      lock.unlock();
      const auto [record, trailer] = stage.only_record(stage.take({.records = 1}, 0));
      const bool is_last = ends_chunk && stage.left().records == 0;
      spiller_.write_alone(record, trailer,
                           is_last ? std::optional(producer.chunk.end) : std::nullopt,
                           producer.member);
      lock.lock();
      pass_turn_if_done();
      continue;
    }

    const Room room = fits ? Room() : await_room(lock, next, producer.member);
    const Stage::Part part = stage.take(room, longest_bytes);
    const Slot slot = ring_.reserve(part.usage);
    stored_to_.reset();
    note_fill();
    ++writers_;
    pass_turn_if_done();
    lock.unlock();
    stage.write(part, slot);
    lock.lock();
    if (--writers_ == 0) team_.notify();
  }
}

// Or for the empty ring, if even that is too small.
void Collector::await_room_for_all(Team::Lock& lock, const Usage& batch, unsigned member) {
  while (!ring_.takes_whole(batch) && ring_.used_bytes() > 0) {
    if (ring_.is_spilling()) {
      await_spill(lock, member);
    } else {
      start_spill(lock, ring_.spill_due(batch).value_or(SpillTrigger::full));
    }
  }
}

Room Collector::await_room(Team::Lock& lock, const Usage& next, unsigned member) {
  for (;;) {
    if (const auto trigger = ring_.spill_due(next)) start_spill(lock, *trigger);
    const Room room = ring_.room(next);
    if (room.holds(next)) return room;
    if (!ring_.is_spilling()) start_spill(lock, SpillTrigger::full);
    await_spill(lock, member);
  }
}

void Collector::start_spill(Team::Lock& lock, SpillTrigger trigger) {
  team_.wait(lock, [&] { return writers_ == 0; });
  spiller_.start(lock, ring_.seal(), trigger, stored_to_, [this] {
    ring_.release();
    note_fill();
  });
  note_fill();
}

void Collector::note_fill() {
  if (meter_.recorder.is_on()) meter_.recorder.note_fill(ring_.filling_share(), ring_.used_share());
}

void Collector::await_spill(Team::Lock& lock, unsigned member, bool is_blocked) {
  if (!ring_.is_spilling()) return;
  const Stopwatch watch;
  const Activity idle(meter_.recorder, member, "");
  stalled_ = true;
  team_.help_until(lock, member, [&] { return !ring_.is_spilling(); });
  stalled_ = false;
  if (!is_blocked) return;
  blocked_seconds_ += watch.seconds();
  meter_.recorder.note_blocked(watch.seconds());
}

void Collector::drain(Team::Lock& lock, unsigned member, bool is_blocked) {
  await_spill(lock, member, is_blocked);
  if (!ring_.filling().empty()) start_spill(lock, SpillTrigger::flush);
  await_spill(lock, member, is_blocked);
}

// A record is in memory twice while it is copied into the ring.
std::size_t Collector::longest_storable_bytes() const {
  const std::size_t free_bytes = options_.ring_bytes - ring_.used_bytes();
  return std::max(options_.long_record_bytes, (options_.long_record_bytes + free_bytes) / 2);
}

// Long records pass one at a time, so that one allowance serves all threads.
void Collector::make_room_for(std::size_t record_bytes, unsigned member) {
  if (record_bytes <= options_.chunk_bytes) return;
  Team::Lock lock = team_.lock();
  await_long_reader(lock, member);
  long_reader_ = member;
  team_.help_until(lock, member, [&] { return chunks_in_hand_ == 0; });
  lend_ring_to(lock, record_bytes, member);
}

void Collector::lend_ring_to(Team::Lock& lock, std::size_t record_bytes, unsigned member) {
  if (record_bytes <= options_.long_record_bytes) return;
  if (record_bytes > longest_storable_bytes()) drain(lock, member);
  ring_.discard_free_pages();
}

void Collector::finish() {
  Team::Lock lock = team_.lock();
  take_turn(lock, 0);
  team_.help_until(lock, 0, [&] { return chunks_in_hand_ == 0 && !ring_.is_spilling(); });
  pass_turn();
  producers_.clear();
  spare_.clear();
  ring_.discard_free_pages();
}

void Collector::clear() {
  const Team::Lock lock = team_.lock();
  ring_.seal();
  ring_.release();
  ring_.discard_free_pages();
}

std::size_t Collector::resident_bytes() const {
  const Team::Lock lock = team_.lock();
  return ring_.resident_bytes();
}

double Collector::blocked_seconds() const {
  const Team::Lock lock = team_.lock();
  return blocked_seconds_;
}

}  // namespace spillway
