// What the tests of whole jobs share: four small inputs, and a check that nothing is left behind.
#pragma once

#include "tests/tools/tasks/fixture.h"

namespace spillway::test {

class Job : public Commands {
 protected:
  // `job` runs a job from `in` to `out`, which it removes first. Tasks can leave marks in $MARKS.
  // `leftovers` lists the processes of this test that are still there.
  std::string prelude() const override {
    return R"sh(
      unset HADOOP_LOG_DIR; mkdir -p ../tmp ../marks; export TMPDIR=$PWD/../tmp MARKS=$PWD/../marks
      job() { rm -rf out; spillway job -q --input in --output out "$@"; }
      leftovers() { grep -lsa "MARKS=$MARKS" /proc/[0-9]*/environ | xargs -r dirname |
                    while read -r p; do tr '\0' ' ' <"$p/cmdline"; echo; done 2>/dev/null | grep -E 'spillway-[fj][ua][ln]|[s]leep 100' || true; }
      await() { for _ in {1..600}; do eval "$1" && return; sleep 0.05; done; echo "never: $1" >&2; false; }
    )sh";
  }
  void SetUp() override {
    ok("mkdir in; for n in 0 1 2 3; do seq $((n * 10)) $((n * 10 + 9)) >in/$n; done");
  }
  void TearDown() override { EXPECT_EQ(ok("leftovers; ls -A $TMPDIR"), ""); }

  int maps(const std::string& options) const {
    return stats("job " + options)["counters"]["TOTAL_LAUNCHED_MAPS"];
  }
  const std::string is_first_attempt = "[ ${mapred_task_id##*_} = 0 ]";
  const std::string all_numbers = "cat out/part* | tr -d '\\t' | sort -n | cmp - <(seq 0 39)";
};

}  // namespace spillway::test
