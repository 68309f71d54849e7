// Makes one row of a left one and a right one: the left's cells, then the right's without the key.
#pragma once

#include "libsort/query/binding.h"
#include "libsort/query/record_options.h"
#include "libsort/records/cell_reader.h"
#include "libsort/records/printer.h"

namespace spillway {

// Each thread has its own. Slack follows the rows that it is given and the payloads that it makes.
class RowJoiner {
 public:
  virtual ~RowJoiner() = default;

  // What join() will need of a row. It is valid until the next call.
  virtual std::string_view payload_of(CellReader& reader, std::size_t row, bool /*is_right*/) {
    return reader.rows()[row];
  }
  // Takes two payloads, of which one may be missing.
  virtual void join(std::optional<std::string_view> left, std::optional<std::string_view> right,
                    Emit& emit) {
    emit(left ? *left : *right);
  }
  // Makes the left table that of its rows.
  virtual void describe(Table& /*table*/) {}

  // The row of names, unless the left input's header stays as it is.
  virtual std::optional<std::string> header() { return std::nullopt; }
};

// Borrows all.
std::unique_ptr<RowJoiner> make_row_joiner(const Side& left, const Side& right,
                                           const RecordOptions& options);

}  // namespace spillway
