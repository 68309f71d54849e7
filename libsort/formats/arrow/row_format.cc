#include "libsort/formats/arrow/row_format.h"

#include "libsort/base/errors.h"
#include "libsort/base/spelling.h"

#include <algorithm>

namespace spillway::columnar {
namespace {

using KeySize = std::uint32_t;

bool has_fixed_width(const Field& field) {
  return field.layout == Layout::fixed || field.layout == Layout::boolean;
}

// `outs` stand behind the keys of the groups. Pads those, and notes their sizes.
void end_groups(char* bytes, std::span<const std::uint32_t> bounds, std::span<char*> outs) {
  for (std::size_t i = 0; i < outs.size(); ++i) {
    const std::size_t size = outs[i] - (bytes + bounds[i]);
    const std::size_t padded = round_up(size, kWordBytes);
    outs[i] = std::fill_n(outs[i], padded - size, '\0');
    store(bytes + bounds[i + 1] - RowFormat::kGroupedLayout.overhead_bytes(),
          static_cast<KeySize>(padded));
  }
}

}  // namespace

RowFormat::RowFormat(Field root, std::span<const ArrowKey> keys, std::size_t group_keys)
    : root_(std::move(root)),
      columns_(is_table() ? std::span(root_.children) : std::span(&root_, 1)),
      has_groups_(group_keys > 0) {
  require(!columns_.empty(), "there is no column to sort");
  for (const Field& column : columns_)
    codecs_.push_back(ValueCodec::make(column, dictionary_bytes_));
  if (!has_groups_ && std::ranges::all_of(columns_, has_fixed_width)) {
    choose_keys(keys, group_keys, true);
    packing_ = find_packing();
  }
  if (!packing_) choose_keys(keys, group_keys, false);
}

Order RowFormat::order() const {
  Order order({}, tail());
  if (has_groups_) {
    order.set_key_bytes([](std::string_view record) { return kGroupedLayout.group(record); });
    order.keep_keys_together();
  }
  return order;
}

void RowFormat::choose_keys(std::span<const ArrowKey> keys, std::size_t group_keys,
                            bool is_padded) {
  keys_.clear();
  others_.clear();
  std::vector<bool> is_key(columns_.size());
  std::vector<bool> is_read_back(columns_.size());
  std::size_t last_of_group = 0;
  for (std::size_t i = 0; i < (keys.empty() ? columns_.size() : keys.size()); ++i) {
    const ArrowKey key = keys.empty() ? ArrowKey{i} : keys[i];
    const std::size_t column = find_column(key);
    if (is_key[column]) continue;  // It can decide nothing the second time.
    is_key[column] = true;
    if (i < group_keys) last_of_group = keys_.size();
    const bool may_read =
        (keys_.empty() || keys_.back().reader != nullptr) && columns_[column].children.empty();
    const std::vector<std::int64_t>* const ranks = codecs_[column]->ranks();
    Key& added = keys_.emplace_back(Key{column});
    added.codec = ranks != nullptr ? KeyCodec::make(*ranks, key.order)
                                   : KeyCodec::make(columns_[column], key.order, is_padded);
    if (may_read) added.reader = dynamic_cast<const ReversibleKeyCodec*>(added.codec.get());
    is_read_back[column] = added.reader != nullptr;
  }
  keys_[last_of_group].ends_group = has_groups_;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (!is_read_back[column]) others_.push_back(column);
  }
}

std::optional<Packing> RowFormat::find_packing() const {
  std::size_t key_bytes = 0;
  for (const Key& key : keys_) key_bytes += KeyCodec::most_bytes(columns_[key.column]);
  std::size_t width = key_bytes + null_bytes();
  for (const std::size_t column : others_)
    width += columns_[column].layout == Layout::boolean ? 1 : columns_[column].width;
  return Packing::verbatim(width, key_bytes);
}

std::size_t RowFormat::find_column(const ArrowKey& key) const {
  if (const auto* const index = std::get_if<std::size_t>(&key.column)) {
    if (*index < columns_.size()) return *index;
    throw Error(ErrorCode::invalid_argument, "there is no column " + std::to_string(*index) +
                                                 "; they count from 0 to " +
                                                 std::to_string(columns_.size() - 1));
  }
  const auto& name = std::get<std::string>(key.column);
  const auto matches = std::ranges::count(columns_, name, &Field::name);
  if (matches == 1) return std::ranges::find(columns_, name, &Field::name) - columns_.begin();
  if (matches > 1) {
    throw Error(ErrorCode::invalid_argument,
                "several columns are called " + in_quotes(name) + "; give the number of one");
  }
  constexpr std::size_t kMostListed = 100;
  std::string message = "there is no column " + in_quotes(name);
  for (std::size_t i = 0; i < std::min(columns_.size(), kMostListed); ++i) {
    message.append(i == 0 ? "; the columns are " : ", ") += in_quotes(columns_[i].name);
  }
  if (columns_.size() > kMostListed) message += ", ...";
  std::vector<std::string_view> names(columns_.size());
  std::ranges::transform(columns_, names.begin(), &Field::name);
  throw Error(ErrorCode::invalid_argument, message + suggest(name, names));
}

std::size_t RowFormat::overhead_bytes() const {
  std::size_t bytes = 0;
  for (const Key& key : keys_) bytes += key.reader != nullptr ? columns_[key.column].width / 2 : 0;
  for (const Field& column : columns_) {
    bytes +=
        column.layout == Layout::fixed || column.layout == Layout::fixed_list ? 0 : column.width;
  }
  return bytes;
}

void RowFormat::begin_batch(const ArrowArray& batch) {
  require(batch.release != nullptr, "the batch has been released");
  if (is_table()) {
    if (batch.n_children != std::ssize(columns_) || batch.n_buffers < 1 || batch.offset < 0) {
      throw Error(ErrorCode::bad_input, "a batch does not have the columns of its schema");
    }
    const Validity validity(batch);
    for (std::int64_t row = 0; row < batch.length && validity.may_have_nulls(); ++row) {
      if (!validity.is_null(batch.offset + row)) continue;
      throw Error(ErrorCode::bad_input,
                  "a whole row of a batch is null; make such a struct a column of a table");
    }
  }
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const ArrowArray& array = array_of(batch, column);
    if (is_table() && array.length - batch.offset < batch.length)
      fail_on_array(columns_[column], "it is shorter than its batch");
    codecs_[column]->begin_batch(array, batch.length);
  }
}

void RowFormat::measure(const ArrowArray& batch, std::int64_t first,
                        std::span<std::uint64_t> sizes) const {
  if (packing_) return std::fill(sizes.begin(), sizes.end(), packing_->width());
  if (is_table()) first += batch.offset;
  const std::size_t sizes_bytes = has_groups_ ? kGroupedLayout.overhead_bytes() : sizeof(KeySize);
  const std::size_t fixed_bytes = has_only_keys() ? 0 : null_bytes() + sizes_bytes;
  std::ranges::fill(sizes, fixed_bytes);
  std::array<std::int64_t, kGroupRows> positions;
  for (const Key& key : keys_) {
    key.codec->measure(locate_values(columns_[key.column], array_of(batch, key.column), first,
                                     {positions.data(), sizes.size()}),
                       sizes);
    if (!key.ends_group) continue;
    for (std::uint64_t& size : sizes) size = fixed_bytes + round_up(size - fixed_bytes, kWordBytes);
  }
  for (const std::size_t column : others_)
    codecs_[column]->measure_column(array_of(batch, column), first, sizes);
}

void RowFormat::write(const ArrowArray& batch, std::int64_t first, char* bytes,
                      std::span<const std::uint32_t> bounds) const {
  if (is_table()) first += batch.offset;
  while (bounds.size() > 1) {
    const std::size_t count = std::min(kGroupRows, bounds.size() - 1);
    write_group(batch, first, bytes, bounds.first(count + 1));
    bounds = bounds.subspan(count);
    first += static_cast<std::int64_t>(count);
  }
}

void RowFormat::write_group(const ArrowArray& batch, std::int64_t first, char* bytes,
                            std::span<const std::uint32_t> bounds) const {
  std::array<char*, kGroupRows> pointers;
  std::array<std::int64_t, kGroupRows> positions;
  const std::span<char*> outs(pointers.data(), bounds.size() - 1);
  for (std::size_t i = 0; i < outs.size(); ++i) outs[i] = bytes + bounds[i];
  if (packing_) std::fill(bytes + bounds.front(), bytes + bounds.back(), 0);
  for (const Key& key : keys_) {
    key.codec->write(locate_values(columns_[key.column], array_of(batch, key.column), first,
                                   {positions.data(), outs.size()}),
                     outs);
    if (key.ends_group) end_groups(bytes, bounds, outs);
  }
  if (has_only_keys()) return;
  for (std::size_t i = 0; i < outs.size(); ++i) {
    if (packing_) {
      outs[i] = bytes + bounds[i] + packing_->key_bytes();
    } else {
      store(bytes + bounds[i + 1] - sizeof(KeySize),
            static_cast<KeySize>(outs[i] - (bytes + bounds[i])));
    }
  }
  write_nulls(batch, first, outs);
  for (const std::size_t column : others_)
    codecs_[column]->write_column(array_of(batch, column), first, outs);
}

void RowFormat::write_nulls(const ArrowArray& batch, std::int64_t first,
                            std::span<char*> outs) const {
  for (std::size_t begin = 0; begin < others_.size(); begin += 8) {
    std::array<unsigned char, kGroupRows> bits{};
    for (std::size_t bit = 0; bit < std::min<std::size_t>(others_.size() - begin, 8); ++bit) {
      const std::size_t column = others_[begin + bit];
      if (!columns_[column].has_validity()) continue;
      const ArrowArray& array = array_of(batch, column);
      const Validity validity(array);
      for (std::int64_t i = 0; i < std::ssize(outs) && validity.may_have_nulls(); ++i) {
        bits[i] |=
            static_cast<unsigned char>(validity.is_null(array.offset + first + i) ? 1 << bit : 0);
      }
    }
    for (std::size_t i = 0; i < outs.size(); ++i) *outs[i]++ = static_cast<char>(bits[i]);
  }
}

void RowFormat::end_input(BatchLimits& limits) {
  for (const auto& codec : codecs_) codec->end_input(limits, false);
}

ArrayBuilder RowFormat::make_builder() const {
  ArrayBuilder batch(root_);
  for (std::size_t column = 0; column < columns_.size(); ++column)
    codecs_[column]->prepare(builder_of(batch, column));
  return batch;
}

void RowFormat::read(std::span<const SortedRecord> records, ArrayBuilder& batch) const {
  std::array<const char*, kGroupRows> pointers;
  const std::span<const char*> ins(pointers.data(), records.size());
  std::ranges::transform(records, ins.begin(), &SortedRecord::data);
  for (const Key& key : keys_) {
    if (key.reader == nullptr) break;
    key.reader->read(ins, builder_of(batch, key.column));
    for (std::size_t i = 0; key.ends_group && i < ins.size(); ++i)
      ins[i] = kGroupedLayout.group(records[i].bytes()).end();
  }
  if (keys_.back().reader == nullptr) {
    const ByteOrder order(tail());
    for (std::size_t i = 0; i < ins.size(); ++i) ins[i] = order.key(records[i].bytes()).end();
  }
  read_nulls(ins, batch);
  for (const std::size_t column : others_)
    codecs_[column]->read_column(ins, builder_of(batch, column));
  if (is_table()) batch.length += std::ssize(records);
}

void RowFormat::read_nulls(std::span<const char*> ins, ArrayBuilder& batch) const {
  for (std::size_t begin = 0; begin < others_.size(); begin += 8) {
    for (std::size_t i = 0; i < ins.size(); ++i) {
      for (unsigned bits = static_cast<unsigned char>(*ins[i]++); bits != 0; bits &= bits - 1) {
        builder_of(batch, others_[begin + std::countr_zero(bits)]).set_null(i);
      }
    }
  }
}

}  // namespace spillway::columnar
