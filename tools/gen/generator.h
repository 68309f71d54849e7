// An endless sequence of records, and the loop that turns one into a file's worth of bytes.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string_view>

#include "tools/gen/cursor.h"

namespace spillway::gen {

class Generator {
 public:
  virtual ~Generator() = default;

  // Precedes the records, and is not one of them.
  [[nodiscard]] virtual std::string_view header() const { return ""; }
  [[nodiscard]] virtual std::size_t most_record_bytes() const { return kMaxRecordBytes; }
  virtual void write_record(Cursor& out) = 0;
};

struct Limits {
  std::uint64_t records = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t bytes = std::numeric_limits<std::uint64_t>::max();
};

// Passes `consume` the header and as many whole records as fit both limits, in large blocks.
void generate(Generator& generator, const Limits& limits,
              const std::function<void(std::string_view)>& consume);

}  // namespace spillway::gen
