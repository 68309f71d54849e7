#include "libsort/records/packing.h"

#include <gmock/gmock.h>

#include <charconv>

#include "tests/libsort/records.h"

namespace spillway::test {
namespace {

// By the standard library: its value, if that is printed as the same text.
std::optional<std::int64_t> plain_value(const std::string& text) {
  std::int64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value != INT64_MIN && std::to_string(value) == text ? std::optional(value) : std::nullopt;
}

std::vector<std::string> near_integers(Random& random) {
  std::vector<std::string> texts = {"",
                                    "-",
                                    "0",
                                    "-0",
                                    "00",
                                    "--1",
                                    "+1",
                                    "1-",
                                    "1\r",
                                    " 1",
                                    "9223372036854775807",
                                    "-9223372036854775807",
                                    "9223372036854775808",
                                    "-9223372036854775808",
                                    "18446744073709551617",
                                    "10000000000000000000",
                                    std::string(31, '1'),
                                    std::string(70, '1')};
  for (std::int64_t power = 1; power < INT64_MAX / 10; power *= 10) {
    for (const std::int64_t value : {power, -power, 10 * power - 1, 1 - 10 * power, 10 * power})
      texts.push_back(std::to_string(value));
  }
  while (texts.size() < 3000) {
    std::string text = std::to_string(static_cast<std::int64_t>(random()) >> random() % 64);
    if (random() % 3 == 0)
      text[random() % text.size()] = one_of(random, {'0', '-', '/', ':', '.', '\0', '\xb1'});
    texts.push_back(text);
  }
  std::shuffle(texts.begin(), texts.end(), random);
  return texts;
}

TEST(Packing, TakesExactlyThePlainIntegersAndGivesThemBackInOrder) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::string trailer = seed % 2 == 0 ? "" : "12345678";
    const std::string suffix = trailer.empty() ? "\n" : trailer;
    const Packing packing = Packing::integers(trailer.size());
    const std::vector<std::string> texts = near_integers(random);
    std::string bytes;
    std::vector<std::uint32_t> bounds = {0};
    std::vector<std::uint32_t> odd;
    std::vector<std::int64_t> values;
    for (const std::string& text : texts) {
      const std::optional<std::int64_t> value = plain_value(text);
      value ? values.push_back(*value)
            : odd.push_back(static_cast<std::uint32_t>(bounds.size() - 1));
      bounds.push_back(static_cast<std::uint32_t>(bytes.append(text).append(suffix).size()));
    }
    const Unpacked records{bytes.append(kSlackBytes, '7').data(), bounds, suffix.size()};
    std::string room(texts.size() * packing.width() + kSlackBytes, '\0');
    std::vector<std::uint32_t> misfits(texts.size());
    EXPECT_FALSE(packing.pack(records, room.data(), misfits.data(), odd.size() - 1));
    misfits.resize(packing.pack(records, room.data(), misfits.data(), odd.size()).value().misfits);
    ASSERT_EQ(misfits, odd);

    std::vector<std::string> packed;
    packed.reserve(values.size());
    for (std::size_t i = 0; i < values.size(); ++i)
      packed.push_back(room.substr(i * packing.width(), packing.width()));
    std::sort(packed.begin(), packed.end());
    std::sort(values.begin(), values.end());
    std::uint64_t plain_bytes = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::string expected = std::to_string(values[i]) + trailer;
      char* const place = &room[i * packing.width()];
      packed[i].copy(place, packing.width());
      Packing::Room text;
      ASSERT_EQ(packing.unpack(place, text), expected);
      ASSERT_EQ(packing.plain_bytes(room.data(), i + 1), plain_bytes += expected.size());
    }
  }
}

}  // namespace
}  // namespace spillway::test
