#include "libsort/query/sinks/text_conversion.h"

#include "libsort/base/errors.h"
#include "libsort/query/operators/row_writer.h"

namespace spillway {
namespace {

std::optional<Dialect> dialect_of(TableFormat format) {
  if (format == TableFormat::jsonl) return std::nullopt;
  return Dialect{.separator = format == TableFormat::tsv ? '\t' : ',', .quoted = true};
}

// Takes all that another printer gives, since it has no room of its own.
class ConvertingPrinter final : public Printer, private Emit {
 public:
  ConvertingPrinter(std::unique_ptr<Printer> inner, const Table& table, TableFormat format,
                    const LocalePointer& locale)
      : inner_(std::move(inner)), converter_(table, format, locale) {}

  void print(std::span<const SortedRecord> records, Emit& emit) override {
    target_ = &emit;
    if (inner_) return inner_->print(records, *this);
    for (const SortedRecord& record : records) emit(converter_.convert(record.bytes()));
  }
  void end_key(Emit& emit) override {
    target_ = &emit;
    if (inner_) inner_->end_key(*this);
  }
  [[nodiscard]] std::uint64_t most_bytes(std::size_t record_bytes) const override {
    return 4 * (inner_ ? inner_->most_bytes(record_bytes) : record_bytes);
  }

 private:
  void overflow(std::span<const std::string_view> parts, std::size_t size) override {
    row_.grow_to(size);
    char* out = row_.data();
    for (const std::string_view part : parts) out = copy_exactly(out, part);
    (*target_)(converter_.convert({row_.data(), size}));
  }

  const std::unique_ptr<Printer> inner_;
  RowConverter converter_;
  Emit* target_ = nullptr;
  Pages row_;
};

}  // namespace

void refuse_extra_cells(const Table& table, std::span<const std::string_view> fields) {
  const std::size_t width = table.types.size();
  if (fields.size() <= width ||
      table.dialect.is_empty({fields[width].begin(), fields.back().end()}))
    return;
  throw Error(ErrorCode::bad_input,
              "the row " + in_quotes(trim({fields.front().begin(), fields.back().end()})) +
                  " has more cells than the table's " + std::to_string(width) +
                  "; name the separator with -t, or add --csv");
}

RowConverter::RowConverter(const Table& table, TableFormat format, const LocalePointer& locale)
    : table_(table), dialect_(dialect_of(format)), index_(table.dialect) {
  const std::vector<std::string> names = distinct_names(table);
  for (std::size_t place = 0; place < names.size(); ++place) {
    const ColumnType& type = table.types[place];
    if (type.is_hidden) continue;
    const bool is_first = fields_.empty();
    Field& field = fields_.emplace_back(Field{place, names[place]});
    if (dialect_) {
      field.prefix.assign(is_first ? 0 : 1, *dialect_->separator);
      continue;
    }
    append_json_string(field.name, field.prefix = is_first ? "{" : ",");
    field.prefix += ':';
    if (!type.is_typed() && type.has_values() && type.type != ColumnSpec::Type::date)
      field.numbers = std::make_shared<CellValues>(type, locale, "column " + in_quotes(field.name));
  }
}

std::string RowConverter::header() const {
  std::string text;
  if (!dialect_ || table_.names.empty()) return text;
  for (const Field& field : fields_) dialect_->append_field(field.name, text += field.prefix);
  return text + '\n';
}

std::string_view RowConverter::convert(std::string_view row) {
  const std::span<const std::string_view> written = index_.split(row);
  refuse_extra_cells(table_, written);
  arena_.clear();
  text_.clear();
  for (const Field& field : fields_) {
    const Cell cell = field.place < written.size() ? table_.cell_of(written[field.place], arena_)
                                                   : Cell{row.substr(0, 0)};
    text_ += field.prefix;
    dialect_ ? dialect_->append_cell(cell, text_) : append_json(field, cell);
  }
  return dialect_ ? text_ : text_ += '}';
}

void RowConverter::append_json(const Field& field, const Cell& cell) {
  using Form = ColumnType::Form;
  const Form form = field.numbers ? Form::number : table_.types[field.place].form;
  std::string_view text = cell.text;
  if (field.numbers) {
    number_.clear();
    field.numbers->append_number(cell, number_);
    text = number_;
  }
  if (text.empty()) return void(text_ += cell.is_empty_string && !field.numbers ? "\"\"" : "null");
  if (form == Form::number) return append_json_number(text, text_);
  if (form == Form::string || form == Form::as_written) return append_json_string(text, text_);
  // JSON that was stored with line breaks has them only as spacing.
  const auto is_break = [](char byte) { return byte == '\n' || byte == '\r'; };
  std::ranges::replace_copy_if(text, std::back_inserter(text_), is_break, ' ');
}

void convert_output(const Table& table, TableFormat format, const LocalePointer& locale,
                    OutputFormat& output) {
  output.header = [header = RowConverter(table, format, locale).header()]() -> std::string_view {
    return header;
  };
  output.footer = [] { return std::string_view(); };
  output.terminator = '\n';
  const bool is_as_made = table.dialect == dialect_of(format) &&
                          std::ranges::all_of(table.types, [](const ColumnType& type) {
                            return type.is_typed() && !type.is_hidden;
                          });
  if (is_as_made) return;
  output.make_printer = [&table, format, locale, inner = output.make_printer] {
    return std::make_unique<ConvertingPrinter>(inner ? inner() : nullptr, table, format, locale);
  };
}

}  // namespace spillway
