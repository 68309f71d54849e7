// The calls by which the library reaches the system, with a switch to make them fail. The linker
// routes them here, so that the code under test is the very code that ships.
#pragma once

#include <cstdint>
#include <functional>
#include <ostream>

namespace spillway::test {

enum class Call { open, read, write, sync, rename, allocation };

std::ostream& operator<<(std::ostream& out, Call call);

// While it exists, it hears of every call on every thread.
class Interceptor {
 public:
  // Returns true to fail the call. `fd` is that of a sync. Its own calls are not intercepted.
  using Judge = std::function<bool(Call call, int fd)>;

  explicit Interceptor(Judge judge);
  Interceptor(const Interceptor&) = delete;
  Interceptor& operator=(const Interceptor&) = delete;
  ~Interceptor();

 private:
  const Judge judge_;
};

// What the process holds.
struct Holdings {
  std::int64_t heap_blocks = 0;
  std::int64_t mappings = 0;
  std::int64_t descriptors = 0;

  static Holdings now();
  bool operator==(const Holdings&) const = default;
};

std::ostream& operator<<(std::ostream& out, const Holdings& holdings);

}  // namespace spillway::test
