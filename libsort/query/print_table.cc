#include "libsort/query/print_table.h"

#include "libsort/query/checks/bound_files.h"
#include "libsort/query/compile.h"
#include "libsort/query/sinks/text_conversion.h"

namespace spillway {

void print_table(const FileSortOptions& options, ByteSink& output) {
  const SortRequest request = compile_request(options);
  BoundFiles files(request.inputs, request.records, request.settings);
  const Side& side = files.bind();
  if (!side.table) {
    return files.read([&](const Chunk& chunk, std::string_view /*path*/) {
      output.write(chunk.records);
      return true;
    });
  }
  Table table = *side.table;
  table.types = side.column_types();
  RowConverter converter(table, request.records.converts_to.value(),
                         request.records.ordering.locale);
  output.write(converter.header());
  files.read([&](const Chunk& chunk, std::string_view /*path*/) {
    RecordScanner(side.format.framing).for_each(chunk.records, [&](std::string_view row) {
      if (table.is_empty_line(row)) return true;
      output.write(converter.convert(row));
      output.write("\n");
      return true;
    });
    return true;
  });
}

}  // namespace spillway
