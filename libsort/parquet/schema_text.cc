#include "libsort/parquet/schema_text.h"

#include <charconv>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/parquet/arrow_calls.h"
#include "libsort/query/inputs/input_view.h"
#include "libsort/query/operators/row_writer.h"

namespace spillway::parquet_files {
namespace {

using Field = parquet::arrow::SchemaField;

bool is_list(const Field& field) {
  return !field.is_leaf() && field.field->type()->id() != arrow::Type::STRUCT;
}

// A map whose keys are single values.
bool is_object(const Field& field) {
  return field.field->type()->id() == arrow::Type::MAP && field.children[0].children[0].is_leaf();
}

// The least level at which it is not null. That of a list counts its first element too.
std::int16_t present_level(const Field& field) {
  return static_cast<std::int16_t>(field.level_info.def_level - (is_list(field) ? 1 : 0));
}

int first_leaf_of(const Field& field) {
  return field.is_leaf() ? field.column_index : first_leaf_of(field.children.at(0));
}

template <typename Visit>
void for_each_leaf(const Field& field, const Visit& visit) {
  if (field.is_leaf()) visit(field.column_index);
  for (const Field& child : field.children) for_each_leaf(child, visit);
}

Error misfit(std::string_view text, const Field& field) {
  return {ErrorCode::bad_input,
          "column " + in_quotes(field.field->name()) + ": " + in_quotes(text) +
              " is no value of the type " + field.field->type()->ToString() +
              "; write the result as text, or add --column with the type text"};
}

}  // namespace

// Each leaf's reader stands at the first entry of the value that is printed.
class SchemaText::JsonPrinter {
 public:
  JsonPrinter(std::span<const ValueText> values, std::span<std::optional<EntryReader>> readers)
      : values_(values), readers_(readers) {}

  void print(const Field& field, std::string& out) {
    const EntryReader& first = reader(first_leaf_of(field));
    const std::int16_t level = first.entry().definition;
    if (level < field.level_info.def_level) {
      out += level < present_level(field) ? "null" : is_object(field) ? "{}" : "[]";
      for_each_leaf(field, [&](int leaf) { reader(leaf).advance(); });
    } else if (field.is_leaf()) {
      print_value(field.column_index, false, out);
    } else if (!is_list(field)) {
      for (const Field& child : field.children) {
        append_json_string(child.field->name(), out += &child == field.children.data() ? '{' : ',');
        print(child, out += ':');
      }
      out += '}';
    } else {
      const Field& element = field.children[0];
      char before = is_object(field) ? '{' : '[';
      do {
        out += std::exchange(before, ',');
        if (is_object(field)) print_value(element.children[0].column_index, true, out);
        is_object(field) ? print(element.children[1], out += ':') : print(element, out);
      } while (first.has_entry() && first.entry().repetition == field.level_info.rep_level);
      out += is_object(field) ? '}' : ']';
    }
  }

 private:
  EntryReader& reader(int leaf) { return readers_[leaf].value(); }

  void print_value(int leaf, bool is_name, std::string& out) {
    if (!reader(leaf).has_entry() || !reader(leaf).has_value())
      throw parquet::ParquetException("the leaves of a nested column do not agree on its shape");
    text_.clear();
    values_[leaf].print(reader(leaf).entry().value, text_);
    reader(leaf).advance();
    if (!is_name && values_[leaf].is_number()) return append_json_number(text_, out);
    const bool is_literal =
        !is_name && !values_[leaf].is_string() && (text_ == "true" || text_ == "false");
    is_literal ? void(out += text_) : append_json_string(text_, out);
  }

  const std::span<const ValueText> values_;
  const std::span<std::optional<EntryReader>> readers_;
  std::string text_;
};

// It reads only what a JsonPrinter writes, but for the order of a struct's fields.
class SchemaText::JsonParser {
 public:
  JsonParser(std::span<const ValueText> values, std::span<CellBuilder> builders,
             std::string_view text, std::string& room)
      : values_(values), builders_(builders), rest_(text), room_(room) {}

  [[nodiscard]] bool parse(const Field& field, std::int16_t repetition) {
    const std::int16_t present = present_level(field);
    if (consume(rest_, "null")) {
      add_empty(field, {static_cast<std::int16_t>(present - 1), repetition});
      return field.field->nullable();
    }
    if (field.is_leaf()) return parse_value(field.column_index, repetition);
    if (!is_list(field)) return parse_struct(field, repetition);
    const bool has_names = is_object(field);
    if (!consume(rest_, has_names ? "{" : "[")) return false;
    if (consume(rest_, has_names ? "}" : "]")) {
      add_empty(field, {present, repetition});
      return true;
    }
    const Field& element = field.children[0];
    do {
      if (has_names &&
          !(parse_value(element.children[0].column_index, repetition) && consume(rest_, ":")))
        return false;
      if (!parse(has_names ? element.children[1] : element, repetition)) return false;
      repetition = field.level_info.rep_level;
    } while (consume(rest_, ","));
    return consume(rest_, has_names ? "}" : "]");
  }

 private:
  void add_empty(const Field& field, const Entry& entry) {
    for_each_leaf(field, [&](int leaf) { builders_[leaf].add(entry); });
  }

  bool parse_struct(const Field& field, std::int16_t repetition) {
    for (const Field& likely : field.children) {
      if (!consume(rest_, &likely == field.children.data() ? "{" : ",")) return false;
      const std::string_view name = take_text();
      const auto has_name = [&](const Field& child) { return child.field->name() == name; };
      const auto found = std::ranges::find_if(field.children, has_name);
      if (found == field.children.end() || !consume(rest_, ":") ||
          !parse(has_name(likely) ? likely : *found, repetition))
        return false;
    }
    return consume(rest_, "}");
  }

  bool parse_value(int leaf, std::int16_t repetition) {
    const std::optional<std::string_view> value = values_[leaf].parse(take_text(), room_);
    if (value) builders_[leaf].add({builders_[leaf].defined(), repetition, *value});
    return value.has_value();
  }

  // Of a string or a literal.
  std::string_view take_text() {
    const auto take = [this](std::size_t size) {
      size = std::min(size, rest_.size());
      return std::exchange(rest_, rest_.substr(size)).substr(0, size);
    };
    if (!consume(rest_, "\"")) return take(rest_.find_first_of(",]}"));
    for (text_ = take(rest_.find_first_of("\"\\")); take(1) == "\\";
         text_ += take(rest_.find_first_of("\"\\"))) {
      const bool is_code = consume(rest_, "u00");
      const std::string_view written = take(is_code ? 2 : 1);
      char byte = written.empty() ? '\0' : written[0];
      if (is_code) std::from_chars(written.begin(), written.end(), byte, 16);
      text_ += byte;
    }
    return text_;
  }

  const std::span<const ValueText> values_;
  const std::span<CellBuilder> builders_;
  std::string_view rest_;
  std::string& room_;
  std::string text_;
};

SchemaText::SchemaText(const FileSchema& schema) : schema_(schema) {
  check(parquet::arrow::SchemaManifest::Make(&schema.leaves(), nullptr,
                                             parquet::ArrowReaderProperties(), &manifest_));
  values_.reserve(schema.leaf_count());
  for (int leaf = 0; leaf < schema.leaf_count(); ++leaf)
    values_.emplace_back(*schema.leaves().Column(leaf));
}

ColumnType SchemaText::type(std::size_t column) const {
  const Field& field = manifest_.schema_fields[column];
  if (field.is_leaf()) return values_[field.column_index].type();
  ColumnType type = ColumnType::typed(ColumnType::Form::nested, ColumnSpec::Type::text);
  type.goes_by_bytes = true;
  return type;
}

void SchemaText::print_rows(const arrow::ArrayVector& cells, std::int64_t begin, std::int64_t end,
                            std::string& out) const {
  std::vector<std::optional<EntryReader>> readers(cells.size());
  for (int leaf = 0; leaf < schema_.leaf_count(); ++leaf) {
    if (cells[leaf]) readers[leaf].emplace(*cells[leaf], *schema_.leaves().Column(leaf));
  }
  JsonPrinter printer(values_, readers);
  std::string json;
  for (std::int64_t row = begin; row < end; ++row) {
    for (std::size_t column = 0; column < manifest_.schema_fields.size(); out += ',', ++column) {
      const Field& field = manifest_.schema_fields[column];
      const int leaf = schema_.first_leaf(column);
      std::optional<EntryReader>& reader = readers[leaf];
      if (!reader) continue;
      if (!field.is_leaf()) {
        for_each_leaf(field, [&](int each) { readers[each].value().start(row); });
        json.clear();
        printer.print(field, json);
        if (json != "null") kCsvDialect.append_field(json, out);
      } else if (reader->start(row); reader->has_value()) {
        const std::string_view value = reader->entry().value;
        values_[leaf].is_string()
            ? kCsvDialect.append_cell({.text = value, .is_empty_string = value.empty()}, out)
            : values_[leaf].print(value, out);
      }
    }
    out.back() = '\n';
  }
}

void SchemaText::parse(std::size_t column, std::span<const Cell> cells,
                       std::span<CellBuilder> builders, std::string& room) const {
  const Field& field = manifest_.schema_fields[column];
  for (const Cell& cell : cells) {
    const bool is_null = cell.text.empty() && !cell.is_empty_string;
    if (!field.is_leaf()) {
      if (!JsonParser(values_, builders, is_null ? "null" : cell.text, room).parse(field, 0))
        throw misfit(cell.text, field);
      for_each_leaf(field, [&](int leaf) { builders[leaf].end_cell(); });
      continue;
    }
    CellBuilder& builder = builders[field.column_index];
    const ValueText& text = values_[field.column_index];
    const std::optional<std::string_view> value = is_null            ? std::nullopt
                                                  : text.is_string() ? cell.text
                                                                     : text.parse(cell.text, room);
    if (!value && (!is_null || builder.defined() == 0)) throw misfit(cell.text, field);
    builder.add(value ? Entry{builder.defined(), 0, *value} : Entry());
    builder.end_cell();
  }
}

}  // namespace spillway::parquet_files
