#include "libsort/formats/jsonl/json_columns.h"

#include <charconv>

#include "libsort/base/errors.h"
#include "libsort/keys/cell_types.h"

namespace spillway {
namespace {

using Form = ColumnType::Form;

// Any decimal of so many characters comes back from a double.
constexpr std::size_t kSafeDoubleBytes = 15;

// So that equal values have one text, however their writer has laid them out.
std::string_view without_spacing(std::string_view json, std::string& room) {
  room.clear();
  bool is_in_string = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    if (is_in_string || !JsonReader::is_space(json[at])) room += json[at];
    is_in_string ^= json[at] == '"';
    if (json[at] == '\\') room += json[++at];
  }
  return room;
}

}  // namespace

JsonColumns::Reader::Reader(const JsonColumns& columns)
    : members(columns.make_reader_({})),
      paths(columns.paths_.empty() ? nullptr : columns.make_reader_(columns.paths_)),
      strings(columns.make_reader_({{"s"}})) {}

JsonColumns::JsonColumns(JsonReaderFactory make_reader, const std::vector<std::string>& paths)
    : make_reader_(make_reader) {
  for (const std::string& path : paths) {
    if (path.find_first_of(".[") == std::string::npos ||
        std::ranges::count(hidden_, path, &Column::name) > 0)
      continue;
    paths_.push_back({path});
    hidden_.push_back({path});
  }
}

void JsonColumns::Column::note(std::string_view value) {
  is_present = true;
  if (value == "null") return;
  const Form own = value[0] == '"'                      ? Form::string
                   : value[0] == '[' || value[0] == '{' ? Form::json
                   : value[0] == 't' || value[0] == 'f' ? Form::boolean
                                                        : Form::number;
  form = form.value_or(own) == own ? own : Form::json;
  if (form != Form::number) return;
  if (!is_digit(value.back())) {  // NaN or Infinity.
    has_fraction = true;
    return;
  }
  const bool has_exponent = value.find_first_of("eE") != value.npos;
  has_fraction |= has_exponent || value.find('.') != value.npos;
  if (!fits_doubles || (value.size() <= kSafeDoubleBytes && !has_exponent)) return;
  double near = 0;
  fits_doubles = std::from_chars(value.begin(), value.end(), near).ec == std::errc() &&
                 is_same_number(near, value, {DecimalMark::point});
}

std::optional<std::size_t> JsonColumns::find(std::string_view name, std::size_t likely) const {
  if (likely < members_.size() && members_[likely].name == name) return likely;
  const auto found = places_.find(name);
  return found == places_.end() ? std::nullopt : std::optional(found->second);
}

void JsonColumns::survey(Reader& reader, std::string_view line) {
  if (JsonReader::is_blank(line)) return;
  reader.members->read(line);
  std::size_t next = 0;
  for (const JsonReader::Member& member : reader.members->members()) {
    next = find(member.name, next).value_or(members_.size());
    if (next == kMostColumns) {
      throw Error(ErrorCode::limit,
                  "the lines have more than " + std::to_string(kMostColumns) +
                      " different members, which is too many for the columns of a table");
    }
    if (next == members_.size())
      places_.emplace(members_.emplace_back(Column{std::string(member.name)}).name, next);
    members_[next++].note(trim(member.value));
  }
  if (!reader.paths) return;
  const std::span<const Cell> cells = reader.paths->read(line);
  for (std::size_t path = 0; path < cells.size(); ++path) {
    if (!cells[path].is_absent) hidden_[path].note(trim(cells[path].json));
  }
}

void JsonColumns::take_survey(const Survey& survey) {
  members_ = survey.members;
  hidden_ = survey.hidden;
  for (const Column& member : members_) places_.emplace(member.name, places_.size());
  paths_.clear();
  for (const Column& column : hidden_) paths_.push_back({column.name});
}

std::pair<std::vector<std::string>, std::vector<ColumnType>> JsonColumns::settle() {
  for (std::size_t path = hidden_.size(); path-- > 0;) {
    if (hidden_[path].is_present && !places_.contains(hidden_[path].name)) continue;
    hidden_.erase(hidden_.begin() + static_cast<std::ptrdiff_t>(path));
    paths_.erase(paths_.begin() + static_cast<std::ptrdiff_t>(path));
  }
  std::vector<std::string> names;
  std::vector<ColumnType> types;
  for (const auto* const columns : {&members_, &hidden_}) {
    for (const Column& column : *columns) {
      using enum ColumnSpec::Type;
      const Form form = column.form.value_or(Form::string);
      names.push_back(column.name);
      types.push_back(ColumnType::typed(form, form != Form::number ? text
                                              : column.has_fraction && column.fits_doubles
                                                  ? floating
                                                  : number));
      types.back().is_hidden = columns == &hidden_;
    }
  }
  return {std::move(names), std::move(types)};
}

void JsonColumns::append_row(Reader& reader, std::string_view line, const Dialect& dialect,
                             std::string& out) const {
  std::vector<std::string_view>& values = reader.values;
  values.assign(members_.size(), {});
  reader.members->read(line);
  std::size_t next = 0;
  for (const JsonReader::Member& member : reader.members->members()) {
    const std::optional<std::size_t> place = find(member.name, next);
    if (!place) throw Error(ErrorCode::io, "the file has changed during the sort; retry");
    if (!values[*place].empty()) {
      throw Error(ErrorCode::bad_input,
                  "the member " + in_quotes(member.name) +
                      " comes twice, and a row has only one cell for it; remove one");
    }
    values[*place] = trim(member.value);
    next = *place + 1;
  }
  if (reader.paths) {
    for (const Cell& cell : reader.paths->read(line)) values.push_back(trim(cell.json));
  }
  for (std::size_t place = 0; place < values.size(); ++place) {
    if (place > 0) out += *dialect.separator;
    std::string_view value = values[place];
    if (value.empty() || value == "null") continue;
    const Column& column =
        place < members_.size() ? members_[place] : hidden_[place - members_.size()];
    if (column.form == Form::json) {
      value = without_spacing(value, reader.text);
    } else if (column.form == Form::string) {
      if (value.find('\\') == value.npos) {
        value = value.substr(1, value.size() - 2);
      } else {
        reader.text.reserve(value.size() + 6 + kSlackBytes);
        value = reader.strings->read(reader.text.assign("{\"s\":").append(value) += '}')[0].text;
      }
    }
    dialect.append_cell({.text = value, .is_empty_string = value.empty()}, out);
  }
}

}  // namespace spillway
