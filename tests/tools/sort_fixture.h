// What the tests of `spillway sort` share.
#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/shell.h"

namespace spillway::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class SortCommand : public testing::Test {
 protected:
  // `big` spills under $spill, and `sorted` is its result. LeakSanitizer cannot run under strace.
  void SetUp() override {
    ok("spillway gen --kind random --records 30000 -o big; sort big >sorted; printf 'b\\na\\n' "
       ">small");
  }

  Outcome run(const std::string& script) const {
    return scratch_.run(R"(spill='-D io.sort.mb=1 -T .'
      traced() { ASAN_OPTIONS=detect_leaks=0 strace -f -qq -o ../trace "$@"; }
      )" + script);
  }

  std::string ok(const std::string& script) const {
    const Outcome outcome = run("set -e\n" + script);
    EXPECT_EQ(outcome.status, 0) << script << outcome.err;
    return outcome.out;
  }

  // It must fail, and leave `small` and the directory as they were.
  void expect_harmless_failure(const std::string& script, int status,
                               const testing::Matcher<std::string>& message) const {
    const std::vector<std::string> before = scratch_.list();
    const Outcome outcome = run(script);
    EXPECT_EQ(outcome.status, status) << script;
    EXPECT_THAT(outcome.err, message);
    EXPECT_EQ(scratch_.read("small"), "b\na\n");
    EXPECT_EQ(scratch_.list(), before);
  }

  [[nodiscard]] nlohmann::json stats() const {
    return nlohmann::json::parse(scratch_.read("stats"));
  }

  Scratch scratch_;
};

}  // namespace spillway::test
