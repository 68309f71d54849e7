#include "libsort/formats/hadoop/java_string.h"

#include "libsort/base/bytes.h"

namespace spillway {
namespace {

constexpr std::uint32_t kReplacement = 0xfffd;

// Takes one character off the front, or the longest start of one.
std::uint32_t take_code_point(std::string_view& bytes) {
  const auto lead = static_cast<unsigned char>(bytes[0]);
  bytes.remove_prefix(1);
  if (lead < 0x80) return lead;
  if (lead < 0xc2 || lead > 0xf4) return kReplacement;
  const int length = std::countl_one(lead);
  std::uint32_t point = lead & (0x7f >> length);
  // The second byte rules out overlong forms and all past U+10FFFF.
  unsigned least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  unsigned most = lead == 0xf4 ? 0x8f : 0xbf;
  for (int taken = 1; taken < length; ++taken, least = 0x80, most = 0xbf) {
    const unsigned next = bytes.empty() ? 0 : static_cast<unsigned char>(bytes[0]);
    if (next < least || next > most) return kReplacement;
    point = point << 6 | (next & 0x3f);
    bytes.remove_prefix(1);
  }
  return point >= 0xd800 && point <= 0xdfff ? kReplacement : point;
}

}  // namespace

std::int32_t hash_java_string(std::string_view bytes) {
  std::uint32_t hash = 0;
  while (!bytes.empty()) {
    std::uint32_t point = take_code_point(bytes);
    if (point > 0xffff) {
      hash = 31 * hash + 0xd800 + ((point - 0x10000) >> 10);
      point = 0xdc00 + (point & 0x3ff);
    }
    hash = 31 * hash + point;
  }
  return static_cast<std::int32_t>(hash);
}

std::string_view mend_utf8(std::string_view bytes, std::string& mended) {
  mended.clear();
  while (!bytes.empty()) {
    const char* const begin = bytes.begin();
    const auto is_high = [](char byte) { return (byte & 0x80) != 0; };
    bytes.remove_prefix(std::find_if(begin, bytes.end(), is_high) - begin);
    mended.append(begin, bytes.begin());
    if (bytes.empty()) break;
    const char* const character = bytes.begin();
    const bool is_valid = take_code_point(bytes) != kReplacement;
    mended += is_valid ? std::string_view(character, bytes.begin()) : "\xef\xbf\xbd";
  }
  const std::size_t size = mended.size();
  mended.append(kSlackBytes, '\0');
  return {mended.data(), size};
}

}  // namespace spillway
