#include "libsort/formats/jsonl/path_check.h"

#include <bit>

#include "libsort/base/errors.h"
#include "libsort/keys/column_spec.h"

namespace spillway {

PathCheck::PathCheck(std::vector<std::string> paths, std::string input_name,
                     std::vector<std::string> names, std::uint64_t seen_paths)
    : paths_(std::move(paths)),
      input_name_(std::move(input_name)),
      names_(std::move(names)),
      absent_(paths_.empty() ? 0 : UINT64_MAX >> (64 - paths_.size()) & ~seen_paths),
      has_records_(seen_paths != 0) {}

// It writes only what is new, so that the threads can share the cache line.
void PathCheck::note(CellReader& reader) {
  for (std::size_t row = 0; row < reader.rows().size() && !has_found_all(); ++row) {
    if (!has_records_ && !reader.is_blank(row)) has_records_ = true;
    for (std::uint64_t left = absent_; left != 0; left &= left - 1) {
      if (!reader.column(std::countr_zero(left))[row].is_absent) absent_ &= ~(left & -left);
    }
  }
}

void PathCheck::refuse_absent(std::size_t inputs) const {
  if (has_found_all() || !has_records_) return;
  const std::string& path = paths_[std::countr_zero(absent_.load())];
  std::string message = "no record of " + input_name_ +
                        (inputs > 1 ? " or of the other inputs" : "") + " has the path " +
                        in_quotes(path) + "; check its spelling and its case";
  for (const std::string& name : names_) {
    message += (&name == names_.data() ? "; the first record has " : ", ") + in_quotes(name);
  }
  throw Error(ErrorCode::bad_input, message + advice_on_column(path, names_));
}

}  // namespace spillway
