// The numbers that a leaf holds, and their bytes.
#pragma once

#include <parquet/schema.h>
#include <optional>
#include <string>

#include "libsort/base/bytes.h"

namespace spillway::parquet_files {

struct NumberType {
  enum class Kind { integer, decimal, floating };
  static constexpr int kMostDigits = 38;

  // Nothing unless it holds numbers, or if they are decimals of more than kMostDigits.
  static std::optional<NumberType> of(const parquet::schema::Node& leaf);
  // The narrowest that holds the values of both. Where one is an integer of 64 bits and the other a
  // float, that is a double, which holds only some.
  static std::optional<NumberType> covering(const NumberType& a, const NumberType& b);
  static NumberType decimal(int precision, int scale);

  [[nodiscard]] parquet::schema::NodePtr node(const std::string& name,
                                              parquet::Repetition::type repetition) const;
  [[nodiscard]] int whole_digits() const;

  // An integer, or a decimal in units of its last place.
  [[nodiscard]] Int128 load_units(std::string_view bytes) const;
  [[nodiscard]] double load_float(std::string_view bytes) const;
  // The bytes lie in `room`. A float's value has to be one that it holds.
  using Room = std::array<char, 32>;
  [[nodiscard]] std::string_view store_units(Int128 units, Room& room) const;
  [[nodiscard]] std::string_view store_float(double value, Room& room) const;

  bool operator==(const NumberType&) const = default;

  Kind kind = Kind::integer;
  int bits = 0;  // Of an integer or a float.
  bool is_signed = true;
  int precision = 0;
  int scale = 0;
  int stored_bytes = 0;  // 0 if that varies.
  bool is_big_endian = false;
};

// Ten to that power, which is at most 38.
Int128 power_of_ten(int exponent);

}  // namespace spillway::parquet_files
