#include "libsort/records/text_form.h"

#include <algorithm>

#include <spillway/error.h>

namespace spillway {

void refuse_wide_text(std::string_view start, const std::string& name, bool if_likely) {
  const std::string_view head = start.substr(0, 64);
  const auto zeros = static_cast<std::size_t>(std::count(head.begin(), head.end(), '\0'));
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff") ||
      (if_likely && zeros > 1 && zeros >= head.size() / 3)) {
    throw Error(ErrorCode::bad_input, name +
                                          " is in UTF-16 or UTF-32; save it as UTF-8, or pipe it "
                                          "through iconv -f UTF-16 -t UTF-8");
  }
}

// A file whose lines end in CR may still have a line feed within a quoted cell.
char find_line_end(std::string_view start) {
  bool quoted = false;
  bool has_return = false;
  for (std::size_t at = 0; at < start.size(); ++at) {
    quoted ^= start[at] == '"';
    if (quoted) continue;
    if (start[at] == '\n') return '\n';
    // A CR at the very end may be half of a CRLF.
    has_return |= start[at] == '\r' && at + 1 < start.size() && start[at + 1] != '\n';
  }
  return has_return ? '\r' : '\0';
}

}  // namespace spillway
