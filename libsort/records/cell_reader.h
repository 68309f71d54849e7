// Finds the cells that a sort needs in a row of a table, or in a line of JSON.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "libsort/base/text.h"
#include "libsort/keys/cell_order.h"
#include "libsort/keys/row_check.h"

namespace spillway {

// Each thread has its own. What it gives is valid until its next call, and while the record is.
class CellReader {
 public:
  virtual ~CellReader() = default;

  // One cell for each of its columns. Slack follows `record`. Throws Error (bad_input) for a record
  // that is malformed.
  virtual std::span<const Cell> read(std::string_view record) = 0;
  // Whether the record holds nothing at all, as an empty line does.
  [[nodiscard]] virtual bool is_blank(std::string_view record) const = 0;
};

using CellReaderFactory = std::function<std::unique_ptr<CellReader>()>;

CellReaderFactory table_cell_readers(const Fields& fields, bool is_padded,
                                     std::vector<FieldRange> columns, RowCheck check);

// Its columns are paths, such as meta.ts and tags[0].
class JsonReader : public CellReader {
 public:
  static constexpr std::size_t kMostPaths = 64;
  static constexpr std::size_t kMostDepth = 1000;

  struct Member {
    std::string_view name;          // Without quotes and escapes.
    std::string_view written_name;  // Without its quotes.
    std::string_view value;         // As it is written.
  };

  // Without the dot that jq starts it with, or JSONPath's $.
  static std::string_view bare_path(std::string_view path) {
    if (!consume(path, "$.")) consume(path, ".");
    return path;
  }

  // Those of the object that a reader without paths was last given. Throws Error (bad_input) if it
  // was none.
  [[nodiscard]] virtual std::span<const Member> members() const = 0;
};

}  // namespace spillway
