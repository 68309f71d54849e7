#pragma once

#include <memory>

#include <spillway/block_codec.h>

#include "libsort/io/io.h"

namespace spillway {

// What one thread uses to read and write runs.
struct Workspace {
  std::unique_ptr<IoQueue> queue;
  std::unique_ptr<BlockCodec> codec;  // Null if runs are not compressed.
  Allocator* allocator = nullptr;
};

}  // namespace spillway
