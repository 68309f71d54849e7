#include "failure.h"

namespace spillway::codecs {

std::string describe_failure(std::string_view name, std::uint64_t offset, std::string_view cause) {
  return "cannot decode " + std::string(name) + " at offset " + std::to_string(offset) + ": " +
         std::string(cause);
}

void fail_at(std::string_view name, std::uint64_t offset, std::string_view cause) {
  throw Error(ErrorCode::corrupt, describe_failure(name, offset, cause));
}

void fail_block(std::string_view codec) {
  throw Error(ErrorCode::corrupt, "the " + std::string(codec) + " block is damaged");
}

void fail_no_memory() { throw Error(ErrorCode::no_memory, "out of memory for a codec's state"); }

void fail_to_compress(std::string_view codec) {
  throw Error(ErrorCode::no_memory,
              "cannot compress with " + std::string(codec) + ": out of memory or buffer space");
}

int checked_block_bytes(std::size_t bytes) {
  if (bytes > std::size_t{1} << 30) {
    throw Error(ErrorCode::limit, "cannot compress a block of " + std::to_string(bytes) +
                                      " bytes: the limit is 1 GiB; cut it, or use no codec");
  }
  return static_cast<int>(bytes);
}

}  // namespace spillway::codecs
