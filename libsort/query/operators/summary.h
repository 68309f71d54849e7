// One row for each group, with its count and its sums.
//
//   stored keys | the group's cells, as they will be written | count | an Amount for each sum
//
// The mapper adds up the rows of a chunk in a hash table, so a table with few groups is hardly
// sorted at all. The combiner adds up the rest.
#pragma once

#include "libsort/engine/merge/combiner.h"
#include "libsort/query/operators/row_writer.h"
#include "libsort/records/printer.h"

namespace spillway {

class Summary {
 public:
  // `layout` has a reader.
  Summary(const InputLayout& layout, const RecordOptions& options);

  [[nodiscard]] Order order() const;
  [[nodiscard]] std::size_t trailer_bytes() const {
    return kCountBytes + layout_.sums.size() * sizeof(Amount);
  }
  [[nodiscard]] std::optional<std::string> header() const { return writer_.header(); }

  // These borrow the summary.
  [[nodiscard]] MapperFactory mappers() const;
  [[nodiscard]] std::unique_ptr<Combiner> combiner() const;
  [[nodiscard]] PrinterFactory printers() const;

 private:
  class Mapper;
  class Adding;

  const InputLayout& layout_;
  const bool shows_count_;
  const RowWriter writer_;
};

}  // namespace spillway
