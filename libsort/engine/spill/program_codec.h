// GNU sort's --compress-program, as a codec for the blocks of a run.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include <spillway/block_codec.h>

namespace spillway {

// Run without arguments to compress and with -d to expand, once per block. Thread-safe.
class CompressProgram {
 public:
  // If the program cannot be started, `warn` hears of it once and blocks stay as they are.
  CompressProgram(std::string name, std::function<void(const std::string&)> warn)
      : name_(std::move(name)), warn_(std::move(warn)) {}

  // The codec borrows this object.
  std::unique_ptr<BlockCodec> make_codec();

 private:
  class Codec;

  const std::string name_;
  const std::function<void(const std::string&)> warn_;
  std::atomic<bool> missing_ = false;
};

}  // namespace spillway
