// A column starts with a tag. Nulls take the least and the greatest, so that complementing the
// other columns for a descending order leaves them where they are.

#include <spillway/key.h>

#include <cmath>
#include <cstring>
#include <span>

#include "libsort/base/errors.h"
#include "libsort/keys/key_type.h"
#include "libsort/keys/locale.h"

namespace spillway {
namespace {

constexpr unsigned kNullFirst = 0x00;
constexpr unsigned kDouble = 0x20;
constexpr unsigned kString = 0x30;
constexpr unsigned kCollated = 0x31;
constexpr unsigned kNegativeDecimal = 0x40;
constexpr unsigned kZeroDecimal = 0x41;
constexpr unsigned kPositiveDecimal = 0x42;
constexpr unsigned kMinusOneTag = 0x7f;  // Less the number of bytes that follow.
constexpr unsigned kZeroTag = 0x80;      // Plus that number.
constexpr unsigned kNullLast = 0xff;

// In a string a zero byte is followed by one of these.
constexpr unsigned kStringEnds = 0x00;
constexpr unsigned kStringGoesOn = 0xff;

constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

constexpr int kDecimalBias = 1 << 23;

std::uint64_t flip_of(ColumnOrder order) { return order.descending ? UINT64_MAX : 0; }

unsigned bytes_needed(std::uint64_t bits) {
  return (static_cast<unsigned>(std::bit_width(bits)) + 7) / 8;
}

void put_number(std::string& key, unsigned tag, std::uint64_t bits, unsigned bytes,
                ColumnOrder order) {
  std::array<char, 1 + sizeof bits> column{static_cast<char>(tag ^ flip_of(order))};
  if (bytes > 0) store_big_endian(&column[1], (bits ^ flip_of(order)) << (64 - 8 * bytes));
  key.append(column.data(), 1 + bytes);
}

void complement_from(std::string& key, std::size_t begin) {
  for (char& byte : std::span(key).subspan(begin)) byte = static_cast<char>(~byte);
}

// For more than 64 significant bits.
void put_wide_number(std::string& key, bool is_negative, Uint128 bits, ColumnOrder order) {
  const auto high = static_cast<std::uint64_t>(bits >> 64);
  const unsigned bytes = bytes_needed(is_negative ? ~high : high);
  put_number(key, is_negative ? kMinusOneTag - 8 - bytes : kZeroTag + 8 + bytes, high, bytes,
             order);
  key.append(8, '\0');
  store_big_endian(&key[key.size() - 8], static_cast<std::uint64_t>(bits) ^ flip_of(order));
}

void put_escaped(std::string& key, std::string_view bytes) {
  for (std::size_t zero = 0; (zero = bytes.find('\0')) != bytes.npos;) {
    key.append(bytes.substr(0, zero + 1)) += static_cast<char>(kStringGoesOn);
    bytes.remove_prefix(zero + 1);
  }
  key.append(bytes).append({'\0', static_cast<char>(kStringEnds)});
}

// strxfrm() stops at a NUL, so the stretches between NULs are weighed in turn. Weights have none.
void put_weights(std::string& key, std::string_view text, const Locale& locale) {
  Scratch copy;
  const char* at = copy.terminated(text);
  for (const char* const end = at + text.size(); at <= end; at += std::strlen(at) + 1) {
    const std::size_t begin = key.size();
    const auto weigh = [&](std::size_t room) {
      key.resize(begin + room + 1);
      return strxfrm_l(&key[begin], at, room + 1, locale.handle());
    };
    const std::size_t guess = 8 * std::strlen(at);
    const std::size_t size = weigh(guess);
    key.resize(begin + (size > guess ? weigh(size) : size) + 1);
    key += static_cast<char>(at + std::strlen(at) == end ? kStringEnds : kStringGoesOn);
  }
}

// Takes one column off the front of a key, but only once it is known to be sound.
class ColumnReader {
 public:
  ColumnReader(std::string_view& key, ColumnOrder order, const char* type)
      : key_(key), flip_(flip_of(order) & 0xff), type_(type), tag_(byte()) {}

  [[nodiscard]] bool is_null() const { return tag_ == kNullFirst || tag_ == kNullLast; }
  [[nodiscard]] unsigned tag() const { return tag_; }

  unsigned byte() {
    expect(taken_ < key_.size());
    return static_cast<unsigned char>(key_[taken_++]) ^ flip_;
  }
  // Shifts that many bytes into `bits`.
  template <typename Bits = std::uint64_t>
  Bits number(unsigned bytes, Bits bits = 0) {
    expect(bytes <= sizeof bits);
    for (; bytes > 0; --bytes) bits = bits << 8 | byte();
    return bits;
  }
  template <typename Signed, typename Unsigned>
  Signed signed_number() {
    const bool is_negative = tag_ < kZeroTag;
    const auto value = static_cast<Signed>(is_negative ? number(kMinusOneTag - tag_, ~Unsigned{0})
                                                       : number<Unsigned>(tag_ - kZeroTag));
    expect((value < 0) == is_negative);
    return value;
  }
  template <typename Unsigned>
  Unsigned unsigned_number() {
    expect(tag_ >= kZeroTag);
    return number<Unsigned>(tag_ - kZeroTag);
  }
  std::string escaped() {
    for (std::string bytes;;) {
      const unsigned first = byte();
      const unsigned after = first == 0 ? byte() : kStringGoesOn;
      if (after == kStringEnds) return bytes;
      expect(after == kStringGoesOn);
      bytes += static_cast<char>(first);
    }
  }
  void expect(bool condition) const {
    if (condition) return;
    throw Error(ErrorCode::bad_input, std::string("the key's next column is not ") + type_ +
                                          "; read it as it was built, with the same ColumnOrder");
  }
  template <typename Value>
  Value done(Value value) {
    key_.remove_prefix(taken_);
    return value;
  }

 private:
  std::string_view& key_;
  const unsigned flip_;
  const char* const type_;
  std::size_t taken_ = 0;
  const unsigned tag_;
};

}  // namespace

Collation::Collation(const std::string& locale)
    : locale_(std::make_shared<Locale>(locale.c_str())) {
  if (locale_->was_found()) return;
  throw Error(ErrorCode::invalid_argument, "the locale " + in_quotes(locale) +
                                               " is not installed; locale -a lists those that are");
}

KeyBuilder& KeyBuilder::add_int(std::int64_t value, ColumnOrder order) {
  const auto bits = static_cast<std::uint64_t>(value);
  if (value >= 0) return add_uint(bits, order);
  const unsigned bytes = bytes_needed(~bits);
  put_number(bytes_, kMinusOneTag - bytes, bits, bytes, order);
  return *this;
}

KeyBuilder& KeyBuilder::add_uint(std::uint64_t value, ColumnOrder order) {
  const unsigned bytes = bytes_needed(value);
  put_number(bytes_, kZeroTag + bytes, value, bytes, order);
  return *this;
}

KeyBuilder& KeyBuilder::add_int128(Int128 value, ColumnOrder order) {
  const auto bits = static_cast<Uint128>(value);
  if (value >= 0) return add_uint128(bits, order);
  if (~bits > UINT64_MAX) {
    put_wide_number(bytes_, true, bits, order);
  } else {
    const auto low = static_cast<std::uint64_t>(bits);
    put_number(bytes_, kMinusOneTag - bytes_needed(~low), low, bytes_needed(~low), order);
  }
  return *this;
}

KeyBuilder& KeyBuilder::add_uint128(Uint128 value, ColumnOrder order) {
  if (value <= UINT64_MAX) return add_uint(static_cast<std::uint64_t>(value), order);
  put_wide_number(bytes_, false, value, order);
  return *this;
}

// As 0.DIGITS * 10^exponent, with two digits to a byte and no zeros at the end.
KeyBuilder& KeyBuilder::add_decimal(Decimal value, ColumnOrder order) {
  if (value.unscaled == 0) {
    put_number(bytes_, kZeroDecimal, 0, 0, order);
    return *this;
  }
  const bool is_negative = value.unscaled < 0;
  std::array<char, 41> digits{};
  char* end = &digits.back();
  char* first = end;
  const auto bits = static_cast<Uint128>(value.unscaled);
  for (Uint128 rest = is_negative ? -bits : bits; rest != 0; rest /= 10)
    *--first = static_cast<char>(rest % 10);
  const auto exponent = static_cast<std::uint64_t>(kDecimalBias + (end - first) - value.scale);
  while (end[-1] == 0) --end;

  const std::size_t begin = bytes_.size();
  put_number(bytes_, is_negative ? kNegativeDecimal : kPositiveDecimal, exponent, 3, {});
  for (; first < end; first += 2) bytes_ += static_cast<char>(1 + 10 * first[0] + first[1]);
  bytes_ += '\0';
  if (is_negative) complement_from(bytes_, begin + 1);
  if (order.descending) complement_from(bytes_, begin);
  return *this;
}

KeyBuilder& KeyBuilder::add_double(double value, ColumnOrder order) {
  constexpr std::uint64_t kNan = 0x7ff8'0000'0000'0000;
  const std::uint64_t bits = std::isnan(value) ? kNan
                             : value == 0      ? 0
                                               : std::bit_cast<std::uint64_t>(value);
  put_number(bytes_, kDouble, (bits & kSignBit) != 0 ? ~bits : bits | kSignBit, sizeof bits, order);
  return *this;
}

KeyBuilder& KeyBuilder::add_string(std::string_view value, ColumnOrder order) {
  const std::size_t begin = bytes_.size();
  bytes_ += static_cast<char>(kString);
  put_escaped(bytes_, value);
  if (order.descending) complement_from(bytes_, begin);
  return *this;
}

KeyBuilder& KeyBuilder::add_collated(std::string_view text, const Collation& collation,
                                     ColumnOrder order) {
  const std::size_t begin = bytes_.size();
  bytes_ += static_cast<char>(kCollated);
  put_weights(bytes_, text, *collation.locale_);
  put_escaped(bytes_, text);
  if (order.descending) complement_from(bytes_, begin);
  return *this;
}

KeyBuilder& KeyBuilder::add_null(ColumnOrder order) {
  bytes_ += static_cast<char>(order.nulls_first ? kNullFirst : kNullLast);
  return *this;
}

std::optional<std::int64_t> KeyReader::read_int(ColumnOrder order) {
  ColumnReader column(rest_, order, "a signed 64-bit integer");
  if (column.is_null()) return column.done(std::nullopt);
  return column.done(column.signed_number<std::int64_t, std::uint64_t>());
}

std::optional<std::uint64_t> KeyReader::read_uint(ColumnOrder order) {
  ColumnReader column(rest_, order, "an unsigned 64-bit integer");
  if (column.is_null()) return column.done(std::nullopt);
  return column.done(column.unsigned_number<std::uint64_t>());
}

std::optional<Int128> KeyReader::read_int128(ColumnOrder order) {
  ColumnReader column(rest_, order, "a signed 128-bit integer");
  if (column.is_null()) return column.done(std::nullopt);
  return column.done(column.signed_number<Int128, Uint128>());
}

std::optional<Uint128> KeyReader::read_uint128(ColumnOrder order) {
  ColumnReader column(rest_, order, "an unsigned 128-bit integer");
  if (column.is_null()) return column.done(std::nullopt);
  return column.done(column.unsigned_number<Uint128>());
}

std::optional<Decimal> KeyReader::read_decimal(ColumnOrder order) {
  ColumnReader column(rest_, order, "a decimal");
  if (column.is_null()) return column.done(std::nullopt);
  if (column.tag() == kZeroDecimal) return column.done(Decimal());
  const bool is_negative = column.tag() == kNegativeDecimal;
  column.expect(is_negative || column.tag() == kPositiveDecimal);
  const unsigned flip = is_negative ? 0xff : 0;
  int scale = kDecimalBias - static_cast<int>(column.number(3) ^ (flip * 0x010101));
  Int128 unscaled = 0;
  const auto append = [&](unsigned digit) {
    column.expect(
        digit < 10 && !__builtin_mul_overflow(unscaled, 10, &unscaled) &&
        !__builtin_add_overflow(unscaled, is_negative ? -Int128{digit} : Int128{digit}, &unscaled));
    ++scale;
  };
  for (unsigned pair = column.byte() ^ flip, next = 0; pair != 0; pair = next) {
    next = column.byte() ^ flip;
    append((pair - 1) / 10);
    if (next != 0 || (pair - 1) % 10 != 0) append((pair - 1) % 10);
  }
  column.expect(unscaled != 0);
  while (scale < INT16_MIN) append(0);
  column.expect(scale <= INT16_MAX);
  return column.done(Decimal{unscaled, static_cast<std::int16_t>(scale)});
}

std::optional<double> KeyReader::read_double(ColumnOrder order) {
  ColumnReader column(rest_, order, "a double");
  if (column.is_null()) return column.done(std::nullopt);
  column.expect(column.tag() == kDouble);
  const std::uint64_t bits = column.number(sizeof(double));
  return column.done(std::bit_cast<double>((bits & kSignBit) != 0 ? bits ^ kSignBit : ~bits));
}

std::optional<std::string> KeyReader::read_string(ColumnOrder order) {
  ColumnReader column(rest_, order, "a string");
  if (column.is_null()) return column.done(std::nullopt);
  column.expect(column.tag() == kString || column.tag() == kCollated);
  if (column.tag() == kCollated) column.escaped();
  return column.done(column.escaped());
}

}  // namespace spillway
