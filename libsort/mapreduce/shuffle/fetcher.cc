#include "libsort/mapreduce/shuffle/fetcher.h"

#include "libsort/base/errors.h"
#include "libsort/mapreduce/shuffle/protocol.h"

namespace spillway::mapreduce {
namespace {

using Outlook = FetchError::Outlook;
using std::chrono::milliseconds;

milliseconds get_time(const JobConf& conf, std::string_view key) {
  return milliseconds(conf.get_int(key));
}

}  // namespace

Fetcher::Fetcher(const JobConf& conf, Reporter& reporter, MapOutputs& outputs, Stop& stop,
                 std::uint32_t partition, std::string_view secret)
    : conf_(conf),
      reporter_(reporter),
      outputs_(outputs),
      stop_(stop),
      request_{.partition = partition,
               .secret = secret,
               .connect_timeout = get_time(conf, "mapreduce.reduce.shuffle.connect.timeout"),
               .read_timeout = get_time(conf, "mapreduce.reduce.shuffle.read.timeout")} {}

void Fetcher::run(const Copy& copy) {
  while (!stop_.has_stopped()) {
    const std::optional<std::size_t> map = outputs_.take();
    if (!map) return;
    copy_with_retries(*map, copy);
  }
}

void Fetcher::copy_with_retries(std::size_t map, const Copy& copy) {
  milliseconds back_off = get_time(conf_, "mapreduce.reduce.shuffle.fetch.retry.interval-ms");
  const milliseconds most_back_off = get_time(conf_, "mapreduce.reduce.shuffle.retry-delay.max.ms");
  milliseconds turned_away{};
  const std::string location = outputs_.locate(map);
  if (location.empty()) return;
  request_.location = location;
  request_.is_pointless = [&] {
    reporter_.tick();  // The transfer's own timeouts judge it.
    return stop_.has_stopped() || outputs_.locate(map) != location;
  };
  for (std::int64_t tries = 1;;) {
    try {
      return copy(map, request_);
    } catch (const FetchError& error) {
      if (stop_.has_stopped()) return;
      if (error.outlook == Outlook::busy &&
          (turned_away += error.retry_after) < request_.read_timeout) {
        if (!stop_.pause(error.retry_after)) return;
        continue;
      }
      reporter_.add(kTaskCounters, "FAILED_SHUFFLE", 1);
      reporter_.add(kShuffleErrors, error.counter, 1);
      const std::string message = "cannot get the map output " + in_quotes(location) +
                                  (tries > 1 ? " in " + std::to_string(tries) + " tries" : "") +
                                  ": " + error.what();
      if (error.outlook != Outlook::may_pass || !ShuffleUrl::is_url(location) ||
          tries++ == conf_.get_int("mapreduce.reduce.shuffle.maxfetchfailures") ||
          request_.is_pointless()) {
        if (!outputs_.give_back(map, location)) throw Error(ErrorCode::io, message);
        return reporter_.log(message + "; waiting for the map to run again");
      }
      back_off = std::min(back_off, most_back_off);
      reporter_.log(message + "; trying again in " + std::to_string(back_off.count()) + " ms");
      if (!stop_.pause(std::exchange(back_off, 2 * back_off))) return;
    }
  }
}

std::unique_ptr<Fetch> start_fetch(const FetchRequest& request) {
  try {
    return ShuffleUrl::is_url(request.location) ? fetch_url(request) : fetch_file(request);
  } catch (const FetchError&) {
    throw;
  } catch (const Error& error) {
    throw FetchError(error.what(), "IO_ERROR");
  }
}

}  // namespace spillway::mapreduce
