// What a sort needs of Parquet. A program that wants it links libsort/parquet and passes it in, so
// that others do not have to load Arrow's library.
#pragma once

#include <memory>

#include <spillway/sort_files.h>
#include "libsort/base/team.h"
#include "libsort/query/inputs/input_list.h"
#include "libsort/query/inputs/input_view.h"
#include "libsort/query/result_table.h"
#include "libsort/query/sinks/output_files.h"

namespace spillway {

struct SortRequest;

// Takes the rows of a table as text, and stores their values.
class TableSink {
 public:
  virtual ~TableSink() = default;

  // For member 0 of the team. The shares of all rows add up to 1, if shards of a number need that.
  virtual void add(std::string_view row, double share) = 0;
  // Ends the last file, and returns the bytes of all.
  virtual std::uint64_t finish() = 0;
};

struct ParquetPart {
  // It keeps what it needs of the arguments.
  std::shared_ptr<const InputView> (*open_view)(const FileSortOptions& options,
                                                const InputList& inputs);
  // Borrows all. It keeps within the request's sink_bytes.
  std::unique_ptr<TableSink> (*make_sink)(const SortRequest& request, const ResultTable& result,
                                          OutputFiles& files, Team& team);
  // Describes the files, and decodes all their pages.
  void (*inspect)(const std::vector<std::string>& paths, ByteSink& report);
};

// A sort needs a part that this program lacks. No input has been consumed, so a program that has
// the part can start afresh.
class MissingPart : public Error {
 public:
  enum class Part { parsers, parquet };

  MissingPart(Part its_part, const std::string& message)
      : Error(ErrorCode::invalid_argument, message), part(its_part) {}

  Part part;
};

}  // namespace spillway
