// Reads JSON Lines. Its columns are paths, such as meta.ts and tags[0].
#pragma once

#include <string>

#include "libsort/base/text.h"
#include "libsort/records/cell_reader.h"

namespace spillway {

struct JsonPath {
  std::string text;
  bool orders_members = false;  // The text of an array or an object is then a NestedKey.
};

// Reads one line at a time. What it gives is valid until its next call, and while the line is.
class JsonReader {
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
  static bool is_space(char byte) {
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
  }
  static bool is_blank(std::string_view line) { return std::ranges::all_of(line, is_space); }

  virtual ~JsonReader() = default;

  // One cell for each of its paths. Slack follows `line`. Throws Error (bad_input) unless that is
  // blank or one whole value.
  virtual std::span<const Cell> read(std::string_view line) = 0;

  // Those of the object that a reader without paths was last given. Throws Error (bad_input) if it
  // was none.
  [[nodiscard]] virtual std::span<const Member> members() const = 0;
};

using JsonReaderFactory = std::unique_ptr<JsonReader> (*)(const std::vector<JsonPath>& paths);

CellReaderFactory json_readers(JsonReaderFactory make_reader, std::vector<JsonPath> paths,
                               const RecordFraming& framing);

}  // namespace spillway
