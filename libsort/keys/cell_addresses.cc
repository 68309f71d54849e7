// The ip type of table columns.

#include <arpa/inet.h>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/keys/cell_types.h"

namespace spillway {
namespace {

// Takes a prefix length, as in 10.0.0.0/8, or a port, as in 10.0.0.1:80 and [::1]:80. Returns it
// plus one, or 0 if there is none that is valid.
std::uint32_t take_suffix_number(std::string_view& text) {
  const std::size_t mark = text.find_last_of("/:");
  if (mark == text.npos || mark == 0) return 0;
  if (text[mark] == ':' && text[mark - 1] != ']' && text.find(':') != mark) return 0;
  std::uint16_t number = 0;
  const auto [end, error] = std::from_chars(text.begin() + mark + 1, text.end(), number);
  if (error != std::errc() || end != text.end()) return 0;
  text = text.substr(0, mark);
  return number + 1;
}

// Unlike inet_pton(), it takes 010.000.000.001, as devices pad addresses. Those are decimal.
bool read_ipv4(std::string_view text, char* out) {
  for (int part = 0; part < 4; ++part) {
    if (part > 0 && !consume(text, ".")) return false;
    std::uint8_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc()) return false;
    out[part] = static_cast<char>(number);
    text = {end, text.end()};
  }
  return text.empty();
}

class AddressType final : public CellType {
 public:
  char* put(std::string_view text, char* out) const override {
    std::string_view address = text;
    const std::uint32_t suffix = take_suffix_number(address);
    if (address.ends_with(']') && consume(address, "[")) address.remove_suffix(1);
    char* end = out + 1;
    Scratch copy;
    if (read_ipv4(address, end)) {
      *out = 4;
      end += sizeof(in_addr);
    } else if (inet_pton(AF_INET6, copy.terminated(address.substr(0, address.find('%'))), end) ==
               1) {
      *out = 6;
      end += sizeof(in6_addr);
    } else {
      throw Error(
          ErrorCode::bad_input,
          in_quotes(text) + " is not an IP address; correct the cell, or sort the column as text");
    }
    store(end, __builtin_bswap32(suffix));
    return end + sizeof suffix;
  }
};

}  // namespace

std::unique_ptr<CellType> make_address_type() { return std::make_unique<AddressType>(); }

}  // namespace spillway
