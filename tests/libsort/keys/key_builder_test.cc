#include <gmock/gmock.h>
#include <spillway/key.h>

#include <cmath>
#include <limits>

#include "tests/libsort/records.h"
#include "tests/support/shell.h"

namespace spillway::test {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

struct Row {
  std::optional<std::int64_t> integer;
  std::optional<std::string> text;
  std::optional<double> real;
  std::optional<std::uint64_t> count;
};
using Orders = std::array<ColumnOrder, 4>;

Row random_row(Random& random) {
  const auto maybe = [&](auto value) { return random() % 5 ? std::optional(value) : std::nullopt; };
  const auto bits = [&] { return random() % 2 ? random() % 2 : random() >> random() % 64; };
  std::string text;
  for (std::size_t i = random() % 3; i > 0; --i) text += one_of(random, {'\0', '\1', '\xff'});
  return {
      maybe(static_cast<std::int64_t>(random() % 2 ? bits() : ~bits())), maybe(text),
      maybe(one_of(random, {-kInfinity, -2.5, -5e-324, -0.0, 0.0, 1.0, kInfinity, kNan, -kNan})),
      maybe(bits())};
}

std::string key_of(const Row& row, const Orders& orders) {
  KeyBuilder key;
  row.integer ? key.add_int(*row.integer, orders[0]) : key.add_null(orders[0]);
  row.text ? key.add_string(*row.text, orders[1]) : key.add_null(orders[1]);
  row.real ? key.add_double(*row.real, orders[2]) : key.add_null(orders[2]);
  row.count ? key.add_uint(*row.count, orders[3]) : key.add_null(orders[3]);
  return std::string(key.bytes());
}

template <typename T>
int compare(const std::optional<T>& a, const std::optional<T>& b, ColumnOrder order) {
  if (!a || !b) return (int{!a} - int{!b}) * (order.nulls_first ? -1 : 1);
  int sign = int{*a > *b} - int{*a < *b};
  if constexpr (std::is_floating_point_v<T>) sign += int{std::isnan(*a)} - int{std::isnan(*b)};
  return order.descending ? -sign : sign;
}

int compare(const Row& a, const Row& b, const Orders& orders) {
  for (const int sign :
       {compare(a.integer, b.integer, orders[0]), compare(a.text, b.text, orders[1]),
        compare(a.real, b.real, orders[2]), compare(a.count, b.count, orders[3])}) {
    if (sign != 0) return sign;
  }
  return 0;
}

TEST(KeyBuilder, BytesSortAsTheColumnsDoAndReadBack) {
  Random random(1);
  for (int round = 0; round < 100'000; ++round) {
    Orders orders;
    for (ColumnOrder& order : orders) order = {random() % 2 == 0, random() % 2 == 0};
    const Row a = random_row(random);
    const Row b = random_row(random);
    const std::string key = key_of(a, orders);
    ASSERT_EQ(std::clamp(key.compare(key_of(b, orders)), -1, 1), compare(a, b, orders)) << round;

    KeyReader reader(key);
    const Row read{reader.read_int(orders[0]), reader.read_string(orders[1]),
                   reader.read_double(orders[2]), reader.read_uint(orders[3])};
    ASSERT_EQ(compare(a, read, orders), 0) << round;
    ASSERT_TRUE(reader.at_end());
  }
}

TEST(KeyBuilder, Version1IsAsTheGoldenFileHasIt) {
  KeyBuilder key;
  for (const ColumnOrder order : {ColumnOrder{}, ColumnOrder{true, true}}) {
    key.add_null(order).add_int(0, order).add_int(-1, order).add_int(-257, order);
    key.add_int(INT64_MIN, order).add_uint(256, order).add_uint(UINT64_MAX, order);
    key.add_double(-1.5, order).add_double(-kNan, order).add_string({"a\0b", 3}, order);
  }
  EXPECT_EQ(key.bytes(), read_file(source_path("tests/libsort/golden/key-v1.bin")));
}

TEST(KeyReader, RefusesAnotherTypeAndACutKeyAndThenTakesNothing) {
  KeyBuilder key;
  key.add_uint(UINT64_MAX).add_int(-1).add_string("abc");
  KeyReader reader(key.bytes().substr(0, key.bytes().size() - 1));
  EXPECT_THROW(reader.read_int(), Error);
  EXPECT_THROW(reader.read_double(), Error);
  EXPECT_THROW(reader.read_string(), Error);
  EXPECT_EQ(reader.read_uint(), UINT64_MAX);
  EXPECT_THROW(reader.read_uint(), Error);
  EXPECT_EQ(reader.read_int(), -1);
  EXPECT_THROW(reader.read_int(), Error);
  EXPECT_THROW(reader.read_string(), Error);
  EXPECT_THROW(KeyReader("").read_int(), Error);
}

// Expects add(builder, value, order) to give the values ascending keys, from which read() has them
// back.
template <typename Value, typename Add, typename Read>
void expect_order(const std::vector<Value>& ascending, Add add, Read read) {
  for (const ColumnOrder order : {ColumnOrder{false, true}, ColumnOrder{true, false}}) {
    std::string last(KeyBuilder().add_null(order).bytes());
    for (const Value& value : ascending) {
      KeyBuilder key;
      std::invoke(add, key, value, order).add_int(7);
      ASSERT_EQ(key.bytes() < last, order.descending) << &value - ascending.data();
      KeyReader reader(last = key.bytes());
      ASSERT_TRUE(std::invoke(read, reader, order) == value) << &value - ascending.data();
      ASSERT_EQ(reader.read_int(), 7);
    }
  }
}

TEST(KeyBuilder, WideIntegersExtendTheBytesOfNarrowOnes) {
  std::vector<Int128> values;
  for (int bit = 2; bit < 127; ++bit) {
    const Int128 power = Int128{1} << bit;
    values.insert(values.end(), {power - 1, power, -power, -power - 1});
  }
  values.push_back(static_cast<Int128>(Uint128{1} << 127));
  std::ranges::sort(values);
  expect_order(values, &KeyBuilder::add_int128, &KeyReader::read_int128);
  expect_order<Uint128>({0, UINT64_MAX, Uint128{1} << 64, ~Uint128{0}}, &KeyBuilder::add_uint128,
                        &KeyReader::read_uint128);
  for (const std::int64_t value : {INT64_MIN, -257L, -1L, 0L, INT64_MAX}) {
    EXPECT_EQ(KeyBuilder().add_int128(value).bytes(), KeyBuilder().add_int(value).bytes());
  }
  EXPECT_EQ(KeyBuilder().add_int128(Int128{1} << 64).bytes(),
            std::string("\x89\1\0\0\0\0\0\0\0\0", 10));
  EXPECT_THROW(KeyReader(KeyBuilder().add_int128(Int128{1} << 64).bytes()).read_uint(), Error);
}

TEST(KeyBuilder, DecimalsAreOrderedByValueWhateverTheirScale) {
  const auto least = static_cast<Int128>(Uint128{1} << 127);
  expect_order<Decimal>({{-10, INT16_MIN},
                         {least, 0},
                         {-101, 1},
                         {-1, -1},
                         {-999, 2},
                         {-1, INT16_MAX},
                         {0, 0},
                         {1, INT16_MAX},
                         {1, 1},
                         {101, 3},
                         {11, 2},
                         {1, 0},
                         {1001, 3},
                         {15, 1},
                         {2, 0},
                         {1, -1},
                         {-(least + 1), 0},
                         {1, INT16_MIN}},
                        &KeyBuilder::add_decimal, &KeyReader::read_decimal);
  EXPECT_EQ(KeyBuilder().add_decimal({1500, 3}).bytes(), KeyBuilder().add_decimal({15, 1}).bytes());
  EXPECT_EQ(KeyBuilder().add_decimal({1999, 2}).bytes(), std::string("\x42\x80\0\2\x14\x64\0", 7));
}

TEST(KeyBuilder, CollatedTextHasTheOrderOfItsLocale) {
  EXPECT_THROW(Collation("xx_XX.UTF-8"), Error);
  SPILLWAY_NEEDS(Scratch().run("locale -a | grep -ic '^\\(de_DE\\|sv_SE\\).utf'").out == "2\n",
                 "the German and Swedish locales");
  const auto expect_collated = [](const char* locale, const std::vector<std::string>& texts) {
    const Collation collation(locale);
    expect_order(
        texts,
        [&](KeyBuilder& key, const std::string& text, ColumnOrder order) -> KeyBuilder& {
          return key.add_collated(text, collation, order);
        },
        &KeyReader::read_string);
  };
  expect_collated(
      "de_DE.UTF-8",
      {"", "a", {"a\0", 2}, {"a\0b", 3}, "A", "Ärger", "b", std::string(5000, 'y'), "Zebra"});
  expect_collated("sv_SE.UTF-8", {"a", "b", "Zebra", "Ärger"});
}

}  // namespace
}  // namespace spillway::test
