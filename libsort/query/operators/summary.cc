#include "libsort/query/operators/summary.h"

#include <charconv>

#include "libsort/engine/merge/folding_combiner.h"
#include "libsort/keys/cell_values.h"

namespace spillway {
namespace {

constexpr std::size_t kSummaryHeadBytes = 2 * sizeof(std::uint64_t);

// The exact quotient may have no end, so it is rounded to a double. `text` is scratch.
double mean_of(const Sum& sum, const Sum& count, std::string& text) {
  text.clear();
  sum.print('.', text);
  long double total = 0;
  std::from_chars(text.data(), text.data() + text.size(), total);
  return static_cast<double>(total / static_cast<long double>(count.amount().units));
}

bool is_extreme(Aggregate function) {
  return function == Aggregate::min || function == Aggregate::max;
}

}  // namespace

// Puts one together.
class Summary::Payload {
 public:
  explicit Payload(GroupTable::Columns columns) : columns_(columns) {}

  // sum_at(i) and extreme_at(i) give those of column i. The first is called once for each, in turn.
  template <typename SumAt, typename ExtremeAt>
  std::string_view make(const GroupTable::Group& group, SumAt sum_at, ExtremeAt extreme_at) {
    std::size_t size =
        kSummaryHeadBytes + columns_.sums * Sum::kMostStoredBytes + group.text.size();
    for (std::size_t column = 0; column < columns_.extremes; ++column)
      size += extreme_at(column).stored_bytes();
    char* const begin = reserve(size);
    store(begin, std::array{group.position, group.count});
    char* out = begin + kSummaryHeadBytes;
    for (std::size_t column = 0; column < columns_.sums; ++column) out = sum_at(column).write(out);
    for (std::size_t column = 0; column < columns_.extremes; ++column)
      out = extreme_at(column).write(out);
    return {begin, copy_exactly(out, group.text)};
  }

  std::string_view make(const GroupTable::Group& group) {
    return make(
        group, [&](std::size_t column) { return Sum(group.sums[column]); },
        [&](std::size_t column) { return group.extremes[column].get(); });
  }

 private:
  // Unlike a Scratch alone, it allocates only once for many columns.
  char* reserve(std::size_t size) {
    if (size > size_) room_ = scratch_.reserve(size_ = size);
    return room_;
  }

  const GroupTable::Columns columns_;
  Scratch scratch_;
  char* room_ = nullptr;
  std::size_t size_ = 0;
};

class Summary::Mapper final : public RecordMapper {
 public:
  explicit Mapper(Summary& summary)
      : summary_(summary),
        rows_(summary.keying_),
        table_(summary.table_
                   ? *summary.table_
                   : own_table_.emplace(summary.memory_.thread_bytes, summary.columns(), 1)),
        batch_{.amounts = std::vector(summary.terms_.size(), std::vector<Amount>(kBatchRows)),
               .extremes = std::vector(summary.bounds_.size(), std::vector<Extreme>(kBatchRows)),
               .describe = [this](std::size_t row) { return describe(row); }},
        payload_(summary.columns()),
        keys_(summary.bounds_.size()) {}

  bool has_more(bool ends_chunk) override {
    std::vector<GroupTable::Groups>& evicted = batch_.evicted;
    if (evicted.empty() && ends_chunk && own_table_) evicted = own_table_->take_all();
    return !evicted.empty();
  }

  std::size_t release(std::size_t most, RecordList& out) override {
    GroupTable::Groups& groups = batch_.evicted.back();
    const std::size_t most_bytes = out.bytes() + kBatchBytes;
    std::size_t count = 0;
    for (; count < most && out.bytes() < most_bytes && !groups.empty(); ++count) {
      const GroupTable::Group group = groups.take();
      const std::string_view payload = payload_.make(group);
      const KeyedLayout& layout = summary_.layout_;
      out.commit(
          layout.write(out.reserve(group.key.size() + payload.size() + layout.overhead_bytes()),
                       group.key, 0, payload));
    }
    if (groups.empty()) batch_.evicted.pop_back();
    return count;
  }

 private:
  Mapped map_batch(const Chunk& chunk, std::size_t offset, std::size_t most,
                   RecordList& out) override {
    Mapped mapped{rows_.read(chunk, offset, most)};
    CellReader& reader = rows_.reader();
    for (std::size_t term = 0; term < batch_.amounts.size(); ++term) read_terms(term);
    for (std::size_t bound = 0; bound < batch_.extremes.size(); ++bound) read_extremes(bound);

    // A row with a key or a term is not blank.
    const std::span<const Cell> first_cells = reader.column(0);
    const bool has_keys = !summary_.keying_.parts.empty();
    batch_.rows.clear();
    for (std::uint32_t row = 0; row < first_cells.size(); ++row) {
      const std::string_view first = first_cells[row].text;
      if ((first.empty() || first[0] <= ' ') && reader.is_blank(row)) continue;
      batch_.rows.push_back(
          {has_keys ? rows_.key(row) : first.substr(0, 0), rows_.position(row), row});
    }
    table_.add(batch_);
    for (const auto [row, is_counted] : batch_.leftovers) {
      const GroupTable::Group group{
          .text = describe(row), .position = rows_.position(row), .count = is_counted ? 0U : 1U};
      const auto sum_at = [&, row = row](std::size_t column) { return term_left(column, row); };
      const auto extreme_at = [&, row = row](std::size_t column) {
        return batch_.extremes[column][row];
      };
      rows_.append(row, payload_.make(group, sum_at, extreme_at), out);
    }
    mapped.skipped = mapped.input.records - batch_.rows.size();
    mapped.absorbed = batch_.rows.size() - batch_.leftovers.size();
    return mapped;
  }

  void read_terms(std::size_t number) {
    const auto& [column, type] = summary_.terms_[number];
    const std::span<const Cell> cells = rows_.reader().column(column);
    std::vector<Amount>& amounts = batch_.amounts[number];
    if (type) return type->read(cells, amounts);
    for (std::size_t row = 0; row < cells.size(); ++row)
      amounts[row] = {batch_.amounts[number - 1][row].places == Amount::kNoValue ? 0 : 1, 0};
  }

  void read_extremes(std::size_t number) {
    const auto& [column, order, collation] = summary_.bounds_[number];
    const std::span<const Cell> cells = rows_.reader().column(column);
    const auto room_for = [&order = order](const Cell& cell) {
      return order.most_bytes(cell.text.size()) + sizeof(Vector);
    };
    keys_[number].grow_to(
        std::transform_reduce(cells.begin(), cells.end(), std::size_t{0}, std::plus(), room_for));
    std::array<char*, kBatchRows> begins;
    char* at = keys_[number].data();
    for (std::size_t row = 0; row < cells.size(); at += room_for(cells[row++])) begins[row] = at;
    std::array<char*, kBatchRows> ends = begins;
    collation ? order.put_texts(cells, ends) : order.put_keys(cells, ends);
    const bool is_table = summary_.side_.table.has_value();
    for (std::size_t row = 0; row < cells.size(); ++row) {
      const bool has_value = collation || *begins[row] != CellOrder::kMissing;
      batch_.extremes[number][row] = {{begins[row], has_value ? ends[row] : begins[row]},
                                      is_table ? cells[row].text : cells[row].json};
    }
  }

  // What the table has not added.
  [[nodiscard]] Sum term_left(std::size_t number, std::size_t row) const {
    const auto& [column, type] = summary_.terms_[number];
    const Amount& amount = batch_.amounts[number][row];
    if (amount.places == Amount::kTooWide)
      return type->read_sum(rows_.reader().column(column)[row]);
    return amount.places == Amount::kNoValue ? Sum() : Sum(amount);
  }

  std::string_view describe(std::size_t row) {
    text_.clear();
    for (std::size_t key = 0; key < summary_.side_.keys.size(); ++key)
      summary_.writer_.append(key, rows_.reader().column(key)[row], text_);
    return text_;
  }

  const Summary& summary_;
  KeyedRows rows_;
  std::optional<GroupTable> own_table_;
  GroupTable& table_;
  GroupTable::Batch batch_;
  Payload payload_;
  std::vector<Pages> keys_;  // Of the extremes.
  std::string text_;
};

class Summary::Adding final : public FoldingCombiner {
 public:
  explicit Adding(const Summary& summary) : summary_(summary), layout_(summary.layout_) {}

  bool fold(std::string& kept, std::string_view next) const override {
    const std::array payloads = {layout_.payload(kept), layout_.payload(next)};
    using Head = std::array<std::uint64_t, 2>;
    const std::array heads = {load<Head>(payloads[0].data()), load<Head>(payloads[1].data())};
    const std::size_t earlier = heads[1][0] < heads[0][0] ? 1 : 0;

    const GroupTable::Columns columns = summary_.columns();
    Places terms = {payloads[0].data() + kSummaryHeadBytes, payloads[1].data() + kSummaryHeadBytes};
    Places extremes = terms;
    for (const char*& at : extremes) {
      for (std::size_t sum = 0; sum < columns.sums; ++sum) at = Sum().read(at);
    }
    const char* text = extremes[earlier];
    for (std::size_t extreme = 0; extreme < columns.extremes; ++extreme)
      text = Extreme().read(text);

    Payload payload(columns);
    const std::string_view folded = payload.make(
        {.text = {text, payloads[earlier].end()},
         .position = heads[earlier][0],
         .count = heads[0][1] + heads[1][1]},
        [&](std::size_t column) { return add(terms, column); },
        [&](std::size_t column) { return winner(extremes, column); });
    const std::string_view key = layout_.key(next);
    const std::size_t size = key.size() + folded.size() + layout_.overhead_bytes();
    kept.resize(size + kSlackBytes);
    layout_.write(kept.data(), key, 0, folded);
    kept.resize(size);
    return true;
  }

 private:
  using Places = std::array<const char*, 2>;  // In both records.

  Sum add(Places& terms, std::size_t column) const try {
    std::array<Sum, 2> sums;
    for (const std::size_t side : {0, 1}) terms[side] = sums[side].read(terms[side]);
    sums[0].add(sums[1]);
    return std::move(sums[0]);
  } catch (const Error& error) {
    const Side& side = summary_.side_;
    throw error.with_prefix(
        side.name + ", " +
        side.aggregates[summary_.terms_[column].column - side.keys.size()].place.label + ": ");
  }

  [[nodiscard]] Extreme winner(Places firsts, std::size_t column) const {
    std::array<Extreme, 2> both;
    for (std::size_t passed = 0; passed <= column; ++passed) {
      for (const std::size_t side : {0, 1}) firsts[side] = both[side].read(firsts[side]);
    }
    const Column* const collation = summary_.bounds_[column].collation.get();
    const int sign = collation != nullptr ? collation->compare(both[1].key, both[0].key) : 0;
    return both[sign < 0 || (sign == 0 && both[1].beats(both[0])) ? 1 : 0];
  }

  const Summary& summary_;
  const KeyedLayout layout_;
};

Summary::Summary(const Side& side, const Keying& keying, const RecordOptions& options,
                 const Memory& memory)
    : side_(side),
      keying_(keying),
      layout_(keying.layout()),
      shows_count_(options.result.count),
      memory_(memory),
      writer_(side.table, names(side, shows_count_)) {
  for (std::size_t column = side.keys.size(); const BoundColumn& bound : side.aggregates) {
    if (is_extreme(bound.function)) {
      ColumnSpec spec = bound.spec;
      spec.descending = bound.function == Aggregate::max;
      // As with a sum, amounts in two currencies have no common measure.
      const SharedCurrency currency = currencies_[column] =
          std::make_shared<std::atomic<Currency>>();
      const CellOrder order(spec, bound.spelling,
                            side.cell_rules(bound, options.ordering.locale, currency));
      bounds_.push_back(
          {column, order, order.is_collated() ? order.make_collating_column() : nullptr});
    } else {
      terms_.push_back({column, AmountType(bound.spelling.numbers, bound.place.label)});
      if (bound.function == Aggregate::mean) terms_.push_back({column});
    }
    ++column;
  }
  // The table compares bytes. One without room leaves every row to the combiner.
  if (std::ranges::any_of(bounds_, [](const Bound& bound) { return bound.collation != nullptr; }))
    memory_.thread_bytes = 0;
  if (!memory.is_for_each_chunk)
    table_.emplace(memory_.threads * memory_.thread_bytes, columns(), memory.threads);
}

std::vector<std::string> Summary::names(const Side& side, bool shows_count) {
  std::vector<std::string> names;
  names.reserve(side.keys.size() + side.aggregates.size() + 1);
  for (const BoundColumn& key : side.keys) names.push_back(key.place.name);
  for (const BoundColumn& column : side.aggregates) {
    names.push_back(unused_name(
        std::string(kAggregateNames[static_cast<int>(column.function)]) + "_" + column.place.name,
        names));
  }
  if (shows_count) names.insert(names.begin() + std::ssize(side.keys), unused_name("count", names));
  return names;
}

Table Summary::table() const {
  const auto type_of = [](const BoundColumn& column) {
    ColumnType type = column.is_settled() || !column.own.stored.empty()
                          ? column.own
                          : ColumnType{.type = column.spec.type, .spelling = column.spelling};
    type.is_hidden = false;
    return type;
  };
  const auto computed = [](bool is_float, DecimalMark mark) {
    return ColumnType{.type = is_float ? ColumnSpec::Type::floating : ColumnSpec::Type::number,
                      .spelling = {{mark}}};
  };
  std::vector<ColumnType> types;
  std::ranges::transform(side_.keys, std::back_inserter(types), type_of);
  if (shows_count_) types.push_back(computed(false, DecimalMark::point));
  for (const BoundColumn& column : side_.aggregates) {
    const bool is_float =
        column.function == Aggregate::mean || column.own.type == ColumnSpec::Type::floating;
    types.push_back(is_extreme(column.function) ? type_of(column)
                                                : computed(is_float, decimal_mark(side_, column)));
  }
  Dialect dialect = side_.table->output_dialect();
  dialect.separator = dialect.separator.value_or(' ');
  return Table::made(dialect, names(side_, shows_count_), std::move(types));
}

// Spreadsheets separate with semicolons where the comma is the decimal mark.
DecimalMark Summary::decimal_mark(const Side& side, const BoundColumn& sum) {
  if (!side.table) return DecimalMark::point;
  return sum.spelling.numbers.mark.value_or(
      side.table->dialect.separator == ';' ? DecimalMark::comma : DecimalMark::point);
}

MapperFactory Summary::mappers() {
  return [this] { return std::make_unique<Mapper>(*this); };
}

std::unique_ptr<Combiner> Summary::combiner() const { return std::make_unique<Adding>(*this); }

std::string_view Summary::print_aggregates(std::string_view payload, std::size_t column,
                                           std::string& number, std::string& out) const {
  const char* sums = payload.data() + kSummaryHeadBytes;
  const char* extremes = sums;
  for (std::size_t term = 0; term < terms_.size() && !bounds_.empty(); ++term)
    extremes = Sum().read(extremes);
  for (const BoundColumn& bound : side_.aggregates) {
    if (is_extreme(bound.function)) {
      Extreme extreme;
      extremes = extreme.read(extremes);
      const Cell cell{
          .text = extreme.text, .is_empty_string = extreme.text.empty(), .json = extreme.text};
      writer_.append(column++, extreme.key.empty() ? Cell{.json = "null"} : cell, out);
      continue;
    }
    Sum sum;
    Sum count;
    sums = sum.read(sums);
    if (bound.function == Aggregate::mean) sums = count.read(sums);
    const char mark = static_cast<char>(decimal_mark(side_, bound));
    const double mean = sum.has_value() && count.has_value() ? mean_of(sum, count, number) : 0;
    number.clear();
    if (sum.has_value()) count.has_value() ? append_float(mean, number) : sum.print(mark, number);
    if (count.has_value()) std::ranges::replace(number, '.', mark);
    writer_.append_number(column++, number, out);
  }
  return {std::max(sums, extremes), payload.end()};
}

PrinterFactory Summary::printers() const {
  return text_printers([this, numbers = std::string(), number = std::string()](
                           std::string_view record, std::string& row) mutable {
    std::size_t column = side_.keys.size();
    numbers.clear();
    if (shows_count_) {
      std::array<char, 20> digits;
      writer_.append_number(
          column++,
          {digits.data(), std::to_chars(digits.begin(), digits.end(), count_in(record)).ptr},
          numbers);
    }
    row += print_aggregates(layout_.payload(record), column, number, numbers);
    writer_.end(row += numbers);
  });
}

std::uint64_t Summary::flush(Adder& adder) {
  if (!table_) return 0;
  std::uint64_t count = 0;
  Payload payload(columns());
  for (std::vector<GroupTable::Groups> all = table_->take_all(); !all.empty(); all.pop_back()) {
    for (; !all.back().empty(); ++count) {
      const GroupTable::Group group = all.back().take();
      const std::string_view made = payload.make(group);
      layout_.write(adder.add(group.key.size() + made.size() + layout_.overhead_bytes()), group.key,
                    0, made);
      adder.flush_if_long();
    }
  }
  return count;
}

}  // namespace spillway
