#include "libsort/query/operators/merge_join.h"

#include "libsort/query/operators/row_spool.h"

namespace spillway {
namespace {

constexpr char kMatchesNothing = 2;
constexpr char kHadReturn = 4;  // The CR of a CRLF is no part of a line that is all key.

class JoinMapper final : public RecordMapper {
 public:
  JoinMapper(const Join& join, const Keying& keying, std::vector<CellOrder> required, bool is_right)
      : rows_(keying),
        joiner_(make_row_joiner(join.left, join.right, join.options)),
        required_(std::move(required)),
        is_right_(is_right),
        is_all_key_(keying.parts.empty()),
        needs_payload_(is_all_key_ || !is_right || !only_filters(*join.options.result.join)) {}

 private:
  Mapped map_batch(const Chunk& chunk, std::size_t offset, std::size_t most,
                   RecordList& out) override {
    Mapped mapped{rows_.read(chunk, offset, most)};
    CellReader& reader = rows_.reader();
    for (std::size_t row = 0; row < reader.rows().size(); ++row) {
      char flags = is_right_ ? kIsRight : 0;
      for (std::size_t key = 0; key < required_.size(); ++key) {
        if (required_[key].lacks_value(reader.column(key)[row])) flags |= kMatchesNothing;
      }
      if ((required_.empty() || (flags & kMatchesNothing) != 0 ||
           reader.rows()[row].starts_with(' ')) &&
          reader.is_blank(row)) {
        ++mapped.skipped;
        continue;
      }
      std::string_view payload = needs_payload_ ? joiner_->payload_of(reader, row, is_right_)
                                                : reader.rows()[row].substr(0, 0);
      if (is_all_key_ && payload.ends_with('\r')) {
        payload.remove_suffix(1);
        flags |= kHadReturn;
      }
      rows_.append(row, payload, out, flags, kJoinTrailerBytes);
    }
    return mapped;
  }

  KeyedRows rows_;
  const std::unique_ptr<RowJoiner> joiner_;
  const std::vector<CellOrder> required_;
  const bool is_right_;
  const bool is_all_key_;
  const bool needs_payload_;
};

class MergeJoin final : public Printer {
 public:
  MergeJoin(const Join& join, const KeyedLayout& layout, const std::string& temp_directory)
      : type_(*join.options.result.join),
        rows_wanted_(join.options.result.limit),
        layout_(layout),
        joiner_(make_row_joiner(join.left, join.right, join.options)),
        right_rows_(temp_directory) {}

  void print(std::span<const SortedRecord> records, Emit& emit) override {
    for (const SortedRecord& record : records) {
      if (!record.repeats()) end_key(emit);
      take(record.bytes(), emit);
    }
  }

  void end_key(Emit& emit) override {
    if (type_ == JoinType::full && !has_match_) {
      right_rows_.for_each([&](std::string_view row) { give(std::nullopt, row, emit); });
    }
    right_rows_.clear();
    right_ = {};
    has_match_ = false;
  }

  [[nodiscard]] std::uint64_t most_bytes(std::size_t record_bytes) const override {
    return right_.bytes + (right_.records + 1) * (record_bytes + 2 * sizeof(std::uint64_t));
  }

 private:
  void take(std::string_view record, Emit& emit) {
    if (rows_wanted_ == 0) return;
    const bool may_match = (record.back() & kMatchesNothing) == 0;
    std::string_view row = layout_.payload(record.substr(0, record.size() - kJoinTrailerBytes));
    if ((record.back() & kHadReturn) != 0) row = with_return_.assign(row) += '\r';
    if ((record.back() & kIsRight) == 0) {
      take_left(row, may_match && right_.records > 0, emit);
    } else if (may_match) {
      right_ += {1, row.size()};
      if (!only_filters(type_)) right_rows_.append(row);
    } else if (type_ == JoinType::full) {
      give(std::nullopt, row, emit);
    }
  }

  void take_left(std::string_view row, bool matches, Emit& emit) {
    has_match_ |= matches;
    if (only_filters(type_)) {
      if (matches != (type_ == JoinType::semi)) return;
      --rows_wanted_;
      emit(row);
    } else if (matches) {
      right_rows_.for_each([&](std::string_view right) { give(row, right, emit); });
    } else if (type_ != JoinType::inner) {
      give(row, std::nullopt, emit);
    }
  }

  void give(std::optional<std::string_view> left, std::optional<std::string_view> right,
            Emit& emit) {
    if (rows_wanted_ == 0) return;
    --rows_wanted_;
    joiner_->join(left, right, emit);
  }

  const JoinType type_;
  std::uint64_t rows_wanted_;
  const KeyedLayout layout_;
  const std::unique_ptr<RowJoiner> joiner_;
  RowSpool right_rows_;
  std::string with_return_;
  Extent right_;  // The rows of this key that may match.
  bool has_match_ = false;
};

}  // namespace

MapperFactory join_mappers(const Join& join, const Keying& keying, std::vector<CellOrder> required,
                           bool is_right) {
  return [join, &keying, required = std::move(required), is_right] {
    return std::make_unique<JoinMapper>(join, keying, required, is_right);
  };
}

PrinterFactory join_printers(const Join& join, const KeyedLayout& layout,
                             const std::string& temp_directory) {
  return [join, layout, temp_directory] {
    return std::make_unique<MergeJoin>(join, layout, temp_directory);
  };
}

std::optional<std::string> join_header(const Join& join) {
  const bool is_right_alone =
      !join.left.table && join.right.table && !join.right.table->names.empty();
  if (is_right_alone && !only_filters(*join.options.result.join))
    return std::string(join.right.table->names_text());
  return make_row_joiner(join.left, join.right, join.options)->header();
}

}  // namespace spillway
