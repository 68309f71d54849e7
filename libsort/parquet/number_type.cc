#include "libsort/parquet/number_type.h"

#include <arrow/util/float16.h>
#include <algorithm>

#include "libsort/base/errors.h"

namespace spillway::parquet_files {
using parquet::LogicalType;
using parquet::Type;
using parquet::schema::PrimitiveNode;

Int128 power_of_ten(int exponent) {
  static constexpr auto kPowers = [] {
    std::array<Int128, NumberType::kMostDigits + 1> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
    return powers;
  }();
  return kPowers.at(exponent);
}

std::optional<NumberType> NumberType::of(const parquet::schema::Node& leaf) {
  if (!leaf.is_primitive()) return std::nullopt;
  const Type::type physical = static_cast<const PrimitiveNode&>(leaf).physical_type();
  const LogicalType& logical = *leaf.logical_type();
  const bool is_integer = physical == Type::INT32 || physical == Type::INT64;
  const int bytes = physical == Type::BYTE_ARRAY ? 0
                    : physical == Type::FIXED_LEN_BYTE_ARRAY
                        ? static_cast<const PrimitiveNode&>(leaf).type_length()
                        : parquet::GetTypeByteSize(physical);
  if (const auto* const type = dynamic_cast<const parquet::DecimalLogicalType*>(&logical)) {
    if (type->precision() > kMostDigits || bytes > std::ssize(Room())) return std::nullopt;
    return NumberType{Kind::decimal, 0, true, type->precision(), type->scale(), bytes, !is_integer};
  }
  if (const auto* const type = dynamic_cast<const parquet::IntLogicalType*>(&logical))
    return NumberType{
        .bits = type->bit_width(), .is_signed = type->is_signed(), .stored_bytes = bytes};
  if (logical.is_none() && is_integer) return NumberType{.bits = 8 * bytes, .stored_bytes = bytes};
  if (logical.is_float16() ||
      (logical.is_none() && (physical == Type::FLOAT || physical == Type::DOUBLE)))
    return NumberType{.kind = Kind::floating, .bits = 8 * bytes, .stored_bytes = bytes};
  return std::nullopt;
}

NumberType NumberType::decimal(int precision, int scale) {
  const bool is_long = precision > 18;
  return {Kind::decimal, 0, true, precision, scale, is_long ? 16 : 8, is_long};
}

int NumberType::whole_digits() const {
  if (kind == Kind::decimal) return precision - scale;
  return bits == 8 ? 3 : bits == 16 ? 5 : bits == 32 ? 10 : is_signed ? 19 : 20;
}

std::optional<NumberType> NumberType::covering(const NumberType& a, const NumberType& b) {
  if (a.kind > b.kind) return covering(b, a);
  if (b.kind == Kind::floating) {
    if (a.kind == Kind::decimal) return std::nullopt;
    const int bits = std::max(a.kind == Kind::floating ? a.bits : a.bits <= 16 ? 32 : 64, b.bits);
    return NumberType{.kind = Kind::floating, .bits = bits, .stored_bytes = bits / 8};
  }
  if (b.kind == Kind::integer) {
    const bool is_signed = a.is_signed || b.is_signed;
    const auto bits_for = [&](const NumberType& type) {
      return type.bits * (is_signed && !type.is_signed ? 2 : 1);
    };
    const int bits = std::max(bits_for(a), bits_for(b));
    if (bits <= 64)
      return NumberType{
          .bits = bits, .is_signed = is_signed, .stored_bytes = std::max(bits / 8, 4)};
  }
  const int scale = std::max(a.scale, b.scale);
  const int precision = std::max(a.whole_digits(), b.whole_digits()) + scale;
  if (precision > kMostDigits) return std::nullopt;
  return a.precision == precision && a.scale == scale ? a : decimal(precision, scale);
}

parquet::schema::NodePtr NumberType::node(const std::string& name,
                                          parquet::Repetition::type repetition) const {
  const Type::type integer = stored_bytes == 4 ? Type::INT32 : Type::INT64;
  if (kind == Kind::integer)
    return PrimitiveNode::Make(
        name, repetition,
        is_signed && bits >= 32 ? LogicalType::None() : LogicalType::Int(bits, is_signed), integer);
  if (kind == Kind::floating) {
    if (bits == 16)
      return PrimitiveNode::Make(name, repetition, LogicalType::Float16(),
                                 Type::FIXED_LEN_BYTE_ARRAY, stored_bytes);
    return PrimitiveNode::Make(name, repetition, bits == 32 ? Type::FLOAT : Type::DOUBLE);
  }
  const Type::type physical = !is_big_endian      ? integer
                              : stored_bytes == 0 ? Type::BYTE_ARRAY
                                                  : Type::FIXED_LEN_BYTE_ARRAY;
  return PrimitiveNode::Make(name, repetition, LogicalType::Decimal(precision, scale), physical,
                             physical == Type::FIXED_LEN_BYTE_ARRAY ? stored_bytes : -1);
}

Int128 NumberType::load_units(std::string_view bytes) const {
  if (!is_big_endian && stored_bytes == 4)
    return is_signed ? Int128{load<std::int32_t>(bytes.data())}
                     : Int128{load<std::uint32_t>(bytes.data())};
  if (!is_big_endian)
    return is_signed ? Int128{load<std::int64_t>(bytes.data())}
                     : Int128{load<std::uint64_t>(bytes.data())};
  Uint128 units = !bytes.empty() && (bytes[0] & 0x80) != 0 ? ~Uint128{0} : 0;
  for (const char byte : bytes) units = units << 8 | static_cast<unsigned char>(byte);
  return static_cast<Int128>(units);
}

double NumberType::load_float(std::string_view bytes) const {
  return bits == 64 ? load<double>(bytes.data())
         : bits == 32
             ? load<float>(bytes.data())
             : arrow::util::Float16::FromBits(load<std::uint16_t>(bytes.data())).ToDouble();
}

std::string_view NumberType::store_units(Int128 units, Room& room) const {
  const std::size_t size = stored_bytes == 0 ? sizeof units : stored_bytes;
  store(room.data(), std::array{units, units < 0 ? Int128{-1} : Int128{0}});
  if (is_big_endian) std::reverse(room.begin(), room.begin() + size);
  return {room.data(), size};
}

std::string_view NumberType::store_float(double value, Room& room) const {
  bits == 64   ? store(room.data(), value)
  : bits == 32 ? store(room.data(), static_cast<float>(value))
               : store(room.data(), arrow::util::Float16::FromDouble(value).bits());
  return {room.data(), static_cast<std::size_t>(stored_bytes)};
}

}  // namespace spillway::parquet_files
