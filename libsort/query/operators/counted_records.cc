#include "libsort/query/operators/counted_records.h"

#include "libsort/base/text.h"
#include "libsort/query/operators/row_writer.h"
#include "libsort/records/row_index.h"

namespace spillway {
namespace {

void count_line(std::string_view line, std::string_view count, std::string& out) {
  constexpr std::size_t kColumns = 7;
  out.append(minus(kColumns, count.size()), ' ').append(count).append(" ") += line;
}

class JsonCounter {
 public:
  explicit JsonCounter(JsonReaderFactory make_reader) : make_reader_(make_reader) {}

  void operator()(std::string_view line, std::string_view count, std::string& out) {
    const std::string_view value = trim(line);
    const bool is_object = value.starts_with('{');
    if (is_object) {
      const std::string_view open = trim(value.substr(0, value.size() - 1));
      out.append(open).append(open.size() > 1 ? "," : "");
    } else {
      out.append("{\"value\":").append(value.empty() ? "null" : value) += ',';
    }
    const bool may_clash = is_object && value.find("\"count\"") != value.npos;
    out.append("\"").append(may_clash ? name_beside(value) : "count").append("\":").append(count) +=
        '}';
  }

 private:
  std::string name_beside(std::string_view object) {
    if (!reader_) reader_ = make_reader_({});
    reader_->read(object);
    const std::span<const JsonReader::Member> members = reader_->members();
    std::string name = "count";
    while (std::ranges::find(members, name, &JsonReader::Member::name) != members.end())
      name += "_2";
    return name;
  }

  JsonReaderFactory make_reader_;
  std::shared_ptr<JsonReader>
      reader_;  // Made on first use, so that each thread's copy has its own.
};

// A short row is filled up first, and empty cells past the last column are left out.
class RowCounter {
 public:
  explicit RowCounter(const Table& table)
      : table_(table), output_(table.output_dialect()), index_(table.dialect) {}

  void operator()(std::string_view row, std::string_view count, std::string& out) {
    append_in_width(index_.split(row), table_, output_, out);
    out.append(1, output_.separator.value_or(','))
        .append(count)
        .append(table_.ends_in_crlf ? "\r" : "");
  }

 private:
  const Table& table_;
  Dialect output_;
  RowIndex index_;
};

template <typename Count>
PrinterFactory printers_with(const KeyedLayout& layout, std::size_t trailer_bytes, Count count) {
  return text_printers([layout, trailer_bytes, count = std::move(count)](std::string_view record,
                                                                         std::string& out) mutable {
    record.remove_suffix(trailer_bytes);
    const auto number = trailer_bytes > 0 ? load<std::uint64_t>(record.end()) : 1;
    std::array<char, 20> digits;
    count(layout.payload(record),
          {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr}, out);
  });
}

}  // namespace

PrinterFactory counting_printers(const Side& side, const RecordOptions& options,
                                 const KeyedLayout& layout, std::size_t trailer_bytes) {
  if (options.json != nullptr)
    return printers_with(layout, trailer_bytes, JsonCounter(options.json));
  if (!options.csv || !side.table) return printers_with(layout, trailer_bytes, count_line);
  return printers_with(layout, trailer_bytes, RowCounter(*side.table));
}

Table counting_table(const Table& table) {
  std::vector<ColumnType> types = table.types;
  std::vector<std::string> names(types.size());
  for (std::size_t field = 0; field < names.size(); ++field) names[field] = table.name_at(field);
  names.push_back(unused_name("count", names));
  types.push_back({.type = ColumnSpec::Type::number, .spelling = {{DecimalMark::point}}});
  return Table::made(table.output_dialect(), std::move(names), std::move(types));
}

std::optional<std::string> counting_header(const Side& side, const RecordOptions& options) {
  if (!options.csv || !side.table || side.table->names.empty()) return std::nullopt;
  std::string header;
  RowCounter (*side.table)(side.table->names_text(), unused_name("count", side.table->names),
                           header);
  return header;
}

}  // namespace spillway
