#include "libsort/parquet/lone_groups.h"

#include <parquet/statistics.h>

#include "libsort/parquet/cells.h"
#include "libsort/parquet/key_encoder.h"
#include "libsort/parquet/row_group_copy.h"

namespace spillway::parquet_files {
namespace {

// Smaller row groups are better joined with their neighbours.
constexpr std::int64_t kLeastLoneRows = 65536;
constexpr std::int64_t kLeastLoneBytes = 16 * kMiB;

struct KeyRange {
  RowGroupPlace place;
  std::int64_t rows = 0;
  bool may_be_lone = false;
  bool is_read = false;  // Until then, the bounds are those that the footer has of the first key.
  std::string least;
  std::string greatest;

  [[nodiscard]] std::size_t memory_bytes() const {
    return 2 * sizeof(KeyRange) + least.capacity() + greatest.capacity();
  }
};

// Sorts the ranges, and rules out those that reach into another. They may touch.
template <typename Less>
void rule_out_overlaps(std::span<KeyRange*> ranges, Less less) {
  std::ranges::stable_sort(ranges, [&](const KeyRange* a, const KeyRange* b) {
    return less(a->least, b->least) ||
           (!less(b->least, a->least) && less(a->greatest, b->greatest));
  });
  KeyRange* farthest = nullptr;
  for (KeyRange* const range : ranges) {
    if (farthest != nullptr && less(range->least, farthest->greatest))
      farthest->may_be_lone = range->may_be_lone = false;
    if (farthest == nullptr || less(farthest->greatest, range->greatest)) farthest = range;
  }
}

class LoneGroupSearch {
 public:
  LoneGroupSearch(const Table& table, const Keys& keys, Team& team, std::size_t memory_bytes,
                  const std::function<void()>& between_steps)
      : table_(table),
        keys_(keys),
        team_(team),
        most_bytes_(memory_bytes),
        between_steps_(between_steps),
        encoder_(keys) {}

  std::vector<LoneGroup> run() {
    with_physical_type(first_key(), [this](auto physical) { read_footers(physical); });
    for (const bool reads_candidates : {true, false}) {
      if (!is_worthwhile()) return {};
      read_keys(reads_candidates);
    }
    if (used_bytes_ > most_bytes_) return {};
    std::vector<KeyRange*> sorted;
    for (KeyRange& range : ranges_) sorted.push_back(&range);
    rule_out_overlaps(sorted, std::less());
    std::vector<LoneGroup> lone;
    std::int64_t rows = 0;
    for (const KeyRange* const range : sorted) {
      if (range->may_be_lone) lone.push_back({range->place, range->rows, rows});
      rows = range->may_be_lone ? 0 : rows + range->rows;
    }
    return lone;
  }

 private:
  [[nodiscard]] int first_leaf() const { return keys_.leaves()[0].leaf; }
  [[nodiscard]] const parquet::ColumnDescriptor& first_key() const {
    return *table_.schema().leaves().Column(first_leaf());
  }

  // Reading the keys of all rows once more must be repaid.
  [[nodiscard]] bool is_worthwhile() const {
    std::int64_t rows = 0;
    std::int64_t lone_rows = 0;
    for (const KeyRange& range : ranges_) {
      rows += range.rows;
      lone_rows += range.may_be_lone ? range.rows : 0;
    }
    return lone_rows > rows / 8 && used_bytes_ <= most_bytes_;
  }

  template <typename Physical>
  void read_footers(Physical /*physical*/) {
    using Bytes = ValueBytes<typename Physical::c_type>;
    const auto is_value = [width =
                               Bytes{first_key().type_length()}.width()](std::string_view bytes) {
      return Bytes::kIsVariable || bytes.size() == width;
    };
    std::vector<KeyRange*> bounded;
    for (std::size_t number = 0; number < table_.input_count(); ++number) {
      table_.open(number)->for_each_row_group([&](std::size_t row_group,
                                                  parquet::RowGroupReader& group) {
        if (used_bytes_ > most_bytes_) return;
        const parquet::RowGroupMetaData& metadata = *group.metadata();
        KeyRange& range = ranges_.emplace_back(KeyRange{{number, row_group}, metadata.num_rows()});
        const auto stated = metadata.ColumnChunk(first_leaf())->encoded_statistics();
        if (stated && stated->has_min && stated->has_max && is_value(stated->min()) &&
            is_value(stated->max())) {
          range.least = stated->min();
          range.greatest = stated->max();
          range.may_be_lone =
              range.rows >= kLeastLoneRows || metadata.total_byte_size() >= kLeastLoneBytes;
          bounded.push_back(&range);
        }
        used_bytes_ += range.memory_bytes();
      });
    }
    const auto comparator = parquet::MakeComparator<Physical>(&first_key());
    rule_out_overlaps(bounded, [&](std::string_view a, std::string_view b) {
      return comparator->Compare(Bytes::value_of(a), Bytes::value_of(b));
    });
  }

  // Of the candidates, for as long as each is in order, or else of all that are left.
  void read_keys(bool reads_candidates) {
    OpenInput open(table_);
    for (std::size_t number = 0; number < ranges_.size(); ++number) {
      KeyRange& range = ranges_[number];
      if (range.is_read || range.may_be_lone != reads_candidates) continue;
      const Input& input = open(range.place.first);
      used_bytes_ -= range.memory_bytes();
      input.visit_row_group(
          range.place.second, [&](std::size_t row_group, parquet::RowGroupReader& group) {
            range.may_be_lone = reads_candidates && can_copy_row_group(input, row_group, group);
            if (range.may_be_lone == reads_candidates) read_range(input, group, range);
          });
      input.verify_unchanged();
      // Rows that tie stay in the order of the input.
      std::array<char, sizeof(std::uint64_t)> place;
      store_big_endian(place.data(), number);
      for (std::string* const key : {&range.least, &range.greatest})
        key->append(place.begin(), place.end());
      if ((used_bytes_ += range.memory_bytes()) > most_bytes_) return;
    }
  }

  void read_range(const Input& input, parquet::RowGroupReader& group, KeyRange& range) {
    const bool needs_order = range.may_be_lone;
    bool is_first = true;
    const auto note_keys = [&](std::span<const std::string_view> keys) {
      if (std::exchange(is_first, false)) range.least = range.greatest = keys.front();
      if (range.may_be_lone && keys.front() >= range.greatest && std::ranges::is_sorted(keys)) {
        range.greatest = keys.back();
        return;
      }
      range.may_be_lone = false;
      const auto [least, greatest] = std::ranges::minmax(keys);
      if (least < range.least) range.least = least;
      if (greatest > range.greatest) range.greatest = greatest;
    };
    BatchReader reader(input, group, keys_.leaves());
    for (arrow::ArrayVector cells; !reader.at_end() && range.may_be_lone == needs_order;
         between_steps_()) {
      reader.read(team_, cells);
      encoder_.encode(std::move(cells), note_keys);
    }
    range.is_read = range.may_be_lone == needs_order;
  }

  const Table& table_;
  const Keys& keys_;
  Team& team_;
  const std::size_t most_bytes_;
  const std::function<void()>& between_steps_;
  RowKeyEncoder encoder_;
  std::deque<KeyRange> ranges_;  // In the order of the input.
  std::size_t used_bytes_ = 0;
};

}  // namespace

// Each row group of the output has all categories, and all columns of the union.
std::vector<LoneGroup> find_lone_groups(const Table& table, const Keys& keys, Team& team,
                                        std::size_t memory_bytes,
                                        const std::function<void()>& between_steps) {
  if (!table.is_as_stored() ||
      std::ranges::any_of(table.schema().styles(), &LeafStyle::has_categories))
    return {};
  return LoneGroupSearch(table, keys, team, memory_bytes, between_steps).run();
}

}  // namespace spillway::parquet_files
