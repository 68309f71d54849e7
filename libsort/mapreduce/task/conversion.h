// Turns keys or values of one type into another, by way of their printed form.
#pragma once

#include "libsort/base/errors.h"
#include "libsort/formats/hadoop/data_type.h"

namespace spillway::mapreduce {

// An input format adds the place of the record that it is at.
class BadRecord : public Error {
 public:
  explicit BadRecord(const std::string& message) : Error(ErrorCode::bad_input, message) {}
};

class Conversion {
 public:
  // `role` is "key" or "value".
  Conversion(std::string_view from, std::string_view to, const char* role)
      : from_(from), to_(to), role_(role), keeps_bytes_(from_ == to_ || are_strings(from_, to_)) {}

  // The result lasts until the next call. Throws BadRecord.
  std::string_view operator()(std::string_view bare) { return keeps_bytes_ ? bare : convert(bare); }

 private:
  static bool are_strings(const DataType& a, const DataType& b) {
    return a.is_byte_string() && b.is_byte_string();
  }

  std::string_view convert(std::string_view bare) {
    const std::string_view text = from_.is_null() ? "" : from_.print(bare, printed_);
    if (to_.is_byte_string()) return text;
    if (const std::optional<std::string_view> parsed = to_.parse(text, parsed_)) return *parsed;
    throw BadRecord(std::string("the ") + role_ + " " + in_quotes(text) + " is not of type " +
                    std::string(to_.name()) + "; write " + std::string(to_.printed_form()) +
                    ", or name another type with --" + role_ + "-type");
  }

  const DataType from_;
  const DataType to_;
  const char* const role_;
  const bool keeps_bytes_;
  std::string printed_;
  std::string parsed_;
};

}  // namespace spillway::mapreduce
