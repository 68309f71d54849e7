#include "libsort/mapreduce/shuffle/copier.h"

#include "libsort/base/at_exit.h"
#include "libsort/base/errors.h"
#include "libsort/engine/spill/run_writer.h"
#include "libsort/mapreduce/shuffle/protocol.h"

namespace spillway::mapreduce {
namespace {

using Outlook = FetchError::Outlook;
using std::chrono::milliseconds;

milliseconds get_time(const JobConf& conf, std::string_view key) {
  return milliseconds(conf.get_int(key));
}

}  // namespace

Copier::Copier(Shuffle& shuffle)
    : shuffle_(shuffle),
      reporter_(shuffle.scope.reporter),
      request_{
          .partition = shuffle.partition,
          .secret = shuffle.secret,
          .connect_timeout =
              get_time(shuffle.scope.conf, "mapreduce.reduce.shuffle.connect.timeout"),
          .read_timeout = get_time(shuffle.scope.conf, "mapreduce.reduce.shuffle.read.timeout")},
      reader_(shuffle.scope.conf, shuffle.rules) {}

void Copier::run() {
  while (!shuffle_.inbox.has_stopped()) {
    const std::optional<std::size_t> map = shuffle_.outputs.take();
    if (!map) return;
    copy_with_retries(*map);
  }
}

void Copier::copy_with_retries(std::size_t map) {
  const JobConf& conf = shuffle_.scope.conf;
  milliseconds back_off = get_time(conf, "mapreduce.reduce.shuffle.fetch.retry.interval-ms");
  const milliseconds most_back_off = get_time(conf, "mapreduce.reduce.shuffle.retry-delay.max.ms");
  milliseconds turned_away{};
  const std::string location = shuffle_.outputs.locate(map);
  if (location.empty()) return;
  request_.is_pointless = [&] {
    reporter_.tick();  // The transfer's own timeouts judge it.
    return shuffle_.inbox.has_stopped() || shuffle_.outputs.locate(map) != location;
  };
  for (std::int64_t tries = 1;;) {
    try {
      return copy(map, location);
    } catch (const FetchError& error) {
      if (shuffle_.inbox.has_stopped()) return;
      if (error.outlook == Outlook::busy &&
          (turned_away += error.retry_after) < request_.read_timeout) {
        if (!shuffle_.inbox.pause(error.retry_after)) return;
        continue;
      }
      reporter_.add(kTaskCounters, "FAILED_SHUFFLE", 1);
      reporter_.add(kShuffleErrors, error.counter, 1);
      const std::string message = "cannot get the map output " + in_quotes(location) +
                                  (tries > 1 ? " in " + std::to_string(tries) + " tries" : "") +
                                  ": " + error.what();
      if (error.outlook != Outlook::may_pass || !ShuffleUrl::is_url(location) ||
          tries++ == conf.get_int("mapreduce.reduce.shuffle.maxfetchfailures") ||
          request_.is_pointless()) {
        if (!shuffle_.outputs.give_back(map, location)) throw Error(ErrorCode::io, message);
        return reporter_.log(message + "; waiting for the map to run again");
      }
      back_off = std::min(back_off, most_back_off);
      reporter_.log(message + "; trying again in " + std::to_string(back_off.count()) + " ms");
      if (!shuffle_.inbox.pause(std::exchange(back_off, 2 * back_off))) return;
    }
  }
}

std::unique_ptr<Fetch> Copier::start_fetch() {
  try {
    return ShuffleUrl::is_url(request_.location) ? fetch_url(request_) : fetch_file(request_);
  } catch (const FetchError&) {
    throw;
  } catch (const Error& error) {
    throw FetchError(error.what(), "IO_ERROR");
  }
}

void Copier::copy(std::size_t map, const std::string& location) {
  Inbox& inbox = shuffle_.inbox;
  inbox.count_copies(1);
  const AtExit done([&] {
    reader_.close();
    inbox.count_copies(-1);
  });
  request_.location = location;
  std::unique_ptr<Fetch> fetch = start_fetch();
  const std::uint64_t plain_bytes = fetch->segment().plain_bytes;
  const auto reserve = [&]() -> std::optional<Inbox::Reservation> {
    if (!inbox.suits_memory(plain_bytes)) return std::nullopt;
    if (auto at_once = inbox.reserve(plain_bytes, false)) return at_once;
    fetch
        .reset();  // As Hadoop does, it hangs up rather than hold a server's thread while it waits.
    return inbox.reserve(plain_bytes, true);
  };
  std::optional<Inbox::Reservation> reservation = reserve();
  if (inbox.has_stopped()) return;
  if (!fetch) fetch = start_fetch();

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
