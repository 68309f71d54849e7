#include "libsort/operators/row_joiner.h"

#include "libsort/base/text.h"

namespace spillway {
namespace {

// For rows that are all key, and where one input is empty.
class EitherRow final : public RowJoiner {
 public:
  std::string_view join(std::optional<std::string_view> left,
                        std::optional<std::string_view> right) override {
    return left ? *left : *right;
  }
};

// The result has the separator, the quoting and the line ends of the left table.
class TableJoiner final : public RowJoiner {
 public:
  TableJoiner(const InputLayout& left, const InputLayout& right, const LocalePointer& locale)
      : left_(left),
        right_(right),
        left_fields_(left.table->syntax, locale),
        right_fields_(right.table->syntax, locale),
        output_(left.table->output_syntax(), locale),
        separator_(output_.syntax().separator.value_or(' ')),
        is_alike_(output_.syntax() == right.table->syntax && !right.table->is_padded),
        is_right_key_(right.table->width()) {
    for (const TableColumn& column : right.columns) {
      is_right_key_.resize(std::max(is_right_key_.size(), column.fields.last + 1));
      for (std::size_t field = column.fields.first; field <= column.fields.last; ++field) {
        is_right_key_[field] = 1;
      }
    }
  }

  std::string_view join(std::optional<std::string_view> left,
                        std::optional<std::string_view> right) override {
    row_.clear();
    left ? left_fields_.append_in_width(*left, left_.table->width(), output_, row_)
         : append_keys_of(*right);
    append_rest_of(right);
    if (left_.table->ends_in_crlf) row_ += '\r';
    return row_;
  }

 private:
  void append_cell(std::string_view right_cell) {
    output_.append_field(right_.table->is_padded ? trim(right_cell) : right_cell, row_);
  }

  // A left row that has only the keys of `right`.
  void append_keys_of(std::string_view right) {
    const std::size_t width = left_.table->width();
    for (std::size_t field = 0; field < width; ++field) {
      if (field > 0) row_ += separator_;
      for (std::size_t key = 0; key < left_.columns.size(); ++key) {
        const FieldRange place = left_.columns[key].fields;
        if (field < place.first || field > place.last) continue;
        const std::size_t from = right_.columns[key].fields.first + field - place.first;
        append_cell(right_fields_.cell(right, from, scratch_));
        break;
      }
    }
  }

  // Where blanks separate, a row has as many cells as it has, and an empty one cannot be written.
  void append_rest_of(std::optional<std::string_view> right) {
    const bool is_ragged = !right_fields_.syntax().separator;
    const bool fills = left_fields_.syntax().separator.has_value();
    std::size_t field = 0;
    if (right) {
      for (Fields::Cursor cursor(right_fields_, *right); const auto text = cursor.next(); ++field) {
        if (field < is_right_key_.size() ? is_right_key_[field] != 0 : !is_ragged) continue;
        row_ += separator_;
        if (is_alike_ && !is_ragged) {
          row_ += *text;
        } else {
          append_cell(right_fields_.value_of(*text, scratch_));
        }
      }
    }
    for (; fills && field < is_right_key_.size(); ++field) {
      if (is_right_key_[field] == 0) row_ += separator_;
    }
  }

  const InputLayout& left_;
  const InputLayout& right_;
  const Fields left_fields_;
  const Fields right_fields_;
  const Fields output_;
  const char separator_;
  const bool is_alike_;
  std::vector<char> is_right_key_;  // By field.
  Scratch scratch_;
  std::string row_;
};

// A right member is dropped if it is a key, and gets "_2" if the left has its name too.
class JsonJoiner final : public RowJoiner {
 public:
  explicit JsonJoiner(const RecordOptions& options)
      : keys_(options.table.columns), left_(options.json({})), right_(options.json({})) {}

  std::string_view join(std::optional<std::string_view> left,
                        std::optional<std::string_view> right) override {
    if (!left || !right) return left ? *left : *right;
    left_->read(*left);
    const std::span<const JsonReader::Member> taken = left_->members();
    if (*right != last_right_) right_->read(last_right_ = *right);
    const std::string_view object = trim(*left);
    row_ = object.substr(0, object.size() - 1);
    for (const auto& [name, value] : right_->members()) {
      if (is_key(name)) continue;
      name_ = name;
      while (has(taken, name_) || (name_ != name && has(right_->members(), name_))) name_ += "_2";
      row_.append(",\"").append(name_).append("\":") += value;
    }
    return row_.append("}").append(object.end(), left->end());
  }

 private:
  static bool has(std::span<const JsonReader::Member> members, std::string_view name) {
    return std::ranges::find(members, name, &JsonReader::Member::name) != members.end();
  }

  [[nodiscard]] bool is_key(std::string_view name) const {
    return std::ranges::any_of(
        keys_, [&](const ColumnSpec& key) { return JsonReader::bare_path(key.column) == name; });
  }

  const std::vector<ColumnSpec>& keys_;
  const std::unique_ptr<JsonReader> left_;
  const std::unique_ptr<JsonReader> right_;
  std::string last_right_;
  std::string name_;
  std::string row_;
};

}  // namespace

std::unique_ptr<RowJoiner> make_row_joiner(const InputLayout& left, const InputLayout& right,
                                           const RecordOptions& options) {
  if (left.table && right.table)
    return std::make_unique<TableJoiner>(left, right, options.ordering.locale);
  if (options.json != nullptr && options.has_columns())
    return std::make_unique<JsonJoiner>(options);
  return std::make_unique<EitherRow>();
}

}  // namespace spillway
