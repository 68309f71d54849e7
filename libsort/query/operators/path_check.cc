#include "libsort/query/operators/path_check.h"

#include <bit>

#include "libsort/base/errors.h"

namespace spillway {
namespace {

class WatchedReader final : public CellReader {
 public:
  WatchedReader(std::unique_ptr<CellReader> reader, std::shared_ptr<PathCheck> check)
      : reader_(std::move(reader)), check_(std::move(check)) {}

  std::span<const Cell> read(std::string_view record) override {
    const std::span<const Cell> cells = reader_->read(record);
    if (!check_->has_found_all() && !is_blank(record)) check_->note(cells);
    return cells;
  }
  [[nodiscard]] bool is_blank(std::string_view record) const override {
    return reader_->is_blank(record);
  }

 private:
  const std::unique_ptr<CellReader> reader_;
  const std::shared_ptr<PathCheck> check_;
};

}  // namespace

PathCheck::PathCheck(std::vector<std::string> paths, std::string input_name,
                     std::vector<std::string> names)
    : paths_(std::move(paths)),
      input_name_(std::move(input_name)),
      names_(std::move(names)),
      absent_(paths_.empty() ? 0 : UINT64_MAX >> (64 - paths_.size())) {}

// It writes only what is new, so that the threads can share the cache line.
void PathCheck::note(std::span<const Cell> cells) {
  if (!has_records_) has_records_ = true;
  for (std::uint64_t left = absent_; left != 0; left &= left - 1) {
    if (!cells[std::countr_zero(left)].is_absent) absent_ &= ~(left & -left);
  }
}

void PathCheck::refuse_absent() const {
  if (has_found_all() || !has_records_) return;
  const std::string& path = paths_[std::countr_zero(absent_.load())];
  std::string message = "no record of " + input_name_ + " has the path " + in_quotes(path) +
                        "; check its spelling and its case";
  for (const std::string& name : names_) {
    message += (&name == names_.data() ? "; the first record has " : ", ") + in_quotes(name);
  }
  throw Error(ErrorCode::bad_input, message + advice_on_types(path));
}

CellReaderFactory PathCheck::watch(CellReaderFactory make_reader,
                                   std::shared_ptr<PathCheck> check) {
  return [make_reader = std::move(make_reader), check = std::move(check)] {
    return std::make_unique<WatchedReader>(make_reader(), check);
  };
}

}  // namespace spillway
