#include <gmock/gmock.h>

#include <spillway/error.h>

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

const std::string kLong(1000, '9');  // Past what is encoded.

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

// The record's first byte, plus a number.
class LetterColumn final : public Column {
 public:
  explicit LetterColumn(char shift) : shift_(shift) {}

  Word* encode(std::string_view record, Word* out) const override {
    *out = make_word(record[0] + shift_, 1) | kInexact;
    return out + 1;
  }
  [[nodiscard]] int compare(std::string_view /*a*/, std::string_view /*b*/) const override {
    return 0;
  }

 private:
  char shift_;
};

TEST(GroupEncoder, GivesTheWordsOfEachRecord) {
  const std::string letters = std::string(40, 'a') + "bcdYefX";
  for (const std::size_t count : {2, 3, 100}) {
    std::vector<std::unique_ptr<Column>> columns;
    while (columns.size() < count)
      columns.push_back(std::make_unique<LetterColumn>(columns.size() % 2));
    const Order order(std::move(columns), {});
    GroupEncoder encoder(order);
    for (std::size_t done = 0; done < letters.size();) {
      const auto record_at = [&](std::size_t i) { return std::string_view(&letters[done + i], 1); };
      const std::size_t size = encoder.encode(letters.size() - done, record_at);
      for (std::size_t i = 0; i < size; ++i) {
        std::vector<Word> got(order.max_encoded_words());
        std::vector<Word> expected(got.size());
        got.resize(encoder.put(i, got.data()) - got.data());
        expected.resize(order.encode(record_at(i), expected.data()) - expected.data());
        EXPECT_EQ(got, expected) << count;
      }
      done += size;
    }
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

}  // namespace
}  // namespace spillway::test
