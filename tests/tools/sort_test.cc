// spillway sort and validate as a user meets them: outputs, failures, resources and reports.

#include <unistd.h>

#include <csignal>

#include "libsort/io/io.h"
#include "tests/tools/sort_fixture.h"

namespace spillway::test {
namespace {

TEST_F(SortCommand, SortsInPlaceAndKeepsModeAndSymbolicLinks) {
  EXPECT_EQ(ok(R"(chmod 640 big; ln -s big link; ln -s new dangling
    spillway sort $spill -o link link; cmp big sorted; stat -c '%a %F' big link
    (umask 027; spillway sort -o dangling small); stat -c %a new; cat new)"),
            "640 regular file\n777 symbolic link\n640\na\nb\n");
}

TEST_F(SortCommand, KeepsHardLinks) {
  ok("ln big twin; spillway sort $spill -o big big; cmp twin sorted; spillway sort -o big small");
  EXPECT_EQ(scratch_.read("twin"), "a\nb\n");
  EXPECT_THAT(scratch_.list(), ElementsAre("big", "small", "sorted", "twin"));
}

TEST_F(SortCommand, KeepsTheOwnerAndWritesWhereItMayNotRename) {
  SPILLWAY_NEEDS(geteuid() == 0 && has_program("setpriv"), "root and setpriv");
  EXPECT_EQ(ok(R"sh(chown 1234:5678 small; spillway sort -o small small; stat -c %u:%g small
    chmod 755 . ..; mkdir -m 1777 temp; cp "$(command -v spillway)" ours; chmod 666 big
    other() { setpriv --reuid 99 --regid 99 --clear-groups ./ours sort -T temp "$@"; }
    other -o big big; cmp big sorted; stat -c %u big; ls temp
    other -o small big 2>&1 || true)sh"),
            "1234:5678\n0\nspillway sort: cannot write 'small': Permission denied\n");
}

TEST_F(SortCommand, KeepsTheDraftAndNamesItIfTheCopyOverAHardLinkFails) {
  SPILLWAY_NEEDS(has_program("strace"), "strace");
  const Outcome outcome =
      run("ln small twin; traced -e inject=sendfile:error=EIO spillway sort -o small big");
  EXPECT_EQ(outcome.status, 2);
  const std::string draft = scratch_.list().at(3);
  EXPECT_THAT(outcome.err, HasSubstr("the whole result is kept in './" + draft + "'"));
  EXPECT_TRUE(scratch_.read(draft) == scratch_.read("sorted"));
}

TEST_F(SortCommand, WritesStraightToPipesDevicesAndInheritedFiles) {
  ok(R"(mkfifo pipe; cmp pipe sorted & spillway sort $spill -o pipe big; wait $!; test -p pipe
    spillway sort -o /dev/null big; test -c /dev/null
    spillway sort -o /dev/stdout big | cmp sorted
    (echo top; spillway sort $spill big; echo end) >framed; cmp framed <(echo top; cat sorted; echo end)
    echo top >appended; spillway sort $spill big >>appended; cmp appended <(echo top; cat sorted)
    (read -r; spillway sort; cat) <small | cmp - <(echo a))");
}

TEST_F(SortCommand, MergesSafelyIntoADescriptorThatIsAlsoAnInput) {
  ok(R"(sort big big >twice
    cp sorted a; spillway sort -m a sorted 1<>a; cmp a twice
    cp sorted a; spillway sort -m a sorted -o /dev/fd/3 3<>a; cmp a twice
    cp sorted a; (ulimit -f 20000; spillway sort -m a >>a); cmp a <(cat sorted sorted))");
}

TEST_F(SortCommand, StatisticsNeverTakeThePlaceOfData) {
  EXPECT_EQ(ok("spillway sort --stats /dev/stdout small >out; head -n 3 out"), "a\nb\n{\n");
  EXPECT_EQ(ok("echo old >log; spillway sort --stats /dev/stderr small 2>>log; head -n 2 log"),
            "a\nb\nold\n{\n");
  for (const char* files :
       {"--stats small small", "--stats small <small", "--stats new -o ./new big"}) {
    expect_harmless_failure(std::string("spillway sort ") + files, 2,
                            HasSubstr("--stats would overwrite"));
  }
}

TEST_F(SortCommand, ALongLineThatFitsIsNotSpilled) {
  ok(R"(head -c 4000000 /dev/zero | tr '\0' x | cat big - >long
    spillway sort -S 32M -T absent long | cmp - <(sort long))");
}

TEST_F(SortCommand, AMergeOfLongLinesTakesFewerFilesAtOnce) {
  ok(R"sh(head -c 200000 /dev/zero | tr '\0' x >long
    spillway sort -S 32M -m --stats stats -o out $(yes long | head -n 60 || true))sh");
  EXPECT_GT(stats()["merges"].size(), 1);
}

TEST_F(SortCommand, SortsMoreFilesThanTheBudgetHasRoomToList) {
  EXPECT_EQ(
      ok(R"((yes small || true) | head -n 120000 | tr '\n' '\0' | spillway sort -S 32M --count --files0-from=-)"),
      " 120000 a\n 120000 b\n");
}

TEST_F(SortCommand, FailuresLeaveTheOldOutputAndNoTemporaryFile) {
  expect_harmless_failure("spillway sort -o small big absent", 2,
                          HasSubstr("cannot read 'absent'"));
  ok("ln -s \"$(command -v spillway)\" sort; mkdir none");
  expect_harmless_failure("./sort -o small big .", 2, HasSubstr("Is a directory"));
  expect_harmless_failure("spillway sort -o small big none", 2, HasSubstr("has no files"));
  expect_harmless_failure("spillway sort -D io.sort.mb=1 -T absent -o small big", 2,
                          AllOf(HasSubstr("temporary file in 'absent'"), HasSubstr("-T")));
  expect_harmless_failure("ulimit -f 100; spillway sort -o small big", 2,
                          HasSubstr("cannot write 'small' at offset"));
  expect_harmless_failure("ulimit -f 100; spillway sort $spill -o small big", 2,
                          HasSubstr("cannot write a temporary file in '.' at offset"));
  expect_harmless_failure("spillway sort big >/dev/full", 2, HasSubstr("No space left on device"));
  expect_harmless_failure("spillway sort --record-size 7 -o small big", 2,
                          HasSubstr("3 bytes of a record of 7"));
  expect_harmless_failure("spillway sort -S 32M -D io.sort.mb=64 -o small big", 2,
                          HasSubstr("does not fit"));
  expect_harmless_failure("spillway sort $spill --compress-program=false -o small big", 2,
                          HasSubstr("'false' ended with status 1"));
}

// The input is a pipe that stays open, so the sort is under way when the signal comes.
TEST_F(SortCommand, AKillLeavesTheOldOutputAndNoTemporaryFile) {
  ok("mkfifo pipe");
  for (const int signal : {SIGTERM, SIGKILL}) {
    expect_harmless_failure(
        "spillway sort $spill -o small pipe & exec 3>pipe; cat big >&3; kill -" +
            std::to_string(signal) + " $!; wait $!",
        128 + signal, testing::_);
  }
}

TEST_F(SortCommand, WorksAndCleansUpWithoutUnnamedFiles) {
  SPILLWAY_NEEDS(has_program("strace"), "strace");
  const std::string refusing = R"(traced -P "$PWD" -e inject=openat:error=EOPNOTSUPP )";
  ok("mkfifo pipe; " + refusing + R"(spillway sort -D io.sort.mb=1 -T "$PWD" -o "$PWD/big" big
    grep -q INJECTED ../trace; cmp big sorted)");
  EXPECT_THAT(scratch_.list(), ElementsAre("big", "pipe", "small", "sorted"));
  expect_harmless_failure(
      refusing + R"sh(bash -c 'echo $$ >../pid; exec spillway sort -o "$PWD/small" pipe' &
    exec 3>pipe; ls spillway-output-* >&2; kill "$(cat ../pid)"; wait $!)sh",
      128 + SIGTERM, HasSubstr("spillway-output-"));
}

TEST_F(SortCommand, EndsQuietlyOnAClosedPipe) {
  expect_harmless_failure("spillway sort $spill big | true", 128 + SIGPIPE, testing::IsEmpty());
  expect_harmless_failure("trap '' PIPE; spillway sort big | true", 2, HasSubstr("Broken pipe"));
}

TEST_F(SortCommand, SyncsOnlyWhenItReplacesAnInputOrIsAskedTo) {
  SPILLWAY_NEEDS(has_program("strace"), "strace");
  EXPECT_EQ(ok(R"(syncs() { traced -e fsync spillway sort "$@"; wc -l <../trace; }
    syncs -o out small; syncs -o out small; syncs --fsync -o out small; syncs -o small small)"),
            "0\n0\n2\n2\n");
}

TEST_F(SortCommand, UsesIoUringAndDoesWithoutWhereItIsForbidden) {
  SPILLWAY_NEEDS(has_program("strace"), "strace");
  const std::string sort =
      " spillway sort $spill -D spillway.spill.direct=true --stats stats -o out big; cmp out "
      "sorted; ";
  ok("traced -e inject=io_uring_setup:error=EPERM" + sort);
  EXPECT_EQ(stats()["io"], "sync");
  ok("traced -e io_uring_setup spillway sort $spill --io sync --stats stats big >out; test ! -s "
     "../trace");
  EXPECT_EQ(stats()["io"], "sync");
  SPILLWAY_NEEDS(uring_is_available(), "a kernel that allows io_uring");
  const std::string calls = ok("traced -e io_uring_enter" + sort + "wc -l <../trace");
  EXPECT_EQ(stats()["io"], "uring");
  EXPECT_GT(stats()["storage"]["ring_submissions"], 0);
  EXPECT_GE(std::stoi(calls), stats()["storage"]["ring_submissions"]);
}

TEST_F(SortCommand, ASmallSortStartsNoThreadAndNoRing) {
  SPILLWAY_NEEDS(has_program("strace"), "strace");
  EXPECT_EQ(ok("traced -e clone,clone3,io_uring_setup spillway sort small; cat ../trace"),
            "a\nb\n");
}

TEST_F(SortCommand, UsesTemporaryDirectoriesInTurn) {
  SPILLWAY_NEEDS(has_program("strace"), "strace");
  EXPECT_EQ(
      ok(R"(mkdir a b; traced -e openat spillway sort -D io.sort.mb=1 --parallel=1 -T a -T b big >out
    grep O_TMPFILE ../trace | cut -d '"' -f 2)"),
      "a\nb\n");
}

// The input is one hole, and the limit on file size ends the sort at its first spill.
TEST_F(SortCommand, WarnsAtTheStartWhenTheInputCannotFitInTheTemporarySpace) {
  const Outcome outcome = run(R"sh(truncate -s $(($(stat -f -c '%a * %S' .) + 10**10)) huge
    ulimit -f 100; spillway sort -S 32M -T . --record-size 100 huge)sh");
  EXPECT_THAT(outcome.err, testing::StartsWith("spillway sort: warning: this sort may need"));
}

TEST_F(SortCommand, StatisticsTellWhatHappened) {
  ok("spillway sort $spill -S 1 -D io.sort.factor=2 --spill-codec zstd --stats stats -o out big");
  const nlohmann::json json = stats();
  std::uint64_t spilled = 0;
  for (const auto& spill : json["spills"]) spilled += spill["records"].get<std::uint64_t>();
  EXPECT_EQ(spilled, 30000);
  EXPECT_EQ(json["spills"][0]["trigger"], "threshold");
  EXPECT_EQ(json["merges"].size(), json["spills"].size() - 1);
  EXPECT_EQ(json["merges"].back()["bytes"], 30000 * 99);
  EXPECT_GT(json["counters"]["SPILLED_RECORDS"], 60000);
  EXPECT_EQ(json["counters"]["BYTES_WRITTEN"], 3'000'000);
  EXPECT_EQ(json["settings"]["memory_bytes"], 32 << 20);
  EXPECT_EQ(json["settings"]["io.sort.spill.percent"], 0.8);
  EXPECT_EQ(json["settings"]["mapreduce.map.output.compress.codec"], "zstd");
  EXPECT_GT(json["phases"]["merge"]["cpu_seconds"], 0);
}

TEST_F(SortCommand, ALimitNeedsNoTemporaryFileEvenWhenTheBestComeLast) {
  ok("seq -w 1 900000 | spillway sort -r --limit 3 -T absent --stats stats | cmp - <(seq 900000 -1 "
     "899998)");
  EXPECT_LE(stats()["settings"]["buffer_bytes"], 4 << 20);
}

TEST_F(SortCommand, ShowsProgressOnlyWhenAsked) {
  EXPECT_EQ(run("spillway sort $spill -o out big").err, "");
  EXPECT_THAT(run("spillway sort $spill --progress -o out big").err,
              AllOf(testing::ContainsRegex("collect: [0-9]+%, .*B/s, .*B temporary, 0:[0-9]+ left"),
                    HasSubstr("output: ")));
}

TEST_F(SortCommand, FixedRecordsAreOrderedByTheirKeyAndThenStably) {
  EXPECT_EQ(
      ok(R"(printf 'b2\na9\nb1\0a1\n' | spillway sort --record-size 3 --key-size 1 | tr '\0\n' 0N)"),
      "a9Na1Nb2Nb10");
  EXPECT_THAT(ok(R"(fixed='--record-size 100 --key-size 10'
    spillway gen --kind gensort --records 100000 -o in; spillway sort $spill $fixed -o out in
    spillway validate $fixed --against in out)"),
              HasSubstr("records: 100000\nchecksum: c3068574c6ff\n"));
}

TEST_F(SortCommand, ValidateFindsDisorderAndLostOrChangedRecords) {
  ok("split -n l/3 sorted; spillway validate --against big xaa xab xac; sed 5d sorted >lost");
  ok("sed '5s/.$/!!/' sorted >changed; cat big big >twice");
  expect_harmless_failure("spillway validate xab xaa", 1,
                          HasSubstr("'xaa', record 1 is the first out of order"));
  expect_harmless_failure("spillway validate --against big lost", 1,
                          HasSubstr("found 29999 records"));
  expect_harmless_failure("spillway validate --against big changed", 1,
                          HasSubstr("lost, added or changed"));
  ok("spillway validate -u --against twice sorted");
  expect_harmless_failure("spillway validate -u --against twice lost", 1,
                          HasSubstr("expected 30000"));
}

TEST_F(SortCommand, PrintsTheGoldenRun) {
  EXPECT_EQ(
      ok("spillway cat " + shell_quote(source_path("tests/libsort/golden/run-v1.bin").string()) +
         " | cut -c 1-6"),
      "\napple\napple\napples\nbbbbbb\nbbbbbb\ncccccc\ndate\n");
}

}  // namespace
}  // namespace spillway::test
