// GNU sort's -n, -h and -g.

#include "libsort/keys/numbers.h"

#include <langinfo.h>

#include <cmath>
#include <cstdlib>
#include <limits>

#include "libsort/base/instruction_set.h"
#include "libsort/base/text.h"
#include "libsort/keys/digits.h"
#include "libsort/keys/locale.h"

namespace spillway {
namespace {

// A number is spelled as this byte plus its size, and then its bytes from the highest.
constexpr unsigned char kZero = 0x80;

unsigned significant_bytes(std::uint64_t value) {
  return static_cast<unsigned>(std::bit_width(value) + 7) / 8;
}

// The words of that spelling. Signs are unpredictable, so nothing here branches on one.
inline Word* put_integer(std::uint64_t magnitude, bool has_minus, Word* out) {
  struct Form {
    Word first;  // Both without the number's bytes.
    Word second;
    std::uint64_t scale;  // Moves those to the top.
    std::size_t words;
  };
  static constexpr auto kFormsBySize = [] {
    std::array<Form, 9> forms{};
    for (std::size_t size = 0; size < forms.size(); ++size) {
      forms[size] = {make_word((kZero + size) << 32, size + 1), make_word(0, minus(size, 4)),
                     std::uint64_t{1} << (64 - 8 * size) % 64, word_count(size + 1)};
    }
    return forms;
  }();
  const Form& form = kFormsBySize[significant_bytes(magnitude)];
  const std::uint64_t bytes = magnitude * form.scale;
  const Word flip =
      kComplement & -(static_cast<Word>(has_minus) & static_cast<Word>(magnitude != 0));
  out[0] = (form.first | bytes >> 32 << 4) ^ flip;
  out[1] = (form.second | bytes << 32 >> 20) ^ flip;
  return out + form.words;
}

bool is_byte(char byte, int mark) { return static_cast<unsigned char>(byte) == mark; }

// -n: blanks, an optional minus, digits with thousands separators anywhere, and a fraction. It is
// exact at any length, and anything else is zero.
class DecimalType : public SpelledType {
 public:
  explicit DecimalType(LocalePointer locale) : locale_(std::move(locale)) {}

 protected:
  Spelling spell(std::string_view text, Scratch& scratch) const override {
    return spell_after(0, text, scratch);
  }

  // Leaves `skip` bytes at the start of the spelling for the caller.
  Spelling spell_after(std::size_t skip, std::string_view text, Scratch& scratch) const {
    text = locale_->skip_blanks(text);
    const bool minus = consume(text, "-");
    const auto* const mark = std::find_if_not(text.begin(), text.end(), [&](char byte) {
      return is_digit(byte) || is_byte(byte, locale_->thousands_separator());
    });
    std::string_view fraction;
    if (mark != text.end() && *mark == locale_->decimal_point()) {
      fraction = {mark + 1, std::find_if_not(mark + 1, text.end(), is_digit)};
      fraction = fraction.substr(0, fraction.find_last_not_of('0') + 1);
    }

    const std::size_t integer_size = mark - text.begin();
    Scratch ungrouped;
    char* const digits = ungrouped.reserve(integer_size);
    const char* const digits_end = std::copy_if(text.begin(), mark, digits, is_digit);
    char* const begin =
        scratch.reserve(skip + kIntegerOverheadBytes + integer_size + fraction.size());
    char* end = spell_integer({digits, digits_end}, begin + skip);
    const bool zero = fraction.empty() && is_byte(begin[skip], kZero);
    end = std::copy(fraction.begin(), fraction.end(), end);
    return {{begin, end}, minus && !zero};
  }

  LocalePointer locale_;
};

// Plain integers skip the spelling, and get the same words.
class NumericType final : public DecimalType {
 public:
  using DecimalType::DecimalType;

  Word* encode(std::string_view text, Word* out) const override {
    encode_integers({&text, 1}, &out);
    return out;
  }

  void encode_group(std::span<const std::string_view> texts, Word** ends) const override {
    run_hot_loop([&] { encode_integers(texts, ends); });
  }

 private:
  struct Integer {
    const char* digits;
    std::uint64_t magnitude;
    std::uint32_t count;
    bool has_minus;
  };

  void encode_integers(std::span<const std::string_view> texts, Word** ends) const {
    const Locale& locale = *locale_;
    std::array<Integer, kMaxGroupRecords> integers;
    std::array<Integer*, kMaxGroupRecords> long_ones;
    std::size_t long_count = 0;
    for (std::size_t i = 0; i < texts.size(); ++i) {
      const char* const end = texts[i].end();
      const char* const start = locale.skip_blanks(texts[i].begin(), end);
      Integer& integer = integers[i];
      integer.has_minus = (static_cast<int>(start != end) & static_cast<int>(*start == '-')) != 0;
      integer.digits = start + static_cast<int>(integer.has_minus);
      integer.count =
          static_cast<std::uint32_t>(count_digits<2 * kDigitsInVector>(integer.digits, end));
    }
    for (Integer& integer : std::span(integers.data(), texts.size())) {
      integer.magnitude =
          value_of_digits(integer.digits, std::min<std::size_t>(integer.count, kDigitsInVector));
      long_ones[long_count] = &integer;
      long_count += integer.count > kDigitsInVector ? 1 : 0;
    }
    for (Integer* const integer : std::span(long_ones.data(), long_count)) {
      const std::size_t rest = integer->count - kDigitsInVector;
      integer->magnitude = integer->magnitude * kPowersOfTen[rest] +
                           value_of_digits(integer->digits + kDigitsInVector, rest);
    }
    const char point = locale.decimal_point();
    const int separator = locale.thousands_separator();
    for (std::size_t i = 0; i < texts.size(); ++i) {
      const Integer& integer = integers[i];
      const char* const next = integer.digits + integer.count;
      const bool goes_on = next != texts[i].end() && (*next == point || is_byte(*next, separator));
      ends[i] = goes_on || integer.count > kDigitsInWord
                    ? encode_spelling(texts[i], ends[i])
                    : put_integer(integer.magnitude, integer.has_minus, ends[i]);
    }
  }

  [[gnu::noinline]] Word* encode_spelling(std::string_view text, Word* out) const {
    return DecimalType::encode(text, out);
  }
};

// -h: the suffix outranks the number.
class HumanNumericType final : public DecimalType {
 public:
  using DecimalType::DecimalType;

 protected:
  Spelling spell(std::string_view text, Scratch& scratch) const override {
    text = locale_->skip_blanks(text);
    const NumberExtent number = measure_number(text, *locale_);
    const bool has_suffix = !number.is_zero && number.length < text.size();
    const Spelling spelling = spell_after(1, text, scratch);
    *const_cast<char*>(spelling.bytes.data()) =
        static_cast<char>(kZero + (has_suffix ? suffix_rank(text[number.length]) : 0));
    return spelling;
  }
};

// A decimal with few digits and a small exponent is one multiplication or division of two exact
// values, which rounds just as strtold() does, in a tenth of the time.
std::optional<long double> read_easy_real(std::string_view text, char decimal_point) {
  constexpr int kExactPowers = std::numeric_limits<long double>::digits >= 64 ? 28 : 0;
  static constexpr auto kPowers = [] {
    std::array<long double, 28> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
    return powers;
  }();

  const bool minus = consume(text, "-");
  std::uint64_t mantissa = 0;
  const char* at = read_digits(text.begin(), text.end(), mantissa);
  std::size_t digits = at - text.begin();
  std::int64_t exponent = 0;
  if (at != text.end() && *at == decimal_point) {
    const char* const fraction = at + 1;
    at = read_digits(fraction, text.end(), mantissa);
    exponent = fraction - at;
    digits += at - fraction;
  }
  text = {at, text.end()};
  if (consume(text, "e") || consume(text, "E")) {
    const bool downwards = consume(text, "-");
    if (!downwards) consume(text, "+");
    std::uint64_t stated = 0;
    at = read_digits(text.begin(), text.end(), stated);
    if (at - text.begin() > 4) return std::nullopt;
    exponent += static_cast<std::int64_t>(downwards ? -stated : stated);
    text = {at, text.end()};
  }
  // What follows might be the x of a hexadecimal number, or a decimal mark of several bytes.
  const bool ends_plainly = text.empty() || (ascii_lower(text[0]) != 'x' && (text[0] & 0x80) == 0);
  if (digits == 0 || digits > kDigitsInWord || std::abs(exponent) >= kExactPowers ||
      !ends_plainly) {
    return std::nullopt;
  }
  const auto exact = static_cast<long double>(mantissa);
  const long double value = exponent < 0 ? exact / kPowers[-exponent] : exact * kPowers[exponent];
  return minus ? -value : value;
}

// -g: what is not a number, then -NaN, NaN, and the numbers.
class GeneralNumericType final : public SpelledType {
 public:
  explicit GeneralNumericType(LocalePointer locale)
      : locale_(std::move(locale)), decimal_point_(*nl_langinfo_l(RADIXCHAR, locale_->handle())) {}

 protected:
  Spelling spell(std::string_view text, Scratch& scratch) const override {
    if ((decimal_point_ & 0x80) == 0) {
      const auto easy = read_easy_real(
          {std::find_if(text.begin(), text.end(), [](char byte) { return byte != ' '; }),
           text.end()},
          decimal_point_);
      if (easy) return spell_real(*easy, scratch);
    }
    const auto [value, length] = read_real(text, *locale_);
    if (length > 0 && !std::isnan(value)) return spell_real(value, scratch);
    char* const rank = scratch.reserve(1);
    *rank = static_cast<char>(length == 0 ? 0 : std::signbit(value) ? 1 : 2);
    return {{rank, 1}};
  }

 private:
  LocalePointer locale_;
  char decimal_point_;
};

}  // namespace

char* spell_integer(std::string_view digits, char* out) {
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  if (digits.size() > kDigitsInWord) {
    *out = static_cast<char>(kZero + 9);
    store_big_endian(out + 1, digits.size());
    return std::copy(digits.begin(), digits.end(), out + kIntegerOverheadBytes);
  }
  std::uint64_t value = 0;
  read_digits(digits.begin(), digits.end(), value);
  return spell_integer(value, out);
}

SpelledType::Spelling spell_real(long double value, Scratch& scratch) {
  char* const bytes = scratch.reserve(18);
  if (value == 0 || std::isinf(value)) {
    *bytes = static_cast<char>(value == 0 ? kZero : 0xf0);
    return {{bytes, 1}, value < 0};
  }
  // Every exponent of a long double, biased like this, starts with a byte from 0x81 to 0xef. The
  // few that do not fit are denormal or enormous, and take a longer form.
  int exponent = 0;
  const long double scaled = std::frexp(std::fabs(value), &exponent) * 0x1p64L;
  constexpr int kUsualExponents = 0x3000;
  char* at = bytes;
  if (std::abs(exponent) >= kUsualExponents) *at++ = static_cast<char>(exponent < 0 ? 0x81 : 0xef);
  store_big_endian(at, static_cast<std::uint64_t>(exponent + 0xb800) << 48);
  const auto high = static_cast<std::uint64_t>(scaled);
  store_big_endian(at + 2, high);
  at += 10;
  if constexpr (std::numeric_limits<long double>::digits > 64) {
    store_big_endian(at, static_cast<std::uint64_t>((scaled - high) * 0x1p64L));
    at += 7;
  }
  return {{bytes, at}, value < 0};
}

NumberExtent measure_number(std::string_view text, const Locale& locale) {
  NumberExtent number{.length = text.starts_with('-') ? 1U : 0U};
  const auto next_is = [&](int mark) {
    return number.length < text.size() && is_byte(text[number.length], mark);
  };
  const auto take_digit = [&] {
    if (number.length == text.size() || !is_digit(text[number.length])) return false;
    number.has_digits = true;
    number.is_zero &= text[number.length++] == '0';
    return true;
  };
  bool ends_in_separator = false;
  while (take_digit()) {
    ends_in_separator = next_is(locale.thousands_separator());
    number.length += ends_in_separator ? 1 : 0;
  }
  if (ends_in_separator) {
    --number.length;
  } else if (next_is(static_cast<unsigned char>(locale.decimal_point()))) {
    ++number.length;
    while (take_digit()) {
    }
  }
  return number;
}

int suffix_rank(char letter) {
  const std::size_t at = std::string_view("KMGTPEZYRQ").find(letter == 'k' ? 'K' : letter);
  return at == std::string_view::npos ? 0 : static_cast<int>(at) + 1;
}

std::pair<long double, std::size_t> read_real(std::string_view text, const Locale& locale) {
  Scratch scratch;
  const char* const copy = scratch.terminated(text);
  char* end = nullptr;
  const long double value = strtold_l(copy, &end, locale.handle());
  return {value, end - copy};
}

std::unique_ptr<KeyType> make_numeric_type(const LocalePointer& locale) {
  return std::make_unique<NumericType>(locale);
}

std::unique_ptr<KeyType> make_human_numeric_type(const LocalePointer& locale) {
  return std::make_unique<HumanNumericType>(locale);
}

std::unique_ptr<KeyType> make_general_numeric_type(const LocalePointer& locale) {
  return std::make_unique<GeneralNumericType>(locale);
}

}  // namespace spillway
