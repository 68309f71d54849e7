// What is known of the values in a column of a table, beyond their text.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "libsort/keys/column_spec.h"
#include "libsort/keys/spelling.h"

namespace spillway {

// How a typed format stores a column. Only that format knows what is in it.
struct ColumnOrigin;

struct ColumnType {
  // A typed format writes each value in one way, and an empty string as "", unlike a missing one.
  // Cells of the last two are JSON: any text of it, or a typed format's lists, structs and maps.
  enum class Form { as_written, string, number, boolean, json, nested };

  Form form = Form::as_written;
  ColumnSpec::Type type = ColumnSpec::Type::text;
  Spelling spelling;
  bool goes_by_bytes = false;  // Its texts do so in any locale.
  bool has_own_order = false;  // Its strings stand for such values as times of day.
  bool is_hidden = false;      // It is only there to be a key, and no result has it.
  std::shared_ptr<const std::vector<std::string>> levels;  // Of an enum, in their order.
  // The columns that its values came from, if all of them came from such a format.
  std::vector<std::shared_ptr<const ColumnOrigin>> stored;

  static ColumnType typed(Form form, ColumnSpec::Type type) {
    return {form, type, {{DecimalMark::point}, {.orders = {DateOrder::year_first}}}};
  }

  [[nodiscard]] bool is_typed() const { return form != Form::as_written; }
  [[nodiscard]] bool holds_json() const { return form == Form::json || form == Form::nested; }
  // Whether nothing is known of what its cells mean, as in CSV.
  [[nodiscard]] bool is_plain_text() const {
    return type == ColumnSpec::Type::text && !has_own_order && !levels && form != Form::boolean;
  }
  // Whether its cells are numbers or times that a typed format would store as such.
  [[nodiscard]] bool has_values() const {
    using enum ColumnSpec::Type;
    return type == number || type == floating || type == date;
  }
};

// Of a column that has the cells of both. Where they are written differently, that is text.
ColumnType common_type(const ColumnType& one, const ColumnType& other);

}  // namespace spillway
