#include "libsort/keys/fields.h"

#include <gtest/gtest.h>
#include <spillway/error.h>

#include "tests/libsort/records.h"

namespace spillway::test {
namespace {

TEST(Fields, AnObsoletePositionNeedsItsSign) {
  EXPECT_TRUE(parse_obsolete_key("+1", "-2"));
  EXPECT_FALSE(parse_obsolete_key("", "-2"));
  EXPECT_THROW(parse_obsolete_key("+1", ""), Error);
}

TEST(Fields, AGroupHasTheKeysOfItsRecords) {
  Random random(1);
  const LocalePointer locale = std::make_shared<Locale>("C");
  for (int round = 0; round < 50'000; ++round) {
    const Fields fields(one_of<std::optional<char>>(random, {std::nullopt, ',', ' '}), locale);
    KeySpec spec{.start = {.field = between(random, 0, one_of<std::size_t>(random, {2, 20}))}};
    if (random() % 4 != 0) spec.end.field = minus(spec.start.field + between(random, 0, 3), 1);
    const std::size_t size = between(random, 0, 70);
    const std::size_t letters = between(random, 4, 20);
    std::string text(size + kSlackBytes, 'a');
    for (char& byte : text) byte = " \t,abcdefghijklmnopq"[random() % letters];
    const std::string_view record(text.data(), size);
    std::string_view found;
    fields.find_keys({&record, 1}, spec, &found);
    ASSERT_EQ(found, fields.key(record, spec)) << "round " << round << ": " << record;
  }
}

TEST(Fields, SkippingManyFieldsAtOnceIsSkippingThemOneByOne) {
  Random random(2);
  const LocalePointer locale = std::make_shared<Locale>("C");
  for (int round = 0; round < 20'000; ++round) {
    const Fields fields(one_of<std::optional<char>>(random, {std::nullopt, ',', ' '}), locale);
    const std::size_t size = between(random, 0, 200);
    const std::size_t letters = between(random, 3, 20);
    std::string text(size + kSlackBytes, 'a');
    for (char& byte : text) byte = " \t,abcdefghijklmnopq"[random() % letters];
    const std::string_view record(text.data(), size);
    const std::size_t count = between(random, 1, 60);
    std::string_view rest = record;
    for (std::size_t i = 0; i < count; ++i) rest = fields.key(rest, {{.field = 1}});
    ASSERT_EQ(fields.key(record, {{.field = count}}), rest) << "round " << round;
  }
}

}  // namespace
}  // namespace spillway::test
