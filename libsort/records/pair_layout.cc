#include "libsort/records/pair_layout.h"

namespace spillway {
namespace {

class PartitionColumn final : public Column {
 public:
  explicit PartitionColumn(const PairLayout& layout) : layout_(layout) {}

  Word* encode(std::string_view record, Word* out) const override {
    *out = make_word(layout_.partition(record), kWordBytes);
    return out + 1;
  }
  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    return three_way(layout_.partition(a), layout_.partition(b));
  }

 private:
  PairLayout layout_;
};

class ColumnOfKey final : public Column {
 public:
  ColumnOfKey(const PairLayout& layout, std::unique_ptr<Column> column)
      : layout_(layout), column_(std::move(column)) {}

  Word* encode(std::string_view record, Word* out) const override {
    return column_->encode(layout_.key(record), out);
  }
  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    return column_->compare(layout_.key(a), layout_.key(b));
  }

 private:
  PairLayout layout_;
  std::unique_ptr<Column> column_;
};

}  // namespace

Order PairLayout::order_by(std::vector<std::unique_ptr<Column>> key_columns) const {
  if (key_columns.empty()) return {{}, {Tail::Extent::counted}};
  std::vector<std::unique_ptr<Column>> columns;
  if (partition_bytes_ > 0) columns.push_back(std::make_unique<PartitionColumn>(*this));
  for (std::unique_ptr<Column>& column : key_columns) {
    columns.push_back(std::make_unique<ColumnOfKey>(*this, std::move(column)));
  }
  return {std::move(columns), {Tail::Extent::none}};
}

}  // namespace spillway
