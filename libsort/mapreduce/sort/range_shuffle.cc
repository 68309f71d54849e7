#include "libsort/mapreduce/sort/range_shuffle.h"

#include <condition_variable>
#include <thread>

#include "libsort/engine/run_import.h"
#include "libsort/mapreduce/shuffle/fetcher.h"
#include "libsort/mapreduce/shuffle/protocol.h"

namespace spillway::mapreduce {
namespace {

// Each piece of a transfer is a sign of life.
class WatchedFetch final : public ByteSource {
 public:
  WatchedFetch(Fetch& fetch, Meter& meter) : fetch_(fetch), meter_(meter) {}

  std::size_t read(std::span<char> room) override {
    meter_.advance(0);
    return fetch_.read(room);
  }
  [[nodiscard]] std::string_view name() const override { return fetch_.name(); }

 private:
  Fetch& fetch_;
  Meter& meter_;
};

class RangeShuffle final : public Fetcher::Stop {
 public:
  RangeShuffle(const PlannedTasks::Attempt& attempt, const SortRange& range, Context& context,
               Engine& engine)
      : attempt_(attempt),
        range_(range),
        context_(context),
        import_(context, engine, attempt.outputs.size()) {}

  Extent run() {
    const std::size_t count = std::min<std::size_t>(
        attempt_.outputs.size(), attempt_.conf.get_int("mapreduce.reduce.shuffle.parallelcopies"));
    context_.meter.begin_phase("shuffle", attempt_.outputs.size());
    {
      std::vector<std::jthread> others;
      unless_failed([&] {
        while (others.size() + 1 < count) others.emplace_back([this] { fetch_all(); });
      });
      fetch_all();
    }
    if (failure_) std::rethrow_exception(failure_);
    return import_.finish();
  }

  [[nodiscard]] bool has_stopped() const override { return has_failed_; }
  bool pause(std::chrono::milliseconds time) override {
    std::unique_lock lock(mutex_);
    return !failed_.wait_for(lock, time, [&] { return has_stopped(); });
  }

 private:
  void unless_failed(const std::function<void()>& action) {
    try {
      action();
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!has_failed_.exchange(true)) failure_ = std::current_exception();
      failed_.notify_all();
      attempt_.outputs.cancel();
    }
  }

  void fetch_all() {
    unless_failed([this] {
      Fetcher(attempt_.conf, attempt_.reporter, attempt_.outputs, *this,
              static_cast<std::uint32_t>(attempt_.assignment.task), attempt_.secret)
          .run(std::bind_front(&RangeShuffle::copy, this));
    });
  }

  void copy(std::size_t map, FetchRequest request) {
    const KeyRange keys = range_.keys_in(map);
    std::uint64_t bytes = 0;
    if (ShuffleUrl::is_url(request.location)) {
      request.keys = keys.text();
      const std::unique_ptr<Fetch> fetch = start_fetch(request);
      WatchedFetch watched(*fetch, context_.meter);
      import_.copy(map, keys, watched);
      bytes = fetch->segment().stored_bytes;
    } else {
      const std::vector<Stretch> stretches = find_in_directory(request.location, keys);
      import_.borrow(map, keys, request.location, stretches);
      for (const Stretch& stretch : stretches) bytes += stretch.stored_bytes();
    }
    attempt_.reporter.add(kTaskCounters, "REDUCE_SHUFFLE_BYTES", bytes);
    attempt_.reporter.add(kTaskCounters, "SHUFFLED_MAPS", 1);
    context_.meter.advance(1);
  }

  static std::vector<Stretch> find_in_directory(const std::string& directory,
                                                const KeyRange& keys) {
    try {
      return find_stretches(
          [&](const std::string& name) { return File::open_input(directory + "/" + name); }, keys);
    } catch (const Error& error) {
      throw FetchError(error.what(), "IO_ERROR");
    }
  }

  const PlannedTasks::Attempt& attempt_;
  const SortRange& range_;
  Context& context_;
  RunImport import_;
  std::atomic<bool> has_failed_ = false;
  std::mutex mutex_;  // Guards the rest.
  std::condition_variable failed_;
  std::exception_ptr failure_;
};

}  // namespace

Extent shuffle_range(const PlannedTasks::Attempt& attempt, const SortRange& range, Context& context,
                     Engine& engine) {
  return RangeShuffle(attempt, range, context, engine).run();
}

}  // namespace spillway::mapreduce
