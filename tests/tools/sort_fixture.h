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
  void SetUp() override { scratch_.write("small", "b\na\n"); }

  // `big` spills under $spill, and `sorted` is its result. They are made when a script first names
  // one.
  void provide_for(const std::string& script) const {
    const bool names_one =
        script.find("big") != script.npos || script.find("sorted") != script.npos;
    if (!names_one || std::exchange(has_big_, true)) return;
    EXPECT_EQ(
        scratch_.run("spillway gen --kind random --records 30000 -o big; sort big >sorted").status,
        0);
  }

  // LeakSanitizer cannot run under strace.
  Outcome run(const std::string& script) const {
    provide_for(script);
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
    provide_for(script);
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
  mutable bool has_big_ = false;
};

}  // namespace spillway::test
