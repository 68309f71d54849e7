#include "libsort/query/operators/row_joiner.h"

#include <memory_resource>
#include <set>

#include "libsort/base/text.h"

namespace spillway {
namespace {

// For rows that are all key, and where one input is empty.
class EitherRow final : public RowJoiner {
 public:
  void join(std::optional<std::string_view> left, std::optional<std::string_view> right,
            const Emit& emit) override {
    emit(left ? *left : *right);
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

  void join(std::optional<std::string_view> left, std::optional<std::string_view> right,
            const Emit& emit) override {
    row_.clear();
    row_.reserve(left.value_or("").size() + right.value_or("").size() + kKiB);
    left ? left_fields_.append_in_width(*left, left_.table->width(), output_, row_)
         : append_keys_of(*right);
    append_rest_of(right);
    if (left_.table->ends_in_crlf) row_ += '\r';
    emit(row_);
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

  void join(std::optional<std::string_view> left, std::optional<std::string_view> right,
            const Emit& emit) override {
    if (!left || !right) return emit(left ? *left : *right);
    left_->read(*left);
    read_right(*right);
    sort_names(*left_, left_names_);
    new_names_.clear();
    const std::string_view object = trim(*left);
    row_.clear();
    emit.append(object.substr(0, object.size() - 1), row_);
    for (const JsonReader::Member& member : right_->members()) {
      if (is_key(member.name)) continue;
      row_.append(",\"").append(member.written_name);
      if (std::ranges::binary_search(left_names_, member.name)) append_suffix(member.name);
      row_ += "\":";
      emit.append(member.value, row_);
    }
    emit(row_.append("}").append(object.end(), left->end()));
  }

 private:
  static void sort_names(const JsonReader& reader, std::vector<std::string_view>& names) {
    names.clear();
    for (const JsonReader::Member& member : reader.members()) names.push_back(member.name);
    std::ranges::sort(names);
  }

  // Many left rows often meet the same right one. A long one is not worth a copy.
  void read_right(std::string_view row) {
    constexpr std::size_t kMostCopiedBytes = 64 * kKiB;
    if (row == last_right_) return;
    last_right_.clear();
    if (row.size() <= kMostCopiedBytes) {
      last_right_.reserve(row.size() + kSlackBytes);
      row = last_right_ = row;
    }
    right_->read(row);
    sort_names(*right_, right_names_);
  }

  void append_suffix(std::string_view name) {
    name_ = name;
    do {
      name_ += "_2";
      row_ += "_2";
    } while (std::ranges::binary_search(left_names_, name_) ||
             std::ranges::binary_search(right_names_, name_) || !new_names_.emplace(name_).second);
  }

  [[nodiscard]] bool is_key(std::string_view name) const {
    return std::ranges::any_of(
        keys_, [&](const ColumnSpec& key) { return JsonReader::bare_path(key.column) == name; });
  }

  const std::vector<ColumnSpec>& keys_;
  const std::unique_ptr<JsonReader> left_;
  const std::unique_ptr<JsonReader> right_;
  std::string last_right_;
  std::vector<std::string_view> left_names_;  // Both are sorted.
  std::vector<std::string_view> right_names_;
  std::pmr::unsynchronized_pool_resource pool_;
  std::pmr::set<std::pmr::string> new_names_{&pool_};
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
