#include "libsort/query/checks/check_cells.h"

#include <xxhash.h>

#include "libsort/query/checks/bound_files.h"
#include "libsort/query/compile.h"
#include "libsort/query/operators/paired_cells.h"
#include "libsort/query/option_table.h"
#include "libsort/records/row_index.h"

namespace spillway {

std::array<RecordChecksum, 2> checksum_cells(InputList first, InputList second,
                                             const FileSortOptions& options) {
  FileSortOptions diff = options;
  for (const FileOption& row : file_options()) {
    if (!row.has(FileOption::for_joins) || row.group == "Files" || row.group == "Data sets")
      row.reset_in(diff);
  }
  for (const std::string& key : options.by) {
    if (const ColumnSpec spec = parse_column(key); !spec.date_format.empty())
      diff.columns.push_back(spec.column + ":date=" + spec.date_format);
  }
  diff.diff = true;
  diff.by = {"1:text"};  // Any will do, as no rows are paired.
  diff.limit.reset();
  std::vector<InputList> lists;
  lists.push_back(std::move(first));
  lists.push_back(std::move(second));
  const SortRequest request = compile_request(diff, settle_formats(diff, std::move(lists)));
  BoundFiles files(request.inputs, request.records, request.settings);
  files.bind();

  std::array<RecordChecksum, 2> checksums;
  const std::array sides = {&files.sides().back(), &files.sides().front()};
  for (const Side* const side : sides) {
    if (!side->table)
      throw Error(ErrorCode::bad_input, side->name + " is empty, and so has no columns to compare");
  }
  const PairedCells cells(*sides[0], *sides[1], request.records.ordering.locale);
  for (const std::size_t side : {0, 1}) {
    RowIndex index(sides[side]->table->dialect);
    PairedCells::Room room;
    const auto add_row = [&](std::string_view row) {
      if (sides[side]->table->is_empty_line(row)) return true;
      const std::span<const std::string_view> fields = index.split(row);
      std::uint64_t hash = 0;
      for (std::size_t pair = 0; pair < cells.pairs().size(); ++pair) {
        const std::string_view value = cells.value(side, pair, fields, room);
        hash = XXH3_64bits_withSeed(value.data(), value.size(), hash + 1);
      }
      room.arena.clear();
      checksums[side].add({reinterpret_cast<const char*>(&hash), sizeof hash}, {});
      return true;
    };
    files.read(
        [&](const Chunk& chunk, std::string_view /*path*/) {
          RecordScanner(sides[side]->format.framing).for_each(chunk.records, add_row);
          return true;
        },
        1 - side);
  }
  return checksums;
}

}  // namespace spillway
