// spillway sort --resume.
#include <csignal>

#include "tests/support/manifests.h"
#include "tests/tools/sort_fixture.h"

namespace spillway::test {
namespace {

class Resume : public SortCommand {
 protected:
  // Scripts have `resume`, which sorts `big` unless given other words, and `cut_short N`, which
  // does so until a file reaches N KiB.
  static std::string with_resume(const std::string& script) {
    return R"sh(resume() {
        spillway sort -D io.sort.mb=1 -D io.sort.spill.percent=0.2 --parallel=1 --resume state \
          --stats ../stats -o out "${@-big}"
      }
      cut_short() { (ulimit -f "$1"; shift; ! resume "$@" 2>../message); grep -q 'are kept' ../message; }
      )sh" +
           script;
  }

  // Finishes the sort of `lines` that a release left in a golden directory, and returns how many
  // runs that had. No program can give an input the times that it had then, so they are taken from
  // a manifest of today.
  std::size_t resume_released(const std::string& golden, const std::string& options,
                              const Fact& changed = {}) const {
    const std::string sort =
        "spillway sort --spill-codec zstd --parallel=1 -D io.sort.mb=1 "
        "--resume state --stats ../stats lines " +
        options;
    ok("! " + sort + " >/dev/full");
    const WholeManifest today = decode_manifest(scratch_.read("state/spillway-manifest"));
    ok("cp " + shell_quote(source_path("tests/libsort/golden/" + golden).string()) + "/* state");
    WholeManifest released = decode_manifest(scratch_.read("state/spillway-manifest"));
    for (Fact& fact : released.facts) {
      if (fact.name == changed.name) fact = changed;
      if (fact.name.ends_with("time of 'lines'"))
        fact = *std::ranges::find(today.facts, fact.name, &Fact::name);
    }
    scratch_.write("state/spillway-manifest", encode_manifest(released));
    const Outcome outcome = run(sort + " >out");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.err, "");
    return released.manifest.runs.size();
  }

  [[nodiscard]] std::size_t resumed_runs() const {
    const nlohmann::json spills = nlohmann::json::parse(scratch_.read("../stats"))["spills"];
    return std::count_if(spills.begin(), spills.end(),
                         [](const auto& spill) { return spill["trigger"] == "resumed"; });
  }
  [[nodiscard]] std::uint64_t bytes_read() const {
    return nlohmann::json::parse(scratch_.read("../stats"))["counters"]["BYTES_READ"];
  }
};

TEST_F(Resume, GoesOnFromTheLastSpillKeepsItsFilesPrivateAndCleansUp) {
  EXPECT_EQ(
      ok(with_resume("umask 0; cut_short 2000; test ! -e out; stat -c '%a %n' state state/*")),
      "700 state\n600 state/spillway-manifest\n600 state/spillway-runs-0\n");
  ok(with_resume("resume; cmp out sorted"));
  EXPECT_GE(resumed_runs(), 4U);
  EXPECT_LT(bytes_read(), 1'400'000U);
  EXPECT_THAT(scratch_.list(), ElementsAre("big", "out", "small", "sorted"));
}

TEST_F(Resume, GoesOnFromTheLastMergeInOtherMemoryAndLeavesWhatIsNotItsOwn) {
  ok(with_resume(R"sh(mkdir state; touch state/mine; cut_short 7000 --batch-size=2 big
    test "$(du -k state | cut -f 1)" -lt 4500
    spillway sort --resume state -S 40M --parallel=3 --stats ../stats big | cmp - sorted)sh"));
  EXPECT_EQ(bytes_read(), 0U);
  EXPECT_LT(resumed_runs(), 8U);
  EXPECT_THAT(scratch_.list("state"), ElementsAre("mine"));
}

TEST_F(Resume, GivesWhatAnUnbrokenSortDoesInEveryMode) {
  ok(R"(spillway gen --kind words --bytes 6MB -o words; split -n l/3 big part; gzip -k partab
    spillway gen --kind csv --bytes 1MB -o a.csv; cp a.csv b.csv; : >empty
    for n in {1..12}; do echo "$n"; printf '%0*d\n' 1100000 $((n * 7 % 12)); done >long)");
  for (const auto& [words, kibibytes] : std::vector<std::pair<std::string, int>>{
           {"-s -k1.1,1.1 empty partaa partab.gz small partac", 1500},
           {"--count words", 300},
           {"-u words", 200},
           {"-S 32M --limit 100000 big big big big", 9000},
           {"--record-size 100 --key-size 1 -r big", 1500},
           {"--csv --by date:date empty a.csv b.csv", 1500},
           {"--header=2 --spill-codec lz4 big", 1500},
           {"-R --random-source sorted big", 1500},
           {"long", 8000}}) {
    SCOPED_TRACE(words);
    ok(with_resume("set -- " + words + "; cut_short " + std::to_string(kibibytes) +
                   R"( "$@"; resume "$@"; spillway sort "$@" | cmp - out; test ! -e state)"));
    EXPECT_GT(resumed_runs(), 0U);
  }
}

TEST_F(Resume, GoesOnFromADirectoryOfVersion1) {
  // The zeros fill several runs, and compress to a small golden file.
  ok(R"(seq 4000 | rev | sed "s/^/$(printf %01000d 0) /" >lines)");
  const std::size_t saved = resume_released("resume-v1", "-k2,2n");
  ok("sort -k2,2n lines | cmp - out");
  EXPECT_GT(saved, 2U);
  EXPECT_EQ(resumed_runs(), saved);
}

TEST_F(Resume, GoesOnFromRunsThatHoldTheKeysOfRules4) {
  ok(R"sh(echo d,n,t,pad >lines
    seq 3000 | rev | sed -E "s/(.*)(.)/2024-01-1\2,-\10.5,t\2,$(printf %01000d 0)/" >>lines)sh");
  const std::size_t saved =
      resume_released("resume-v1-rules-4", "--csv --by t --by d:date --by n:number:desc");
  ok("(head -n 1 lines; tail -n +2 lines | sort -s -t, -k3,3 -k1,1 -k2,2nr) | cmp - out");
  EXPECT_GT(saved, 2U);
  EXPECT_EQ(resumed_runs(), saved);
}

TEST_F(Resume, GoesOnFromPackedRunsOfVersion2) {
  ok("seq 300000 | awk '{ print $1 * 7919 % 13 * 1001 - 5000 }' | sed 100000s/.*/007/ >lines");
  const std::size_t saved = resume_released("resume-v2-integers", "-n");
  ok("sort -n lines | cmp - out");
  EXPECT_GT(saved, 2U);
  EXPECT_EQ(resumed_runs(), saved);
}

// A record percent keeps records from being packed, as in 0.2.0.
TEST_F(Resume, RunsOfEitherLayoutComeBeforeTheRestAmongEqualKeys) {
  ok("seq 300000 | awk '{ printf \"%s%d\\n\", ($1 > 200000 ? \"0\" : \"\"), $1 * 7919 % 1000 }' "
     ">lines");
  for (const std::string words :
       {"limit=100; set -- -ns lines", "limit=900; set -- --record-size 100 --key-size 1 big"}) {
    for (const char* const plain_step : {"first", "second"}) {
      ok(with_resume(words + "; " + plain_step + R"(='-D io.sort.record.percent=0.5'
        cut_short "$limit" "$@" ${first-}; resume "$@" ${second-}
        spillway sort --limit 300000 "$@" | cmp - out)"));
      EXPECT_GT(resumed_runs(), 0U);
    }
  }
}

// Version 0.2.0 took the cell of a space for an empty one, and so its runs lack that row.
TEST_F(Resume, StartsOverWhereAnEarlierReleaseHadOtherRules) {
  ok(R"sh(printf 'k,v\n,1\n ,1\n' >lines; seq -f "%g,$(printf %01000d 0)" 1000 2999 >>lines)sh");
  const std::string expected = ok("sed -n '1p;3,$p' lines; echo ,1");
  EXPECT_GT(resume_released("resume-v1-table", "--csv -u"), 0U);
  EXPECT_EQ(scratch_.read("out"), expected);
  EXPECT_EQ(resumed_runs(), 0U);

  // This is all that tells a directory of 0.1.0 from it.
  resume_released("resume-v1-table", "--csv -u", {"the order", "by whole lines"});
  EXPECT_EQ(scratch_.read("out"), expected);
}

// Their facts fill a manifest that is larger than the budget.
TEST_F(Resume, TakesNinetyThousandInputsInTheSmallestBudget) {
  const std::string sort = "spillway sort -S 32M --resume state --files0-from=list ";
  ok(R"(head -n 1 big >line; { seq 89999 | sed s/.*/line/; echo small; } | tr '\n' '\0' >list)");
  EXPECT_THAT(run(sort + ">/dev/full").err, HasSubstr("are kept"));
  ok("cp -r state kept; " + sort + "--stats ../stats | cmp - <(sort --files0-from=list)");
  EXPECT_GT(resumed_runs(), 0U);
  EXPECT_EQ(nlohmann::json::parse(scratch_.read("../stats"))["settings"]["memory_bytes"], 32 << 20);
  EXPECT_THAT(run("mv kept state; echo >>small; " + sort).err,
              HasSubstr("the size of 'small' was 4 and is now 5"));
}

TEST_F(Resume, NamesABadCellByItsLineInTheWholeFile) {
  const Outcome outcome = run(with_resume(R"((echo n; seq 200000; echo x) >table
    set -- --csv --by n:number table; cut_short 300 "$@" && resume "$@")"));
  EXPECT_THAT(outcome.err, HasSubstr("'table', line 200002"));
  EXPECT_THAT(scratch_.list(), testing::Not(testing::Contains("state")));
}

TEST_F(Resume, RefusesAnotherSortAndNamesTheDifference) {
  ok(with_resume("cut_short 2000; cp -r state ../before"));
  for (const auto& [script, difference] : std::vector<std::pair<std::string, std::string>>{
           {"resume -k2,3.4nr big", "the order was by whole lines and is now -k2,3.4nr"},
           {"resume -u big", "-u was off and is now on"},
           {"resume --limit 5 big", "--limit was not set and is now 5"},
           {"LC_ALL=C.UTF-8 resume", "the locale of LC_COLLATE was C and is now C.UTF-8"},
           {"resume big small", "the number of inputs was 1 and is now 2"},
           {"resume sorted", "an input was big and is now sorted"},
           {"resume - <big", "cannot read standard input a second time"},
           {"resume <(cat big)", "it is a pipe"},
           {"spillway sort --resume state -o state/spillway-runs-3 big", "for its own files"},
           {"resume state/spillway-runs-0", "keeps names such as 'spillway-runs-0'"},
           {"resume -m big", "--resume and -m are incompatible"},
           {"resume -R big", "--random-source"},
           {"flock state spillway sort --resume state big", "another sort is using 'state'"},
           {"cp -p big ../old; printf x 1<>big; touch -r ../old big; resume",
            "the status change time of 'big' was"},
           {"echo >>big; resume", "the size of 'big' was 3000000 and is now 3000001"}}) {
    expect_harmless_failure(with_resume(script), 2, HasSubstr(difference));
  }
  ok("diff -r state ../before");
}

TEST_F(Resume, MakesADamagedRunAgainAndReportsADamagedManifest) {
  for (const char* const damage :
       {"printf oops | dd of=spillway-runs-0 bs=1 seek=1000000 conv=notrunc status=none",
        "truncate -s 1000000 spillway-runs-0", "rm spillway-runs-0"}) {
    const Outcome outcome = run(with_resume(std::string("cut_short 2000; (cd state; ") + damage +
                                            "); resume && cmp out sorted"));
    EXPECT_EQ(outcome.status, 0) << damage;
    EXPECT_THAT(outcome.err, HasSubstr("warning: 'state/spillway-runs-0' is damaged at offset"));
    EXPECT_GT(bytes_read(), 2'000'000U);
  }
  ok(with_resume("cut_short 2000; truncate -s -9 state/spillway-manifest; resume; cmp out sorted"));
  ok(with_resume(
      "cut_short 2000; printf x | dd of=state/spillway-manifest bs=1 seek=50 conv=notrunc"));
  expect_harmless_failure(with_resume("resume"), 2,
                          HasSubstr("'state/spillway-manifest' is damaged"));
}

// Each frame is sound and in its place, but they are those of another input.
TEST_F(Resume, DoesNotTakeAnotherSortsRunsForItsOwn) {
  const Outcome outcome =
      run(with_resume(R"(tr 0 1 <big >other; cut_short 2000 other; mv state ../other
    cut_short 2000; cp ../other/spillway-runs-0 state; resume && cmp out sorted)"));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("it is not the run that was saved there"));
}

TEST_F(Resume, ASignalDuringTheCommitWaitsUntilTheRunsAreGone) {
  SPILLWAY_NEEDS(has_program("strace"), "strace");
  for (const std::string injection :
       {"linkat:signal=TERM", "unlinkat:signal=TERM -P spillway-manifest"}) {
    const Outcome outcome = run("cp big out; traced -e inject=" + injection +
                                " spillway sort $spill --resume state -o out out");
    EXPECT_EQ(outcome.status, 128 + SIGTERM);
    ok("cmp out sorted; test ! -e state");
  }
}

TEST_F(Resume, AfterAKillInTheCommitNeverAdvisesToSortTheInputAgain) {
  SPILLWAY_NEEDS(has_program("strace"), "strace");
  const auto kill_and_repeat = [&](const std::string& injection, const std::string& input) {
    return run("rm -rf state; cp big out; set -- spillway sort $spill --resume state -o out " +
               input + "; traced " + injection + R"( "$@"; test $? = 137 && "$@")");
  };
  EXPECT_THAT(kill_and_repeat("-e inject=unlinkat:signal=KILL -P spillway-manifest", "out").err,
              HasSubstr("'out' should hold its result"));
  ok("cmp out sorted; ln out twin");

  EXPECT_EQ(kill_and_repeat("-e inject=sendfile:signal=KILL", "big").status, 0);
  EXPECT_THAT(scratch_.list(), ElementsAre("big", "out", "small", "sorted", "twin"));

  const Outcome outcome = kill_and_repeat("-e inject=sendfile:signal=KILL", "out");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("'out', which may be half written"),
                                 HasSubstr("/" + scratch_.list().at(4) + ", so copy that")));
  ok("cmp spillway-output-* sorted");
}

TEST_F(Resume, OutlastsKillsAtRandomMoments) {
  ok(R"sh(RANDOM=1; cat big big big >more; sort more >sorted; kills=0
    until spillway sort -D io.sort.mb=1 --batch-size=2 --resume state -o out more &
      sleep "$((kills / 100)).$(printf %02d%d $((kills % 100)) $((RANDOM % 10)))"
      kill -KILL $! 2>/dev/null; wait $!
    do test $? = 137; test ! -e out || cmp out sorted; kills=$((kills + 1)); done
    cmp out sorted; test $kills -gt 0; test ! -e state/spillway-manifest)sh");
}

}  // namespace
}  // namespace spillway::test
