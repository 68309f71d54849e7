#include "libsort/formats/jsonl/json_reader.h"

#include "libsort/base/arena.h"

namespace spillway {
namespace {

class JsonLinesReader final : public CellReader {
 public:
  JsonLinesReader(std::unique_ptr<JsonReader> reader, std::size_t paths,
                  const RecordFraming& framing)
      : CellReader(paths), reader_(std::move(reader)), framing_(framing), batch_(paths) {}

  Extent read(std::string_view records, std::size_t most) override {
    arena_.clear();
    const Extent extent = find_rows(records, most, framing_);
    for (std::size_t path = 0; path < batch_.size(); ++path) batch_[path] = cells_of(path);
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const std::string_view line = rows_[row];
      const auto lasting = [&](std::string_view text) {
        const bool is_in_line = std::less_equal()(line.begin(), text.begin()) &&
                                std::less_equal()(text.end(), line.end());
        return is_in_line || text.empty() ? text : arena_.copy(text);
      };
      const std::span<const Cell> cells = reader_->read(line);
      for (std::size_t path = 0; path < cells.size(); ++path) {
        const Cell& cell = cells[path];
        batch_[path][row] = {cell.text.empty() ? line.substr(0, 0) : lasting(cell.text), cell.kind,
                             cell.is_absent, false,
                             cell.is_absent ? cell.json : lasting(cell.json)};
      }
    }
    return extent;
  }

  bool is_blank(std::size_t row) override { return JsonReader::is_blank(rows_[row]); }

 private:
  const std::unique_ptr<JsonReader> reader_;
  const RecordFraming framing_;
  std::vector<std::span<Cell>> batch_;
  Arena arena_;
};

}  // namespace

CellReaderFactory json_readers(JsonReaderFactory make_reader, std::vector<JsonPath> paths,
                               const RecordFraming& framing) {
  return [make_reader, paths = std::move(paths), framing] {
    return std::make_unique<JsonLinesReader>(make_reader(paths), paths.size(), framing);
  };
}

}  // namespace spillway
