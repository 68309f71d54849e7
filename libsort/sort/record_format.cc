#include "libsort/sort/record_format.h"

#include "libsort/records/table_layout.h"

namespace spillway {
namespace {

Order fixed_order(const RecordOptions& options) {
  Tail tail{.descending = options.ordering.global_letters.has('r')};
  if (options.key_bytes != 0 && options.key_bytes < options.record_bytes) {
    tail.extent = Tail::Extent::prefix;
    tail.prefix_bytes = options.key_bytes;
  }
  return {{}, tail};
}

}  // namespace

InputFormat initial_format(const RecordOptions& options) {
  return {{options.terminator, options.record_bytes}, options.header_records.value_or(0)};
}

bool needs_preview(const RecordOptions& options) {
  return options.is_table() || options.header_records.value_or(0) > 0;
}

Order settle_format(const RecordOptions& options, RecordReader* first, std::size_t inputs,
                    InputFormat& format) {
  const LineOrdering& ordering = options.ordering;
  if (first != nullptr && !first->preview().empty() && options.is_table()) {
    TableLayout layout = detect_table(
        *first,
        {options.csv, options.terminator, ordering.syntax.separator, options.header_records,
         options.table.columns, options.table.decimal_mark == DecimalMark::comma},
        ordering.locale);
    format = layout.format;
    Table& table = layout.table;
    table.has_no_other_rows = table.has_no_other_rows && inputs == 1;
    // An input that ends within its header has nothing to sort, and no names to look for.
    const bool lacks_names = table.names.empty() && table.rows.empty() && format.header_records > 0;
    if (!lacks_names) return compile(options.table, ordering, table);
  }
  return options.record_bytes != 0 ? fixed_order(options) : compile(ordering);
}

}  // namespace spillway
