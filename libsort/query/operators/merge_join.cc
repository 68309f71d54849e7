#include "libsort/query/operators/merge_join.h"

#include "libsort/query/operators/row_joiner.h"
#include "libsort/query/operators/row_spool.h"

namespace spillway {
namespace {

bool only_filters(JoinType type) { return type == JoinType::semi || type == JoinType::anti; }

class MergeJoin final : public Printer {
 public:
  MergeJoin(const ResultOptions& result, Keying::Unwrap unwrap, std::unique_ptr<RowJoiner> joiner,
            const std::string& temp_directory)
      : type_(*result.join),
        rows_wanted_(result.limit),
        unwrap_(unwrap),
        joiner_(std::move(joiner)),
        right_rows_(temp_directory) {}

  void print(std::string_view record, const Emit& emit) override {
    if (rows_wanted_ == 0) return;
    const bool may_match = (record.back() & kMatchesNothing) == 0;
    std::string_view row = unwrap_(record);
    if ((record.back() & kHadReturn) != 0) row = with_return_.assign(row) += '\r';
    if ((record.back() & kIsRight) == 0) {
      take_left(row, may_match && has_right_, emit);
    } else if (may_match) {
      has_right_ = true;
      if (!only_filters(type_)) right_rows_.append(row);
    } else if (type_ == JoinType::full) {
      give(std::nullopt, row, emit);
    }
  }

  void end_key(const Emit& emit) override {
    if (type_ == JoinType::full && !has_match_) {
      right_rows_.for_each([&](std::string_view row) { give(std::nullopt, row, emit); });
    }
    right_rows_.clear();
    has_right_ = has_match_ = false;
  }

 private:
  void take_left(std::string_view row, bool matches, const Emit& emit) {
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
            const Emit& emit) {
    if (rows_wanted_ == 0) return;
    --rows_wanted_;
    joiner_->join(left, right, emit);
  }

  const JoinType type_;
  std::uint64_t rows_wanted_;
  const Keying::Unwrap unwrap_;
  const std::unique_ptr<RowJoiner> joiner_;
  RowSpool right_rows_;
  std::string with_return_;
  bool has_right_ = false;
  bool has_match_ = false;
};

}  // namespace

PrinterFactory join_printers(const InputLayout& left, const InputLayout& right,
                             const RecordOptions& options, const Keying& keying,
                             const std::string& temp_directory) {
  return [&left, &right, &options, unwrap = Keying::Unwrap(keying), temp_directory] {
    return std::make_unique<MergeJoin>(options.result, unwrap,
                                       make_row_joiner(left, right, options), temp_directory);
  };
}

std::optional<std::string> join_header(const InputLayout& left, const InputLayout& right,
                                       const RecordOptions& options) {
  const auto names = [](const InputLayout& side) {
    return side.table && !side.table->names.empty() ? std::optional(side.table->names_text())
                                                    : std::nullopt;
  };
  if (only_filters(*options.result.join) || !names(right)) return std::nullopt;
  if (left.table && !names(left)) return std::nullopt;
  std::string header;
  make_row_joiner(left, right, options)
      ->join(names(left), names(right), Emit([&](std::string_view row) { header = row; }));
  return header;
}

}  // namespace spillway
