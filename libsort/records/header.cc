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

void Header::add_comments(std::string comments, char terminator, LaterComments later,
                          const std::string& input_name) {
  if (!comment_origin_) {
    comment_origin_ = input_name;
    comment_bytes_ = comments.size();
    text_ = std::move(comments) + text_;
    return;
  }
  if (later == LaterComments::append) return add_comment_lines(comments);
  if (without_marks(comments) == without_marks(this->comments())) return;
  if (later == LaterComments::match) {
    throw Error(ErrorCode::bad_input, "the header of " + input_name + " differs from that of " +
                                          *comment_origin_ +
                                          "; give the files one header, or sort them apart");
  }
  if (comment_lines_.empty()) {
    for (const std::string_view line : split(this->comments(), terminator)) {
      comment_lines_.insert(without_marks(line));
    }
  }
  std::string added;
  for (std::string_view line : split(comments, terminator)) {
    consume(line, kByteOrderMark);
    if (comment_lines_.insert(without_marks(line)).second) added.append(line) += terminator;
  }
  add_comment_lines(added);
}

void Header::add_comment_lines(std::string_view lines) {
  text_.insert(comment_bytes_, lines);
  comment_bytes_ += lines.size();
}

void Header::add_rows(const std::string& rows, const std::string& input_name) {
  if (!origin_) {
    text_ += rows;
    origin_ = input_name;
  } else if (without_marks(rows) != without_marks(this->rows())) {
    throw Error(ErrorCode::bad_input,
                "the header of " + input_name + ", " + in_quotes(trim(rows)) +
                    ", differs from that of " + *origin_ + ", " + in_quotes(trim(this->rows())) +
                    "; give the files the same header and titles, or sort them apart");
  }
}

}  // namespace spillway
