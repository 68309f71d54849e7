// Finding fields in a line, and cells in a CSV record.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "libsort/keys/key_spec.h"
#include "libsort/keys/key_type.h"
#include "libsort/keys/locale.h"

namespace spillway {

struct FieldSyntax {
  // Without one, a field is some blanks and the non-blanks after them.
  std::optional<char> separator;
  bool quoted = false;  // As in RFC 4180. Needs a separator.
  // Within quotes, \" is a quote and \\ a backslash, as MySQL writes them.
  bool backslashes = false;
  bool has_more_lines = false;       // Only the first line of a record has cells.
  bool has_several_columns = false;  // A line of spaces is then an empty row, and no cell.

  bool operator==(const FieldSyntax&) const = default;
};

// From 0. Both are included.
struct FieldRange {
  std::size_t first = 0;
  std::size_t last = 0;
};

// Records must be followed by slack. Quoted fields need the locale only for keys.
class Fields {
 public:
  Fields(FieldSyntax syntax, LocalePointer locale) : syntax_(syntax), locale_(std::move(locale)) {}

  // The text of a GNU sort key. With quoting, a key within one field is taken from its cell.
  std::string_view key(std::string_view record, const KeySpec& spec, Scratch& scratch) const;

  // The same for a group of records, without quoting.
  void find_keys(std::span<const std::string_view> records, const KeySpec& spec,
                 std::string_view* keys) const;

  // A field's value: without quotes, and without the CR of a CRLF. Empty if the record lacks it.
  std::string_view cell(std::string_view record, std::size_t field, Scratch& scratch) const;
  // The values of several fields, joined by spaces.
  std::string_view cell(std::string_view record, FieldRange range, Scratch& scratch) const {
    if (syntax_.has_more_lines) record = record.substr(0, record.find('\n'));
    if (is_line_of_spaces(record)) return record.substr(0, 0);
    return range.first == range.last ? cell(record, range.first, scratch)
                                     : joined_cells(record, range, scratch);
  }
  // Finds the first fields of a record at once, as they are written; those that it lacks are empty.
  // Returns how many it has in all, or 0 if only a Cursor can tell.
  std::size_t split(std::string_view record, std::span<std::string_view> fields) const;
  // Whether anything but separators and blanks follows the first `fields`. Needs a separator.
  [[nodiscard]] bool has_more_than(std::string_view record, std::size_t fields) const;
  // Whether it has nothing but separators, blanks and quotes.
  [[nodiscard]] bool is_empty(std::string_view record) const;
  [[nodiscard]] bool is_line_of_spaces(std::string_view record) const {
    return record.starts_with(' ') && syntax_.has_several_columns &&
           record.find_first_not_of(" \r") == record.npos;
  }
  // Whether none of its cells holds anything, not even a space.
  [[nodiscard]] bool has_only_empty_cells(std::string_view record) const;
  [[nodiscard]] std::vector<std::string> cells(std::string_view record) const;

  // Gives the fields of a record as they are written, from the first. There is at least one.
  class Cursor {
   public:
    Cursor(const Fields& fields, std::string_view record);
    std::optional<std::string_view> next();

   private:
    const Fields& fields_;
    const char* at_;  // Null after the last.
    const char* end_;
  };

  // The cell that a field holds.
  std::string_view value_of(std::string_view field, Scratch& scratch) const;
  [[nodiscard]] bool is_quoted(std::string_view field) const;
  // True of a quoted field with text after its closing quote, as in "said "no".
  [[nodiscard]] bool outruns_quotes(std::string_view field) const;
  // The reverse of value_of(): appends a field that holds `cell`.
  void append_field(std::string_view cell, std::string& row) const;
  // Appends a record without its CR, and with empty fields added or dropped to make it `width`.
  // If `output` has another separator, the record must be a single cell.
  void append_in_width(std::string_view record, std::size_t width, const Fields& output,
                       std::string& row) const;

  [[nodiscard]] const FieldSyntax& syntax() const { return syntax_; }

 private:
  std::string_view joined_cells(std::string_view record, FieldRange range, Scratch& scratch) const;
  [[nodiscard]] bool may_be_near(const KeySpec& spec) const;
  [[nodiscard]] const char* field_end(const char* at, const char* end) const;
  [[nodiscard]] const char* skip_fields(const char* at, const char* end, std::size_t count) const;
  [[nodiscard]] const char* skip_many_fields(const char* at, const char* end,
                                             std::size_t count) const;
  [[nodiscard]] const char* move_within(const char* at, const char* end,
                                        const KeySpec::Position& position) const;

  FieldSyntax syntax_;
  LocalePointer locale_;
};

}  // namespace spillway
