// The fuzz targets share one program, and $SPILLWAY_FUZZ_TARGET chooses among them.
//
// A target may throw Error. Any other exception, a sanitizer's report, a hang or a large allocation
// is a finding, and so is a check() that fails.
#pragma once

#include <spillway/codec_split.h>
#include <spillway/error.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace spillway::fuzz {

// Defining one registers it.
struct Target {
  using Function = void (*)(std::string_view input);
  Target(const char* name, Function function);
};

void check(bool holds, const char* what);

// Takes a choice off the front of the input.
inline std::uint8_t take_byte(std::string_view& input) {
  const std::uint8_t byte = input.empty() ? 0 : input.front();
  input.remove_prefix(input.empty() ? 0 : 1);
  return byte;
}

// Whether it got through without an Error.
template <typename Action>
bool succeeds(Action action) {
  try {
    action();
    return true;
  } catch (const Error&) {
    return false;
  }
}

class MemorySource final : public RandomSource {
 public:
  explicit MemorySource(std::string_view bytes) : bytes_(bytes) {}
  [[nodiscard]] std::uint64_t size() const override { return bytes_.size(); }
  void read_at(std::uint64_t offset, std::span<char> room) const override {
    check(bytes_.copy(room.data(), room.size(), offset) == room.size(), "a read is past the end");
  }
  [[nodiscard]] std::string_view name() const override { return "input"; }

 private:
  std::string_view bytes_;
};

// The path of a file in memory, which holds `bytes` until the next call.
std::string as_file(std::string_view bytes);

}  // namespace spillway::fuzz
