#include "libsort/query/checks/check_summary.h"

#include <xxhash.h>

#include "libsort/base/errors.h"
#include "libsort/keys/cell_order.h"
#include "libsort/query/checks/bound_files.h"
#include "libsort/query/operators/summary.h"

namespace spillway {
namespace {

constexpr std::uint64_t kPrime = (std::uint64_t{1} << 61) - 1;

std::uint64_t times(std::uint64_t a, std::uint64_t b) {
  return static_cast<std::uint64_t>(Uint128{a} * b % kPrime);
}

// A number as Sum prints it, times ten to the most places that there can be.
std::uint64_t residue_of(std::string_view number) {
  static const auto kPowers = [] {
    std::array<std::uint64_t, Sum::kMostDigits + 1> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = times(powers[i - 1], 10);
    return powers;
  }();
  const bool negative = consume(number, "-");
  std::uint64_t value = 0;
  for (const char digit : number)
    value = is_digit(digit) ? times(value, 10) + (digit - '0') : value;
  const std::size_t places =
      number.find('.') == number.npos ? 0 : number.size() - number.find('.') - 1;
  return times(value, negative ? kPrime - kPowers[Sum::kMostDigits - places]
                               : kPowers[Sum::kMostDigits - places]);
}

// One for each of the side's sums. Before those, if the rows are to be counted, one for that.
std::vector<std::uint64_t> totals_of(BoundFiles& files, const Side& side,
                                     const RecordOptions& options, bool counts) {
  std::vector<CellOrder> keys;
  keys.reserve(side.keys.size());
  for (const BoundColumn& key : side.keys)
    keys.emplace_back(key.spec, key.spelling, side.cell_rules(key, options.ordering.locale));
  std::vector<AmountType> sums;
  sums.reserve(side.aggregates.size());
  for (const BoundColumn& sum : side.aggregates)
    sums.emplace_back(sum.spelling.numbers, sum.place.label);
  std::vector<std::uint64_t> totals(side.aggregates.size() + (counts ? 1 : 0));
  const std::unique_ptr<CellReader> reader = cell_readers(options, side)();
  std::string number;
  const auto add_row = [&](std::size_t row) {
    std::uint64_t hash = 1;
    for (std::size_t key = 0; key < keys.size(); ++key) {
      const std::string bytes = keys[key].key_of(reader->column(key)[row]);
      hash = XXH3_64bits_withSeed(bytes.data(), bytes.size(), hash);
    }
    auto total = totals.begin();
    const auto add = [&](std::string_view term) {
      *total = (*total + times(hash, residue_of(term))) % kPrime;
      ++total;
    };
    if (counts) add("1");
    for (std::size_t sum = 0; sum < sums.size(); ++sum, number.clear()) {
      const bool is_sum = side.aggregates[sum].function == Aggregate::sum;
      const Sum term = is_sum ? sums[sum].read_sum(reader->column(keys.size() + sum)[row]) : Sum();
      if (term.has_value()) term.print('.', number);
      add(number);
    }
  };
  files.read([&](const Chunk& chunk, std::string_view /*path*/) {
    for (std::size_t offset = 0; offset < chunk.records.size();) {
      offset += reader->read(chunk.records.substr(offset), kBatchRows).bytes;
      for (std::size_t row = 0; row < reader->rows().size(); ++row) {
        if (!reader->is_blank(row)) add_row(row);
      }
    }
    return true;
  });
  return totals;
}

// How the summary of `input` is written. Its count is one more sum.
Side side_of_summary(const Side& input, const std::vector<std::string>& names) {
  Side side{.format = {.framing = input.format.framing,
                       .is_table = true,
                       .is_comment = input.format.is_comment},
            .keys = input.keys};
  side.format.framing.record_start = nullptr;
  if (input.table) {
    side.table = {.dialect = input.table->output_dialect(),
                  .separator_is_stated = true,
                  .is_padded = input.table->is_padded};
    if (side.format.framing.csv_separator)
      side.format.framing.csv_separator = side.table->dialect.separator;
    side.format.header_records = input.table->names.empty() ? 0 : 1;
  }
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (column >= side.keys.size()) {
      const std::size_t from_end = names.size() - column;
      const bool is_sum = from_end <= input.aggregates.size();
      const DecimalMark mark =
          is_sum ? Summary::decimal_mark(
                       input, input.aggregates.end()[-static_cast<std::ptrdiff_t>(from_end)])
                 : DecimalMark::point;
      side.aggregates.push_back({.spec = {.type = ColumnSpec::Type::number}, .spelling = {{mark}}});
      if (is_sum)
        side.aggregates.back().function =
            input.aggregates[input.aggregates.size() - from_end].function;
    }
    BoundColumn& bound = column < side.keys.size() ? side.keys[column] : side.aggregates.back();
    bound.place = {{column, column}, "." + names[column], in_quotes(names[column])};
  }
  return side;
}

}  // namespace

std::optional<std::string> check_summary(const std::vector<std::string>& inputs,
                                         const std::vector<std::string>& results,
                                         const RecordOptions& options) {
  if (options.result.limit != UINT64_MAX) return std::nullopt;
  BoundFiles input_files(inputs, options, {});
  const Side& input = input_files.bind();
  if (!input.has_records ||
      (input.table && input.table->output_dialect().separator.value_or(' ') == ' '))
    return std::nullopt;
  const std::vector<std::uint64_t> expected =
      totals_of(input_files, input, options, options.result.count);

  const std::vector<std::string> names = Summary::names(input, options.result.count);
  RecordOptions as_stored = options;
  as_stored.views = {};
  BoundFiles result_files(results, as_stored, {});
  const std::vector<std::uint64_t> found =
      totals_of(result_files, result_files.bind_as(side_of_summary(input, names)), options, false);
  const auto differing = std::ranges::mismatch(expected, found).in1;
  if (differing == expected.end()) return std::nullopt;
  return names[input.keys.size() + (differing - expected.begin())];
}

}  // namespace spillway
