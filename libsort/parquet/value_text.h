// The values of a leaf as text, and back. Each value has one text, and no two values share one, but
// for the kinds of NaN.
//
//   -12   1.50   0.1   inf   true   2024-05-01   12:30:00.25   2024-05-01 12:30:00.25Z   \x0aff
#pragma once

#include <string>

#include "libsort/keys/column_type.h"
#include "libsort/parquet/number_type.h"

namespace spillway::parquet_files {

// Thread-safe.
class ValueText {
 public:
  explicit ValueText(const parquet::ColumnDescriptor& leaf);

  // By which a table's cells of such texts are read.
  [[nodiscard]] ColumnType type() const;
  // Whether its text is just its bytes. No other text has a byte that needs quotes or escapes in
  // CSV.
  [[nodiscard]] bool is_string() const { return kind_ == Kind::string; }
  [[nodiscard]] bool is_number() const {
    return kind_ == Kind::number || kind_ == Kind::wide_decimal;
  }

  void print(std::string_view bytes, std::string& out) const;
  // The bytes lie in the text or in `room`. Nothing if it is no such value's text.
  [[nodiscard]] std::optional<std::string_view> parse(std::string_view text,
                                                      std::string& room) const;

 private:
  enum class Kind {
    string,
    binary,
    uuid,
    boolean,
    number,
    wide_decimal,
    date,
    time,
    timestamp,
    legacy_timestamp,
    interval
  };

  void print_number(std::string_view bytes, std::string& out) const;
  void print_timestamp(std::int64_t day, std::int64_t ticks, std::string& out) const;
  [[nodiscard]] bool parse_number(std::string_view text, std::string& bytes) const;
  [[nodiscard]] bool parse_time(std::string_view text, std::string& bytes) const;

  Kind kind_ = Kind::binary;
  NumberType number_;  // Also for the count of a time.
  int width_ = 0;      // Of its bytes, or 0 if that varies.
  int places_ = 0;     // Of the seconds of a time.
  bool is_utc_ = false;
  bool is_json_ = false;
};

}  // namespace spillway::parquet_files
