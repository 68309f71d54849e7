#include <gmock/gmock.h>

#include <spillway/error.h>

#include "libsort/keys/cell_types.h"
#include "libsort/keys/group_encoder.h"
#include "libsort/keys/locale.h"
#include "tests/libsort/keys/compare.h"
#include "tests/libsort/records.h"

namespace spillway::test {
namespace {

using Ranks = std::vector<std::vector<std::string>>;

// The texts within a rank are equal, and the ranks ascend.
void expect_order(const KeyType& type, const Ranks& ranks) {
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    for (std::size_t j = 0; j < ranks.size(); ++j) {
      for (const std::string& a : ranks[i]) {
        for (const std::string& b : ranks[j]) {
          EXPECT_EQ(compare(type, a, b), three_way(i, j)) << a << " against " << b;
        }
      }
    }
  }
}

void expect_refused(const KeyType& type, const std::string& text, const std::string& hint) {
  EXPECT_THAT([&] { compare(type, text, text); },
              testing::ThrowsMessage<Error>(testing::HasSubstr(hint)))
      << text;
}

const std::string kLong(1000, '9');  // Past what is encoded.

LocalePointer c_locale() { return std::make_shared<Locale>("C"); }

TEST(KeyTypes, NumericIsExactAtAnyLength) {
  expect_order(*make_numeric_type(c_locale()), {{"-" + kLong + "1"},
                                                {"-" + kLong + "0"},
                                                {"-18446744073709551616"},
                                                {"-4294967296"},
                                                {"-256.5"},
                                                {"-256"},
                                                {"-.5"},
                                                {"", "-0", "0.000", "x", "+5", "-"},
                                                {".05"},
                                                {"1", " 01", "1.", "1e9", "1,000"},
                                                {"255"},
                                                {"4294967295", "4294967295.0"},
                                                {"4294967296", "4294967296.0"},
                                                {"9999999999999999999", "09999999999999999999"},
                                                {"10000000000000000000"},
                                                {kLong + ".1"},
                                                {kLong + ".2"}});
}

std::string random_digits(Random& random, std::size_t most) {
  std::string digits(between(random, 1, most), '0');
  for (char& digit : digits) digit = one_of(random, {'0', '0', '9', "12345678"[random() % 8]});
  return digits;
}

// A fraction of zero leaves the value as it is, and takes the long way.
TEST(KeyTypes, IntegersGetTheWordsOfTheirSpellingAloneOrInAGroup) {
  Random random(1);
  const auto type = make_numeric_type(c_locale());
  for (int round = 0; round < 500; ++round) {
    std::vector<std::string> padded(between(random, 1, kMaxGroupRecords));
    std::vector<std::string_view> texts;
    std::vector<std::array<Word, kMaxColumnWords>> rows(padded.size());
    std::vector<Word*> ends;
    for (std::string& text : padded) {
      text = with_slack(one_of(random, {"", "-", " ", "\t -"}) + random_digits(random, 36));
      texts.emplace_back(text.data(), text.size() - kSlackBytes);
      ends.push_back(rows[ends.size()].data());
    }
    type->encode_group(texts, ends.data());
    for (std::size_t i = 0; i < texts.size(); ++i) {
      const std::string text(texts[i]);
      const std::vector<Word> expected = words_of(*type, text + ".0");
      ASSERT_EQ(std::vector(rows[i].data(), ends[i]), expected) << text;
      ASSERT_EQ(words_of(*type, text), expected) << text;
    }
  }
}

// It cannot read a record that holds its letter.
class FussyColumn final : public Column {
 public:
  explicit FussyColumn(char letter) : letter_(letter) {}

  Word* encode(std::string_view record, Word* out) const override {
    if (record[0] == letter_) throw Error(ErrorCode::bad_input, std::string(record));
    *out = make_word(record[0], 1) | kInexact;
    return out + 1;
  }
  [[nodiscard]] int compare(std::string_view /*a*/, std::string_view /*b*/) const override {
    return 0;
  }

 private:
  char letter_;
};

TEST(GroupEncoder, GivesEachRecordsWordsAndTheErrorOfTheFirstBadOne) {
  const std::string letters = std::string(40, 'a') + "bcdYefX";
  for (const std::size_t count : {2, 3, 100}) {
    std::vector<std::unique_ptr<Column>> columns;
    columns.push_back(std::make_unique<FussyColumn>('X'));
    while (columns.size() < count) columns.push_back(std::make_unique<FussyColumn>('Y'));
    const Order order(std::move(columns), {});
    GroupEncoder encoder(order);
    std::size_t done = 0;
    const auto record_at = [&](std::size_t i) { return std::string_view(&letters[done + i], 1); };
    const auto encode_all = [&] {
      for (std::size_t size = 0;; done += size) {
        size = encoder.encode(letters.size() - done, record_at);
        for (std::size_t i = 0; i < size; ++i) {
          std::vector<Word> got(order.max_encoded_words());
          std::vector<Word> expected(got.size());
          got.resize(encoder.put(i, got.data()) - got.data());
          expected.resize(order.encode(record_at(i), expected.data()) - expected.data());
          EXPECT_EQ(got, expected);
        }
      }
    };
    EXPECT_THAT(encode_all, testing::ThrowsMessage<Error>("Y")) << count;
    EXPECT_EQ(done, letters.find('Y')) << count;
  }
}

TEST(KeyTypes, GeneralNumericHasTheRangeAndPrecisionOfLongDouble) {
  expect_order(*make_general_numeric_type(c_locale()),
               {{"", "x"},
                {"-nan"},
                {"nan"},
                {"-inf", "-1e9999"},
                {"-1e4000"},
                {"-1e-4000"},
                {"0", "-0"},
                {"1e-4940"},
                {"1e-30"},
                {"0.1", "1e-1", "+0.1", "0.10000000000000000000000"},
                {"1"},
                {"1.000000000000000001"},
                {"16", "0x10", "1.6E+1"},
                {"1e4000"},
                {"inf"}});
}

TEST(KeyTypes, VersionsSetExtensionsAside) {
  expect_order(*make_version_type(), {{""},
                                      {"."},
                                      {".."},
                                      {".2"},
                                      {".cache"},
                                      {"1~rc"},
                                      {"1", "01"},
                                      {"1.9", "1.09"},
                                      {"1.10"},
                                      {"a", "a0"},
                                      {"a0.b"},
                                      {"a.b"},
                                      {"a-1.2.zip"},
                                      {"a-1.2b.tar.gz"}});
}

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
                {kLong + "1"},
                {kLong + "2"},
                {"inf", "+Inf", "Infinity"}});
  expect_order(*make_number_type({DecimalMark::comma}),
               {{"1,234"}, {"2"}, {"1.234", "1234"}, {"1.234,5"}});
}

// An exponent of zero leaves the value as it is, and takes the long way.
TEST(CellTypes, PlainNumbersGetTheWordsOfTheirSpelling) {
  Random random(1);
  for (const DecimalMark mark : {DecimalMark::point, DecimalMark::comma}) {
    const auto type = make_number_type({mark});
    for (int round = 0; round < 10'000; ++round) {
      std::string text = one_of(random, {"", "-"});
      if (round % 8 != 1) text += random_digits(random, 17);
      if (round % 2 == 1)
        text += (mark == DecimalMark::point ? '.' : ',') + random_digits(random, 9);
      ASSERT_EQ(words_of(*type, text), words_of(*type, text + "e0")) << text;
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
  const auto iso = make_date_type("", c_locale());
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

TEST(CellTypes, DatesThatHaveOneMeaningNeedNoFormat) {
  expect_order(
      *make_date_type("", c_locale()),
      {{"-infinity"},
       {"15-Mar-99", "15/03/99"},
       {"Mar 2024", "03/2024", "1st of March 2024"},
       {"2024-03-15", "15 Mar 2024", "15MAR2024", "15-Mar-24", "March 15th, 2024", "15.3.2024",
        "3/15/2024", "2024-Mar-15", "2024年3月15日", "Friday, 15 March 2024", "3/15/2024 12:00 AM"},
       {"2024-03-15 1:05 PM", "15/Mar/2024:14:05:00 +0100", "Fri, 15 Mar 2024 13:05:00 GMT",
        "Fri Mar 15 13:05:00 2024", "Mar 15, 2024 at 1:05 p.m."},
       {"15.03.2024 13:05:00,25", "3/15/2024 1:05:00.250 PM"},
       {"infinity"}});
  const auto date = make_date_type("", c_locale());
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

TEST(CellTypes, TheFirstCellsSettleTheSpellingAndLaterOnesAreHeldToIt) {
  const auto day_first = make_date_type("", c_locale(), {{"02/11/2023", "15/03/2024"}});
  expect_order(*day_first, {{"02/01/2024"}, {"01/02/2024"}});
  expect_refused(*day_first, "03/15/2024", "with the day first, as in the first rows");
  const auto comma = make_number_type({}, {{"1.200", "3,5"}});
  expect_order(*comma, {{"1,250"}, {"950"}, {"12.500"}});
  expect_refused(*comma, "1.5", "a decimal comma, which the first rows have");

  // Readings that order the sample alike may still differ on the cells after it.
  const std::vector<std::string> days = {"01/02/2024", "01/03/2024"};
  expect_order(*make_date_type("", c_locale(), {days, true}), {{days[0]}, {days[1]}});
  expect_refused(*make_date_type("", c_locale(), {days, false}), days[0], "is ambiguous");
  const NumberHints semicolons{.comma_is_likely = true};
  expect_order(*make_number_type(semicolons, {{"1.200", "12.500"}, true}), {{"1.200"}, {"12.500"}});
  expect_refused(*make_number_type(semicolons, {{"950", "12.500"}, true}), "12.500",
                 "is ambiguous");
}

TEST(CellTypes, EveryPartOfADateFormatCounts) {
  const auto in = [](const char* format) { return make_date_type(format, c_locale()); };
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
  const auto date = make_date_type("%d/%m/%Y", c_locale());
  expect_refused(*date, "31/02/2024", "there is no such day");
  expect_refused(*date, "01/02/24", "%y one of two");
  expect_refused(*date, "01/13/2024", "'%m' does not match at '13/2024'");
  expect_refused(*date, "01-02-2024", "'/' does not match at '-02-2024'");
  expect_refused(*date, "01/02", "it ends before '/%Y'");
  expect_refused(*date, "01/02/2024 10:00", "' 10:00' is left over");
  expect_refused(*make_date_type("%d/%m/%y", c_locale()), "01/02/2024", "%Y one of four");
  expect_refused(*make_date_type("%Y %j", c_locale()), "2023 366", "there is no such day");
}

TEST(CellTypes, OnlyUtf8PassesForIt) {
  const auto type = make_cell_text_type(std::make_shared<Locale>("C.UTF-8"));
  expect_order(*type, {{"z"}, {"é"}, {"\ud7ff"}, {"😀"}, {"\U0010ffff"}});
  for (const char* text : {"M\xfcller", "\xc3", "\x80", "\xc0\x80", "\xe0\x9f\xbf", "\xed\xa0\x80",
                           "\xf4\x90\x80\x80"}) {
    expect_refused(*type, text, "is not UTF-8");
  }
}

}  // namespace
}  // namespace spillway::test
