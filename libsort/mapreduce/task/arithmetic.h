// Sums and extremes of a group's values, in any numeric type or as text.
#pragma once

#include <spillway/mapreduce.h>

#include "libsort/formats/hadoop/data_type.h"

namespace spillway::mapreduce {

enum class Fold { sum, real_sum, min, max };

class Arithmetic {
 public:
  // Throws Error (invalid_argument) if the type holds no numbers.
  explicit Arithmetic(std::string_view type);

  // The result is of the same type, and lasts until the next call. Whole numbers are exact: a sum
  // that the type cannot hold is an Error (limit), where Java's would wrap around.
  std::string_view fold(Fold how, std::string_view key, Values& values);

 private:
  enum class Form { int32, int64, vint, vlong, float32, float64, text };

  // Text holds whole numbers until the first that is not.
  struct Number {
    bool is_real = false;
    std::int64_t whole = 0;
    double real = 0;

    [[nodiscard]] double as_real() const { return is_real ? real : static_cast<double>(whole); }
  };

  [[nodiscard]] Number decode(std::string_view value, std::string_view key) const;
  [[nodiscard]] Number parse(std::string_view value, std::string_view key) const;
  std::string_view encode(const Number& number, std::string_view key);
  [[nodiscard]] Error overflow(std::string_view key) const;

  const DataType type_;
  Form form_ = Form::text;
  std::string result_;
};

}  // namespace spillway::mapreduce
