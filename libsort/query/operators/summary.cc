#include "libsort/query/operators/summary.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "libsort/keys/stored_keys.h"

namespace spillway {
namespace {

std::vector<std::string> summary_names(const InputLayout& layout, bool shows_count) {
  std::vector<std::string> names;
  names.reserve(layout.columns.size() + 1);
  for (const TableColumn& column : layout.columns) {
    names.push_back(names.size() < layout.keys.size() ? column.name
                                                      : unused_name("sum_" + column.name, names));
  }
  if (shows_count)
    names.insert(names.begin() + std::ssize(layout.keys), unused_name("count", names));
  return names;
}

Amount* amounts_in(char* trailer) { return reinterpret_cast<Amount*>(trailer + kCountBytes); }

const Amount* amounts_in(const char* trailer) {
  return reinterpret_cast<const Amount*>(trailer + kCountBytes);
}

}  // namespace

class Summary::Mapper final : public RecordMapper {
 public:
  explicit Mapper(const Summary& summary)
      : summary_(summary), layout_(summary.layout_), reader_(layout_.make_reader()) {}

  void map(std::string_view record, std::uint64_t /*position*/, RecordList& out) override {
    if (reader_->is_blank(record)) return;
    const std::span<const Cell> cells = reader_->read(record);
    const std::size_t keys = layout_.keys.size();
    group_.clear();
    for (std::size_t i = 0; i < keys; ++i) summary_.writer_.append(i, cells[i], group_);

    char* const trailer = find_or_add(cells, out);
    store(trailer, load<std::uint64_t>(trailer) + 1);
    for (std::size_t i = 0; i < layout_.sums.size(); ++i) {
      amounts_in(trailer)[i].add(layout_.sums[i].read(cells[keys + i].text));
    }
  }

 private:
  // It names a record of the list, perhaps one that has gone. Its text decides.
  struct Slot {
    std::uint32_t number = UINT32_MAX;
    std::uint32_t tag = 0;  // Of the hash.
  };
  static constexpr std::size_t kSlots = 8192;

  // Returns the group's trailer. A group that the table has forgotten gets another record.
  char* find_or_add(std::span<const Cell> cells, RecordList& out) {
    const std::size_t trailer_bytes = summary_.trailer_bytes();
    const std::uint64_t hash = XXH3_64bits(group_.data(), group_.size());
    const std::size_t first = hash % kSlots;
    const auto tag = static_cast<std::uint32_t>(hash >> 32);
    for (const Slot slot : {slots_[first], slots_[first ^ 1]}) {
      if (slot.number >= out.size() || slot.tag != tag) continue;
      const std::string_view record = out[slot.number];
      const std::string_view text = after_stored_keys(record, layout_.keys.size());
      if (text.substr(0, text.size() - trailer_bytes) == group_) {
        return out.data() + out.bounds()[slot.number + 1] - trailer_bytes;
      }
    }

    std::size_t most_bytes = group_.size() + trailer_bytes;
    for (const Cell& cell : cells) most_bytes += stored_key_bytes(cell.text.size());
    char* at = out.reserve(most_bytes);
    for (std::size_t i = 0; i < layout_.keys.size(); ++i)
      at = store_key(layout_.keys[i], cells[i], at);
    char* const trailer = copy_exactly(at, group_);
    store<std::uint64_t>(trailer, 0);
    std::fill_n(amounts_in(trailer), layout_.sums.size(), Amount());
    slots_[first ^ 1] = slots_[first];
    slots_[first] = {static_cast<std::uint32_t>(out.size()), tag};
    out.commit(trailer + trailer_bytes);
    return trailer;
  }

  const Summary& summary_;
  const InputLayout& layout_;
  const std::unique_ptr<CellReader> reader_;
  std::string group_;
  std::array<Slot, kSlots> slots_;
};

class Summary::Adding final : public Combiner {
 public:
  explicit Adding(const Summary& summary)
      : trailer_bytes_(summary.trailer_bytes()), sums_(summary.layout_.sums.size()) {}

  bool fold(std::string& kept, std::string_view next) const override {
    char* const to = &kept[kept.size() - trailer_bytes_];
    const char* const from = next.end() - trailer_bytes_;
    store(to, load<std::uint64_t>(to) + load<std::uint64_t>(from));
    for (std::size_t i = 0; i < sums_; ++i) amounts_in(to)[i].add(amounts_in(from)[i]);
    return true;
  }

 private:
  const std::size_t trailer_bytes_;
  const std::size_t sums_;
};

Summary::Summary(const InputLayout& layout, const RecordOptions& options)
    : layout_(layout),
      shows_count_(options.result.count),
      writer_(layout, options.ordering.locale, summary_names(layout, shows_count_)) {}

// Without keys, the whole input is one group.
Order Summary::order() const {
  if (layout_.keys.empty()) return {{}, {Tail::Extent::prefix, 0}};
  return {stored_columns(layout_.keys, false), {Tail::Extent::none}};
}

MapperFactory Summary::mappers() const {
  return [this] { return std::make_unique<Mapper>(*this); };
}

std::unique_ptr<Combiner> Summary::combiner() const { return std::make_unique<Adding>(*this); }

PrinterFactory Summary::printers() const {
  return printers_of(
      [this, number = std::string()](std::string_view record, std::string& row) mutable {
        const char* const trailer = record.end() - trailer_bytes();
        std::size_t column = layout_.keys.size();
        row.append(after_stored_keys(record, column).begin(), trailer);
        if (shows_count_)
          writer_.append_number(column++, std::to_string(load<std::uint64_t>(trailer)), row);
        for (std::size_t i = 0; i < layout_.sums.size(); ++i, number.clear()) {
          const Amount& sum = amounts_in(trailer)[i];
          if (sum.has_value())
            sum.print(layout_.table ? layout_.sums[i].decimal_mark() : '.', number);
          writer_.append_number(column++, number, row);
        }
        writer_.end(row);
        return std::string_view(row);
      });
}

}  // namespace spillway
