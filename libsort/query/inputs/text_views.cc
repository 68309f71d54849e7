#include "libsort/query/inputs/text_views.h"

#include <algorithm>
#include <charconv>

#include "libsort/base/errors.h"
#include "libsort/formats/csv/table_reader.h"
#include "libsort/formats/jsonl/json_columns.h"
#include "libsort/query/checks/bound_files.h"
#include "libsort/query/compile.h"
#include "libsort/query/operators/row_writer.h"

namespace spillway {
namespace {

// Appends what a record of that input is shown as, with its terminator. Slack follows the record.
using Rewrite = std::function<void(std::string_view record, std::string& out)>;

class RewrittenText final : public MadeText {
 public:
  // `header` is the one that the input must have, as `origin` has.
  RewrittenText(const InputView::Stored& stored, InputFormat format, const std::string& header,
                const std::string& origin, Rewrite rewrite)
      : MadeText(input_name(stored.path)),
        format_(std::move(format)),
        reader_(
            {stored.path}, [open = stored.open](std::size_t) { return open(); }, stored.layout,
            format_, header_),
        rewrite_(std::move(rewrite)) {
    if (!header.empty()) header_.add_rows(header, origin);
  }

 private:
  std::string_view make() override {
    for (text_.clear(); text_.empty() && reader_.next(chunk_, kPreviewBytes);) {
      RecordScanner(format_.framing).for_each(chunk_.records, [&](std::string_view record) {
        try {
          rewrite_(record, text_);
        } catch (const Error& error) {
          throw chunk_.blame(error, record.data() - chunk_.records.data());
        }
        return true;
      });
    }
    return text_;
  }

  const InputFormat format_;
  Header header_;
  RecordReader reader_;
  const Rewrite rewrite_;
  Chunk chunk_;
  std::string text_;
};

// The columns in the inputs' paths, but for those that `is_stored`.
class PathColumns {
 public:
  PathColumns(const InputList& inputs, const std::vector<std::string>& stored) {
    for (std::size_t file = 0; file < inputs.operand_sizes.size(); ++file) {
      for (const Partition& partition : by_file_.emplace_back(inputs.partitions_of(file))) {
        if (std::ranges::count(names, partition.name) == 0 &&
            find_name(stored, partition.name).empty())
          names.push_back(partition.name);
      }
    }
    for (std::size_t file = 0; file < by_file_.size(); ++file) {
      std::vector<Partition> own = std::exchange(by_file_[file], {});
      for (const std::string& name : names) {
        const auto found = std::ranges::find(own, name, &Partition::name);
        if (found == own.end()) throw lacking_partition_error(inputs.paths[file], name);
        by_file_[file].push_back(*found);
      }
    }
  }

  // Only if every value is written as an integer would be, so that 007 stays text.
  [[nodiscard]] bool has_integers(std::size_t column) const {
    return std::ranges::all_of(by_file_, [&](const std::vector<Partition>& partitions) {
      const std::string text = partitions[column].value.value_or("0");
      std::int64_t number = 0;
      std::from_chars(text.data(), text.data() + text.size(), number);
      return std::to_string(number) == text;
    });
  }
  [[nodiscard]] const std::optional<std::string>& value(std::size_t file,
                                                        std::size_t column) const {
    return by_file_[file][column].value;
  }
  // Each follows a separator.
  [[nodiscard]] std::string fields(std::size_t file, const Dialect& dialect) const {
    std::string text;
    for (std::size_t column = 0; column < names.size(); ++column) {
      const std::optional<std::string>& cell = value(file, column);
      dialect.append_cell({.text = cell.value_or(""), .is_empty_string = cell == ""},
                          text += *dialect.separator);
    }
    return text;
  }

  std::vector<std::string> names;

 private:
  std::vector<std::vector<Partition>> by_file_;
};

// Its keys may be among the columns that the view has yet to add.
RecordOptions without_columns(RecordOptions options) {
  options.table = {.is_ragged = options.table.is_ragged};
  options.result = {.count = options.result.count || options.summarises() || options.result.join};
  options.views = {};
  options.converts_to.reset();
  return options;
}

std::shared_ptr<const InputView> view_csv_with_partitions(const InputList& inputs,
                                                          BoundFiles& files) {
  const Side& side = files.bind();
  if (!side.table) return nullptr;
  const Table stored = *side.table;
  const auto paths = std::make_shared<const PathColumns>(inputs, stored.names);
  if (paths->names.empty()) return nullptr;
  refuse_together(side.format.footer_lines > 0, "--footer", "a directory of partitions");

  const Dialect dialect = stored.output_dialect();
  std::vector<std::string> names(stored.width());
  for (std::size_t field = 0; field < names.size(); ++field) names[field] = stored.name_at(field);
  names.insert(names.end(), paths->names.begin(), paths->names.end());
  InputView view{.table = Table::made(dialect, names, std::vector<ColumnType>(names.size())),
                 .framing = side.format.framing};
  view.table->ends_in_crlf = stored.ends_in_crlf;
  view.table->is_padded = stored.is_padded;
  view.framing.csv_separator = dialect.separator;
  view.header = files.header().comments() + files.header().rows();
  if (!stored.names.empty()) {
    const std::string_view row = without_return(stored.names_text());
    std::string wider;
    append_in_width(stored.dialect.fields(stored.names_text()), stored, dialect, wider);
    for (const std::string& name : paths->names)
      dialect.append_field(name, wider += *dialect.separator);
    view.header.replace(view.header.rfind(row), row.size(), wider);
  }
  view.open = [=, format = side.format, header = files.header().rows(), origin = side.name,
               readers =
                   table_readers(stored, side.format.framing, {stored.width(), true}, {},
                                 std::make_shared<Locale>("C"))](const InputView::Stored& input) {
    const std::string end = paths->fields(input.number, dialect) +
                            (stored.ends_in_crlf ? "\r" : "") + dialect.terminator;
    return std::make_unique<RewrittenText>(
        input, format, header, origin,
        [=, reader = std::shared_ptr(readers())](std::string_view row, std::string& out) {
          if (without_return(row).empty() && stored.width() > 1)
            return void(out.append(row) += dialect.terminator);
          reader->read({row.data(), row.size() + 1}, 1);
          append_in_width(reader->fields(0), stored, dialect, out);
          out += end;
        });
  };
  return std::make_shared<InputView>(std::move(view));
}

std::shared_ptr<const InputView> view_json_with_partitions(const InputList& inputs,
                                                           BoundFiles& files,
                                                           JsonReaderFactory make_reader) {
  const auto paths = std::make_shared<const PathColumns>(inputs, std::vector<std::string>());
  if (paths->names.empty()) return nullptr;
  std::vector<bool> is_number(paths->names.size());
  for (std::size_t column = 0; column < is_number.size(); ++column)
    is_number[column] = paths->has_integers(column);
  InputView view;
  view.open = [=, format = files.bind().format](const InputView::Stored& input) {
    std::vector<std::string> members(is_number.size());
    for (std::size_t column = 0; column < members.size(); ++column) {
      const std::optional<std::string>& value = paths->value(input.number, column);
      append_json_string(paths->names[column], members[column]);
      members[column] += ':';
      value && !is_number[column] ? append_json_string(*value, members[column])
                                  : void(members[column] += value.value_or("null"));
    }
    return std::make_unique<RewrittenText>(
        input, format, "", "",
        [=, reader = std::shared_ptr(make_reader({}))](std::string_view line, std::string& out) {
          const std::size_t end = JsonReader::is_blank(line) ? line.size() : line.rfind('}');
          out += line.substr(0, end);
          if (end != line.size()) {
            reader->read(line);
            const std::span<const JsonReader::Member> own = reader->members();
            for (std::size_t column = 0; column < members.size(); ++column) {
              if (std::ranges::count(own, paths->names[column], &JsonReader::Member::name) == 0)
                out.append(own.empty() && column == 0 ? "" : ",") += members[column];
            }
          }
          out.append(line.substr(end)) += format.framing.terminator;
        });
  };
  return std::make_shared<InputView>(std::move(view));
}

}  // namespace

std::shared_ptr<const InputView> view_with_partitions(const InputList& inputs,
                                                      const RecordOptions& options,
                                                      const Settings& settings) {
  if (PathColumns(inputs, {}).names.empty()) return nullptr;
  const RecordOptions stored = without_columns(options);
  BoundFiles files(inputs.paths, stored, settings);
  return options.json != nullptr ? view_json_with_partitions(inputs, files, options.json)
                                 : view_csv_with_partitions(inputs, files);
}

std::shared_ptr<const InputView> view_json_as_table(const InputList& inputs,
                                                    const RecordOptions& options,
                                                    const Settings& settings) {
  const RecordOptions stored = without_columns(options);
  BoundFiles files(inputs.paths, stored, settings);
  const InputFormat format = files.bind().format;
  std::vector<std::string> key_paths;
  for (const ColumnSpec& spec : options.table.columns) key_paths.push_back(spec.column);
  for (const ColumnSpec& spec : options.result.aggregates) key_paths.push_back(spec.column);
  const auto columns = std::make_shared<JsonColumns>(options.json, key_paths);
  JsonColumns::Reader surveyor(*columns);
  files.read([&](const Chunk& chunk, std::string_view /*path*/) {
    RecordScanner(format.framing).for_each(chunk.records, [&](std::string_view line) {
      try {
        columns->survey(surveyor, line);
      } catch (const Error& error) {
        throw chunk.blame(error, line.data() - chunk.records.data());
      }
      return true;
    });
    return true;
  });

  auto [names, types] = columns->settle();
  const auto paths = std::make_shared<const PathColumns>(inputs, names);
  for (std::size_t column = 0; column < paths->names.size(); ++column) {
    names.push_back(paths->names[column]);
    types.push_back(paths->has_integers(column)
                        ? ColumnType::typed(ColumnType::Form::number, ColumnSpec::Type::number)
                        : ColumnType::typed(ColumnType::Form::string, ColumnSpec::Type::text));
  }
  if (names.empty()) {
    throw Error(
        ErrorCode::bad_input,
        input_name(inputs.paths[0]) + " has no members, and so no columns that a table could have");
  }
  InputView view = InputView::of(Table::made(kCsvDialect, std::move(names), std::move(types)));
  view.open = [=](const InputView::Stored& input) {
    const std::string end = paths->fields(input.number, kCsvDialect) + '\n';
    return std::make_unique<RewrittenText>(
        input, format, "", "",
        [=, reader = std::make_shared<JsonColumns::Reader>(*columns)](std::string_view line,
                                                                      std::string& out) {
          if (JsonReader::is_blank(line)) return;
          columns->append_row(*reader, line, kCsvDialect, out);
          out += end;
        });
  };
  return std::make_shared<InputView>(std::move(view));
}

}  // namespace spillway
