// What the records of a sort are, how they are ordered, and what is wanted of them.
#pragma once

#include <spillway/codec.h>

#include "libsort/formats/genomic/preset.h"
#include "libsort/formats/parsers.h"
#include "libsort/keys/line_order.h"
#include "libsort/keys/spelling.h"

namespace spillway {

enum class ResultOrder { keys, input, count, random };

// A diff pairs the rows of its inputs as a join does.
enum class JoinType { inner, left, full, semi, anti, diff };

constexpr std::array<std::string_view, 6> kJoinTypeNames = {"inner", "left", "full",
                                                            "semi",  "anti", "diff"};

constexpr bool only_filters(JoinType type) {
  return type == JoinType::semi || type == JoinType::anti;
}

enum class Aggregate { sum, min, max, mean };
constexpr std::array<std::string_view, 4> kAggregateNames = {"sum", "min", "max", "mean"};

struct AggregateSpec : ColumnSpec {
  Aggregate function = Aggregate::sum;
};

// `other` is any text that is not known to be in one of the rest.
enum class TableFormat { other, csv, tsv, jsonl, parquet };
constexpr std::array<std::string_view, 5> kTableFormatNames = {"txt", "csv", "tsv", "jsonl",
                                                               "parquet"};

struct InputView;

// What the user has said of a table's columns, or of the paths in JSON.
struct TableOrdering {
  std::vector<ColumnSpec> columns;
  // So many of the first are from --partition-by, and so many of the next from --cluster-by.
  std::size_t partition_columns = 0;
  std::size_t cluster_columns = 0;
  std::size_t group_columns = 0;  // With --per, the first that are from --by come after so many.
  std::vector<std::string> right_names;  // Of the columns, in the right input of a join.
  std::vector<ColumnSpec> declared;      // By --column.
  Spelling spelling;
  bool is_ragged = false;  // A row may have any number of cells.
};

struct ResultOptions {
  bool count = false;  // Like uniq -c, or for each group.
  std::vector<AggregateSpec> aggregates;
  std::uint64_t limit = UINT64_MAX;  // For each group, unless that gives only a summary.
  ResultOrder order = ResultOrder::keys;
  std::uint64_t seed = 0;
  std::optional<JoinType> join;  // Of two inputs, on the table's columns.
};

struct RecordOptions {
  char terminator = '\n';
  std::size_t record_bytes = 0;  // If not 0, records have this size and no terminator.
  std::size_t key_bytes = 0;     // Of such a record; 0 for all of it.
  bool csv = false;
  JsonReaderFactory json = nullptr;  // Set for JSON Lines.
  std::optional<Preset> preset;
  std::shared_ptr<const LineMatcher> record_start;

  std::vector<std::string> comment_prefixes;
  std::optional<std::size_t> header_records;
  std::optional<std::size_t> footer_lines;
  LineOrdering ordering;
  TableOrdering table;  // If it has columns, they stand in for the keys of `ordering`.
  bool unique = false;
  ResultOptions result;
  bool is_sharded = false;          // Each shard then has a copy of the header.
  const Codec* codec = nullptr;     // Of every input.
  bool codec_by_extension = false;  // Otherwise. A signature then counts too, and comes first.

  // For each side, the right one of a join first. Null where the inputs are read as they are.
  std::array<std::shared_ptr<const InputView>, 2> views;
  std::size_t left_inputs = 1;  // Of a join.
  // What the result is converted to, by this sort or by a later one.
  std::optional<TableFormat> converts_to;
  bool keeps_ties = false;  // Without columns, all rows tie, and so stay in input order.

  [[nodiscard]] RecordOptions for_right_side() const {
    RecordOptions options = *this;
    for (std::size_t key = 0; key < table.right_names.size(); ++key)
      options.table.columns[key].column = table.right_names[key];
    return options;
  }
  [[nodiscard]] bool is_diff() const { return result.join == JoinType::diff; }
  [[nodiscard]] bool has_columns() const {
    return !table.columns.empty() || !result.aggregates.empty();
  }
  [[nodiscard]] bool is_table() const { return json == nullptr && (csv || has_columns()); }
  // The result has one row for each group, with its count and its aggregates.
  [[nodiscard]] bool summarises() const {
    return !result.aggregates.empty() || (result.count && table.group_columns > 0);
  }
  [[nodiscard]] bool limits_groups() const {
    return table.group_columns > 0 && result.limit != UINT64_MAX && !summarises();
  }
  // The result has other rows than the input.
  [[nodiscard]] bool makes_rows() const { return result.count || summarises() || result.join; }
  // The result has the records of the input, no more and no fewer.
  [[nodiscard]] bool keeps_all() const {
    return !unique && !result.count && !summarises() && result.limit == UINT64_MAX && !result.join;
  }
  // It has some of them, in the order of the keys.
  [[nodiscard]] bool is_in_key_order() const {
    return result.order == ResultOrder::keys && !result.count && !summarises();
  }
  // Rows that share a count are not one key, and nor are those that share only a partition.
  [[nodiscard]] bool keeps_keys_in_one_shard() const {
    return (!keeps_ties || table.columns.size() > table.partition_columns) &&
           result.order != ResultOrder::count;
  }
  // A sort by random keys is all that it takes. Otherwise repeats have to be found first.
  [[nodiscard]] bool shuffles_at_once() const {
    return result.order == ResultOrder::random && !unique && !result.count && !summarises();
  }
  // Whether a row's keys are built as it is read, and travel with it.
  [[nodiscard]] bool stores_keys() const { return is_table() || json != nullptr || preset; }
  // Rows that share a key are told apart, so that equal ones can be counted.
  [[nodiscard]] bool counts_records() const { return result.count && !unique && !summarises(); }
  // Only with GNU sort's own options is a merge content with inputs that are out of order.
  [[nodiscard]] bool checks_merged_order() const {
    return needs_preview() || result.count || result.limit != UINT64_MAX || is_sharded;
  }
  // Its first rows have to be seen before an input can be read.
  [[nodiscard]] bool needs_preview() const {
    return is_table() || json != nullptr || preset || record_start || result.join ||
           !comment_prefixes.empty() || header_records.value_or(0) > 0 ||
           footer_lines.value_or(0) > 0;
  }
};

}  // namespace spillway
