// One of the threads that go through a reduce task's map outputs. It tries a fetch again while that
// may help, and then asks for the map to run again.
#pragma once

#include "libsort/mapreduce/shuffle/fetch.h"
#include "libsort/mapreduce/task/reporter.h"

namespace spillway::mapreduce {

class Fetcher {
 public:
  // Tells the threads of one task that they are no longer needed.
  class Stop {
   public:
    virtual ~Stop() = default;
    [[nodiscard]] virtual bool has_stopped() const = 0;
    // Returns false if it stops first.
    virtual bool pause(std::chrono::milliseconds time) = 0;
  };
  // Takes in one map's output. After a FetchError it may be called for that map again.
  using Copy = std::function<void(std::size_t map, const FetchRequest& request)>;

  // Borrows all.
  Fetcher(const JobConf& conf, Reporter& reporter, MapOutputs& outputs, Stop& stop,
          std::uint32_t partition, std::string_view secret);

  // Returns when no output is left, or once it is stopped.
  void run(const Copy& copy);

 private:
  void copy_with_retries(std::size_t map, const Copy& copy);

  const JobConf& conf_;
  Reporter& reporter_;
  MapOutputs& outputs_;
  Stop& stop_;
  FetchRequest request_;
};

// From a file or a server. Any failure is a FetchError.
std::unique_ptr<Fetch> start_fetch(const FetchRequest& request);

}  // namespace spillway::mapreduce
