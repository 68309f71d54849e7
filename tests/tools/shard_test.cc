// A set of shards is all old or all new, whatever lay there before and whenever the sort is killed.

#include "tests/tools/sort_fixture.h"

namespace spillway::test {
namespace {

class Shards : public SortCommand {
 protected:
  [[nodiscard]] bool can_trace() const { return run("traced true").status == 0; }

  // Leaves `count` shards of `big` in set/, in no order.
  void make_set(int count) const {
    ok("rm -rf set twin; mkdir set; split -d -a1 -n l/" + std::to_string(count) + " big set/p");
  }

  // Sorts set/ in place, and kills the sort before the nth such call. False if it made fewer.
  [[nodiscard]] bool kill_at(const std::string& call, int nth, const std::string& options) const {
    const Outcome outcome =
        run("traced -e inject=" + call + ":signal=KILL:when=" + std::to_string(nth) +
            " spillway sort --parallel=1 -o set/p%d set/* " + options);
    EXPECT_THAT(outcome.status, testing::AnyOf(0, 137)) << outcome.err;
    return outcome.status != 0;
  }
};

TEST_F(Shards, StaleOnesStopTheSortBeforeAnythingIsReplaced) {
  ok("spillway sort --shards 4 -o p-%02d.txt big; mv p-02.txt p-17.txt; rm p-03.txt; cat p-* >old");
  for (const std::string command :
       {"sort --shards 2 small", "sort --shard-size 2 small", "join --shards 2 small sorted"}) {
    expect_harmless_failure("spillway " + command + " -o p-%02d.txt", 2,
                            AllOf(HasSubstr("'p-17.txt'"), HasSubstr("--overwrite")));
    ok("cat p-* | cmp - old");
  }
}

TEST_F(Shards, OverwriteRemovesOnlyWhatThePatternNames) {
  EXPECT_EQ(ok(R"(mkdir set set/p7; cd set; touch p0 p2 p30 p04 p5.txt q6; ln -s ../big p8
    spillway sort --shards 2 --overwrite -o p%d ../small; echo $(ls -A); cat p0 p1; test -s ../big)"),
            "p0 p04 p1 p5.txt p7 q6\na\nb\n");
  EXPECT_EQ(ok(R"(mkdir d0 d1 d2; touch d1/p d2/p d2/q
    spillway sort --shard-size 1M --overwrite -o d%d/p small; find d? -type f | sort)"),
            "d0/p\nd2/q\n");
}

TEST_F(Shards, StaleOnesThatAreInputsAreRemoved) {
  for (const std::string options : {"--shards 2", "--shard-size 2M"}) {
    make_set(5);
    ok("spillway sort -o set/p%d set/* " + options + "; cat set/* | cmp - sorted");
    EXPECT_THAT(scratch_.list("set"), ElementsAre("p0", "p1"));
  }
}

TEST_F(Shards, AnInputThatOnlyFitsThePatternIsKept) {
  ok("cp small top-2024");
  expect_harmless_failure("spillway sort --shards 2 --limit 1 -o top-%d top-2024", 2,
                          AllOf(HasSubstr("'top-2024'"), HasSubstr("--overwrite")));
  ok("cmp small top-2024");
}

TEST_F(Shards, TwoThatAreOneFileAreRefused) {
  for (const std::string links : {"touch p0; ln p0 p1", "touch p0; ln -s p0 p1", "ln -s p1 p0",
                                  "ln -s x p0; ln -s ./x p1", "touch p2; ln -s p2 p0"}) {
    ok("rm -f p?; " + links);
    for (const std::string options : {"--shards 2", "--shard-size 2"}) {
      expect_harmless_failure("spillway sort --overwrite -o p%d small " + options, 2,
                              HasSubstr("are the same file"));
    }
  }
}

TEST_F(Shards, NoSideFileTakesThePlaceOfData) {
  ok("ln -s p1 dangling; ln -s new to-new; printf 'small\\0' >list; mkdir in; cp small in");
  for (const std::string command : {
           "sort small --shards 2 -o p%d --stats p1",
           "sort small --shard-size 1 -o p%02d --report ./p77",
           "sort small --shards 2 -o p%d --trace dangling",
           "join small big --shards 2 -o p%d --stats p0",
           "sort small -o new --stats to-new",
           "sort --files0-from list --stats list",
           "sort -R big --random-source small --stats small",
           "map --input small --output m --stats m.index",
           "reduce --partition 0 --output r m --stats m.index",
           "job --input in --output out --stats in/small",
           "tune --as job in --report in/small",
       }) {
    expect_harmless_failure("spillway " + command, 2, HasSubstr("would overwrite"));
  }
  ok("spillway sort small --shards 2 -o p%d --stats p1.json");
}

TEST_F(Shards, TheSameCommandLosesNoRowAfterAKillAtAnyStep) {
  SPILLWAY_NEEDS(can_trace(), "strace");
  for (const auto& [before, after] : {std::pair{2, 3}, std::pair{4, 2}}) {
    const std::string options = "--shards " + std::to_string(after);
    int stops = 0;
    for (const std::string call : {"pwrite64", "linkat", "/^rename", "sendfile", "/^unlink"}) {
      for (int nth = 1; !HasFailure(); ++nth) {
        SCOPED_TRACE(testing::Message() << options << ", " << call << " number " << nth);
        make_set(before);
        ok("ln set/p1 twin");
        if (!kill_at(call, nth, options)) break;
        const std::string again = "spillway sort -o set/p%d set/* " + options;
        if (run(again).status != 0) {
          ++stops;
          ok(again);
        }
        ok("cat set/* | cmp - sorted; cmp set/p1 twin");
        EXPECT_EQ(scratch_.list("set").size(), after);
      }
    }
    EXPECT_GT(stops, 2);
  }
}

TEST_F(Shards, AnyCommandOnOneOfThemFinishesTheCommitEvenAfterAMove) {
  SPILLWAY_NEEDS(can_trace(), "strace");
  for (const std::string command :
       {"sort moved/p1", "sort -c moved/p2", "sort <moved/p1", "sort link", "cat moved/p3",
        "validate moved/p0", "sort small -o moved/p2", "convert small moved/p1",
        "map --input moved/p1 --output m", "job --input moved --output out"}) {
    SCOPED_TRACE(command);
    make_set(4);
    ASSERT_TRUE(kill_at("/^rename", 2, "--shards 3"));
    const Outcome outcome =
        run("rm -rf moved; mv set moved; ln -sf moved/p2 link; spillway " + command);
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr("it is finished now"));
    EXPECT_THAT(scratch_.list("moved"), ElementsAre("p0", "p1", "p2"));
    ok("cat moved/* | cmp - sorted");
  }
}

TEST_F(Shards, WhatWasWrittenAfterTheKillIsNotDiscarded) {
  SPILLWAY_NEEDS(can_trace(), "strace");
  make_set(3);
  ASSERT_TRUE(kill_at("/^rename", 2, "--shards 3"));
  EXPECT_THAT(run("echo late >>set/p2; spillway cat set/p0").err,
              AllOf(HasSubstr("p2' has changed since"), HasSubstr("move it elsewhere")));
  EXPECT_EQ(ok("mv set/p2 kept; ! spillway cat set/p0; cat set/* | cmp - sorted; tail -1 kept"),
            "late\n");
}

TEST_F(Shards, ADraftThatWasRemovedAfterTheKillIsMissed) {
  SPILLWAY_NEEDS(can_trace(), "strace");
  for (const std::string removed : {"set/spillway-output-*", "set/p0"}) {
    make_set(3);
    ASSERT_TRUE(kill_at("/^rename", 2, "--shards 3"));
    ok("rm " + removed);
    for (int attempt = 0; attempt < 2; ++attempt)
      EXPECT_THAT(run("spillway sort set/p1").err, HasSubstr("the set may lack rows")) << removed;
  }
}

TEST_F(Shards, ARenameThatFailsIsLeftToTheNextCommand) {
  SPILLWAY_NEEDS(can_trace(), "strace");
  make_set(3);
  const Outcome outcome =
      run("traced -e inject=/^rename:error=EIO:when=2 spillway sort --shards 3 -o set/p%d set/*");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("the whole result is kept"));
  ok("! spillway cat set/p2; cat set/* | cmp - sorted");
}

TEST_F(Shards, TheyNeedNeitherRenameNorLinksNorLocks) {
  SPILLWAY_NEEDS(can_trace(), "strace");
  make_set(3);
  ok(R"(traced -e inject=/^rename,linkat,flock:error=ENOSYS spillway sort --shards 2 -o set/p%d set/*
    cat set/* | cmp - sorted)");
  EXPECT_THAT(scratch_.list("set"), ElementsAre("p0", "p1"));
}

}  // namespace
}  // namespace spillway::test
