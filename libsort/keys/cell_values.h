// Reads cells as the numbers and times that a typed format stores.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "libsort/keys/cell_types.h"
#include "libsort/keys/column_type.h"

namespace spillway {

struct Timestamp {
  std::int64_t seconds = 0;  // Since 1970.
  std::int32_t nanoseconds = 0;
  int infinity = 0;  // Its sign, if it is before or after all others.
};

// For a column whose type has_values(). Thread-safe. It throws Error (bad_input), with the label.
class CellValues {
 public:
  CellValues(const ColumnType& type, const LocalePointer& locale, const std::string& label);

  [[nodiscard]] const ColumnType& type() const { return type_; }
  // Infinity is too wide for an Amount.
  void read_amounts(std::span<const Cell> cells, std::span<Amount> amounts) const;
  // These give nothing for a missing value. A column of exact numbers must lose no digit.
  [[nodiscard]] std::optional<double> read_float(const Cell& cell) const;
  [[nodiscard]] std::optional<Timestamp> read_time(const Cell& cell) const {
    const std::optional<std::int64_t> seconds =
        has_plain_stamps_ ? read_plain_stamp(cell.text) : std::nullopt;
    return seconds ? Timestamp{*seconds} : read_any_time(cell);
  }
  // As JSON writes it, but for "inf" and "nan". Appends nothing for a missing one.
  void append_number(const Cell& cell, std::string& out) const;

 private:
  [[nodiscard]] std::optional<Timestamp> read_any_time(const Cell& cell) const;

  ColumnType type_;
  bool has_plain_stamps_ = type_.spelling.dates.format.empty();
  std::string label_;
  AmountType amounts_;
  std::unique_ptr<CellType> dates_;
};

// Finds the narrowest type that holds every cell of a column, so that none is chosen by a guess.
// Thread-safe.
class Census {
 public:
  static constexpr int kMostDigits = 38;
  static constexpr std::string_view kUseOfAmounts =
      "stored as bare numbers; add --column with the type text";

  explicit Census(CellValues values) : values_(std::move(values)) {}

  // At most kBatchCells.
  static constexpr std::size_t kBatchCells = 512;
  void add(std::span<const Cell> cells);

  // The most that any number has. They add up to more than kMostDigits if no decimal will do.
  std::atomic<int> whole_digits = 0;
  std::atomic<int> places = 0;  // Also of the seconds of a time.
  std::atomic<bool> passes_64_bits = false;
  std::atomic<bool> has_time_of_day = false;
  std::atomic<bool> has_zone = false;
  std::atomic<Currency> currency = kNoCurrency;

 private:
  void add_numbers(std::span<const Cell> cells);
  void add_times(std::span<const Cell> cells);

  const CellValues values_;
};

// The shortest text that is read back as `value`. A whole one ends in ".0".
void append_float(double value, std::string& out);
void append_float(float value, std::string& out);

}  // namespace spillway
