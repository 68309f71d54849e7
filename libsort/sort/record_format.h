// How the records of a sort's input are laid out and ordered.
#pragma once

#include <spillway/codec.h>

#include "libsort/keys/line_order.h"
#include "libsort/keys/table_order.h"
#include "libsort/records/record_reader.h"

namespace spillway {

struct RecordOptions {
  char terminator = '\n';
  std::size_t record_bytes = 0;  // If not 0, records have this size and no terminator.
  std::size_t key_bytes = 0;     // Of such a record; 0 for all of it.
  bool csv = false;
  std::optional<std::size_t> header_records;

  LineOrdering ordering;
  TableOrdering table;  // If it has columns, they stand in for the keys of `ordering`.
  bool unique = false;

  const Codec* codec = nullptr;     // Of every input.
  bool codec_by_extension = false;  // Otherwise. A signature then counts too, and comes first.

  [[nodiscard]] bool is_table() const { return csv || !table.columns.empty(); }
};

// What `options` say before any input is read.
InputFormat initial_format(const RecordOptions& options);

// True if the format depends on the first rows of the input.
bool needs_preview(const RecordOptions& options);

// Completes `format`, which `first` borrows, from the first rows that `first` reads, and returns
// the order. `first` may be null unless needs_preview(). `inputs` counts the files.
Order settle_format(const RecordOptions& options, RecordReader* first, std::size_t inputs,
                    InputFormat& format);

}  // namespace spillway
