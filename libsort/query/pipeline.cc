#include "libsort/query/pipeline.h"

#include "libsort/base/byte_order_mark.h"
#include "libsort/query/operators/counted_records.h"
#include "libsort/query/operators/merge_join.h"
#include "libsort/query/operators/row_spool.h"

namespace spillway {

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
  return options.stores_keys() || options.preset || options.result.join ||
         options.shuffles_at_once() || options.result.order == ResultOrder::input;
}

std::uint64_t first_limit(const RecordOptions& options) {
  return options.limits_groups() || sorts_twice(options) || options.result.join
             ? UINT64_MAX
             : options.result.limit;
}

Pipeline::Pipeline(const RecordOptions& options, std::span<const Side> sides, bool merges,
                   const std::string& temp_directory)
    : options_(options), shown_(sides.back()), order_(std::move(sides[0].layout.order)) {
  if (options.preset) {
    use_preset(sides[0]);
  } else if (options.result.join) {
    use_join(sides[0], sides[1], temp_directory);
  } else if (options.summarises()) {
    use_summary(sides[0]);
  } else {
    use_records(sides[0], merges);
  }
  rules_.combiner = combiner_.get();
  rules_.limit = first_limit(options);
  if (options.result.count || options.summarises()) record_copies_ = 2;
  if (sorts_twice(options)) add_second_sort();
}

void Pipeline::use_preset(const Side& side) {
  const std::string_view comments = side.header.comments();
  const char terminator = side.format.framing.terminator;
  order_ = {{}, {Tail::Extent::counted}};
  mappers_[0] = genomic_mappers(*options_.preset, comments, terminator);
  printers_ =
      printers_of([](std::string_view record, std::string&) { return genomic_line(record); });
  header_ = sorted_header(*options_.preset, comments, terminator);
}

void Pipeline::use_join(const Side& right, const Side& left, const std::string& temp_directory) {
  const auto keying_of = [&](const Side& side, char flags) {
    return Keying{.make_reader = side.layout.make_reader,
                  .keys = side.layout.keys,
                  .trailer = Keying::Trailer::flags,
                  .flags = flags,
                  .needs_all_keys = options_.has_columns()};
  };
  const std::array keyings = {keying_of(right, kIsRight), keying_of(left, 0)};
  const auto has_name_of = [](const TableColumn& a, const TableColumn& b) {
    return equal_ignoring_case(a.name, b.name);
  };
  if (left.layout.table && right.layout.table && !options_.has_columns() &&
      !std::ranges::equal(left.layout.columns, right.layout.columns, has_name_of)) {
    throw Error(
        ErrorCode::invalid_argument,
        "whole rows cannot match, as the tables have different columns; name the key with --on");
  }
  // An empty input has no keys.
  const Keying& keying = keyings[keyings[1].keys.empty() ? 0 : 1];
  if (!keying.keys.empty()) order_ = keying.order(false);
  schema_.trailer_bytes = keying.trailer_bytes();
  rules_.keeps_keys_whole = true;
  mappers_ = {keyings[0].mappers(), keyings[1].mappers()};
  printers_ = join_printers(left.layout, right.layout, options_, keying, temp_directory);
  printer_bytes_ = RowSpool::kMemoryBytes;
  record_copies_ = left.layout.table ? 3 : 1;  // A table's joined row is put together whole.
  rules_.is_one_slice = options_.result.limit != UINT64_MAX;  // One printer counts the rows.
  names_ = join_header(left.layout, right.layout, options_);
}

void Pipeline::use_summary(const Side& side) {
  if (!side.layout.make_reader) return;  // There are no records.
  const Summary& summary = summary_.emplace(side.layout, options_);
  order_ = summary.order();
  schema_.trailer_bytes = summary.trailer_bytes();
  combiner_ = summary.combiner();
  mappers_[0] = summary.mappers();
  printers_ = summary.printers();
  names_ = summary.header().value_or("");
}

void Pipeline::use_records(const Side& side, bool merges) {
  const ResultOptions& result = options_.result;
  const bool counts = result.count && !options_.unique;
  Keying keying{side.layout.make_reader, side.layout.keys};
  if (options_.shuffles_at_once()) keying.random.emplace(result.seed);
  if (counts) keying.trailer = Keying::Trailer::count;
  if (result.order == ResultOrder::input) keying.trailer = Keying::Trailer::position;
  schema_.trailer_bytes = keying.trailer_bytes();
  if (maps_records(options_)) mappers_[0] = keying.mappers();
  if (!keying.keys.empty() || keying.random) order_ = keying.order(counts);

  const std::size_t groups = options_.table.group_columns;
  if (!keying.keys.empty()) order_.set_key_columns(groups != 0 ? groups : keying.keys.size());
  if (options_.limits_groups() && (side.layout.table || !keying.keys.empty())) {
    order_.mark_groups();
    rules_.group_limit = {result.limit, !options_.unique};
  }

  if (options_.unique) {
    combiner_ = merges ? make_checking_unique_combiner(order_) : make_unique_combiner();
  } else if (counts) {
    combiner_ = options_.csv ? make_key_counting_combiner() : make_counting_combiner();
  }
  if (result.count) {
    printers_ = counting_printers(side.layout, options_, keying);
    names_ = counting_header(side.layout, options_);
  } else if (keying.adds_bytes()) {
    printers_ = printers_of([unwrap = Keying::Unwrap(keying)](
                                std::string_view record, std::string&) { return unwrap(record); });
  }
}

// A position or a count is at the front of the trailer.
void Pipeline::add_second_sort() {
  const auto number = [bytes = schema_.trailer_bytes](std::string_view record) {
    return bytes == 0 ? 1 : load<std::uint64_t>(record.end() - bytes);
  };
  if (options_.result.order == ResultOrder::input) {
    second_key_ = number;
  } else if (options_.result.order == ResultOrder::count) {
    second_key_ = [number](std::string_view record) { return ~number(record); };
  } else {
    second_key_ = [random = RandomKeys(options_.result.seed),
                   place = std::uint64_t{0}](std::string_view) mutable { return random(place++); };
  }
}

// Later inputs may still add comments, so this is put together last.
const std::optional<std::string>& Pipeline::header() {
  if (!names_) return header_;
  header_ = shown_.header.comments();
  if (names_->empty()) return header_;
  if (shown_.header.rows().starts_with(kByteOrderMark)) header_->append(kByteOrderMark);
  header_->append(*names_) += shown_.format.framing.terminator;
  return header_;
}

}  // namespace spillway
