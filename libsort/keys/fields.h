// Finding fields in a line, and cells in a CSV record.
#pragma once

#include <optional>
#include <vector>

#include "libsort/keys/key_spec.h"
#include "libsort/keys/key_type.h"

namespace spillway {

struct FieldSyntax {
  // Without one, a field is some blanks and the non-blanks after them.
  std::optional<char> separator;
  bool quoted = false;  // As in RFC 4180. Needs a separator.
};

// Records must be followed by slack.
class Fields {
 public:
  Fields(FieldSyntax syntax, LocalePointer locale) : syntax_(syntax), locale_(std::move(locale)) {}

  // The text of a GNU sort key. With quoting, a key within one field is taken from its cell.
  std::string_view key(std::string_view record, const KeySpec& spec, Scratch& scratch) const;

  // A field's value: without quotes, and without the CR of a CRLF. Empty if the record lacks it.
  std::string_view cell(std::string_view record, std::size_t field, Scratch& scratch) const;
  // Whether anything but separators and blanks follows the first `fields`. Needs a separator.
  [[nodiscard]] bool has_more_than(std::string_view record, std::size_t fields) const;
  [[nodiscard]] std::vector<std::string> cells(std::string_view record) const;

 private:
  [[nodiscard]] const char* field_end(const char* at, const char* end) const;
  [[nodiscard]] const char* skip_fields(const char* at, const char* end, std::size_t count) const;
  [[nodiscard]] const char* move_within(const char* at, const char* end,
                                        const KeySpec::Position& position) const;
  std::string_view value_of(std::string_view field, Scratch& scratch) const;

  FieldSyntax syntax_;
  LocalePointer locale_;
};

}  // namespace spillway
