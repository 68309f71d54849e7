// One partition of one map's output, as a stream of its stored bytes: from a file or a server.
#pragma once

#include <spillway/job_conf.h>

#include <chrono>
#include <functional>

#include "libsort/formats/hadoop/ifile_index.h"

namespace spillway::mapreduce {

// The fault is the map output's, or the way's to it.
class FetchError : public Error {
 public:
  enum class Outlook {
    may_pass,
    lasts,
    busy,  // The server asks for a later visit, which is no failure.
  };

  // `its_counter` is one of Hadoop's Shuffle Errors.
  FetchError(const std::string& message, const char* its_counter,
             Outlook its_outlook = Outlook::may_pass)
      : Error(ErrorCode::io, message), counter(its_counter), outlook(its_outlook) {}

  const char* counter;
  Outlook outlook;
  std::chrono::milliseconds retry_after{};
};

struct FetchRequest {
  std::string location;
  std::uint32_t partition = 0;
  std::optional<std::string>
      keys;  // For an exported run, a KeyRange as text stands in for the partition.
  std::string_view secret;
  std::chrono::milliseconds connect_timeout{};
  std::chrono::milliseconds read_timeout{};
  // Asked now and then while a transfer stands still. True ends it.
  std::function<bool()> is_pointless;
};

class Fetch : public ByteSource {
 public:
  [[nodiscard]] virtual IFileSegment segment() const = 0;
};

// Both return once the segment's sizes are known. Their failures, and those of read(), are
// FetchErrors or mean the same.
std::unique_ptr<Fetch> fetch_file(const FetchRequest& request);
std::unique_ptr<Fetch> fetch_url(const FetchRequest& request);

}  // namespace spillway::mapreduce
