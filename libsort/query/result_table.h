// What the rows of a result are, for whatever takes them as more than bytes: a later sort, a sink
// of partitions, or another format.
#pragma once

#include <memory>
#include <vector>

#include "libsort/formats/csv/table.h"
#include "libsort/keys/cell_values.h"
#include "libsort/records/record_scanner.h"

namespace spillway {

struct ResultTable {
  struct Key {
    std::size_t field = 0;
    bool descending = false;
  };

  std::optional<Table> table;  // Nothing for JSON Lines.
  RecordFraming framing;
  // By field. Null unless it has values, and no stored column says what they are.
  std::vector<std::shared_ptr<const Census>> censuses;
  std::vector<std::size_t> partition_fields;
  std::vector<std::size_t> key_fields;  // Rows that share these belong in one shard.
  std::vector<Key> order;       // The first keys, as far as they go by their columns' own types.
  bool has_input_rows = false;  // And no others.
};

}  // namespace spillway
