#include "libsort/mapreduce/shuffle/copier.h"

#include "libsort/base/at_exit.h"
#include "libsort/base/errors.h"
#include "libsort/engine/spill/run_writer.h"
#include "libsort/mapreduce/shuffle/protocol.h"

namespace spillway::mapreduce {

Copier::Copier(Shuffle& shuffle)
    : shuffle_(shuffle),
      reporter_(shuffle.scope.reporter),
      reader_(shuffle.scope.conf, shuffle.rules) {}

void Copier::run() {
  Fetcher(shuffle_.scope.conf, reporter_, shuffle_.outputs, shuffle_.inbox, shuffle_.partition,
          shuffle_.secret)
      .run(std::bind_front(&Copier::copy, this));
}

void Copier::copy(std::size_t map, const FetchRequest& request) {
  const std::string& location = request.location;
  Inbox& inbox = shuffle_.inbox;
  inbox.count_copies(1);
  const AtExit done([&] {
    reader_.close();
    inbox.count_copies(-1);
  });
  std::unique_ptr<Fetch> fetch = start_fetch(request);
  const std::uint64_t plain_bytes = fetch->segment().plain_bytes;
  const auto reserve = [&]() -> std::optional<Inbox::Reservation> {
    if (!inbox.suits_memory(plain_bytes)) return std::nullopt;
    if (auto at_once = inbox.reserve(plain_bytes, false)) return at_once;
    // As Hadoop does, it hangs up rather than hold a server's thread while it waits.
    fetch.reset();
    return inbox.reserve(plain_bytes, true);
  };
  std::optional<Inbox::Reservation> reservation = reserve();
  if (inbox.has_stopped()) return;
  if (!fetch) fetch = start_fetch(request);

  shuffle_.emulated_disks.await(location, false, fetch->segment().stored_bytes);
  reader_.open(*fetch, location);
  receive(map, fetch->segment(), std::move(reservation));
  const std::uint64_t stored_bytes = fetch->segment().stored_bytes;
  if (!ShuffleUrl::is_url(location)) {
    reporter_.add(kFileSystemCounters, "FILE_BYTES_READ", stored_bytes);
  }
  reporter_.add(kTaskCounters, "REDUCE_SHUFFLE_BYTES", stored_bytes);
  reporter_.add(kTaskCounters, "SHUFFLED_MAPS", 1);
  reporter_.add(kTaskCounters, "MERGED_MAP_OUTPUTS", 1);
  reporter_.set_fraction(kShuffleShare * static_cast<double>(++shuffle_.copied) /
                         static_cast<double>(shuffle_.outputs.size()));
}

// An output that outgrows its reservation while the memory is full turns to the disk midway.
void Copier::receive(std::size_t map, const IFileSegment& segment,
                     std::optional<Inbox::Reservation> reservation) {
  HeldBatch held;
  for (Batch batch = reader_.next(); batch.size > 0; batch = reader_.next()) {
    if (!reservation || !reservation->grow_to(held.memory_bytes(batch))) {
      return receive_to_disk(map, std::move(held), batch);
    }
    held.append(batch);
    reporter_.tick();
  }
  if (reservation)
    shuffle_.inbox.deliver({map, std::move(held)}, std::move(*reservation), segment.plain_bytes);
}

void Copier::receive_to_disk(std::size_t map, HeldBatch begun, Batch next) {
  Context& context = shuffle_.context;
  const Schema& schema = shuffle_.rules.records.schema;
  if (!workspace_) workspace_ = context.store.make_workspace();
  RunWriter writer(schema, context.store, *workspace_);
  writer.stagger(context.slices_written++);
  const auto write = [&](const Batch& batch) {
    for (const Entry* entry = batch.entries; entry != batch.end(); ++entry) {
      writer.append(batch.record(entry));
    }
    reporter_.tick();
  };
  write(begun.batch());
  begun = {};
  try {
    for (; next.size > 0 && !shuffle_.inbox.has_stopped(); next = reader_.next()) write(next);
  } catch (const FetchError&) {
    Run(schema, context.store, writer.finish()).release();
    throw;
  }
  auto run = std::make_unique<Run>(schema, context.store, writer.finish());
  context.meter.spilled_records += run->extent().records;
  shuffle_.inbox.deliver({map, std::move(run)});
}

}  // namespace spillway::mapreduce
