#include "libsort/query/inputs/text_views.h"

#include <algorithm>
#include <charconv>
#include <set>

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
    if (stored.part != nullptr) reader_.read_parts({stored.part});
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

// The names in the inputs' paths, in the order in which they first come.
std::vector<std::string> partition_names(const InputList& inputs) {
  std::vector<std::string> names;
  for (std::size_t file = 0; file < inputs.operand_sizes.size(); ++file) {
    for (const Partition& partition : inputs.partitions_of(file)) {
      if (std::ranges::count(names, partition.name) == 0) names.push_back(partition.name);
    }
  }
  return names;
}

// For each input, the fields of those columns. Each follows a separator.
std::vector<std::string> partition_fields(const InputList& inputs,
                                          std::span<const std::string> names,
                                          const Dialect& dialect) {
  std::vector<std::string> fields(inputs.paths.size());
  for (std::size_t file = 0; file < fields.size(); ++file) {
    const std::vector<Partition> own = inputs.partitions_of(file);
    for (const std::string& name : names) {
      const auto found = std::ranges::find(own, name, &Partition::name);
      if (found == own.end()) throw lacking_partition_error(inputs.paths[file], name);
      dialect.append_cell(
          {.text = found->value.value_or(""), .is_empty_string = found->value == ""},
          fields[file] += dialect.separator.value_or(','));
    }
  }
  return fields;
}

// Gives the lines of JSON those members of their path that they lack. Thread-safe.
class PartitionMembers {
 public:
  explicit PartitionMembers(const InputList& inputs) : members_(inputs.paths.size()) {
    // A column has numbers only if every value is written as an integer would be, so 007 stays
    // text.
    std::set<std::string> texts;
    for (std::size_t file = 0; file < members_.size(); ++file) {
      for (const auto& [name, value] : inputs.partitions_of(file)) {
        const std::string text = value.value_or("0");
        std::int64_t number = 0;
        std::from_chars(text.data(), text.data() + text.size(), number);
        if (std::to_string(number) != text) texts.insert(name);
      }
    }
    for (std::size_t file = 0; file < members_.size(); ++file) {
      for (const auto& [name, value] : inputs.partitions_of(file)) {
        std::string& text = members_[file].emplace_back(name, "").second;
        append_json_string(name, text);
        text += ':';
        value&& texts.contains(name) ? append_json_string(*value, text)
                                     : void(text += value.value_or("null"));
      }
    }
  }

  // The result lies in the line or in `room`. Slack follows both.
  std::string_view add(std::size_t file, std::string_view line, JsonReader& reader,
                       std::string& room) const {
    if (members_[file].empty() || JsonReader::is_blank(line)) return line;
    reader.read(line);
    const std::span<const JsonReader::Member> own = reader.members();
    const std::size_t end = line.rfind('}');
    room = line.substr(0, end);
    for (const auto& [name, text] : members_[file]) {
      if (std::ranges::count(own, name, &JsonReader::Member::name) == 0)
        room.append(own.empty() && room.size() == end ? "" : ",") += text;
    }
    room.reserve(room.size() + line.size() - end + kSlackBytes);
    return room += line.substr(end);
  }

 private:
  std::vector<std::vector<std::pair<std::string, std::string>>>
      members_;  // By input: names, and texts.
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
  std::vector<std::string> added = partition_names(inputs);
  std::erase_if(added,
                [&](const std::string& name) { return !find_name(stored.names, name).empty(); });
  if (added.empty()) return nullptr;
  refuse_together(side.format.footer_lines > 0, "--footer", "a directory of partitions");

  const Dialect dialect = stored.output_dialect();
  std::vector<std::string> names(stored.width());
  for (std::size_t field = 0; field < names.size(); ++field) names[field] = stored.name_at(field);
  names.insert(names.end(), added.begin(), added.end());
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
    for (const std::string& name : added) dialect.append_field(name, wider += *dialect.separator);
    view.header.replace(view.header.rfind(row), row.size(), wider);
  }
  view.stored_format = side.format;
  view.open = [=, fields = partition_fields(inputs, added, dialect), format = side.format,
               header = files.header().rows(), origin = side.name,
               readers =
                   table_readers(stored, side.format.framing, {stored.width(), true}, {},
                                 std::make_shared<Locale>("C"))](const InputView::Stored& input) {
    const std::string end =
        fields[input.number] + (stored.ends_in_crlf ? "\r" : "") + dialect.terminator;
    return std::make_unique<RewrittenText>(
        input, format, header, origin,
        [=, reader = std::shared_ptr(readers())](std::string_view row, std::string& out) {
          if (stored.is_empty_line(row)) return void(out.append(row) += dialect.terminator);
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
  InputView view{.stored_format = files.bind().format};
  view.open = [make_reader, members = std::make_shared<const PartitionMembers>(inputs),
               format = *view.stored_format](const InputView::Stored& input) {
    return std::make_unique<RewrittenText>(
        input, format, "", "",
        [members, file = input.number, end = format.framing.terminator,
         reader = std::shared_ptr(make_reader({})),
         room = std::string()](std::string_view line, std::string& out) mutable {
          out.append(members->add(file, line, *reader, room)) += end;
        });
  };
  return std::make_shared<InputView>(std::move(view));
}

void survey_lines(const InputList& inputs, BoundFiles& files, const PartitionMembers& members,
                  JsonColumns& columns) {
  JsonColumns::Reader surveyor(columns);
  std::size_t file = 0;
  std::string room;
  files.read([&](const Chunk& chunk, std::string_view path) {
    while (inputs.paths[file].data() != path.data()) ++file;
    RecordScanner(files.sides()[0].format.framing)
        .for_each(chunk.records, [&](std::string_view line) {
          try {
            columns.survey(surveyor, members.add(file, line, *surveyor.members, room));
          } catch (const Error& error) {
            throw chunk.blame(error, line.data() - chunk.records.data());
          }
          return true;
        });
    return true;
  });
}

}  // namespace

std::shared_ptr<const InputView> view_with_partitions(const InputList& inputs,
                                                      const RecordOptions& options,
                                                      const Settings& settings) {
  if (partition_names(inputs).empty()) return nullptr;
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
  const auto members = std::make_shared<const PartitionMembers>(inputs);
  inputs.survey ? columns->take_survey(*inputs.survey)
                : survey_lines(inputs, files, *members, *columns);

  auto [names, types] = columns->settle();
  if (names.empty()) {
    throw Error(
        ErrorCode::bad_input,
        input_name(inputs.paths[0]) + " has no members, and so no columns that a table could have");
  }
  InputView view = InputView::of(Table::made(kCsvDialect, std::move(names), std::move(types)));
  view.stored_format = format;
  view.survey = columns->surveyed();
  view.open = [columns, members, format](const InputView::Stored& input) {
    return std::make_unique<RewrittenText>(
        input, format, "", "",
        [columns, members, number = input.number,
         reader = std::make_shared<JsonColumns::Reader>(*columns),
         wider = std::string()](std::string_view line, std::string& out) mutable {
          if (JsonReader::is_blank(line)) return;
          columns->append_row(*reader, members->add(number, line, *reader->members, wider),
                              kCsvDialect, out);
          out += '\n';
        });
  };
  return std::make_shared<InputView>(std::move(view));
}

}  // namespace spillway
