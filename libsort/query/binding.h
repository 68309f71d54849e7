// What the options mean for the inputs at hand. It is plain data, and nothing after the binder
// guesses.
#pragma once

#include "libsort/formats/csv/table_columns.h"
#include "libsort/formats/csv/table_reader.h"
#include "libsort/keys/cell_order.h"
#include "libsort/keys/hilbert.h"
#include "libsort/keys/spelling.h"
#include "libsort/query/record_options.h"
#include "libsort/records/input_format.h"

namespace spillway {

struct BoundColumn {
  ColumnSpec spec;
  TableColumn place;  // For JSON, its name is its path.
  Spelling spelling;
  ColumnType own;  // What the table itself says of it.
  Aggregate function = Aggregate::sum;

  // Whether the table's own type is the one to read it by, so that its spelling is known.
  [[nodiscard]] bool is_settled() const {
    return own.type == spec.type && (own.is_typed() || own.has_values());
  }
};

// Inputs that share a layout and a header. A join has two sides, the right one first.
struct Side {
  std::string name;  // Of its first input.
  InputFormat format;
  bool has_records = false;
  std::vector<BoundColumn> keys;
  std::vector<BoundColumn> aggregates;
  // For a conversion or a diff: each column that is more than text. A reader gives these last.
  std::vector<BoundColumn> typed;

  std::optional<Table> table;
  RowRules row_rules;
  bool refuses_totals = false;  // In a last line, as no --footer has said what it is.
  std::string first_row;        // If it has only words where its keys should have numbers or dates.

  std::uint64_t seen_paths = 0;          // A bit for each column of JSON that the first lines have.
  std::vector<std::string> first_names;  // Of the members of the first line of JSON.

  [[nodiscard]] CellRules cell_rules(const BoundColumn& key, const LocalePointer& locale,
                                     const SharedCurrency& currency = {}) const;
  // Of a table's columns, with what the options have added to them.
  [[nodiscard]] std::vector<ColumnType> column_types() const;
};

// All that a process has settled before it sorts, for others that sort parts of its inputs.
struct Binding {
  // What lies above the records of a side's first input.
  struct Top {
    std::string comments;
    std::string rows;
    std::optional<std::string> origin;
  };

  std::vector<Side> sides;  // The functions in their formats may be missing.
  std::vector<Top> tops;
  std::vector<HilbertOrder::Column> curve;
};

// As --debug says it, a sentence at a time.
std::vector<std::string> describe(const Side& side);

}  // namespace spillway
