#include <gmock/gmock.h>

#include "libsort/records/record_scanner.h"
#include "libsort/records/row_index.h"
#include "tests/libsort/records.h"

namespace spillway::test {
namespace {

using Rows = std::vector<std::vector<std::string>>;

// A byte at a time. A quote opens a field only at its start, after any spaces.
Rows walk(std::string_view text, const Dialect& dialect) {
  enum class State { at_start, bare, quoted, after_quote } state = State::at_start;
  Rows rows;
  std::vector<std::string> row(1);
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    const bool is_blank = byte == ' ' || byte == '\t';
    const bool ends_field =
        dialect.separator ? byte == dialect.separator : is_blank && state == State::bare;
    if (state != State::quoted && (byte == '\n' || ends_field)) {
      if (byte == '\n') rows.push_back(std::exchange(row, {}));
      row.emplace_back();
      state = State::at_start;
      continue;
    }
    row.back() += byte;
    if (state == State::quoted) {
      if (byte == '"') state = State::after_quote;
      const bool is_escape = dialect.backslashes && byte == '\\' && at + 1 < text.size() &&
                             (text[at + 1] == '"' || text[at + 1] == '\\');
      if (is_escape) row.back() += text[++at];
    } else if (byte == '"' && dialect.quoted && state != State::bare) {
      state = State::quoted;
    } else if (state != State::at_start || (dialect.separator ? byte != ' ' : !is_blank)) {
      state = State::bare;
    }
  }
  return rows;
}

std::string random_table(Random& random, bool is_well_formed) {
  std::string text;
  for (auto count = between(random, 1, 150); count > 0; --count) {
    text += is_well_formed ? one_of(random, {",", "abc,", "\"a,b\",", "\"\"\",\"\"\",", "\"x\ny\",",
                                             "\n", "z\n", "\"\"\n"})
                           : one_of(random, {",", ",", "\"", " ", "\t", "abcdefg", "\n", "\\"});
  }
  return text + "\n";
}

TEST(RowIndex, FindsTheRowsAndFieldsThatAWalkDoes) {
  Random random(1);
  for (int round = 0; round < 4000; ++round) {
    const Dialect dialect = one_of<Dialect>(
        random, {{'\n', ',', true}, {'\n', ',', true}, {'\n', ',', true, true}, {'\n', '\t'}, {}});
    const std::string table = random_table(random, round % 2 == 0);
    const std::string with_slack =
        table + std::string(kSlackBytes, one_of(random, {',', '"', '\n'}));
    const Rows expected = walk(table, dialect);
    RowIndex index(dialect);
    Rows found;
    for (std::string_view rest(with_slack.data(), table.size()); found.size() < expected.size();) {
      const std::size_t rows = index.index(rest, between(random, 1, 20));
      for (std::size_t row = 0; row < rows; ++row) {
        const std::span<const std::string_view> fields = index.fields(row);
        found.emplace_back(fields.begin(), fields.end());
      }
      rest = {index.row(rows - 1).end() + 1, rest.end()};
    }
    ASSERT_EQ(found, expected) << "round " << round << ": " << table;
  }
}

TEST(RowIndex, AScannerOfGrowingBytesEndsRecordsInTheSamePlaces) {
  Random random(2);
  const RecordFraming framing{'\n', 0, ','};
  for (int round = 0; round < 1000; ++round) {
    const std::string table = random_table(random, round % 2 == 0);
    const std::string with_slack = table + std::string(kSlackBytes, '"');
    RecordScanner scanner(framing);
    for (std::size_t size = 0; (size += between(random, 1, 90)) <= table.size();) {
      std::size_t expected = 0;
      for (const auto& row : walk(table.substr(0, size), framing.dialect())) {
        for (const std::string& field : row) expected += field.size() + 1;
      }
      ASSERT_EQ(scanner.whole_records({with_slack.data(), size}), expected)
          << "round " << round << ": " << table;
    }
  }
}

}  // namespace
}  // namespace spillway::test
