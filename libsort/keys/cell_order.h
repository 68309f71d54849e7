// Orders the values of one column of a table, or of one path in JSON.
#pragma once

#include "libsort/keys/cell_types.h"
#include "libsort/keys/table_columns.h"

namespace spillway {

struct Cell {
  // A table's cells are all text. The others are JSON's, in their order.
  enum class Kind : char { text, boolean, number, string, array, object, null };

  std::string_view text;  // Without quotes and escapes. Slack follows it.
  Kind kind = Kind::text;
  std::string_view json;   // As it is written.
  bool is_absent = false;  // Its path leads nowhere, which counts as null.
};

// What a column's spelling is settled from, besides its spec.
struct CellHints {
  NumberHints numbers;
  std::string date_format;
  LocalePointer locale;
  bool keeps_spaces = true;  // Around a text.
};

// Cells without a value go last, in either direction. Thread-safe.
class CellOrder {
 public:
  // `label` starts the messages of errors. Only numbers, sizes and dates look at `sample`.
  CellOrder(const ColumnSpec& spec, const CellHints& hints, const CellSample& sample,
            std::string label);

  // The copy shares the type, which may have learnt a locale's weights.
  [[nodiscard]] CellOrder with_label(std::string label) const {
    CellOrder copy = *this;
    copy.label_ = std::move(label);
    return copy;
  }

  [[nodiscard]] bool is_text() const { return is_text_; }
  // The text that counts.
  [[nodiscard]] std::string_view value(const Cell& cell) const;
  [[nodiscard]] bool lacks_value(const Cell& cell) const {
    return is_json_text(cell) ? cell.kind == Cell::Kind::null : value(cell).empty();
  }

  // As a Column's. For JSON, `out` needs room for one more word.
  Word* encode(const Cell& cell, Word* out) const;
  [[nodiscard]] int compare(const Cell& a, const Cell& b) const;

 private:
  [[nodiscard]] bool is_json_text(const Cell& cell) const {
    return is_text_ && cell.kind != Cell::Kind::text;
  }
  [[nodiscard]] const KeyType& type_of(const Cell& cell) const {
    return json_numbers_ && cell.kind == Cell::Kind::number ? *json_numbers_ : *type_;
  }
  Word* encode_json(const Cell& cell, Word* out) const;

  std::shared_ptr<const KeyType> type_;
  std::shared_ptr<const KeyType> json_numbers_;  // Set if the column has no stated type.
  std::string label_;
  bool is_text_;
  bool keeps_spaces_;
  bool descending_;
};

}  // namespace spillway
