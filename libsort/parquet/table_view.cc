#include "libsort/parquet/table_view.h"

#include <arrow/array.h>

#include "libsort/io/directories.h"
#include "libsort/io/temp_directories.h"
#include "libsort/parquet/arrow_calls.h"
#include "libsort/parquet/page_pool.h"
#include "libsort/parquet/schema_text.h"
#include "libsort/parquet/table_reader.h"
#include "libsort/query/compile.h"
#include "libsort/records/record_reader.h"

namespace spillway::parquet_files {
namespace {

// Its text may be some times larger.
constexpr std::size_t kViewBatchBytes = 512 * kKiB;

// A summary has no use for the columns that it does not name. The binder reports a wrong name.
std::vector<int> needed_leaves(const FileSortOptions& options, const FileSchema& schema) {
  std::vector<std::string> names(schema.columns().size());
  std::ranges::transform(schema.columns(), names.begin(), &Column::name);
  std::vector<bool> is_needed(names.size(), !summarises(options));
  for (const auto* const columns :
       {&options.per, &options.sums, &options.mins, &options.maxes, &options.means}) {
    for (const std::string& column : *columns) {
      const ColumnSpec spec = parse_column(column);
      for (const std::size_t place : find_name(names, spec.column)) is_needed[place] = true;
      const auto [first, last] = spec.numbers();
      for (std::size_t number = first; number != 0 && number <= std::min(last, names.size());
           ++number)
        is_needed[number - 1] = true;
    }
  }
  std::vector<int> leaves;
  for (std::size_t column = 0; column < names.size(); ++column) {
    for (int leaf = schema.first_leaf(column);
         is_needed[column] && leaf < schema.first_leaf(column + 1); ++leaf)
      leaves.push_back(leaf);
  }
  return leaves;
}

struct ViewedTable {
  ViewedTable(const FileSortOptions& options, const InputList& inputs)
      : table(table_options(options, inputs), pool) {
    table.read_categories();
    text.emplace(table.schema());
    leaves = needed_leaves(options, table.schema());
  }

  PagePool pool;
  Table table;
  std::optional<SchemaText> text;
  std::vector<int> leaves;
};

// Idle members decode some of a batch's columns, and print some of its rows.
class PrintedInput final : public MadeText {
 public:
  PrintedInput(std::shared_ptr<const ViewedTable> viewed, const InputView::Stored& stored)
      : MadeText(input_name(stored.path)),
        viewed_(std::move(viewed)),
        team_(stored.team),
        reader_(viewed_->table, stored.number, team_,
                reading(viewed_->leaves, stored.part ? *stored.part : InputPart())) {}

 private:
  static TableReader::Options reading(std::vector<int> leaves, const InputPart& part) {
    return {.leaves = std::move(leaves),
            .batch_bytes = kViewBatchBytes,
            .first_row_group = part.begin.stored,
            .end_row_group = part.end ? part.end->stored : SIZE_MAX,
            .first_row = static_cast<std::int64_t>(part.line - 1)};
  }

  std::string_view make() override {
    constexpr std::int64_t kLeastRows = 512;
    if (next_ < texts_.size()) return texts_[next_++];
    const arrow::ArrayVector read = reader_.next();
    if (read.empty()) return {};
    arrow::ArrayVector cells(viewed_->table.schema().leaf_count());
    for (std::size_t place = 0; place < viewed_->leaves.size(); ++place)
      cells[viewed_->leaves[place]] = read[place];
    const std::int64_t rows = read[0]->length();
    const std::int64_t parts = std::clamp<std::int64_t>(rows / kLeastRows, 1, 2 * team_.size() - 1);
    texts_.resize(parts);
    reader_.input().reading([&] {
      team_.for_each(parts, [&](std::size_t task) {
        const auto part = static_cast<std::int64_t>(task);
        // Strings that lie side by side would share a line of the cache.
        std::string text = std::move(texts_[part]);
        text.clear();
        viewed_->text->print_rows(cells, rows * part / parts, rows * (part + 1) / parts, text);
        texts_[part] = std::move(text);
      });
    });
    next_ = 1;
    return texts_[0];
  }

  const std::shared_ptr<const ViewedTable> viewed_;
  Team& team_;
  TableReader reader_;
  std::vector<std::string> texts_;
  std::size_t next_ = 0;
};

// A dictionary makes a column's pages far smaller than its text.
std::vector<InputView::RowGroup> list_row_groups(const Table& table, std::size_t number) {
  constexpr std::int64_t kLeastCellBytes = 6;
  const std::unique_ptr<Input> input = table.open(number);
  std::vector<InputView::RowGroup> groups(input->row_group_count());
  input->for_each_row_group([&](std::size_t group, parquet::RowGroupReader& reader) {
    const parquet::RowGroupMetaData& facts = *reader.metadata();
    groups[group].rows = facts.num_rows();
    groups[group].bytes =
        std::max(facts.total_byte_size(), facts.num_rows() * facts.num_columns() * kLeastCellBytes);
  });
  return groups;
}

// Null unless they have an order.
std::shared_ptr<const std::vector<std::string>> levels_of(const Column& column) {
  const Categories* const categories = column.styles[0]->categories.get();
  if (column.node->is_group() || categories == nullptr || !categories->is_ordered()) return nullptr;
  auto levels = std::make_shared<std::vector<std::string>>();
  const std::shared_ptr<arrow::Array> values = categories->values();
  for (const auto value : static_cast<const arrow::BinaryArray&>(*values))
    levels->emplace_back(value.value_or(""));
  return levels;
}

InputView view_of(const std::shared_ptr<const ViewedTable>& viewed) {
  std::vector<std::string> names;
  std::vector<ColumnType> types;
  for (const Column& column : viewed->table.schema().columns()) {
    ColumnType& type = types.emplace_back(viewed->text->type(names.size()));
    type.levels = levels_of(column);
    type.stored.emplace_back(viewed, &column);
    names.push_back(column.name());
  }
  InputView view =
      InputView::of(spillway::Table::made(kCsvDialect, std::move(names), std::move(types)));
  const ReadingNeeds& needs = viewed->table.reading_needs();
  view.is_binary = true;
  view.memory_bytes = needs.page_bytes + 8 * (kViewBatchBytes + needs.row_bytes);
  view.open = [viewed](const InputView::Stored& stored) {
    return std::make_unique<PrintedInput>(viewed, stored);
  };
  view.list_row_groups = [viewed](std::size_t number) {
    return list_row_groups(viewed->table, number);
  };
  return view;
}

}  // namespace

TableOptions table_options(const FileSortOptions& options, const InputList& inputs) {
  const std::vector<std::string>& directories = options.settings.temp_directories;
  TableOptions table{inputs, options.output,
                     directories.empty() ? default_temp_directory() : directories[0]};
  if (table.output && (!options.partition_by.empty() || is_directory(*table.output)))
    *table.output += '/';
  if (options.on_progress)
    table.between_steps = [on_progress = options.on_progress] { on_progress({}); };
  return table;
}

std::shared_ptr<const InputView> open_table_view(const FileSortOptions& options,
                                                 const InputList& inputs) {
  return call_arrow(
      [&] {
        return std::make_shared<InputView>(view_of(std::make_shared<ViewedTable>(options, inputs)));
      },
      [&](const std::string& cause) {
        return Error(ErrorCode::bad_input,
                     "cannot read " + input_name(inputs.paths[0]) + " as Parquet: " + cause);
      });
}

}  // namespace spillway::parquet_files
