#include "libsort/query/operators/counted_records.h"

#include "libsort/base/text.h"
#include "libsort/query/operators/row_writer.h"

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
  RowCounter(const Table& table, const LocalePointer& locale)
      : fields_(table.syntax, locale),
        output_(table.output_syntax(), locale),
        width_(table.width()),
        ends_in_crlf_(table.ends_in_crlf) {}

  void operator()(std::string_view row, std::string_view count, std::string& out) const {
    fields_.append_in_width(row, width_, output_, out);
    out.append(1, *output_.syntax().separator).append(count).append(ends_in_crlf_ ? "\r" : "");
  }

 private:
  Fields fields_;
  Fields output_;
  std::size_t width_;
  bool ends_in_crlf_;
};

template <typename Count>
PrinterFactory printers_with(const Keying& keying, Count count) {
  return printers_of([unwrap = Keying::Unwrap(keying), has_count = keying.trailer_bytes() > 0,
                      count = std::move(count)](std::string_view record, std::string& out) mutable {
    const auto number = has_count ? load<std::uint64_t>(record.end() - sizeof(std::uint64_t)) : 1;
    std::array<char, 20> digits;
    count(unwrap(record), {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr},
          out);
    return std::string_view(out);
  });
}

}  // namespace

PrinterFactory counting_printers(const InputLayout& layout, const RecordOptions& options,
                                 const Keying& keying) {
  if (options.json != nullptr) return printers_with(keying, JsonCounter(options.json));
  if (!options.csv || !layout.table) return printers_with(keying, count_line);
  return printers_with(keying, RowCounter(*layout.table, options.ordering.locale));
}

std::optional<std::string> counting_header(const InputLayout& layout,
                                           const RecordOptions& options) {
  if (!options.csv || !layout.table || layout.table->names.empty()) return std::nullopt;
  std::string header;
  RowCounter(*layout.table, options.ordering.locale)(
      layout.table->names_text(), unused_name("count", layout.table->names), header);
  return header;
}

}  // namespace spillway
