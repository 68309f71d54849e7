#include "libsort/query/operators/summary.h"

#include <charconv>

#include "libsort/engine/merge/folding_combiner.h"

namespace spillway {
namespace {

constexpr std::size_t kSummaryHeadBytes = 2 * sizeof(std::uint64_t);

}  // namespace

// Puts one together.
class Summary::Payload {
 public:
  // next_sum(i) gives that of column i.
  template <typename NextSum>
  std::string_view make(const GroupTable::Group& group, std::size_t sums, NextSum next_sum) {
    char* const begin =
        reserve(kSummaryHeadBytes + sums * Sum::kMostStoredBytes + group.text.size());
    store(begin, std::array{group.position, group.count});
    char* out = begin + kSummaryHeadBytes;
    for (std::size_t sum = 0; sum < sums; ++sum) out = next_sum(sum).write(out);
    return {begin, copy_exactly(out, group.text)};
  }

  std::string_view make(const GroupTable::Group& group, std::size_t sums) {
    return make(group, sums, [&](std::size_t sum) { return Sum(group.sums[sum]); });
  }

 private:
  // Unlike a Scratch alone, it allocates only once for many columns.
  char* reserve(std::size_t size) {
    if (size > size_) room_ = scratch_.reserve(size_ = size);
    return room_;
  }

  Scratch scratch_;
  char* room_ = nullptr;
  std::size_t size_ = 0;
};

class Summary::Mapper final : public RecordMapper {
 public:
  explicit Mapper(Summary& summary)
      : summary_(summary),
        sums_(summary.types_.size()),
        rows_(summary.keying_),
        table_(summary.table_ ? *summary.table_
                              : own_table_.emplace(summary.memory_.thread_bytes, sums_, 1)),
        batch_{.amounts = std::vector(sums_, std::vector<Amount>(kBatchRows)),
               .describe = [this](std::size_t row) { return describe(row); }} {}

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
      const std::string_view payload = payload_.make(group, sums_);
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
    for (std::size_t sum = 0; sum < sums_; ++sum)
      summary_.types_[sum].read(sum_cells(sum), batch_.amounts[sum]);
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
      rows_.append(
          row,
          payload_.make(group, sums_, [&, row = row](std::size_t sum) { return term(sum, row); }),
          out);
    }
    mapped.skipped = mapped.input.records - batch_.rows.size();
    mapped.absorbed = batch_.rows.size() - batch_.leftovers.size();
    return mapped;
  }

  [[nodiscard]] std::span<const Cell> sum_cells(std::size_t sum) const {
    return rows_.reader().column(summary_.side_.keys.size() + sum);
  }

  // What the table has not added.
  [[nodiscard]] Sum term(std::size_t sum, std::size_t row) const {
    const Amount& amount = batch_.amounts[sum][row];
    if (amount.places == Amount::kTooWide)
      return summary_.types_[sum].read_sum(sum_cells(sum)[row]);
    return amount.places == Amount::kNoValue ? Sum() : Sum(amount);
  }

  std::string_view describe(std::size_t row) {
    text_.clear();
    for (std::size_t key = 0; key < summary_.side_.keys.size(); ++key)
      summary_.writer_.append(key, rows_.reader().column(key)[row], text_);
    return text_;
  }

  const Summary& summary_;
  const std::size_t sums_;
  KeyedRows rows_;
  std::optional<GroupTable> own_table_;
  GroupTable& table_;
  GroupTable::Batch batch_;
  Payload payload_;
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
    const std::size_t sums = summary_.types_.size();
    const char* text = payloads[earlier].data() + kSummaryHeadBytes;
    for (std::size_t sum = 0; sum < sums; ++sum) text = Sum().read(text);

    std::array terms = {payloads[0].data() + kSummaryHeadBytes,
                        payloads[1].data() + kSummaryHeadBytes};
    Payload payload;
    const std::string_view folded =
        payload.make({.text = {text, payloads[earlier].end()},
                      .position = heads[earlier][0],
                      .count = heads[0][1] + heads[1][1]},
                     sums, [&](std::size_t column) { return add(terms, column); });
    const std::string_view key = layout_.key(next);
    const std::size_t size = key.size() + folded.size() + layout_.overhead_bytes();
    kept.resize(size + kSlackBytes);
    layout_.write(kept.data(), key, 0, folded);
    kept.resize(size);
    return true;
  }

 private:
  Sum add(std::array<const char*, 2>& terms, std::size_t column) const try {
    std::array<Sum, 2> sums;
    for (const std::size_t side : {0, 1}) terms[side] = sums[side].read(terms[side]);
    sums[0].add(sums[1]);
    return std::move(sums[0]);
  } catch (const Error& error) {
    throw error.with_prefix(summary_.side_.name + ", " + summary_.side_.sums[column].place.label +
                            ": ");
  }

  const Summary& summary_;
  const KeyedLayout layout_;
};

Summary::Summary(const Side& side, const Keying& keying, bool shows_count, const Memory& memory)
    : side_(side),
      keying_(keying),
      layout_(keying.layout()),
      shows_count_(shows_count),
      memory_(memory),
      writer_(side.table, names(side, shows_count)) {
  for (const BoundColumn& sum : side.sums)
    types_.emplace_back(sum.spelling.numbers, sum.place.label);
  if (!memory.is_for_each_chunk)
    table_.emplace(memory.threads * memory.thread_bytes, types_.size(), memory.threads);
}

std::vector<std::string> Summary::names(const Side& side, bool shows_count) {
  std::vector<std::string> names;
  names.reserve(side.keys.size() + side.sums.size() + 1);
  for (const BoundColumn& key : side.keys) names.push_back(key.place.name);
  for (const BoundColumn& sum : side.sums)
    names.push_back(unused_name("sum_" + sum.place.name, names));
  if (shows_count) names.insert(names.begin() + std::ssize(side.keys), unused_name("count", names));
  return names;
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

PrinterFactory Summary::printers() const {
  return text_printers([this, numbers = std::string(), number = std::string()](
                           std::string_view record, std::string& row) mutable {
    const std::string_view payload = layout_.payload(record);
    std::size_t column = side_.keys.size();
    numbers.clear();
    if (shows_count_) {
      std::array<char, 20> digits;
      writer_.append_number(
          column++,
          {digits.data(), std::to_chars(digits.begin(), digits.end(), count_in(record)).ptr},
          numbers);
    }
    const char* at = payload.data() + kSummaryHeadBytes;
    for (const BoundColumn& bound : side_.sums) {
      Sum sum;
      at = sum.read(at);
      number.clear();
      if (sum.has_value())
        sum.print(decimal_mark(side_, bound) == DecimalMark::comma ? ',' : '.', number);
      writer_.append_number(column++, number, numbers);
    }
    writer_.end(row.append(at, payload.end()).append(numbers));
  });
}

std::uint64_t Summary::flush(Adder& adder) {
  if (!table_) return 0;
  std::uint64_t count = 0;
  Payload payload;
  for (std::vector<GroupTable::Groups> all = table_->take_all(); !all.empty(); all.pop_back()) {
    for (; !all.back().empty(); ++count) {
      const GroupTable::Group group = all.back().take();
      const std::string_view made = payload.make(group, types_.size());
      layout_.write(adder.add(group.key.size() + made.size() + layout_.overhead_bytes()), group.key,
                    0, made);
      adder.flush_if_long();
    }
  }
  return count;
}

}  // namespace spillway
