// Finds where records end: lines, fixed-size records, CSV records with line breaks in quotes, or
// groups of lines.
#pragma once

#include <optional>
#include <string_view>

#include "libsort/base/errors.h"
#include "libsort/records/quote_scanner.h"

namespace spillway {

// Thread-safe.
class LineMatcher {
 public:
  virtual ~LineMatcher() = default;
  [[nodiscard]] virtual bool matches(std::string_view line) const = 0;
};

struct RecordFraming {
  char terminator = '\n';
  std::size_t record_bytes = 0;  // If not 0, records have this size and no terminator.
  // If set, a field that starts with a quote runs to its closing quote.
  std::optional<char> csv_separator;
  bool backslashes = false;  // Then \" does not close it.
  // Borrowed. If set, a record runs from a line that matches up to the next such line.
  const LineMatcher* record_start = nullptr;

  [[nodiscard]] Dialect dialect() const {
    return {terminator, csv_separator, csv_separator.has_value(), backslashes};
  }
  [[nodiscard]] std::size_t terminator_bytes() const { return record_bytes == 0 ? 1 : 0; }
};

// Walks once over bytes that begin with a record. They may move and grow between calls.
class RecordScanner {
 public:
  explicit RecordScanner(const RecordFraming& framing)
      : framing_(framing), quotes_(framing.dialect()) {}

  // Writes the offsets at which the next records end, terminators included, and returns their
  // number: 0 when the bytes are used up. `ends` has more than kScanMargin places. A group of
  // lines is taken to end where the bytes do.
  std::size_t next_ends(std::string_view bytes, std::span<std::uint32_t> ends);

  // Skips to the end of the bytes, and returns the size of the whole records among them.
  std::size_t whole_records(std::string_view bytes);

  [[nodiscard]] const QuoteScanner& quotes() const { return quotes_; }
  // Of the last whole CSV record.
  [[nodiscard]] std::size_t last_record_start() const { return last_start_; }

  // Calls visit(record) for each whole one, until that returns false.
  template <typename Visit>
  void for_each(std::string_view bytes, Visit visit) {
    std::uint32_t ends[1024];
    std::size_t begin = 0;
    while (const std::size_t count = next_ends(bytes, ends)) {
      for (std::size_t i = 0; i < count; begin = ends[i++]) {
        const std::size_t size = ends[i] - begin - framing_.terminator_bytes();
        if (!visit(std::string_view(bytes.data() + begin, size))) return;
      }
    }
  }

 private:
  [[nodiscard]] bool starts_record(std::string_view bytes, std::size_t at) const;
  void find_last_rows(std::string_view bytes);
  void find_last_start(std::string_view bytes);
  std::size_t find_terminators(std::string_view bytes, std::span<std::uint32_t> ends);

  RecordFraming framing_;
  std::size_t position_ = 0;
  std::size_t whole_ = 0;
  std::size_t last_start_ = 0;

  QuoteScanner quotes_;
};

// For a record of `name` that has passed kMaxRecordBytes.
Error long_record_error(const std::string& name);

}  // namespace spillway
