#include "libsort/query/pipeline.h"

#include "libsort/base/byte_order_mark.h"
#include "libsort/base/errors.h"
#include "libsort/formats/genomic/genomic_header.h"
#include "libsort/formats/genomic/genomics.h"
#include "libsort/query/binder.h"
#include "libsort/query/inputs/input_view.h"
#include "libsort/query/operators/combiners.h"
#include "libsort/query/operators/counted_records.h"
#include "libsort/query/operators/merge_diff.h"
#include "libsort/query/operators/row_joiner.h"
#include "libsort/query/operators/row_mapper.h"
#include "libsort/query/operators/row_spool.h"
#include "libsort/query/operators/row_writer.h"

namespace spillway {
namespace {

// Of records of one size.
std::size_t fixed_key_bytes(const RecordOptions& options) {
  return options.key_bytes != 0 ? std::min(options.key_bytes, options.record_bytes)
                                : options.record_bytes;
}

// Of records that have no stored key.
Order plain_order(const RecordOptions& options) {
  if (options.record_bytes != 0) {
    Tail tail{.descending = options.ordering.global_letters.has('r')};
    if (fixed_key_bytes(options) < options.record_bytes) {
      tail.extent = Tail::Extent::prefix;
      tail.prefix_bytes = options.key_bytes;
    }
    return {{}, tail};
  }
  // Where whole lines only have to meet their equals, bytes are fastest. They also tell apart the
  // lines that a locale finds equal.
  const ResultOrder result = options.result.order;
  const bool needs_no_order = result == ResultOrder::input || result == ResultOrder::random;
  if (needs_no_order && options.ordering.effective_keys().empty()) return {};
  return compile(options.ordering);
}

RowTrailer trailer_of(const RecordOptions& options) {
  return options.counts_records()                     ? RowTrailer::count
         : options.result.order == ResultOrder::input ? RowTrailer::position
                                                      : RowTrailer::none;
}

// Letters without a key apply to each of the first cells, and then to the rest of the row.
std::vector<KeySpec> keys_in_table(LineOrdering ordering, const Table& table) {
  constexpr std::size_t kMostCellKeys = 16;
  if (ordering.keys.empty() && !ordering.effective_keys().empty()) {
    const std::size_t cells =
        std::min(kMostCellKeys, std::max(table.most_cells, table.names.size()));
    for (std::size_t field = 0; field < cells; ++field)
      ordering.keys.push_back({.start = {.field = field}, .end = {.field = field}});
    ordering.keys.push_back({.start = {.field = cells}});
  }
  return ordering.effective_keys();
}

}  // namespace

bool sorts_twice(const RecordOptions& options) {
  return options.result.order != ResultOrder::keys && !options.shuffles_at_once();
}

// These need another order than a plain sort by the same columns gives, or drop rows before a
// merge could tell that its input is out of order.
bool can_merge(const RecordOptions& options) {
  return !options.summarises() && !options.limits_groups() &&
         !(options.result.count && (options.csv || options.has_columns()));
}

bool maps_records(const RecordOptions& options) {
  return options.stores_keys() || options.counts_records() || options.result.join ||
         options.shuffles_at_once() || options.result.order == ResultOrder::input;
}

std::uint64_t first_limit(const RecordOptions& options) {
  return options.limits_groups() || sorts_twice(options) || options.result.join
             ? UINT64_MAX
             : options.result.limit;
}

// It follows plain_order().
std::optional<Packing> packing_of(const RecordOptions& options) {
  if (options.stores_keys() || options.shuffles_at_once() || options.result.join)
    return std::nullopt;
  const std::size_t trailer_bytes = trailer_bytes_of(trailer_of(options));
  if (const std::size_t bytes = options.record_bytes; bytes != 0) {
    return Packing::verbatim(bytes + trailer_bytes, fixed_key_bytes(options),
                             options.ordering.global_letters.has('r'));
  }
  const std::optional<bool> descending = options.ordering.integer_direction();
  return descending ? std::optional(Packing::integers(trailer_bytes, *descending)) : std::nullopt;
}

void add_demands(const RecordOptions& options, Demands& demands) {
  demands.packs = packing_of(options).has_value();
  demands.limit = first_limit(options);
  // A count compares only within a chunk, and so has no use for much.
  demands.cache_share = options.summarises()   ? 0.46
                        : options.unique       ? 1.0 / 6
                        : options.result.count ? 1.0 / 32
                                               : 0;
  // A key that is all of its row is built beside that, and then copied with it.
  const bool is_all_key =
      options.stores_keys() &&
      (options.counts_records() || (options.csv && !options.has_columns() && !options.keeps_ties));
  demands.mapped_copies = !maps_records(options) ? 0 : is_all_key ? 3 : 1;
  demands.drops_records =
      options.unique || options.result.count || options.summarises() || options.limits_groups();
  demands.has_idle_reader = options.result.join.has_value();
}

Pipeline::Pipeline(const RecordOptions& options, std::span<const Side> sides, const Header& header,
                   const Setting& setting)
    : options_(options),
      sides_(sides),
      header_(header),
      curve_(setting.curve),
      order_(plain_order(options)) {
  describe_input_rows();
  if (options.preset) {
    use_preset();
  } else if (options.result.join) {
    use_join(setting.temp_directory);
  } else if (options.summarises()) {
    use_summary(setting.cache);
  } else {
    use_records(setting);
  }
  rules_.combiner = combiner_.get();
  rules_.limit = first_limit(options);
  if (options.result.count || options.summarises()) record_copies_ = 2;
  if (sorts_twice(options)) add_second_sort();
}

// Sets the side's reader too.
std::vector<CellOrder> Pipeline::add_column_keys(std::size_t number) {
  const Side& side = sides_[number];
  Keying& keying = keyings_[number];
  keying.make_reader = cell_readers(options_, side);
  std::vector<CellOrder> orders;
  currencies_.resize(std::max(currencies_.size(), side.keys.size()));
  for (const BoundColumn& key : side.keys) {
    const std::size_t column = orders.size();
    // Amounts in two currencies may be ordered by their numbers, but are never equal.
    const bool is_matched =
        options_.unique || options_.result.join || column < options_.table.group_columns;
    if (is_matched && !currencies_[column])
      currencies_[column] = std::make_shared<std::atomic<Currency>>();
    const CellRules rules = side.cell_rules(key, options_.ordering.locale, currencies_[column]);
    orders.emplace_back(key.spec, key.spelling, rules);
    const std::size_t first_axis = options_.table.partition_columns;
    const std::size_t end_axis = first_axis + options_.table.cluster_columns;
    if (column < first_axis || column >= end_axis) {
      add_cell_parts(orders.back(), column, !side.table, keying.parts);
    } else if (column + 1 == end_axis && curve_ != nullptr) {
      add_hilbert_part(*curve_,
                       {orders.begin() + static_cast<std::ptrdiff_t>(first_axis), orders.end()},
                       first_axis, keying.parts);
    }
    if (column < options_.table.group_columns || options_.table.group_columns == 0)
      keying.group_parts = keying.parts.size();
  }
  add_censuses(number);
  if (!side.first_row.empty()) {
    keying.odd_row = side.first_row;
    keying.odd_row_remedy = "; if the row belongs to the header, add --header=" +
                            std::to_string(side.format.header_records + 1);
  }
  if (options_.json != nullptr) {
    std::vector<std::string> paths;
    for (const auto* const columns : {&side.keys, &side.aggregates}) {
      for (const BoundColumn& column : *columns) paths.push_back(column.place.name);
    }
    keying.path_check =
        std::make_shared<PathCheck>(std::move(paths), side.name, side.first_names, side.seen_paths);
  }
  return orders;
}

// They also find a cell that has not its type, while its line is still known.
void Pipeline::add_censuses(std::size_t number) {
  const Side& side = sides_[number];
  if (!options_.converts_to || !side.table) return;
  keyings_[number].converted = &*side.table;
  const std::vector<ColumnType> types = side.column_types();
  for (std::size_t typed = 0; typed < side.typed.size(); ++typed) {
    const TableColumn& place = side.typed[typed].place;
    const ColumnType& type = types[place.fields.first];
    const bool is_stored = options_.converts_to == TableFormat::parquet;
    if (!type.has_values() || !type.stored.empty() ||
        (!is_stored && type.type == ColumnSpec::Type::date))
      continue;
    const auto census =
        std::make_shared<Census>(CellValues(type, options_.ordering.locale, place.label));
    keyings_[number].censuses.emplace_back(side.keys.size() + side.aggregates.size() + typed,
                                           census);
    if (number + 1 == sides_.size()) result_.censuses[place.fields.first] = census;
  }
}

void Pipeline::describe_input_rows() {
  const Side& side = sides_.back();
  result_ = {.table = side.table,
             .framing = side.format.framing,
             .has_input_rows = !options_.makes_rows() && !options_.keeps_ties};
  if (!side.table) return;
  const std::vector<ColumnType>& types = result_.table->types = side.column_types();
  result_.censuses.resize(types.size());
  const TableOrdering& table = options_.table;
  bool goes_by_types = options_.is_in_key_order() && table.cluster_columns == 0;
  for (std::size_t number = 0; number < side.keys.size(); ++number) {
    const BoundColumn& key = side.keys[number];
    const std::size_t field = key.place.fields.first;
    if (field >= types.size()) break;
    if (number < table.partition_columns) {
      result_.partition_fields.push_back(field);
      continue;
    }
    if (number < table.group_columns || table.group_columns == 0)
      result_.key_fields.push_back(field);
    goes_by_types &= key.place.fields.last == field && key.spec.type == types[field].type &&
                     !key.own.levels &&
                     (key.spec.type == ColumnSpec::Type::text || types[field].has_values());
    if (goes_by_types) result_.order.push_back({field, key.spec.descending});
  }
  if (side.keys.empty() && options_.views[0]) result_.key_fields = options_.views[0]->key_fields;
  if (options_.result.order == ResultOrder::count) result_.key_fields.clear();
}

// The keys besides those of columns. Returns how rows are ordered whose keys are equal, or null.
const LineOrdering* Pipeline::add_row_keys() {
  const Side& side = sides_[0];
  Keying& keying = keyings_[0];
  const LineOrdering& ordering = options_.ordering;
  const bool has_columns = !keying.parts.empty();
  if (options_.keeps_ties) return nullptr;
  if (options_.shuffles_at_once()) {
    add_random_part(RandomKeys(options_.result.seed), keying.parts);
  } else if (const auto keys = side.table && !has_columns ? keys_in_table(ordering, *side.table)
                                                          : std::vector<KeySpec>();
             !keys.empty()) {
    keying.make_reader = cell_readers(options_, side, keys);
    for (const KeySpec& key : keys)
      add_gnu_part(key, ordering, side.typed.size() + keying.parts.size(), keying.parts);
    return ordering.last_resort || options_.counts_records() ? &ordering : nullptr;
  } else if (side.table && side.table->dialect.quoted &&
             (!has_columns || options_.counts_records())) {
    add_row_parts(*side.table, ordering.locale, ordering.global_letters.has('r'), keying.parts);
  } else if (has_columns && options_.counts_records()) {
    add_record_part(keying.parts);
  }
  return nullptr;
}

void Pipeline::use_preset() {
  order_ = {{}, {Tail::Extent::counted}};
  mappers_[0] =
      genomic_mappers(*options_.preset, header_.comments(), sides_[0].format.framing.terminator);
  printers_ = part_printers([](std::string_view record) { return kGenomicLayout.payload(record); });
}

void Pipeline::use_join(const std::string& temp_directory) {
  const Join join{sides_[1], sides_[0], options_};
  for (const Side& side : sides_) {
    if (side.table || !options_.is_diff()) continue;
    throw Error(ErrorCode::bad_input,
                side.name + " is empty, and so has no columns to compare; give it its header");
  }
  const auto has_name_of = [](const BoundColumn& a, const BoundColumn& b) {
    return equal_ignoring_case(a.place.name, b.place.name);
  };
  if (join.left.table && join.right.table && !options_.has_columns() &&
      !std::ranges::equal(join.left.keys, join.right.keys, has_name_of)) {
    throw Error(
        ErrorCode::invalid_argument,
        "whole rows cannot match, as the tables have different columns; name the key with --on");
  }
  for (const std::size_t side : {0, 1}) {
    std::vector<CellOrder> orders = add_column_keys(side);
    if (!options_.has_columns() || options_.is_diff()) orders.clear();
    mappers_[side] = join_mappers(join, keyings_[side], std::move(orders), side == 0);
  }
  // An empty input has no keys.
  const Keying& keying = keyings_[keyings_[1].parts.empty() ? 0 : 1];
  if (!keying.parts.empty()) order_ = keying.order();
  schema_.trailer_bytes = kJoinTrailerBytes;
  rules_.keeps_keys_whole = true;
  rules_.is_one_slice = options_.result.limit != UINT64_MAX;  // One printer counts the rows.
  record_copies_ = 1;
  if (options_.is_diff()) {
    printers_ = diff_printers(join, keying.layout());
    const Table& table = result_.table.emplace(diff_table(join));
    for (std::size_t& field : result_.key_fields) ++field;
    names_ = std::string(table.names_text()) + (table.ends_in_crlf ? "\r" : "");
    return;
  }
  printers_ = join_printers(join, keying.layout(), temp_directory);
  printer_bytes_ = RowSpool::kMemoryBytes;
  if (result_.table) make_row_joiner(join.left, join.right, options_)->describe(*result_.table);
  names_ = join_header(join);
}

void Pipeline::use_summary(const Summary::Memory& memory) {
  if (!sides_[0].has_records) return;
  add_column_keys(0);
  // Without keys, the whole input is one group.
  order_ = keyings_[0].parts.empty() ? Order({}, {Tail::Extent::prefix, 0}) : keyings_[0].order();
  Summary& summary = summary_.emplace(sides_[0], keyings_[0], options_, memory);
  combiner_ = summary.combiner();
  mappers_[0] = summary.mappers();
  printers_ = summary.printers();
  names_ = summary.header().value_or("");
  result_.framing.record_start = nullptr;
  if (!result_.table) return;
  result_.table = summary.table();
  std::iota(result_.key_fields.begin(), result_.key_fields.end(), 0);
}

void Pipeline::use_records(const Setting& setting) {
  const ResultOptions& result = options_.result;
  Keying& keying = keyings_[0];
  add_column_keys(0);
  keying.keeps_groups_together = options_.limits_groups() && !keying.parts.empty();
  const LineOrdering* const last_resort = add_row_keys();
  if (!keying.parts.empty()) {
    order_ = keying.order(last_resort);
  } else if (options_.keeps_ties) {
    order_ = {{}, {Tail::Extent::prefix, 0}};
  }

  const RowTrailer trailer = trailer_of(options_);
  const std::size_t trailer_bytes = schema_.trailer_bytes = trailer_bytes_of(trailer);
  if (packing_) schema_.packing = &*packing_;
  const LineOrdering& ordering = options_.ordering;
  const bool copies_are_neighbours =
      !keying.parts.empty() || ordering.last_resort || ordering.effective_keys().empty();
  if (maps_records(options_))
    mappers_[0] =
        row_mappers(keying, trailer, copies_are_neighbours ? setting.cache.thread_bytes : 0);

  const KeyedLayout layout = keying.layout();
  if (keying.keeps_groups_together) {
    combiner_ = make_group_limit_combiner({layout, trailer_bytes, result.limit, options_.unique});
  } else if (options_.unique) {
    combiner_ = setting.merges ? make_checking_unique_combiner(order_) : make_unique_combiner();
  } else if (result.count) {
    combiner_ = make_counting_combiner(!options_.csv);
  }
  if (result.count) {
    printers_ = counting_printers(sides_[0], options_, layout, trailer_bytes);
    names_ = counting_header(sides_[0], options_);
    if (result_.table) result_.table = counting_table(*result_.table);
  } else if (layout.overhead_bytes() + trailer_bytes > 0) {
    printers_ = part_printers([layout, trailer_bytes](std::string_view record) {
      return layout.payload({record.data(), record.size() - trailer_bytes});
    });
  }
}

void Pipeline::add_second_sort() {
  const auto number = [this, bytes = schema_.trailer_bytes](std::string_view record) {
    return summary_     ? summary_->count_in(record)
           : bytes == 0 ? 1
                        : load<std::uint64_t>(record.end() - bytes);
  };
  if (options_.result.order == ResultOrder::input) {
    second_key_ = number;
  } else if (options_.result.order == ResultOrder::count) {
    second_key_ = [number](std::string_view record) { return ~number(record); };
  } else {
    second_key_ = [](std::string_view /*record*/) { return 0; };
    second_shuffle_.emplace(options_.result.seed);
  }
}

FindingList Pipeline::findings() const {
  FindingList list;
  for (std::size_t number = 0; number < sides_.size(); ++number) {
    const Side& side = sides_[number];
    std::vector<std::string> names;  // By the reader's column.
    for (const auto* const columns : {&side.keys, &side.aggregates, &side.typed}) {
      for (const BoundColumn& column : *columns)
        list.add_mark(column.spelling.numbers,
                      names.emplace_back(side.name + ", " + column.place.label));
    }
    for (std::size_t key = 0; key < side.keys.size() && key < currencies_.size(); ++key)
      list.add_currency(currencies_[key], names[key], kUseOfMatchedAmounts);
    for (const auto& [column, census] : keyings_[number].censuses)
      list.add_census(census, names[column]);
    if (summary_) {
      for (const auto& [column, currency] : summary_->currencies())
        list.add_currency(currency, names[column], kUseOfMatchedAmounts);
    }
    list.add_paths(keyings_[number].path_check);
  }
  return list;
}

std::string Pipeline::header() const {
  const char terminator = sides_.back().format.framing.terminator;
  if (options_.preset)
    return sorted_header(*options_.preset, header_.comments(), terminator) + header_.rows();
  if (!names_) return header_.comments() + header_.rows();
  if (names_->empty()) return header_.comments();
  const std::string_view mark = header_.rows().starts_with(kByteOrderMark) ? kByteOrderMark : "";
  return std::string(header_.comments()).append(mark).append(*names_) + terminator;
}

// A footer speaks of the input's rows, and so stays only where those do.
std::string Pipeline::footer() const {
  return (options_.makes_rows() ? "" : header_.footers())
      .append(header_.has_end_mark ? 1 : 0, kEndOfFileMark);
}

}  // namespace spillway
