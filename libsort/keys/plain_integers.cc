#include "libsort/keys/plain_integers.h"

namespace spillway {

constinit const std::array<std::array<char, 4>, 10'000> PlainInteger::kFourDigits = [] {
  std::array<std::array<char, 4>, 10'000> texts{};
  const auto digit = [](std::size_t value) { return static_cast<char>('0' + value % 10); };
  for (std::size_t value = 0; value < texts.size(); ++value)
    texts[value] = {digit(value / 1000), digit(value / 100), digit(value / 10), digit(value)};
  return texts;
}();

}  // namespace spillway
