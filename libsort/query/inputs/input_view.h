// Shows inputs to a sort as other text than they store: Parquet or JSON Lines as a table, or rows
// with the columns of their paths. It stands where a codec does, so all that reads text works on
// it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <spillway/codec_stream.h>
#include "libsort/base/team.h"
#include "libsort/formats/csv/table.h"
#include "libsort/formats/jsonl/json_columns.h"
#include "libsort/records/input_format.h"
#include "libsort/records/input_part.h"

namespace spillway {

// The one in which typed formats are shown.
constexpr Dialect kCsvDialect{.separator = ',', .quoted = true};

struct InputView {
  // One input, for as long as it is read.
  struct Stored {
    std::size_t number = 0;  // Among those of its side.
    std::string_view path;
    std::function<std::unique_ptr<PieceSource>()> open;  // Its bytes, after any codec.
    PieceLayout layout;
    Team& team;
    const InputPart* part = nullptr;  // Null for all of it. `open` gives only that part.
  };
  struct RowGroup {
    std::uint64_t rows = 0;
    std::uint64_t bytes = 0;  // As text, roughly.
  };

  // If there is one, the text is only its rows, and these stand for what was around them.
  std::optional<Table> table;
  RecordFraming framing{.csv_separator = kCsvDialect.separator};
  std::string header;
  std::string footer;
  std::vector<std::size_t> key_fields;  // Rows that share these follow one another.

  bool is_binary = false;        // The inputs are not text, and have no codec.
  std::size_t memory_bytes = 0;  // For each input that is open.
  // Thread-safe. If it is empty, the stored bytes are the text.
  std::function<std::unique_ptr<ByteSource>(const Stored&)> open;
  // With that, one of these tells where an input can be cut.
  std::optional<InputFormat> stored_format;
  std::function<std::vector<RowGroup>(std::size_t number)> list_row_groups;
  std::optional<JsonColumns::Survey> survey;  // If the columns come from one.

  static InputView of(Table table) {
    const std::string header = std::string(table.names_text()) + '\n';
    return {.table = std::move(table), .header = header};
  }
};

// Text that is made a few rows at a time. A read falls short only at the end.
class MadeText : public ByteSource {
 public:
  std::size_t read(std::span<char> room) final {
    std::size_t size = 0;
    while (size < room.size() && (!unread_.empty() || !(unread_ = make()).empty())) {
      const std::size_t count = unread_.copy(room.data() + size, room.size() - size);
      unread_.remove_prefix(count);
      size += count;
    }
    return size;
  }
  [[nodiscard]] std::string_view name() const final { return name_; }

 protected:
  explicit MadeText(std::string name) : name_(std::move(name)) {}

  // Valid until the next call, and empty from the end on.
  virtual std::string_view make() = 0;

 private:
  const std::string name_;
  std::string_view unread_;
};

}  // namespace spillway
