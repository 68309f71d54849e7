// Where results go: a standard output that others share, and file systems that lack a call.

#include "tests/tools/sort_fixture.h"

namespace spillway::test {
namespace {

class Output : public SortCommand {
 protected:
  [[nodiscard]] bool can_trace() const { return run("traced true").status == 0; }
};

TEST_F(Output, ProcessesThatShareOneFileLoseNoLine) {
  for (const std::string command : {"sort", "sort -m", "cat"}) {
    ok(R"(mkdir -p parts; split -l 750 sorted parts/
      ls parts/* | xargs -P4 -n1 spillway )" +
       command + " >shared; sort shared | cmp - sorted");
  }
}

TEST_F(Output, ItFollowsWhatWasWrittenWhileTheInputWasRead) {
  EXPECT_EQ(ok(R"({ { cat big; echo first >&3; } | spillway sort --limit 1; echo last; } >out 3>&1
    sed 2d out)"),
            "first\nlast\n");
}

TEST_F(Output, AFailedCloseIsAFailure) {
  SPILLWAY_NEEDS(can_trace(), "strace");
  ok(": >out");
  for (const std::string command :
       {"sort small", "sort -m sorted", "cat small", "gen --kind log --records 1", "inspect small",
        "validate sorted", "--version"}) {
    expect_harmless_failure(
        "traced -P $PWD/out -e inject=close:error=EDQUOT spillway " + command + " >out", 2,
        HasSubstr("cannot write standard output: Disk quota exceeded"));
  }
}

TEST_F(Output, TheResultIsKeptWithoutRenameOrLinks) {
  SPILLWAY_NEEDS(can_trace(), "strace");
  for (const std::string calls : {"/^rename", "linkat", "/^rename,linkat,fallocate,ftruncate"}) {
    for (const std::string error : {"ENOSYS", "EOPNOTSUPP", "EPERM"}) {
      SCOPED_TRACE(testing::Message() << calls << " " << error);
      const std::string lacking = "lacking='-e inject=" + calls + ":error=";
      EXPECT_EQ(ok(lacking + error + R"('
        rm -rf to; mkdir to; umask 022; cp big to/old; chmod 640 to/old
        traced $lacking spillway sort big -o to/new; cmp to/new sorted
        traced $lacking spillway sort to/old -o to/old; cmp to/old sorted
        traced $lacking spillway convert sorted to/packed.gz; zcat to/packed.gz | cmp - sorted
        cd to; stat -c '%n %a' *)"),
                "new 644\nold 640\npacked.gz 644\n");
    }
  }
}

TEST_F(Output, ManyThreadsWriteSmallPiecesWhereSpaceCannotBeAllocated) {
  SPILLWAY_NEEDS(can_trace(), "strace");
  ok(R"(seq -f '%.0f is the number of a line that says the same as all the others' 400 >some
    for copy in $(seq 2000); do echo some; done | xargs cat >many; spillway sort many >sorted
    for error in EOPNOTSUPP ENOSPC; do
      traced --seccomp-bpf -e trace=fallocate -e inject=fallocate:error=$error \
        spillway sort --parallel=16 -S 200M many -o o.zst
      spillway cat o.zst | cmp - sorted
    done)");
}

TEST_F(Output, ACopyThatFailsLeavesNothingUnderANewName) {
  SPILLWAY_NEEDS(can_trace(), "strace");
  const Outcome outcome =
      run("traced -e inject=linkat:error=EEXIST:when=1 -e inject=/^rename:error=ENOSYS -e "
          "inject=sendfile:error=EIO spillway sort big -o o");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("the whole result is kept in"));
  ok("test ! -e o; cmp spillway-output-* sorted");
}

TEST_F(Output, UnwritableStatisticsAreRefusedBeforeTheInputChanges) {
  for (const std::string option : {"--stats /dev/full", "--trace /dev/full", "--report /dev/full",
                                   "--stats - >/dev/full", "--stats missing/stats"}) {
    expect_harmless_failure("spillway sort small -o small " + option, 2, HasSubstr("cannot write"));
  }
}

TEST_F(Output, StatisticsThatFailLateDoNotDisownTheResult) {
  SPILLWAY_NEEDS(can_trace(), "strace");
  const Outcome outcome =
      run("touch stats; traced -e inject=/^rename:error=EIO:when=2 spillway sort small -o small "
          "--stats stats");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("the result is whole, but cannot write 'stats'"));
  EXPECT_EQ(scratch_.read("small"), "a\nb\n");
}

}  // namespace
}  // namespace spillway::test
