#include "libsort/mapreduce/task/arithmetic.h"

#include <utility>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/formats/hadoop/java_float.h"

namespace spillway::mapreduce {

Arithmetic::Arithmetic(std::string_view type) : type_(type) {
  constexpr std::array<std::string_view, 7> kForms = {"int",   "long",   "vint", "vlong",
                                                      "float", "double", "text"};
  const auto* const found = std::find(kForms.begin(), kForms.end(), type_.name());
  if (found == kForms.end()) {
    throw Error(ErrorCode::invalid_argument, "values of type " + std::string(type) +
                                                 " are no numbers; to count records, use "
                                                 "builtin:count");
  }
  form_ = static_cast<Form>(found - kForms.begin());
}

Arithmetic::Number Arithmetic::parse(std::string_view value, std::string_view key) const {
  std::string_view text = trim(value);
  consume(text, "+");
  Number number;
  const auto is_all = [&](std::from_chars_result result) {
    return result.ec == std::errc() && result.ptr == text.end();
  };
  const std::from_chars_result whole = std::from_chars(text.begin(), text.end(), number.whole);
  if (whole.ec == std::errc::result_out_of_range && whole.ptr == text.end()) throw overflow(key);
  number.is_real = !is_all(whole);
  if (!number.is_real || is_all(std::from_chars(text.begin(), text.end(), number.real))) {
    return number;
  }
  throw Error(ErrorCode::bad_input,
              "the value " + in_quotes(value) + " of the key " + in_quotes(key) + " is no number");
}

inline Arithmetic::Number Arithmetic::decode(std::string_view value, std::string_view key) const {
  const auto bits32 = [&] { return __builtin_bswap32(load<std::uint32_t>(value.data())); };
  switch (form_) {
    case Form::int32:
      return {.whole = static_cast<std::int32_t>(bits32())};
    case Form::int64:
      return {.whole = static_cast<std::int64_t>(load_big_endian(value.data()))};
    case Form::vint:
    case Form::vlong:
      return {.whole = decode_vlong(value)};
    case Form::float32:
      return {.is_real = true, .real = std::bit_cast<float>(bits32())};
    case Form::float64:
      return {.is_real = true, .real = std::bit_cast<double>(load_big_endian(value.data()))};
    default:
      return parse(value, key);
  }
}

std::string_view Arithmetic::encode(const Number& number, std::string_view key) {
  const bool is_narrow = form_ == Form::int32 || form_ == Form::vint;
  if (is_narrow && !std::in_range<std::int32_t>(number.whole)) throw overflow(key);
  result_.clear();
  if (form_ == Form::int32 || form_ == Form::int64) {
    append_big_endian(result_, number.whole, is_narrow ? 4 : 8);
  } else if (form_ == Form::vint || form_ == Form::vlong) {
    append_vlong(result_, number.whole);
  } else if (form_ == Form::float32) {
    append_big_endian(result_, std::bit_cast<std::uint32_t>(static_cast<float>(number.real)), 4);
  } else if (form_ == Form::float64) {
    append_big_endian(result_, std::bit_cast<std::uint64_t>(number.real), 8);
  } else if (number.is_real) {
    append_java_float(result_, number.real);
  } else {
    std::array<char, 20> digits;
    result_.append(digits.begin(), std::to_chars(digits.begin(), digits.end(), number.whole).ptr);
  }
  return result_;
}

std::string_view Arithmetic::fold(Fold how, std::string_view key, Values& values) {
  std::string_view value;
  values.next(value);
  Number total = decode(value, key);
  if (how == Fold::real_sum) total = {.is_real = true, .real = total.as_real()};
  while (values.next(value)) {
    const Number next = decode(value, key);
    const bool is_real = total.is_real || next.is_real;
    if (how == Fold::min || how == Fold::max) {
      const int sign =
          is_real ? three_way(next.as_real(), total.as_real()) : three_way(next.whole, total.whole);
      if (sign == (how == Fold::min ? -1 : 1)) total = next;
    } else if (is_real) {
      total = {.is_real = true, .real = total.as_real() + next.as_real()};
    } else if (__builtin_add_overflow(total.whole, next.whole, &total.whole)) {
      throw overflow(key);
    }
  }
  return encode(total, key);
}

Error Arithmetic::overflow(std::string_view key) const {
  const bool is_narrow = form_ == Form::int32 || form_ == Form::vint;
  return {ErrorCode::limit,
          "the sum for the key " + in_quotes(key) + " does not fit in " +
              (is_narrow ? "32 bits; add --value-type long" : "64 bits; add --value-type double")};
}

}  // namespace spillway::mapreduce
