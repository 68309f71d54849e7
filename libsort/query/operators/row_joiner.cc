#include "libsort/query/operators/row_joiner.h"

#include <memory_resource>
#include <set>

#include "libsort/query/operators/key_parts.h"
#include "libsort/query/operators/row_writer.h"

namespace spillway {
namespace {

// The result has the separator, the quoting and the line ends of the left table. Where blanks part
// its cells, it takes the right one's separator instead, since those cells may hold blanks.
//
// Rows are put in their final form as they are read. The payload of a left row is its cells. That
// of a right one is its cells without the key, each after a separator. In a full join, that follows
// its own size, and precedes a left row that has only the key.
class TableJoiner final : public RowJoiner {
 public:
  TableJoiner(const Side& left, const Side& right, bool is_full)
      : left_(left),
        right_(right),
        left_table_(*left.table),
        right_table_(*right.table),
        is_full_(is_full),
        output_(left_table_.output_dialect()),
        left_width_(left_table_.width()),
        is_right_key_(right_table_.width()),
        line_end_(left_table_.ends_in_crlf ? "\r" : "") {
    if (!output_.separator && right_table_.has_several_columns)
      output_.separator = right_table_.dialect.separator;
    is_alike_ = output_ == right_table_.dialect && output_.separator && !right_table_.is_padded;
    for (const BoundColumn& key : right.keys) {
      const FieldRange fields = key.place.fields;
      is_right_key_.resize(std::max(is_right_key_.size(), fields.last + 1));
      std::fill_n(&is_right_key_[fields.first], fields.last + 1 - fields.first, 1);
    }
    append_rest({}, no_right_);
  }

  std::string_view payload_of(CellReader& reader, std::size_t row, bool is_right) override {
    if (!is_right && reader.field_count(row) == left_width_ &&
        output_.separator == left_table_.dialect.separator)
      return without_return(reader.rows()[row]);
    text_.clear();
    const std::span<const std::string_view> fields = reader.fields(row);
    if (!is_right) {
      append_in_width(fields, left_table_, output_, text_);
    } else if (!is_full_) {
      append_rest(fields, text_);
    } else {
      text_.resize(sizeof(std::uint32_t));
      append_rest(fields, text_);
      store(text_.data(), static_cast<std::uint32_t>(text_.size() - sizeof(std::uint32_t)));
      append_keys(fields, text_);
    }
    arena_.clear();
    if (text_.capacity() < text_.size() + kSlackBytes)
      text_.reserve(2 * text_.size() + kSlackBytes);
    return text_;
  }

  void join(std::optional<std::string_view> left, std::optional<std::string_view> right,
            Emit& emit) override {
    std::string_view keys = right.value_or("");
    const std::string_view rest = !right ? no_right_ : is_full_ ? take_sized(keys) : *right;
    emit(std::array{left.value_or(keys), rest, line_end_});
  }

  void describe(Table& table) override {
    std::vector<ColumnType> types = table.types;
    const std::vector<ColumnType> right_types = right_.column_types();
    for (std::size_t key = 0; is_full_ && key < left_.keys.size(); ++key) {
      const std::size_t field = left_.keys[key].place.fields.first;
      if (field < types.size())
        types[field] =
            common_type(types[field], right_types.at(right_.keys[key].place.fields.first));
    }
    for (std::size_t field = 0; field < right_types.size(); ++field) {
      if (is_right_key_[field] == 0) types.push_back(right_types[field]);
    }
    std::optional<std::string> names = header();
    if (names) names->reserve(names->size() + kSlackBytes);
    table = Table::made(output_, names ? output_.cells(*names) : std::vector<std::string>(),
                        std::move(types));
  }

  // A right name that the left table has too gets a suffix.
  std::optional<std::string> header() override {
    if (left_table_.names.empty() || right_table_.names.empty()) return std::nullopt;
    std::string row;
    append_in_width(left_table_.dialect.fields(left_table_.names_text()), left_table_, output_,
                    row);
    std::vector<std::string_view> fields = right_table_.dialect.fields(right_table_.names_text());
    std::vector<std::string> taken;
    for (const Table* const table : {&left_table_, &right_table_}) {
      for (const std::string& name : table->names) taken.emplace_back(trim(name));
    }
    const std::set<std::string> left_names(taken.begin(),
                                           taken.begin() + std::ssize(left_table_.names));
    for (std::size_t field = 0; field < std::min(fields.size(), is_right_key_.size()); ++field) {
      const std::string name(trim(right_table_.dialect.value_of(fields[field], arena_)));
      if (is_right_key_[field] != 0 || name.empty() || !left_names.contains(name)) continue;
      std::string renamed;
      right_table_.dialect.append_field(taken.emplace_back(unused_name(name, taken)), renamed);
      fields[field] = arena_.copy(renamed);
    }
    append_rest(fields, row);
    return row.append(line_end_);
  }

 private:
  void append_cell(std::string_view right_field, std::string& row) {
    output_.append_cell(right_table_.cell_of(right_field, arena_), row);
  }

  // A left row that has only the keys of a right one.
  void append_keys(std::span<const std::string_view> fields, std::string& row) {
    for (std::size_t field = 0; field < left_width_; ++field) {
      if (field > 0) row += output_.separator.value_or(' ');
      for (std::size_t key = 0; key < left_.keys.size(); ++key) {
        const FieldRange place = left_.keys[key].place.fields;
        if (field < place.first || field > place.last) continue;
        const std::size_t from = right_.keys[key].place.fields.first + field - place.first;
        if (from < fields.size()) append_cell(fields[from], row);
        break;
      }
    }
  }

  // Where blanks separate, a row has as many cells as it has, and an empty one cannot be written.
  void append_rest(std::span<const std::string_view> fields, std::string& row) {
    const std::size_t width = is_right_key_.size();
    const std::size_t written =
        right_table_.dialect.separator ? std::min(fields.size(), width) : fields.size();
    for (std::size_t field = 0; field < std::max(written, output_.separator ? width : 0); ++field) {
      if (field < width && is_right_key_[field] != 0) continue;
      row += output_.separator.value_or(' ');
      if (field >= written) continue;
      is_alike_ ? void(row += fields[field]) : append_cell(fields[field], row);
    }
  }

  const Side& left_;
  const Side& right_;
  const Table& left_table_;
  const Table& right_table_;
  const bool is_full_;
  Dialect output_;
  bool is_alike_ = false;
  const std::size_t left_width_;
  std::vector<char> is_right_key_;  // By field.
  const std::string_view line_end_;
  std::string no_right_;
  Arena arena_;
  std::string text_;
};

// A right member is dropped if it is a key, and gets "_2" if the left has its name too.
class JsonJoiner final : public RowJoiner {
 public:
  explicit JsonJoiner(const RecordOptions& options)
      : keys_(options.for_right_side().table.columns),
        left_(options.json({})),
        right_(options.json({})) {}

  void join(std::optional<std::string_view> left, std::optional<std::string_view> right,
            Emit& emit) override {
    if (!left || !right) return emit(left ? *left : *right);
    left_->read(*left);
    read_right(*right);
    sort_names(*left_, left_names_);
    new_names_.clear();
    const std::string_view object = trim(*left);
    parts_ = {object.substr(0, object.size() - 1)};
    for (const JsonReader::Member& member : right_->members()) {
      if (is_key(member.name)) continue;
      parts_.insert(parts_.end(), {",\"", member.written_name});
      if (std::ranges::binary_search(left_names_, member.name)) append_suffix(member.name);
      parts_.insert(parts_.end(), {"\":", member.value});
    }
    parts_.emplace_back(object.end() - 1, left->end());
    emit(parts_);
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
      parts_.emplace_back("_2");
    } while (std::ranges::binary_search(left_names_, name_) ||
             std::ranges::binary_search(right_names_, name_) || !new_names_.emplace(name_).second);
  }

  [[nodiscard]] bool is_key(std::string_view name) const {
    return std::ranges::any_of(
        keys_, [&](const ColumnSpec& key) { return JsonReader::bare_path(key.column) == name; });
  }

  const std::vector<ColumnSpec> keys_;  // Of the right input.
  const std::unique_ptr<JsonReader> left_;
  const std::unique_ptr<JsonReader> right_;
  std::string last_right_;
  std::vector<std::string_view> left_names_;  // Both are sorted.
  std::vector<std::string_view> right_names_;
  std::pmr::unsynchronized_pool_resource pool_;
  std::pmr::set<std::pmr::string> new_names_{&pool_};
  std::string name_;
  std::vector<std::string_view> parts_;
};

}  // namespace

// Rows that are all key, rows that are only filtered, and those that meet an empty input stay as
// they are.
std::unique_ptr<RowJoiner> make_row_joiner(const Side& left, const Side& right,
                                           const RecordOptions& options) {
  if (only_filters(*options.result.join) || options.is_diff()) return std::make_unique<RowJoiner>();
  if (left.table && right.table)
    return std::make_unique<TableJoiner>(left, right, options.result.join == JoinType::full);
  if (options.json != nullptr && options.has_columns())
    return std::make_unique<JsonJoiner>(options);
  return std::make_unique<RowJoiner>();
}

}  // namespace spillway
