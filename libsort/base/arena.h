// Room for texts that are all given up at once.
#pragma once

#include <memory_resource>
#include <string_view>

#include "libsort/base/bytes.h"

namespace spillway {

class Arena {
 public:
  // Slack follows. It stays where it is until clear().
  char* reserve(std::size_t size) {
    return static_cast<char*>(memory_.allocate(size + kSlackBytes, 1));
  }
  std::string_view copy(std::string_view text) {
    char* const begin = reserve(text.size());
    return {begin, copy_exactly(begin, text)};
  }
  void clear() { memory_.release(); }

 private:
  std::pmr::monotonic_buffer_resource memory_{4 * kKiB};
};

}  // namespace spillway
