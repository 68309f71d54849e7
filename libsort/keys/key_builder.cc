// A column starts with a tag. Nulls take the least and the greatest, so that complementing the
// other columns for a descending order leaves them where they are.

#include <spillway/key.h>

#include <cmath>
#include <span>

#include "libsort/base/bytes.h"

namespace spillway {
namespace {

constexpr unsigned kNullFirst = 0x00;
constexpr unsigned kDouble = 0x20;
constexpr unsigned kString = 0x30;
constexpr unsigned kMinusOneTag = 0x7f;  // Less the number of bytes that follow.
constexpr unsigned kZeroTag = 0x80;      // Plus that number.
constexpr unsigned kNullLast = 0xff;

// In a string a zero byte is followed by one of these.
constexpr unsigned kStringEnds = 0x00;
constexpr unsigned kStringGoesOn = 0xff;

constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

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
  std::uint64_t number(unsigned bytes, std::uint64_t bits = 0) {
    expect(bytes <= sizeof bits);
    for (; bytes > 0; --bytes) bits = bits << 8 | byte();
    return bits;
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
  for (std::size_t zero = 0; (zero = value.find('\0')) != value.npos;) {
    bytes_.append(value.substr(0, zero + 1)) += static_cast<char>(kStringGoesOn);
    value.remove_prefix(zero + 1);
  }
  bytes_.append(value).append({'\0', static_cast<char>(kStringEnds)});
  if (order.descending) {
    for (char& byte : std::span(bytes_).subspan(begin)) byte = static_cast<char>(~byte);
  }
  return *this;
}

KeyBuilder& KeyBuilder::add_null(ColumnOrder order) {
  bytes_ += static_cast<char>(order.nulls_first ? kNullFirst : kNullLast);
  return *this;
}

std::optional<std::int64_t> KeyReader::read_int(ColumnOrder order) {
  ColumnReader column(rest_, order, "a signed 64-bit integer");
  if (column.is_null()) return column.done(std::nullopt);
  const bool is_negative = column.tag() < kZeroTag;
  const auto value =
      static_cast<std::int64_t>(is_negative ? column.number(kMinusOneTag - column.tag(), UINT64_MAX)
                                            : column.number(column.tag() - kZeroTag));
  column.expect((value < 0) == is_negative);
  return column.done(value);
}

std::optional<std::uint64_t> KeyReader::read_uint(ColumnOrder order) {
  ColumnReader column(rest_, order, "an unsigned integer");
  if (column.is_null()) return column.done(std::nullopt);
  column.expect(column.tag() >= kZeroTag);
  return column.done(column.number(column.tag() - kZeroTag));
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
  column.expect(column.tag() == kString);
  for (std::string value;;) {
    const unsigned byte = column.byte();
    const unsigned after = byte == 0 ? column.byte() : kStringGoesOn;
    if (after == kStringEnds) return column.done(std::move(value));
    column.expect(after == kStringGoesOn);
    value += static_cast<char>(byte);
  }
}

}  // namespace spillway
