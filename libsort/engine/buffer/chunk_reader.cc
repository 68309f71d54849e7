#include "libsort/engine/buffer/chunk_reader.h"

#include "libsort/base/at_exit.h"
#include "libsort/base/stage_time.h"

namespace spillway {
namespace {

// Smaller chunks stay in the cache and share out better; fewer make a narrower merge.
constexpr std::size_t kLeastChunkBytes = 256 * kKiB;
constexpr std::size_t kChunksWanted = 128;

}  // namespace

ChunkReader::ChunkReader(const ChunkSources& sources, const CollectorOptions& options, Team& team,
                         Admission& admission, ChunkSorter& sorter, Meter& meter)
    : sources_(sources),
      options_(options),
      team_(team),
      admission_(admission),
      sorter_(sorter),
      meter_(meter),
      mappers_(team.size()) {
  for (RecordReader* const reader : sources.readers) {
    reader->on_long_record([this, number = inputs_.size()](std::size_t bytes) {
      make_room_for(bytes, *inputs_[number].member);
    });
    inputs_.push_back({reader});
    reading_.emplace_back(&meter.chain);
  }
}

// A small input starts no thread. Of a large one, no chunk should be sorted while they stand idle.
void ChunkReader::read_all() {
  const bool is_large = sources_.expected_bytes > 4 * kLeastChunkBytes;
  if (!is_large && (!collect_one(0) || (inputs_.size() == 1 && inputs_[0].reader->at_end())))
    return;
  team_.run(team_.size(), [&](unsigned member) {
    const Activity activity(meter_.recorder, member, "collect");
    while (collect_one(member)) {
    }
  });
}

bool ChunkReader::collect_one(unsigned member) {
  const ChainMeter::Task task(&meter_.chain);
  Producer& producer = sorter_.producer(member);
  // The next chunk may be waiting for this one to be loaded.
  const AtExit abandon([&] { producer.chunk.unread.reset(); });
  if (!take_chunk(producer)) return false;
  sort_chunk(producer);
  return true;
}

bool ChunkReader::take_chunk(Producer& producer) {
  const unsigned member = producer.member;
  Team::Lock lock = team_.lock();
  while (member != 0 && team_.help(lock, member)) {
  }
  const auto is_free = [](const Input& input) { return !input.has_ended && !input.member; };
  for (bool has_chunk = false; !has_chunk;) {
    team_.wait(
        lock, member,
        [&] {
          return std::ranges::any_of(inputs_, is_free) ||
                 std::ranges::all_of(inputs_, &Input::has_ended);
        },
        [&] { return member != 0 || admission_.is_stalled(); });
    const auto input = std::ranges::find_if(inputs_, is_free);
    if (input == inputs_.end()) return false;

    input->member = member;
    const std::size_t fair_bytes =
        std::max<std::uint64_t>(sources_.expected_bytes, meter_.input_bytes) / kChunksWanted;
    const std::size_t wanted_bytes = std::min(
        {options_.chunk_bytes, sorter_.fitting_bytes(), std::max(fair_bytes, kLeastChunkBytes)});
    lock.unlock();
    {
      const ChainMeter::Exclusive reading(reading_[input - inputs_.begin()]);
      RecordReader& reader = *input->reader;
      has_chunk = (sources_.queue_of && reader.next_unloaded(producer.chunk, wanted_bytes)) ||
                  reader.next(producer.chunk, wanted_bytes);
    }
    lock.lock();
    await_long_reader(lock, member);
    long_reader_.reset();
    *input = {.reader = input->reader, .has_ended = !has_chunk};
  }
  producer.ticket = admission_.take_ticket(lock);
  sorter_.begin(lock);
  return true;
}

void ChunkReader::sort_chunk(Producer& producer) {
  Chunk& chunk = producer.chunk;
  std::optional<ChunkMapper>& mapper = mappers_[producer.member];
  if (sources_.make_mapper && !mapper)
    mapper.emplace(sources_.make_mapper(), sorter_, options_, meter_);
  try {
    if (chunk.unread) chunk.unread->reader.load(chunk, sources_.queue_of(producer.member));
    const StageTime timed(SortStage::sorting);
    producer.keeps_turn = chunk.records.size() > 2 * options_.chunk_bytes;
    mapper ? mapper->sort(producer) : sort_as_it_is(producer, sources_.readers[0]->framing());
  } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_input) throw;
    // Waiting for the chunks before it makes this the first bad record of the input.
    Team::Lock lock = team_.lock();
    admission_.await_turn(lock, producer.member, producer.ticket);
    throw;
  }
  const std::size_t bytes = chunk.records.size();
  if (producer.keeps_turn) {  // Both have grown for a long record.
    producer.chunk.buffer = {};
    mapper.reset();
  }
  meter_.advance(bytes);
  sorter_.end(team_.lock(), producer);
}

void ChunkReader::sort_as_it_is(Producer& producer, const RecordFraming& framing) {
  const std::string_view records = producer.chunk.records;
  const std::span<std::uint32_t> bounds = producer.stage.bounds();
  RecordScanner scanner(framing);
  for (bounds[0] = 0; bounds[0] < records.size();) {
    const std::size_t count = scanner.next_ends(records, bounds.subspan(1));
    sorter_.sort(producer, {records.data(), framing.terminator_bytes(), count,
                            bounds[count] == records.size()});
    bounds[0] = bounds[count];
  }
}

void ChunkReader::await_long_reader(Team::Lock& lock, unsigned member) {
  team_.help_until(lock, member, [&] { return long_reader_.value_or(member) == member; });
}

// Long records pass one at a time, so that one allowance serves all threads.
void ChunkReader::make_room_for(std::size_t record_bytes, unsigned member) {
  if (record_bytes <= options_.chunk_bytes) return;
  Team::Lock lock = team_.lock();
  await_long_reader(lock, member);
  long_reader_ = member;
  team_.help_until(lock, member, [&] { return sorter_.is_idle(); });
  admission_.lend_ring_to(lock, record_bytes, member);
}

}  // namespace spillway
