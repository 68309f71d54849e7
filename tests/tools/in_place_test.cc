// An output that replaces a file: what others write to that meanwhile, and what lies beside it.

#include "tests/tools/sort_fixture.h"

namespace spillway::test {
namespace {

class InPlace : public SortCommand {
 protected:
  [[nodiscard]] bool can_trace() const { return run("traced true").status == 0; }

  // Stops the command at its first sync, when it has read all and replaced nothing.
  [[nodiscard]] Outcome run_with_pause(const std::string& command,
                                       const std::string& meanwhile) const {
    return run(
        "rm -f ../trace; traced -e trace=fsync -e inject=fsync:signal=STOP:when=1 spillway " +
        command + R"sh( &
      until grep -qs 'stopped by SIGSTOP' ../trace; do kill -0 $! || exit 9; sleep 0.01; done
      )sh" +
        meanwhile + R"sh(
      kill -CONT $(awk '{ print $1; exit }' ../trace); wait $!)sh");
  }
};

TEST_F(InPlace, WhatIsAppendedMeanwhileIsKept) {
  SPILLWAY_NEEDS(can_trace(), "strace");
  for (const std::string command :
       {"sort p1 -o p1", "sort -o p1 <p1", "sort -m p0 p1 -o p1", "join p0 p1 -o p1",
        "sort p0 p1 --shards 2 -o p%d", "sort p0 p1 --shards 1 -o p%d",
        "sort p0 p1 --shard-size 2 -o p%d", "convert p1 p1", "sort p1 -o link"}) {
    for (const std::string links : {"", "ln p1 twin"}) {
      SCOPED_TRACE(testing::Message() << command << "; " << links);
      ok("rm -f twin; echo a >p0; echo b >p1; ln -sf p1 link; " + links);
      const std::vector<std::string> before = scratch_.list();
      const Outcome outcome = run_with_pause(command, "echo late >>p1");
      EXPECT_EQ(outcome.status, 2);
      EXPECT_THAT(outcome.err, HasSubstr("grew after this command began to read it"));
      EXPECT_EQ(ok("cat p0 p1"), "a\nb\nlate\n");
      EXPECT_EQ(scratch_.list(), before);
    }
  }
}

TEST_F(InPlace, AFileThatTookTheInputsNameIsKept) {
  SPILLWAY_NEEDS(can_trace(), "strace");
  EXPECT_EQ(run_with_pause("sort small -o small", "echo new >next; mv next small").status, 2);
  EXPECT_EQ(scratch_.read("small"), "new\n");
}

TEST_F(InPlace, AProcessThatHoldsTheInputOpenGoesOnWritingToIt) {
  EXPECT_EQ(ok("exec 3>>small; spillway sort small -o small 3>&-; echo late >&3; cat small"),
            "a\nb\nlate\n");
}

TEST_F(InPlace, TheIndexOfTheOldContentsIsRemoved) {
  EXPECT_EQ(ok(R"(spillway convert --to-format ifile small a; spillway sort small -o a
    echo mine >b.index; cp small b; spillway sort b -o b
    echo *.index; spillway cat a)"),
            "b.index\na\nb\n");
  SPILLWAY_NEEDS(run("spillway convert big p0.lzo").status == 0, "LZO");
  for (const std::string output : {"-o p0.lzo", "--shards 1 -o p%d.lzo"}) {
    ok("spillway inspect --write-index p0.lzo; test -e p0.lzo.index; spillway sort -r big " +
       output + "; test ! -e p0.lzo.index");
  }
}

TEST_F(InPlace, TextThatWouldBeReadBackAsOtherRecordsIsNotWritten) {
  // Each is a pair of Text, after the header of an empty SequenceFile.
  for (const std::string pair : {R"(\3a\tb\3one)", R"(\3a\nb\3one)", R"(\3key\3a\rb)"}) {
    ok(R"(spillway convert /dev/null a.seq; printf '\0\0\0\10\0\0\0\4)" + pair +
       "' >>a.seq; spillway cat a.seq");
    expect_harmless_failure("spillway convert a.seq a.txt", 2, HasSubstr("'a.seq', record 1: its"));
  }
  ok(R"(printf 'key\ta\tb\n' >a.tsv; spillway convert a.tsv a.seq
    spillway convert a.seq - | cmp - a.tsv)");
}

TEST_F(InPlace, ANewOutputNeverHasAnotherName) {
  SPILLWAY_NEEDS(can_trace(), "strace");
  ok("traced spillway sort big -o new; cmp new sorted");
  EXPECT_EQ(run("grep -c spillway-output- ../trace").out, "0\n");
}

}  // namespace
}  // namespace spillway::test
