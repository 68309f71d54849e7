#include <gmock/gmock.h>

#include <spillway/error.h>
#include <set>
#include "libsort/keys/cell_order.h"
#include "libsort/keys/locale.h"
#include "tests/libsort/keys/compare.h"
#include "tests/libsort/records.h"

namespace spillway::test {
namespace {

using Ranks = std::vector<std::vector<std::string>>;
using Use = SpellingFinder::Use;

std::string key_of(const CellType& type, std::string text) {
  const std::size_t most_bytes = type.growth() * text.size() + CellType::kMostExtraBytes;
  std::string key(most_bytes + kSlackBytes, '\0');
  text.reserve(text.size() + kSlackBytes);
  const Cell cell{text};
  char* end = key.data();
  if (type.put_plain({&cell, 1}, {&end, 1}, false) == 0) end = type.put(text, end);
  key.resize(end - key.data());
  EXPECT_LE(key.size(), most_bytes);
  EXPECT_THAT(key[0], testing::Not(testing::AnyOf('\0', '\xff'))) << text;
  return key;
}

// The texts within a rank are equal, and the ranks ascend. Whatever follows a key does not count.
void expect_order(const CellType& type, const Ranks& ranks) {
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    for (const std::string& a : ranks[i]) {
      EXPECT_EQ(key_of(type, a), key_of(type, ranks[i][0])) << a;
      if (i > 0) {
        EXPECT_LT(key_of(type, ranks[i - 1][0]) + std::string(40, '\xff'), key_of(type, a)) << a;
      }
    }
  }
}

void expect_refused(const CellType& type, const std::string& text, const std::string& hint) {
  EXPECT_THAT([&] { key_of(type, text); }, testing::ThrowsMessage<Error>(testing::HasSubstr(hint)))
      << text;
}

Spelling spelling_of(const char* column, std::vector<std::string> cells, bool is_whole,
                     Use use = Use::ordered) {
  SpellingFinder finder(parse_column(column), {}, c_locale());
  for (std::string& cell : cells) {
    cell.reserve(cell.size() + kSlackBytes);
    finder.add(cell);
  }
  return finder.settle(use, is_whole, std::nullopt);
}

std::unique_ptr<CellType> dates_like(std::vector<std::string> cells, bool is_whole = false,
                                     Use use = Use::ordered) {
  return make_date_type(spelling_of("1:date", std::move(cells), is_whole, use).dates, c_locale());
}

std::unique_ptr<CellType> numbers_like(std::vector<std::string> cells, bool is_whole = false,
                                       Use use = Use::ordered) {
  return make_number_type(spelling_of("1:number", std::move(cells), is_whole, use).numbers);
}

const std::string kNines(1000, '9');

TEST(CellTypes, NumbersAreReadAsSpreadsheetsWriteThem) {
  expect_order(*make_number_type({DecimalMark::point}),
               {{"-Inf", "-infinity", "\u2212∞"},
                {"-1e100"},
                {"-1,234.5", "($1,234.50)", "\u22121234.5", "1234.5-", "-$1,234.5"},
                {"-1"},
                {"0", "-0.0", "+0", "$-"},
                {"1e-100"},
                {"1e-60"},
                {"1e-59"},
                {"0.05", "5%", ".05", "5 %"},
                {"1"},
                {"1." + std::string(600, '0') + "1"},
                {"10", "10 €", "£10"},
                {"1200", "1.2E+03", "1 200", "1'200", "1\u202f200"},
                {"1234567", "12,34,567"},
                {"9007199254740992"},
                {"9007199254740993"},
                {kNines + "1"},
                {kNines + "2"},
                {"inf", "+Inf", "Infinity"}});
  expect_order(*make_number_type({DecimalMark::comma}),
               {{"1,234"}, {"2"}, {"1.234", "1234"}, {"1.234,5"}});
}

// An exponent of zero leaves the value as it is, and takes the long way.
TEST(CellTypes, PlainNumbersGetTheKeysOfTheirSpelling) {
  Random random(1);
  for (const DecimalMark mark : {DecimalMark::point, DecimalMark::comma}) {
    const auto type = make_number_type({mark});
    for (int round = 0; round < 10'000; ++round) {
      std::string text = one_of(random, {"", "-"});
      if (round % 8 != 1) text += random_digits(random, 17);
      if (round % 2 == 1)
        text += (mark == DecimalMark::point ? '.' : ',') + random_digits(random, 9);
      ASSERT_EQ(key_of(*type, text), key_of(*type, text + "e0")) << text;
    }
  }
}

TEST(CellTypes, WhatIsNotANumberIsRefusedWithTheFlagThatWouldHelp) {
  for (const char* text : {"1,5", "1.234,5", "0,123", "1234,567"}) {
    expect_refused(*make_number_type({DecimalMark::point}), text, "use --decimal-comma");
  }
  expect_refused(*make_number_type({DecimalMark::comma}), "1.5", "use --decimal-point");
  for (const char* text : {"N/A", "-", "1.2.3", "12abc", "--1", "(1", "1e", "nan", "1 2", "0x10"}) {
    expect_refused(*make_number_type({DecimalMark::point}), text, "is not a number");
  }
}

TEST(CellTypes, SizesCompareByValue) {
  expect_order(*make_size_type({DecimalMark::point}), {{"0", "0K"},
                                                       {"999", "999 B"},
                                                       {"1000", "1 kB", "1KB"},
                                                       {"1024", "1K", "1 KiB", "1k", "1Ki"},
                                                       {"1.5K", "1536"},
                                                       {"2M"},
                                                       {"5000K"},
                                                       {"1E"}});
  expect_refused(*make_size_type({DecimalMark::point}), "3 apples", "is not a size");
}

TEST(CellTypes, DatesCompareAsInstants) {
  const auto iso = make_date_type({}, c_locale());
  expect_order(*iso, {{"0001-01-01"},
                      {"1969-12-31T23:59:59"},
                      {"2024", "2024-01", "2024-W01-1"},
                      {"2024-02-29", "20240229", "2024/2/29", "2024-060", "2024-02-28T24:00",
                       "2024-02-29 01:30+01:30", "2024-02-28T19:00:00-0500", "20240229T000000Z"},
                      {"2024-02-29T00:00:00.05"},
                      {"2024-02-29T00:00:00.5", "2024-02-29 0:00:00,500"}});
  for (const char* text :
       {"2023-02-29", "2024-13-01", "2024-01-01T25:00", "2024-01-01x", "45123"}) {
    expect_refused(*iso, text, "is not a");
  }
}

// Reads each date as if it were alone in its column.
class LoneDates final : public CellType {
 public:
  char* put(std::string_view text, char* out) const override {
    return make_date_type({}, c_locale())->put(text, out);
  }
};

TEST(CellTypes, DatesThatHaveOneMeaningNeedNoFormat) {
  expect_order(
      LoneDates(),
      {{"-infinity"},
       {"15-Mar-99", "15/03/99"},
       {"Mar 2024", "03/2024", "1st of March 2024"},
       {"2024-03-15", "15 Mar 2024", "15MAR2024", "15-Mar-24", "March 15th, 2024", "15.3.2024",
        "3/15/2024", "2024-Mar-15", "2024年3月15日", "Friday, 15 March 2024", "3/15/2024 12:00 AM"},
       {"2024-03-15 1:05 PM", "15/Mar/2024:14:05:00 +0100", "Fri, 15 Mar 2024 13:05:00 GMT",
        "Fri Mar 15 13:05:00 2024", "Mar 15, 2024 at 1:05 p.m."},
       {"15.03.2024 13:05:00,25", "3/15/2024 1:05:00.250 PM"},
       {"infinity"}});
  const auto date = std::make_unique<LoneDates>();
  expect_refused(*date, "01/02/2024",
                 "--date-format '%d/%m/%Y' if the day comes first, or '%m/%d/%Y'");
  expect_refused(*date, "1.2.24 1:00 PM", "'%d.%m.%y %I:%M %p'");
  expect_refused(*date, "15/03/24", "'%y/%m/%d' if the year comes first");
  for (const char* text : {"15-Mar-55", "15-Mar-30", "3/15/68"}) {
    expect_refused(*date, text, "either century");
  }
  expect_refused(*date, "Mar-24", "describe it with --date-format");
  expect_refused(*date, "30 Feb 2024", "not a day of the calendar");
  for (const char* text :
       {"Mar 15", "15 Mar 2024 10:00 IST", "15 Mar 2024 13:00 PM", "1/2/3/4", "soon"}) {
    expect_refused(*date, text, "is not a");
  }
}

TEST(CellTypes, EveryPartOfADateFormatCounts) {
  const auto in = [](const char* format) { return make_date_type({format}, c_locale()); };
  expect_order(*in("%d/%m/%Y"), {{"31/12/2023"}, {"02/01/2024", "2/1/2024"}, {"01/02/2024"}});
  expect_order(*in("%j %H"), {{"012 09"}, {"100 07"}, {"366 01"}});
  expect_order(*in("%Y %j"), {{"2023 365"}, {"2024 001"}, {"2024 060"}});
  for (const char* format : {"%I:%M:%S.%f %p", "%I:%M:%S %p"}) {
    expect_order(*in(format), {{"11:00:00.9 AM"},
                               {"01:00:00 PM", "01:00:00.0 PM"},
                               {"01:00:00.05 PM"},
                               {"01:00:00.5 PM"}});
  }
  for (const char* format :
       {"%G-W%V", "%F %Z", "%H:%M %p", "%a", "dd/mm/yyyy", "%F %Q", "%F %", "%H.%f"}) {
    EXPECT_THROW(check_date_format(format), Error) << format;
  }
  EXPECT_NO_THROW(check_date_format("%a %-d %b %Y %I:%M %p %z 100%%"));
}

TEST(CellTypes, TheHintOfADateFormatFitsTheError) {
  const auto date = make_date_type({"%d/%m/%Y"}, c_locale());
  expect_refused(*date, "31/02/2024", "there is no such day");
  expect_refused(*date, "01/02/24", "%y one of two");
  expect_refused(*date, "01/13/2024", "'%m' does not match at '13/2024'");
  expect_refused(*date, "01-02-2024", "'/' does not match at '-02-2024'");
  expect_refused(*date, "01/02", "it ends before '/%Y'");
  expect_refused(*date, "01/02/2024 10:00", "' 10:00' is left over");
  expect_refused(*make_date_type({"%d/%m/%y"}, c_locale()), "01/02/2024", "%Y one of four");
  expect_refused(*make_date_type({"%Y %j"}, c_locale()), "2023 366", "there is no such day");
}

TEST(CellTypes, OnlyUtf8PassesForIt) {
  const auto type = make_cell_text_type(std::make_shared<Locale>("C.UTF-8"), false);
  expect_order(*type, {{"z"}, {"é"}, {"\ud7ff"}, {"😀"}, {"\U0010ffff"}});
  for (const char* text : {"M\xfcller", "\xc3", "\x80", "\xc0\x80", "\xe0\x9f\xbf", "\xed\xa0\x80",
                           "\xf4\x90\x80\x80"}) {
    expect_refused(*type, text, "is not UTF-8");
  }
}

TEST(CellTypes, TextsKeepTheOrderOfTheirBytesThoughSomeAreEscaped) {
  const auto type = make_cell_text_type(c_locale(), false);
  Random random(1);
  std::set<std::string> texts;
  while (texts.size() < 3000) {
    std::string text(one_of<std::size_t>(random, {0, 14}), 'p');
    for (auto count = between(random, 1, 4); count > 0; --count)
      text += one_of(random, {'\0', '\1', '\2', 'a', '\xfd', '\xfe', '\xff'});
    texts.insert(text);
  }
  Ranks ranks;
  for (const std::string& text : texts) ranks.push_back({text});
  expect_order(*type, ranks);
}

TEST(CellTypes, VersionsAndAddressesCanBeFollowedByOtherKeys) {
  expect_order(*make_cell_version_type(),
               {{"1"}, {"1.2~rc"}, {"1.2", "1.02"}, {"1.2.1"}, {"1.10"}});
  expect_order(*make_address_type(),
               {{"9.0.0.1"}, {"10.0.0.1", "010.0.0.1"}, {"10.0.0.1:0"}, {"10.0.0.1:80"}, {"::1"}});
}

TEST(Spelling, TheFirstCellsSettleItAndLaterOnesAreHeldToIt) {
  const auto day_first = dates_like({"02/11/2023", "15/03/2024"});
  expect_order(*day_first, {{"02/01/2024"}, {"01/02/2024"}});
  expect_refused(*day_first, "03/15/2024", "with the day first, as in the first rows");
  const auto comma = numbers_like({"1.200", "3,5"});
  expect_order(*comma, {{"1,250"}, {"950"}, {"12.500"}});
  expect_refused(*comma, "1.5", "a decimal comma, which the first rows have");
}

TEST(Spelling, ReadingsThatOrderAlikeAreHarmlessOnlyForAnOrderOfAllCells) {
  const std::vector<std::string> days = {"01/02/2024", "01/03/2024"};
  expect_order(*dates_like(days, true), {{days[0]}, {days[1]}});
  expect_refused(*dates_like(days, false), days[0], "is ambiguous");
  expect_refused(*dates_like(days, true, Use::measured), days[0], "is ambiguous");
  expect_order(*numbers_like({"1.200", "12.500"}, true), {{"1.200"}, {"12.500"}});
  expect_refused(*numbers_like({"1.200", "12.500"}, true, Use::measured), "1.200", "is ambiguous");
  expect_refused(*numbers_like({"950", "12.500"}, true), "12.500", "is ambiguous");
  expect_refused(*numbers_like({"950"}), "1,200", "is ambiguous");
}

TEST(Spelling, CellsThatAllHaveThreePlacesAreOrderedUntilOneHasNone) {
  const auto type = numbers_like({"1.200", "12.500"});
  expect_order(*type, {{"0.5"}, {"1.200"}, {"12.500"}, {"1234.567"}});
  expect_refused(*type, "950", "leaves the first rows ambiguous");
  expect_refused(*type, "1,5", "leaves the first rows ambiguous");
}

TEST(Spelling, StampsWithoutAYearStartAfterTheirOnlyGap) {
  const auto stamps = [](const std::vector<std::string>& months) {
    std::vector<std::string> cells;
    cells.reserve(months.size());
    for (const std::string& month : months) cells.push_back(month + "  1 00:00:00");
    return cells;
  };
  const auto autumn = dates_like(stamps({"Oct"}));
  expect_order(*autumn, {{"Jul 31 00:00:00"}, {"Dec 31 23:59:59"}, {"Jan  1 00:00:00"}});
  expect_order(*dates_like(stamps({"Dec"})), {{"Dec 31 23:59:59"}, {"Feb 29 00:00:00"}});
  expect_refused(*autumn, "Apr  1 00:00:00", "--first-month");
  expect_order(*dates_like(stamps({"Jan", "Nov"})), {{"Nov  1 00:00:00"}, {"Jan  1 00:00:00"}});
  EXPECT_THAT(
      [&] {
        dates_like(stamps({"Jan", "Jul"}));
      },
      testing::ThrowsMessage<Error>(testing::HasSubstr("--first-month")));
}

}  // namespace
}  // namespace spillway::test
