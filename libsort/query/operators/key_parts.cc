#include "libsort/query/operators/key_parts.h"
#include "libsort/base/scramble.h"

#include "libsort/base/errors.h"
#include "libsort/formats/csv/table_columns.h"

namespace spillway {
namespace {

class CellPart final : public KeyPart {
 public:
  CellPart(CellOrder order, std::size_t column, bool is_texts)
      : order_(std::move(order)), column_(column), is_texts_(is_texts) {}

  void measure(CellReader& rows, std::span<std::size_t> sizes) const override {
    const std::span<const Cell> cells = rows.column(column_);
    for (std::size_t row = 0; row < sizes.size(); ++row)
      sizes[row] += order_.most_bytes(cells[row].text.size());
  }

  void put(CellReader& rows, std::uint64_t /*position*/, std::span<char*> ends) const override {
    is_texts_ ? order_.put_texts(rows.column(column_), ends)
              : order_.put_keys(rows.column(column_), ends);
  }

  [[nodiscard]] bool has_column() const override { return is_texts_; }
  [[nodiscard]] std::unique_ptr<Column> make_column() const override {
    return is_texts_ ? order_.make_collating_column() : nullptr;
  }

 private:
  const CellOrder order_;
  const std::size_t column_;
  const bool is_texts_;
};

class GnuPart final : public KeyPart {
 public:
  GnuPart(LineOrdering ordering, std::size_t column)
      : ordering_(std::move(ordering)), column_(column) {}

  void measure(CellReader& rows, std::span<std::size_t> sizes) const override {
    for (std::size_t row = 0; row < sizes.size(); ++row)
      sizes[row] += rows.column(column_)[row].text.size();
  }

  void put(CellReader& rows, std::uint64_t /*position*/, std::span<char*> ends) const override {
    for (std::size_t row = 0; row < ends.size(); ++row)
      ends[row] = copy_exactly(ends[row], rows.column(column_)[row].text);
  }

  [[nodiscard]] bool has_column() const override { return true; }
  [[nodiscard]] std::unique_ptr<Column> make_column() const override {
    return std::move(compile_keys(ordering_)[0]);
  }

 private:
  const LineOrdering ordering_;  // Its one key is all of the text.
  const std::size_t column_;
};

// Orders lists of texts by the words of their first, and then by a comparator. So only rows that
// tie in that pay for their width.
class TextListColumn final : public Column {
 public:
  explicit TextListColumn(std::unique_ptr<Column> texts) : texts_(std::move(texts)) {}

  Word* encode(std::string_view list, Word* out) const override {
    out = texts_->encode(take(list), out);
    out[-1] |= kInexact;
    return out;
  }

  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    while (a != b) {
      const std::string_view x = take(a);
      const std::string_view y = take(b);
      if (const int sign = x == y ? 0 : compare_by(*texts_, x, y); sign != 0) return sign;
    }
    return 0;
  }

 private:
  static std::string_view take(std::string_view& list) {
    return list.empty() ? list : take_sized(list);
  }

  const std::unique_ptr<Column> texts_;
};

// The cells of a row from `first` up to `last`. If they are collated, they are a list of texts.
// Otherwise a missing one is ff 00, and ff ff ends them, as if all further ones were missing.
class RowPart final : public KeyPart {
 public:
  RowPart(Table table, CellOrder order, std::size_t first, std::size_t last)
      : table_(std::move(table)), order_(std::move(order)), first_(first), last_(last) {}

  void measure(CellReader& rows, std::span<std::size_t> sizes) const override {
    for (std::size_t row = 0; row < sizes.size(); ++row)
      sizes[row] += order_.most_bytes(rows.rows()[row].size()) +
                    sizeof(std::uint32_t) * std::min(rows.field_count(row), last_);
  }

  void put(CellReader& rows, std::uint64_t /*position*/, std::span<char*> ends) const override {
    Arena arena;
    for (std::size_t row = 0; row < ends.size(); ++row) {
      const std::span<const std::string_view> fields =
          rows.is_blank(row) ? std::span<const std::string_view>() : rows.fields(row);
      char* out = ends[row];
      for (std::size_t field = first_; field < std::min(fields.size(), last_); ++field) {
        const Cell cell{table_.dialect.value_of(fields[field], arena)};
        out = put_cell(cell, field, out);
        if (!order_.lacks_value(cell)) ends[row] = out;
      }
      if (!order_.is_collated()) ends[row] = copy_exactly(ends[row], "\xff\xff");
    }
  }

  [[nodiscard]] bool has_column() const override { return order_.is_collated(); }
  [[nodiscard]] std::unique_ptr<Column> make_column() const override {
    return order_.is_collated() ? std::make_unique<TextListColumn>(order_.make_collating_column())
                                : nullptr;
  }

 private:
  char* put_cell(const Cell& cell, std::size_t field, char* const out) const try {
    if (order_.is_collated()) {
      char* end = out + sizeof(std::uint32_t);
      order_.put_texts({&cell, 1}, {&end, 1});
      store(out, static_cast<std::uint32_t>(end - out - sizeof(std::uint32_t)));
      return end;
    }
    char* end = out;
    order_.put_keys({&cell, 1}, {&end, 1});
    if (*out == CellOrder::kMissing) *end++ = '\0';
    return end;
  } catch (const Error& error) {
    throw error.with_prefix(column_at(table_, {field, field}).label);
  }

  const Table table_;
  const CellOrder order_;
  const std::size_t first_;
  const std::size_t last_;
};

class RecordPart final : public KeyPart {
 public:
  void measure(CellReader& rows, std::span<std::size_t> sizes) const override {
    for (std::size_t row = 0; row < sizes.size(); ++row)
      sizes[row] += 2 * rows.rows()[row].size() + 1;
  }

  void put(CellReader& rows, std::uint64_t /*position*/, std::span<char*> ends) const override {
    for (std::size_t row = 0; row < ends.size(); ++row)
      ends[row] = put_escaped(rows.rows()[row], ends[row]);
  }
};

class HilbertPart final : public KeyPart {
 public:
  HilbertPart(const HilbertOrder& curve, std::vector<CellOrder> orders, std::size_t first_column)
      : curve_(curve), orders_(std::move(orders)), first_column_(first_column) {}

  // The key of each cell passes through the row's room.
  void measure(CellReader& rows, std::span<std::size_t> sizes) const override {
    for (std::size_t axis = 0; axis < orders_.size(); ++axis) {
      for (std::size_t row = 0; row < sizes.size(); ++row)
        sizes[row] += orders_[axis].most_bytes(rows.column(first_column_ + axis)[row].text.size());
    }
  }

  void put(CellReader& rows, std::uint64_t /*position*/, std::span<char*> ends) const override {
    std::array<std::uint32_t, HilbertOrder::kMostColumns> ranks;
    for (std::size_t row = 0; row < ends.size(); ++row) {
      for (std::size_t axis = 0; axis < orders_.size(); ++axis) {
        char* end = ends[row];
        orders_[axis].put_keys(rows.column(first_column_ + axis).subspan(row, 1), {&end, 1});
        ranks[axis] = curve_.rank(axis, {ends[row], end});
      }
      store_big_endian(ends[row], curve_.index({ranks.data(), orders_.size()}));
      ends[row] += sizeof(std::uint64_t);
    }
  }

 private:
  const HilbertOrder& curve_;
  const std::vector<CellOrder> orders_;
  const std::size_t first_column_;
};

class RandomPart final : public KeyPart {
 public:
  // What a seed gives is fixed, and with it which end of the number counts first.
  RandomPart(const RandomKeys& keys, bool is_big_endian)
      : keys_(keys), is_big_endian_(is_big_endian) {}

  void measure(CellReader& /*rows*/, std::span<std::size_t> sizes) const override {
    for (std::size_t& size : sizes) size += sizeof(std::uint64_t);
  }

  void put(CellReader& rows, std::uint64_t position, std::span<char*> ends) const override {
    for (std::size_t row = 0; row < ends.size(); ++row) {
      const std::uint64_t number =
          keys_(position + (rows.rows()[row].data() - rows.rows()[0].data()));
      store(ends[row], is_big_endian_ ? __builtin_bswap64(number) : number);
      ends[row] += sizeof number;
    }
  }

 private:
  const RandomKeys keys_;
  const bool is_big_endian_;
};

}  // namespace

void add_cell_parts(const CellOrder& order, std::size_t column, bool is_json, KeyParts& parts) {
  if (is_json || !order.is_collated())
    parts.push_back(std::make_shared<CellPart>(order, column, false));
  if (order.is_collated()) parts.push_back(std::make_shared<CellPart>(order, column, true));
}

void add_gnu_part(const KeySpec& key, const LineOrdering& ordering, std::size_t column,
                  KeyParts& parts) {
  LineOrdering whole_text = ordering;
  whole_text.keys = {{.letters = key.letters}};
  whole_text.global_letters = {};
  parts.push_back(std::make_shared<GnuPart>(std::move(whole_text), column));
}

void add_row_parts(const Table& table, const LocalePointer& locale, bool descending,
                   KeyParts& parts) {
  constexpr std::size_t kCellsWithWords = 3;
  const CellOrder order({.descending = descending}, {},
                        {.locale = locale, .keeps_spaces = !table.is_padded});
  const std::size_t apart =
      order.is_collated() ? minus(std::min(kCellsWithWords, table.width()), 1) : 0;
  for (std::size_t field = 0; field <= apart; ++field)
    parts.push_back(
        std::make_shared<RowPart>(table, order, field, field < apart ? field + 1 : SIZE_MAX));
}

void add_hilbert_part(const HilbertOrder& curve, std::vector<CellOrder> orders,
                      std::size_t first_column, KeyParts& parts) {
  parts.push_back(std::make_shared<HilbertPart>(curve, std::move(orders), first_column));
}

void add_record_part(KeyParts& parts) { parts.push_back(std::make_shared<RecordPart>()); }

RandomKeys::RandomKeys(std::uint64_t seed)
    : first_(scramble(~seed)), second_(scramble(first_ + 1)) {}

std::uint64_t RandomKeys::operator()(std::uint64_t position) const {
  return scramble(scramble(position ^ first_) + second_);
}

void add_random_part(const RandomKeys& keys, KeyParts& parts) {
  parts.push_back(std::make_shared<RandomPart>(keys, !parts.empty()));
}

}  // namespace spillway
