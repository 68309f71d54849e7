#include "libsort/records/chunk_scanner.h"

#include "libsort/base/text.h"

namespace spillway {
namespace {

constexpr std::size_t kMaxQuotedBytes = 128 * kMiB;

Error quote_error(std::string_view bytes, std::size_t at, char terminator, const std::string& name,
                  std::uint64_t line, std::string_view before, std::string_view after) {
  const std::string_view rest = bytes.substr(at, 80);
  std::string text =
      name + ", line " + std::to_string(line + count_byte(bytes.substr(0, at), terminator));
  text.append(": ").append(before).append(in_quotes(trim(rest.substr(0, rest.find(terminator)))));
  return {ErrorCode::bad_input,
          text.append(after) + ", or leave out --csv if quotes mean nothing in this file"};
}

}  // namespace

void ChunkScanner::refuse_unclosed_quote(std::string_view bytes, bool is_end,
                                         const std::string& name, std::uint64_t line) const {
  std::optional<std::size_t> quote = scanner_.quotes().runaway_quote();
  const std::optional<std::size_t> open = scanner_.quotes().open_quote();
  if (!quote && open && (is_end || bytes.size() - *open > kMaxQuotedBytes)) quote = open;
  if (!quote) return;
  throw quote_error(bytes, *quote, format_->framing.terminator, name, line, "the quote at ",
                    " is not closed; close it");
}

void ChunkScanner::refuse_torn_row(std::string_view records, const RowShape& row_before,
                                   const std::string& name, std::uint64_t line) const {
  if (scanner_.quotes().loose_quotes() == 0) return;
  const std::optional<std::size_t> offset =
      TornRowFinder(format_->framing, format_->row_cells).find(records, row_before);
  if (!offset) return;
  throw quote_error(
      records, *offset, format_->framing.terminator, name, line, "",
      " seems to end a quoted cell of an earlier line; double each quote within that cell");
}

RowShape ChunkScanner::last_row(std::string_view records, const RowShape& row_before) const {
  if (records.empty() || !format_->framing.csv_separator) return row_before;
  records.remove_suffix(1);
  return TornRowFinder(format_->framing, format_->row_cells)
      .shape_of(records.substr(scanner_.last_record_start()));
}

// A scan that starts within a quoted cell soon meets a quote that is out of place.
std::size_t guess_partial_bytes(std::string_view last_bytes, const RecordFraming& framing) {
  constexpr int kMostStarts = 16;
  std::string_view rest = last_bytes;
  for (int start = 0; framing.csv_separator && start < kMostStarts; ++start) {
    rest.remove_prefix(rest.find(framing.terminator) + 1);
    RecordScanner scanner(framing);
    const std::size_t whole = scanner.whole_records(rest);
    if (scanner.quotes().loose_quotes() == 0 && !scanner.quotes().runaway_quote())
      return rest.size() - whole;
  }
  return last_bytes.size() - (last_bytes.rfind(framing.terminator) + 1);
}

}  // namespace spillway
