// Turns the cells of one column of a table, or of one path in JSON, into keys.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "libsort/keys/cell_types.h"
#include "libsort/keys/order.h"

namespace spillway {

struct CellRules {
  LocalePointer locale;
  std::string label;         // Starts the messages of errors.
  bool keeps_spaces = true;  // Around a text.
  SharedCurrency currency;
  std::shared_ptr<const std::vector<std::string>> levels;  // If it is an enum.
};

// The bytes of the keys are their order, except that a locale with rules of collation has to
// compare the texts themselves. Cells without a value go last, in either direction. Thread-safe.
class CellOrder {
 public:
  // Starts the key of a cell without a value, and no other.
  static constexpr char kMissing = '\xff';

  CellOrder(const ColumnSpec& spec, const Spelling& spelling, CellRules rules);

  [[nodiscard]] bool is_collated() const { return is_collated_; }
  [[nodiscard]] bool lacks_value(const Cell& cell) const {
    return is_json_text(cell)
               ? cell.kind == Cell::Kind::null
               : value(cell).empty() && !(cell.is_empty_string && is_text_ && !is_collated_);
  }

  // What each of the next two writes at most, besides the slack.
  [[nodiscard]] std::size_t most_bytes(std::size_t text_bytes) const {
    return type_->growth() * text_bytes + CellType::kMostExtraBytes;
  }
  // Both write for cells[i] at ends[i], and move that on. If it is collated, the first leaves out
  // the texts, and the second writes only those, for make_collating_column().
  void put_keys(std::span<const Cell> cells, std::span<char*> ends) const;
  void put_texts(std::span<const Cell> cells, std::span<char*> ends) const;
  [[nodiscard]] std::unique_ptr<Column> make_collating_column() const;

  // For rare use.
  [[nodiscard]] std::string key_of(const Cell& cell) const;

 private:
  [[nodiscard]] bool is_json_text(const Cell& cell) const {
    return is_text_ && cell.kind != Cell::Kind::text;
  }
  // The text that counts.
  [[nodiscard]] std::string_view value(const Cell& cell) const;
  [[nodiscard]] bool is_for_collation(const Cell& cell) const {
    return is_collated_ &&
           (has_type_ || cell.kind == Cell::Kind::text || cell.kind == Cell::Kind::string);
  }
  char* put_value(const Cell& cell, char* out) const;

  CellRules rules_;
  std::shared_ptr<const CellType> type_;
  std::shared_ptr<const CellType> json_numbers_;  // If they are not read as the type reads strings.
  bool is_text_;
  bool is_float_;
  bool has_type_;
  bool is_collated_;
  bool descending_;
};

// Builds the text of a Cell that is an array or an object, from the values within it in turn. The
// name of a member is a string before its value. Strings are ordered by their bytes here.
class NestedKey {
 public:
  // An array or an object opens with its own cell.
  void add(const Cell& cell);
  void close() { bytes_ += '\x01'; }
  [[nodiscard]] std::string& bytes() { return bytes_; }

 private:
  std::unique_ptr<CellType> numbers_ = make_number_type({DecimalMark::point});
  std::string bytes_;
};

}  // namespace spillway
