#include <gmock/gmock.h>

#include <cstring>

#include "libsort/keys/first_level.h"
#include "libsort/keys/level_comparator.h"
#include "tests/libsort/keys/compare.h"
#include "tests/libsort/records.h"
#include "tests/support/shell.h"

namespace spillway::test {
namespace {

class Collation : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override { SPILLWAY_NEEDS(locale_->was_found(), GetParam()); }

  [[nodiscard]] int by_strcoll(const std::string& a, const std::string& b) const {
    return three_way(strcoll_l(a.c_str(), b.c_str(), locale_->handle()), 0);
  }

  const LocalePointer locale_ = std::make_shared<Locale>(GetParam());
  Random random_{1};
};

INSTANTIATE_TEST_SUITE_P(, Collation,
                         testing::Values("en_US.UTF-8", "cs_CZ.UTF-8", "da_DK.UTF-8",
                                         "de_DE.ISO-8859-1"),
                         [](const auto& each) { return std::string(each.param, 2); });

TEST_P(Collation, AgreesWithStrcoll) {
  const std::vector<std::string> pieces = {
      "a",  "A", "b", "c", "h",       "H",    "l",        "·",        "1",  "2",      " ",
      "-",  "_", "'", "é", "e\u0301", "å",    "ß",        "ø",        "и",  "\u0306", "한",
      "中", "😀", "เ", "ก", "\xff",    "\xc3", "\xe2\x82", "\xc0\x80", "\1", "\xa9",   "\u0800"};
  const auto type = make_text_type(locale_);
  const auto draw = [&] {
    std::string text;
    for (auto i = between(random_, 1, 4); i > 0; --i) text += pieces[random_() % pieces.size()];
    return text;
  };
  for (int trial = 0; trial < 20'000; ++trial) {
    const std::string start = trial % 100 == 0 ? std::string(one_of(random_, {252, 398}), 'x')
                              : trial % 2      ? draw()
                                               : "";
    const std::string a = start + draw();
    const std::string b = start + draw();
    ASSERT_EQ(compare(*type, a, b), by_strcoll(a, b)) << a << " against " << b;
  }
}

// Both texts take a spelling from each of the same rows.
TEST_P(Collation, AgreesWithStrcollWhereOnlyAccentsCaseOrPunctuationDiffer) {
  const std::vector<std::vector<std::string>> rows = {
      {"e", "e", "E", "é", "É", "è", "ê", "e\u0301", "\xe9"},
      {"a", "A", "á", "ä", "ª"},
      {"c", "C", "ç"},
      {"h", "H"},
      {"l", "L", "ł", "l·"},
      {"ss", "SS", "ß"},
      {"ae", "æ", "Æ"},
      {"е", "ё", "Е"},
      {"σ", "ς", "Σ"},
      {"2", "2", "²"},
      {"", " ", ", ", "-", "'", "_", " - ", "\t", "\1"},
      {"", " ", "."}};
  const auto type = make_text_type(locale_);
  for (int trial = 0; trial < 30'000; ++trial) {
    std::string a;
    std::string b;
    for (auto i = between(random_, 1, 6); i > 0; --i) {
      const std::vector<std::string>& row = rows[random_() % rows.size()];
      const std::string& spelling = row[random_() % row.size()];
      a += spelling;
      b += random_() % 2 == 0 ? spelling : row[random_() % row.size()];
    }
    ASSERT_EQ(compare(*type, a, b), by_strcoll(a, b)) << a << " against " << b;
  }
}

TEST_P(Collation, PutsAllCharactersOfTwoBytesInStrcollsOrder) {
  std::vector<std::string> texts;
  for (int point = 0x80; point < 0x800; ++point) {
    texts.push_back({static_cast<char>(0xc0 | point >> 6), static_cast<char>(0x80 | point % 64)});
  }
  std::stable_sort(texts.begin(), texts.end(),
                   [&](const auto& a, const auto& b) { return by_strcoll(a, b) < 0; });
  const auto type = make_text_type(locale_);
  for (std::size_t i = 1; i < texts.size(); ++i) {
    ASSERT_EQ(compare(*type, texts[i], texts[i - 1]), by_strcoll(texts[i], texts[i - 1]))
        << texts[i];
  }
}

// Falling back on strcoll() alone would pass the other tests too.
TEST_P(Collation, PlainTextNeedsNoStrcoll) {
  const CollationTable table(*locale_);
  FirstLevel::Buffer buffer;
  EXPECT_EQ(FirstLevel(table).spell({with_slack("Ab-1").data(), 4}, buffer).size(), 3);
  const LevelComparator levels(table);
  for (const std::string other : {"Be, no", "be no", table.is_utf8() ? "bé, no" : "b\xe9, no"}) {
    EXPECT_EQ(
        levels.compare({with_slack("be, no").data(), 6}, {with_slack(other).data(), other.size()}),
        by_strcoll("be, no", other))
        << other;
  }
}

}  // namespace
}  // namespace spillway::test
