#pragma once

#include <map>
#include <memory>

#include <spillway/block_codec.h>

#include "libsort/base/pages.h"
#include "libsort/io/io.h"

namespace spillway {

// What one thread uses to read and write runs.
struct Workspace {
  explicit Workspace(Allocator* its_allocator = nullptr)
      : allocator(its_allocator), scratch(its_allocator) {}

  // For transfers that the thread waits for at once. A ring would only add to their cost.
  [[nodiscard]] IoQueue& blocking_queue() const { return host_queue ? *host_queue : plain_queue(); }

  std::unique_ptr<IoQueue> host_queue;  // Null unless the host does the I/O.
  Allocator* allocator;
  std::map<std::uint8_t, std::unique_ptr<BlockCodec>> codecs;  // By id.
  Pages scratch;                                               // Holds nothing between calls.
};

}  // namespace spillway
