#include "libsort/query/operators/row_writer.h"

#include "libsort/base/text.h"

#include <set>

namespace spillway {
void append_json_string(std::string_view text, std::string& out) {
  constexpr std::string_view kHex = "0123456789abcdef";
  out += '"';
  for (const char byte : text) {
    if (static_cast<unsigned char>(byte) < ' ') {
      out.append("\\u00").append({kHex[byte / 16], kHex[byte % 16]});
      continue;
    }
    if (byte == '"' || byte == '\\') out += '\\';
    out += byte;
  }
  out += '"';
}

void append_json_number(std::string_view text, std::string& out) {
  out += text == "nan" ? "NaN" : text == "inf" ? "Infinity" : text == "-inf" ? "-Infinity" : text;
}

std::string unused_name(std::string name, std::span<const std::string> taken) {
  while (std::ranges::find(taken, name) != taken.end()) name += "_2";
  return name;
}

std::vector<std::string> distinct_names(const Table& table) {
  std::vector<std::string> names(std::max(table.types.size(), table.width()));
  for (std::size_t field = 0; field < names.size(); ++field) {
    // A typed format's names are as it has them, spaces and all.
    names[field] = table.type_at(field).is_typed() && field < table.names.size()
                       ? table.names[field]
                       : table.name_at(field);
    if (names[field].empty()) names[field] = std::to_string(field + 1);
  }
  std::set<std::string> seen;
  for (std::string& name : names) {
    if (!seen.insert(name).second) name = unused_name(name, names);
  }
  return names;
}

void append_in_width(std::span<const std::string_view> fields, const Table& table,
                     const Dialect& output, std::string& row) {
  const std::size_t width = table.width();
  while (fields.size() > std::max<std::size_t>(width, 1) && table.dialect.is_empty(fields.back()))
    fields = fields.first(fields.size() - 1);
  if (output.separator == table.dialect.separator) {
    row.append(fields.front().begin(), fields.back().end());
  } else {
    Arena arena;
    for (const std::string_view& field : fields) {
      if (&field != fields.data()) row += output.separator.value_or(' ');
      output.append_field(table.dialect.value_of(field, arena), row);
    }
  }
  if (output.separator) row.append(minus(width, fields.size()), *output.separator);
}

RowWriter::RowWriter(const std::optional<Table>& table, std::vector<std::string> names)
    : names_(std::move(names)) {
  if (table) {
    dialect_ = table->output_dialect();
    prefixes_.assign(names_.size(), {dialect_->separator.value_or(' ')});
    prefixes_[0].clear();
    has_header_ = !table->names.empty();
    trims_ = table->is_padded;
    if (table->ends_in_crlf) end_ += '\r';
    return;
  }
  for (const std::string& name : names_) {
    std::string& prefix = prefixes_.emplace_back(prefixes_.empty() ? "{" : ",");
    append_json_string(name, prefix);
    prefix += ':';
  }
  end_ += '}';
}

void RowWriter::append(std::size_t column, const Cell& cell, std::string& row) const {
  row += prefixes_[column];
  if (dialect_) {
    dialect_->append_cell(trims_ ? Cell{trim(cell.text)} : cell, row);
  } else {
    row += cell.json;
  }
}

void RowWriter::append_number(std::size_t column, std::string_view number, std::string& row) const {
  append(column, {.text = number, .json = number.empty() ? "null" : number}, row);
}

void RowWriter::end(std::string& row) const { row += end_; }

std::optional<std::string> RowWriter::header() const {
  if (!has_header_) return std::nullopt;
  std::string row;
  for (std::size_t column = 0; column < names_.size(); ++column)
    append(column, {names_[column]}, row);
  end(row);
  return row;
}

}  // namespace spillway
