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

Order settle_format(const RecordOptions& options, RecordReader* first, InputFormat& format) {
  const std::string_view start = first != nullptr ? first->preview() : std::string_view();
  LineOrdering ordering = options.ordering;
  if (options.is_table() && !start.empty()) {
    const TableLayout layout =
        detect_table(start, first->input_name(),
                     {options.csv, options.terminator, ordering.syntax.separator,
                      options.header_records, options.table.columns},
                     ordering.locale);
    format = layout.format;
    ordering.syntax = layout.syntax;
    // An input that ends within its header has nothing to sort, and no names to look for.
    if (!options.table.columns.empty() && (format.header_records == 0 || !layout.names.empty())) {
      return compile(options.table, layout.names, layout.syntax, ordering.locale);
    }
  }
  return options.record_bytes != 0 ? fixed_order(options) : compile(ordering);
}

}  // namespace spillway
