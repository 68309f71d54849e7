// What the tests of the task and job commands share.
#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/shell.h"

namespace spillway::test {

using Json = nlohmann::json;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

#ifdef SPILLWAY_SANITIZED
constexpr bool kIsSanitized = true;
#else
constexpr bool kIsSanitized = false;
#endif

class Commands : public testing::Test {
 protected:
  // Scripts stop at their first failure. They have $PLUGIN, and these functions:
  //   serve DIR [OPTION...]   starts a server with the file `secret`, and sets $ADDRESS and $SERVER
  //   hadoop ARGUMENT...      asks Hadoop's own classes
  Outcome run(const std::string& script) const {
    return scratch.run("set -e; unset HADOOP_CONF_DIR\nhadoop() { " +
                       shell_quote(oracle().string()) +
                       R"sh( "$@"; }
      PLUGIN=$(dirname "$(command -v spillway)")/secondary_sort.so
      serve() {
        [[ -e secret ]] || echo 'open sesame' >secret
        exec {announcement}< <(exec spillway serve --secret-file secret --listen :0 "$@" 2>server.log)
        SERVER=$!
        trap 'kill $SERVER 2>/dev/null || true' EXIT
        read -r _ _ ADDRESS <&"$announcement"
      }
      )sh" + prelude() +
                       script);
  }
  virtual std::string prelude() const { return ""; }
  // Returns its output.
  std::string ok(const std::string& script) const {
    const Outcome outcome = run(script);
    EXPECT_EQ(outcome.status, 0) << script << "\n" << outcome.err << outcome.out;
    return outcome.out;
  }
  // Returns its message.
  std::string fails(const std::string& script, int status = 2) const {
    const Outcome outcome = run(script);
    EXPECT_EQ(outcome.status, status) << script << "\n" << outcome.err;
    return outcome.err;
  }
  // The statistics of the script's last command.
  Json stats(const std::string& script) const {
    ok(script + " --stats stats.json");
    return Json::parse(scratch.read("stats.json"));
  }

  static std::filesystem::path oracle() { return shared_path("hadoop/oracle/hadoop-oracle"); }
  static bool has_hadoop() { return std::getenv("HADOOP_JARS") != nullptr && exists(oracle()); }

  const Scratch scratch;
};

}  // namespace spillway::test
