#include "libsort/records/header.h"

#include "libsort/base/byte_order_mark.h"
#include "libsort/base/errors.h"
#include "libsort/base/text.h"

namespace spillway {
namespace {

// Files saved by different programs may differ in these and still have the same header.
std::string without_marks(std::string_view header) {
  consume(header, kByteOrderMark);
  std::string plain(header);
  std::erase_if(plain, [](char byte) { return byte == '\r' || byte == '"'; });
  return plain;
}

}  // namespace

void add_new_comments(Comments& comments, std::string_view later) {
  if (comments.lines.empty()) {
    if (without_marks(later) == without_marks(comments.text)) return;
    for (const std::string_view line : split(comments.text, comments.terminator))
      comments.lines.insert(without_marks(line));
  }
  for (std::string_view line : split(later, comments.terminator)) {
    consume(line, kByteOrderMark);
    if (comments.lines.insert(without_marks(line)).second)
      comments.text.append(line) += comments.terminator;
  }
}

void Header::add_comments(std::string comments, char terminator, const CommentMerger& merge,
                          const std::string& input_name) {
  if (!comment_origin_) {
    comment_origin_ = input_name;
    comments_ = {std::move(comments), terminator};
    return;
  }
  try {
    merge(comments_, comments);
  } catch (const Error& error) {
    throw error.with_prefix("the header of " + input_name + " differs from that of " +
                            *comment_origin_ + " ");
  }
}

void Header::set_footer(std::size_t file, std::string_view lines) {
  const std::lock_guard lock(footers_mutex_);
  footers_[file] = lines;
}

std::map<std::size_t, std::string> Header::footers_by_file() const {
  const std::lock_guard lock(footers_mutex_);
  return footers_;
}

std::string Header::footers() const {
  std::string text;
  for (const auto& [file, lines] : footers_by_file()) text += lines;
  return text;
}

void Header::add_rows(const std::string& rows, const std::string& input_name) {
  if (!origin_) {
    rows_ = rows;
    origin_ = input_name;
  } else if (without_marks(rows) != without_marks(rows_)) {
    throw Error(ErrorCode::bad_input,
                "the header of " + input_name + ", " + in_quotes(trim(rows)) +
                    ", differs from that of " + *origin_ + ", " + in_quotes(trim(rows_)) +
                    "; give the files the same header and titles, or sort them apart");
  }
}

}  // namespace spillway
