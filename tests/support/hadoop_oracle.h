// The fixture of tests that ask Hadoop's own classes.
#pragma once

#include <cstdlib>

#include "tests/support/shell.h"

namespace spillway::test {

class OracleTest : public testing::Test {
 protected:
  void SetUp() override {
    SPILLWAY_NEEDS(std::getenv("HADOOP_JARS") != nullptr && exists(oracle_),
                   "HADOOP_JARS and Hadoop's oracle");
  }

  std::string ask(const std::string& arguments, std::string_view input = "") {
    const Outcome outcome = scratch.run(shell_quote(oracle_.string()) + " " + arguments, input);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  const Scratch scratch;

 private:
  std::filesystem::path oracle_ = shared_path("hadoop/oracle/hadoop-oracle");
};

}  // namespace spillway::test
