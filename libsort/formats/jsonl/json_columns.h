// JSON Lines as a table: each member of the lines' objects is a column.
//
// All lines are surveyed before any becomes a row, so a column's type holds all its values. One
// whose values are of several kinds, or are arrays or objects, has them as JSON.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "libsort/formats/jsonl/json_reader.h"
#include "libsort/keys/column_type.h"
#include "libsort/records/dialect.h"

namespace spillway {

class JsonColumns {
 public:
  static constexpr std::size_t kMostColumns = 10'000;

  struct Column {
    std::string name;
    std::optional<ColumnType::Form> form;  // Nothing while it has had only nulls.
    bool has_fraction = false;
    bool fits_doubles = true;
    bool is_present = false;

    void note(std::string_view value);
  };
  struct Survey {
    std::vector<Column> members;
    std::vector<Column> hidden;
  };

  // Each thread has its own.
  struct Reader {
    explicit Reader(const JsonColumns& columns);

    std::unique_ptr<JsonReader> members;
    std::unique_ptr<JsonReader> paths;  // Null if there are none.
    std::unique_ptr<JsonReader> strings;
    std::vector<std::string_view> values;  // By column, as they are written.
    std::string text;
  };

  // Those of `paths` that lead into a member get hidden columns, if any line has them.
  JsonColumns(JsonReaderFactory make_reader, const std::vector<std::string>& paths);

  // Slack follows a line. Both throw Error (bad_input) unless it is an object.
  void survey(Reader& reader, std::string_view line);
  // Or, in place of all lines, what another has found in them.
  [[nodiscard]] Survey surveyed() const { return {members_, hidden_}; }
  void take_survey(const Survey& survey);
  // After the last line: the names of the columns, and their types.
  std::pair<std::vector<std::string>, std::vector<ColumnType>> settle();
  // After that, and thread-safe. The line is not blank.
  void append_row(Reader& reader, std::string_view line, const Dialect& dialect,
                  std::string& out) const;

 private:
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name, std::size_t likely) const;

  const JsonReaderFactory make_reader_;
  std::vector<JsonPath> paths_;
  std::vector<Column> members_;
  std::vector<Column> hidden_;                              // By path.
  std::map<std::string, std::size_t, std::less<>> places_;  // Of the members.
};

}  // namespace spillway
