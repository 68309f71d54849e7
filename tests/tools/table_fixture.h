// Sorts small tables with the command.
#pragma once

#include <gmock/gmock.h>

#include "tests/support/shell.h"

namespace spillway::test {

using testing::AllOf;
using testing::HasSubstr;

class Tables : public testing::Test {
 protected:
  std::string sort(const std::string& options, std::string_view input) const {
    const Outcome outcome = scratch_.run("spillway sort " + options, input);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  std::string error(const std::string& options, std::string_view input) const {
    scratch_.write("t.csv", input);
    const Outcome outcome = scratch_.run("spillway sort " + options + " t.csv");
    EXPECT_EQ(outcome.status, 2) << options;
    EXPECT_EQ(outcome.out, "");
    return outcome.err;
  }

  // `rows` are in order. They are given in reverse, under `top`.
  void expect_sorted(const std::string& options, const std::string& top,
                     const std::vector<std::string>& rows) const {
    std::string input = top;
    std::string expected = top;
    for (const std::string& row : rows) {
      input.insert(top.size(), row + "\n");
      expected.append(row) += '\n';
    }
    EXPECT_EQ(sort(options, input), expected) << options;
  }

  // So many rows that what follows them is not among the first.
  static std::string many(const std::string& row) {
    std::string rows;
    while (rows.size() < 300'000) rows += row;
    return rows;
  }

  Scratch scratch_;
};

}  // namespace spillway::test
