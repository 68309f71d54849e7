// pandas stores a RangeIndex as three numbers in a table's metadata, so its labels would stay in
// place while the rows move. To move with them, the labels have to become a column.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace spillway::columnar {

class RangeIndex {
 public:
  static constexpr std::string_view kMetadataKey = "pandas";

  // From the JSON under that key. Nothing if it describes no such index.
  static std::optional<RangeIndex> find(std::string_view json);

  // Whether it is what pandas gives a frame without an index: no name, and the rows' positions.
  [[nodiscard]] bool is_default() const { return name_ == "null" && start_ == 0 && step_ == 1; }
  // pandas ignores an index that has not one label for each row, as after a filter.
  [[nodiscard]] bool fits(std::int64_t rows) const;
  [[nodiscard]] std::int64_t label(std::int64_t row) const;
  // As JSON.
  [[nodiscard]] const std::string& name() const { return name_; }

  // A name for the column of labels, which is none of `taken`.
  [[nodiscard]] std::string column_name(std::span<const std::string> taken) const;
  // The JSON for a table whose labels are in that column, and for one that has none.
  [[nodiscard]] std::string json_with_column(const std::string& column) const;
  [[nodiscard]] std::string json_without_index() const { return before_ + after_; }

 private:
  std::string before_;  // The JSON around the description of the range.
  std::string after_;
  std::string name_;
  std::int64_t start_ = 0;
  std::int64_t stop_ = 0;
  std::int64_t step_ = 0;
};

}  // namespace spillway::columnar
