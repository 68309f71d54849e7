#include "libsort/query/operators/keying.h"

#include "libsort/base/errors.h"
#include "libsort/keys/locale.h"

#include <numeric>

namespace spillway {
namespace {

class BytesColumn final : public Column {
 public:
  Word* encode(std::string_view bytes, Word* out) const override { return put_words(bytes, out); }
  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    return compare_bytes(a, b);
  }
};

// Shows a column only one part of the key, or else the payload.
class StoredColumn final : public Column {
 public:
  StoredColumn(const KeyedLayout& layout, std::optional<std::size_t> part,
               std::unique_ptr<Column> column)
      : layout_(layout),
        part_(part),
        column_(column ? std::move(column) : std::make_unique<BytesColumn>()) {}

  Word* encode(std::string_view record, Word* out) const override {
    return column_->encode(find(record), out);
  }
  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    return column_->compare(find(a), find(b));
  }

 private:
  [[nodiscard]] std::string_view find(std::string_view record) const {
    if (!part_) return layout_.payload(record);
    std::string_view parts = layout_.key(record);
    for (std::size_t skipped = 0; skipped < *part_; ++skipped) take_sized(parts);
    return take_sized(parts);
  }

  const KeyedLayout layout_;
  const std::optional<std::size_t> part_;
  const std::unique_ptr<Column> column_;
};

}  // namespace

KeyedLayout Keying::layout() const {
  if (parts.empty()) return {};
  const bool is_bytes = std::ranges::none_of(parts, &KeyPart::has_column);
  return {is_bytes ? KeyedLayout::Form::key_first : KeyedLayout::Form::payload_first,
          group_parts != 0 && group_parts < parts.size()};
}

Order Keying::order(const LineOrdering* last_resort) const {
  const KeyedLayout its_layout = layout();
  Columns columns;
  Tail tail{Tail::Extent::counted};
  if (its_layout.form == KeyedLayout::Form::payload_first) {
    for (const auto& part : parts)
      columns.push_back(
          std::make_unique<StoredColumn>(its_layout, columns.size(), part->make_column()));
    if (last_resort == nullptr) {
      tail = {Tail::Extent::none};
    } else if (!last_resort->locale->has_collation_rules()) {
      tail.descending = last_resort->global_letters.has('r');
    } else {
      LineOrdering whole_rows = *last_resort;
      whole_rows.keys = {{}};
      whole_rows.global_letters = {};
      if (last_resort->global_letters.has('r')) whole_rows.global_letters.add('r');
      columns.push_back(std::make_unique<StoredColumn>(its_layout, std::nullopt,
                                                       std::move(compile_keys(whole_rows)[0])));
      tail = {Tail::Extent::none};
    }
  }
  Order order(std::move(columns), tail);
  if (order.has_columns()) {
    order.set_key_columns(group_parts != 0 ? group_parts : parts.size());
  } else {
    order.set_key_bytes([its_layout](std::string_view record) { return its_layout.group(record); });
  }
  if (keeps_groups_together) order.keep_keys_together();
  return order;
}

Extent KeyedRows::read(const Chunk& chunk, std::size_t offset, std::size_t most) {
  position_ = chunk.position + offset;
  const Extent extent = reader_->read(chunk.records.substr(offset), most);
  if (keying_.path_check) keying_.path_check->note(*reader_);
  static_assert(kBatchRows <= Census::kBatchCells);
  for (const auto& [column, census] : keying_.censuses) census->add(reader_->column(column));
  if (keying_.parts.empty()) return extent;
  make_room();
  try {
    build_keys();
  } catch (const Error& error) {
    if (keying_.odd_row.empty() || reader_->rows()[0] != keying_.odd_row) throw;
    throw error.with_suffix(keying_.odd_row_remedy);
  }
  return extent;
}

void KeyedRows::make_room() {
  const std::size_t rows = reader_->rows().size();
  // A part may write into its slack, and may get a size or padding.
  sizes_.assign(rows, keying_.parts.size() * sizeof(std::uint32_t) + kWordBytes + sizeof(Vector));
  for (const auto& part : keying_.parts) part->measure(*reader_, sizes_);
  keys_.grow_to(std::reduce(sizes_.begin(), sizes_.end()));
  begins_.resize(rows);
  char* at = keys_.data();
  for (std::size_t row = 0; row < rows; at += sizes_[row++]) begins_[row] = at;
  ends_ = begins_;
}

void KeyedRows::build_keys() {
  const bool has_sizes = layout_.form == KeyedLayout::Form::payload_first;
  for (std::size_t part = 0; part < keying_.parts.size(); ++part) {
    if (has_sizes) {
      for (char*& end : ends_) end += sizeof(std::uint32_t);
      part_begins_ = ends_;
    }
    keying_.parts[part]->put(*reader_, position_, ends_);
    for (std::size_t row = 0; has_sizes && row < ends_.size(); ++row)
      store(part_begins_[row] - sizeof(std::uint32_t),
            static_cast<std::uint32_t>(ends_[row] - part_begins_[row]));
    if (part + 1 == keying_.group_parts && (layout_.has_group || keying_.keeps_groups_together))
      end_groups();
  }
}

// A merge is cut between words, so a group that has to stay together is padded to whole ones.
void KeyedRows::end_groups() {
  const bool pads = keying_.keeps_groups_together && layout_.form == KeyedLayout::Form::key_first;
  group_bytes_.resize(ends_.size());
  for (std::size_t row = 0; row < ends_.size(); ++row) {
    store<std::uint64_t>(ends_[row], 0);
    const std::size_t size = ends_[row] - begins_[row];
    group_bytes_[row] = pads ? round_up(size, kWordBytes) : size;
    ends_[row] = begins_[row] + group_bytes_[row];
  }
}

}  // namespace spillway
