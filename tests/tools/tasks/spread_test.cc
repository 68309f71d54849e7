// Sorts under --executor local. spread_differential.py compares their results for all the options.
#include "tests/tools/tasks/job_fixture.h"

namespace spillway::test {
namespace {

class Spread : public Job {
 protected:
  // `spread` sorts in eight maps. `held` makes each task stand still until $MARKS/go exists.
  std::string prelude() const override {
    return Job::prelude() + R"sh(
      export LC_ALL=C
      spread() { spillway sort --executor local -D mapred.map.tasks=8 "$@"; }
      printf '#!/bin/sh\necho $PPID >>$MARKS/held; until [ -e $MARKS/go ]; do sleep 0.05; done; exec gzip -1 "$@"\n' >../hold
      chmod +x ../hold; HELD="--compress-program $PWD/../hold"
    )sh";
  }
  void TearDown() override {
    Job::TearDown();
    EXPECT_EQ(ok("find . -name '.?*'"), "");
  }

  void expect_same_result(const std::string& options) const {
    ok("spillway sort " + options + " -o one; spread " + options + " -o many; cmp one many");
  }
  void expect_same_refusal(const std::string& options) const {
    EXPECT_EQ(fails("echo old >many; spread " + options + " -o many"),
              fails("spillway sort " + options + " -o one"));
    EXPECT_EQ(scratch.read("many"), "old\n");
  }
};

TEST_F(Spread, RangesAreEvenHoweverTheInputIsOrderedOrStored) {
  ok("spillway gen --kind urls --bytes 3MB -o urls; spillway sort urls -o sorted; spillway sort -r "
     "urls -o reversed\n"
     "mkdir uneven; head -n -9 sorted | gzip >uneven/a.gz; tail -n 9 sorted | split -l 1 - "
     "uneven/b\n"
     "shuf -i 100000-499999 --random-source urls >integers; spillway gen --kind csv --bytes 3MB -o "
     "table\n"
     "awk '{ print $0; print $0; if (NR > 20000) for (n = 0; n < 9; ++n) print $0 }' sorted "
     ">repeats");
  for (const std::string input :
       {"urls", "sorted", "reversed", "uneven", "-n integers", "--csv --by date:date table",
        "-u repeats -D mapred.map.tasks=1", "--count --by-count urls"}) {
    const std::string ratio = ok("rm -rf out; spread --shards 16 " + input +
                                 " -o out/%d\n"
                                 "stat -c %s out/* | awk '{ sum += $1; if ($1 > most) most = $1 } "
                                 "END { print most * NR / sum }'");
    EXPECT_LT(std::stod(ratio), 1.3) << input;
  }
}

TEST_F(Spread, RowsOfOneKeyStayInOneShard) {
  ok("(echo shop,n; seq 30000 | awk '{ print \"shop number \" $1 % 41 \",\" $1 }') >table");
  for (const std::string options :
       {"--csv --by shop", "--csv --per shop --by n:number", "--header -t, -k1,1",
        "--csv --per shop --by n:number --limit 300"}) {
    EXPECT_EQ(ok("for LC_ALL in C en_US.UTF-8; do rm -rf out; spread --shards 7 " + options +
                 R"sh( table -o out/%d
        for f in out/*; do [[ $(wc -l <$f) -gt 1 ]] || echo empty; tail -n +2 $f | cut -d, -f1 | uniq; done |
        sort | uniq -c | awk '$1 == 1 { ++n } END { print n, NR }'; done)sh"),
              "41 41\n41 41\n")
        << options;
  }
}

TEST_F(Spread, MapsCombineAndLimitBeforeTheShuffle) {
  ok("seq 400000 | awk '{ print $1 % 10 \",\" $1 }' >table");
  for (const std::string options :
       {"-u -t, -k1,1", "--csv --header=0 --per 1 --sum 2", "--limit 10"})
    EXPECT_LT(stats("spread " + options + " table -o out")["counters"]["REDUCE_SHUFFLE_BYTES"],
              100'000)
        << options;
}

TEST_F(Spread, AGuessedCutWithinALongQuotedCellIsFoundOut) {
  ok("(echo id,text; seq 900 | sed 's/$/,a/'; echo '0,\"start'; seq 200000 | sed 's/$/,b/'; echo "
     "'end\"'; seq 900 | sed 's/$/,c/') >table\n"
     "bzip2 -1k table");
  expect_same_result("--csv --by id:number table");
  expect_same_result("--csv --by id:number table.bz2");
}

TEST_F(Spread, CutsFindTheRowsAmongCellsThatBeginAndEndWithALineBreak) {
  ok("for n in 1 2 3 4; do (echo id,text; seq 8000 | sed 's/.*/&,\"\\n  some text\\n  more\\n\"/') "
     ">in/$n; done; rm in/0");
  const Json counters =
      stats("spread --csv --by id:number -D mapred.map.tasks=19 in -o many")["counters"];
  EXPECT_EQ(counters["TOTAL_LAUNCHED_MAPS"], counters["SHUFFLED_MAPS"]);
  ok("spillway sort --csv --by id:number in | cmp - many");
}

TEST_F(Spread, TheMapsStartAgainAtMostTwiceHoweverManyGuessesAreWrong) {
  ok("for n in {0..7}; do (echo id,text; seq 9 | sed 's/$/,a/'; echo '0,\"'; seq 30000 | sed "
     "'s/$/,b/'; echo '\"'; echo 1,c) >in/$n; done");
  const Json counters =
      stats("spread --csv --by id:number -D mapred.map.tasks=40 in -o many")["counters"];
  EXPECT_LE(counters["TOTAL_LAUNCHED_REDUCES"], 1);
  EXPECT_LT(counters["TOTAL_LAUNCHED_MAPS"], 3 * counters["SHUFFLED_MAPS"].get<int>());
  ok("spillway sort --csv --by id:number in | cmp - many");
}

TEST_F(Spread, StaleShardsAndTooFewDescriptorsAreRefusedBeforeAnyTask) {
  EXPECT_THAT(
      fails("spread --shards 5 in -o out/%d; spread $HELD -D mapred.reduce.tasks=3 in -o out/%d"),
      HasSubstr("--overwrite"));
  EXPECT_THAT(fails("ulimit -n 128; spread $HELD -D mapred.reduce.tasks=200 in -o more/%d"),
              HasSubstr("ulimit -n"));
}

TEST_F(Spread, OnlyAPlaceForANumberMakesAPattern) {
  EXPECT_EQ(ok("for name in 100%done my%20data a%d b%02d.txt; do spread in -o $name; done; ls"),
            "100%done\na0\nb00.txt\nin\nmy%20data\n");
  EXPECT_THAT(run("spillway sort in -o c%d").err, HasSubstr("add --shards"));
}

TEST_F(Spread, KeysThatAreTooAlikeToDivideGetAWarning) {
  EXPECT_THAT(run("seq -f %0300g 999 >a; spread --shards 4 a -o out/%d").err,
              HasSubstr("first 240 bytes"));
}

TEST_F(Spread, ABudgetGoesByTheNodesMemory) {
  const std::string sort = "spread -D spillway.node.memory.mb=400 in -o out ";
  EXPECT_EQ(stats(sort + "-S 25%")["settings"]["memory_bytes"], 100 << 20);
  EXPECT_EQ(stats(sort)["settings"]["memory_bytes"], 200 << 20);
  EXPECT_THAT(run(sort + "-S 1G").err, HasSubstr("more than the 400 MiB"));
}

TEST_F(Spread, AHeaderOfManySplitsAndTheCommentsOfLaterFilesStayOnTop) {
  ok("(seq 90000 | sed 's/^/# /'; seq 9000) >a; (echo '# more'; seq 50) >b; bgzip -k a");
  expect_same_result("--comment '#' a b");
  expect_same_result("--comment '#' b a.gz");
}

TEST_F(Spread, ACompressedFileThatDoesNotSplitAfterAllIsReadWhole) {
  ok("(seq 200000 | bgzip; seq 50000 | gzip) >mixed.gz; seq 300000 | lzop >a.lzo");
  expect_same_result("mixed.gz");
#ifdef SPILLWAY_LZO
  expect_same_result("a.lzo");
#endif
}

TEST_F(Spread, ADamagedInputIsRefusedEvenIfEachOfItsBlocksIsSound) {
  ok("seq 300000 | bzip2 -1 >a.bz2; cp a.bz2 b.bz2; truncate -s -9000 b.bz2\n"
     "printf xx | dd of=a.bz2 bs=1 seek=$(($(stat -c %s a.bz2) - 3)) conv=notrunc status=none");
  expect_same_refusal("a.bz2");
  expect_same_refusal("b.bz2");
}

TEST_F(Spread, ABadRowIsNamedByItsLineInTheWholeFile) {
  ok("(echo id,text; seq 40000 | sed 's/$/,\"two\\nlines\"/; 31234s/^/x/') >table; bzip2 -1k "
     "table\n"
     "sed '70001s/$/\\n1,\"open/' table | tr -d x >unclosed");
  EXPECT_THAT(fails("spread --csv --by id:number table -o out"), HasSubstr("line 62468"));
  for (const std::string input : {"table", "table.bz2", "unclosed"})
    expect_same_refusal("--csv --by id:number " + input);
  expect_same_refusal("--csv --by nothing table");
}

TEST_F(Spread, RowsThatOnlyContradictThoseOfAnotherMapAreRefused) {
  ok("(echo price; seq 90000 | sed '1s/^/$/; $s/^/€/') >currencies\n"
     "(echo 'price;n'; seq 200000 | sed '100000s/$/.5/; $s/$/,5/; s/$/;1/') >marks\n"
     "seq 90000 | sed 's/.*/{\"a\":&}/' >lines");
  EXPECT_THAT(fails("spread --csv -u --by price:number currencies -o out"), HasSubstr("$"));
  EXPECT_THAT(fails("spread --csv --by price:number marks -o out"), HasSubstr("--decimal-comma"));
  expect_same_refusal("--jsonl --by b lines");
  ok("echo '{\"b\":1}' >>lines");
  expect_same_result("--jsonl --by b lines");
}

TEST_F(Spread, WhatCannotBeSpreadIsRefusedWithTheReason) {
  EXPECT_THAT(fails("seq 3 | spread -o out"), HasSubstr("standard input is a stream"));
  EXPECT_THAT(fails("spread <(seq 3) -o out"), HasSubstr("is a stream; save it in a file"));
  EXPECT_THAT(fails("spread /proc/meminfo -o out"), HasSubstr("is a stream"));
  EXPECT_THAT(fails("spread in"), HasSubstr("the standard output is a stream"));
  EXPECT_THAT(fails("spread in -o /dev/null"), HasSubstr("'/dev/null' is a stream"));
  EXPECT_THAT(fails("spread in -o out --resume r"), HasSubstr("--executor and --resume"));
  EXPECT_THAT(fails("spread -c in/0"), HasSubstr("-c and --executor"));
  EXPECT_THAT(fails("spillway sort --nodes 3 in -o out"),
              HasSubstr("--nodes needs --executor slurm"));
  EXPECT_THAT(fails("spillway sort --executor yarn in -o out"), HasSubstr("slurm"));
  EXPECT_THAT(fails("spread -D io.sort.nb=3 in -o out"), HasSubstr("io.sort.nb"));
  EXPECT_EQ(ok("ls"), "in\n");
}

TEST_F(Spread, ItReplacesItsInputAndKeepsTheMode) {
  EXPECT_EQ(
      ok("seq 9999 | tac >a; chmod 640 a; spread -n a -o a; cmp a <(seq 9999); stat -c '%a %h' a"),
      "640 1\n");
  EXPECT_EQ(
      ok("spread -nr -D mapred.reduce.tasks=2 in -o in; ls in; cat in/* | cmp - <(seq 39 -1 0)"),
      "part-00000.txt\npart-00001.txt\n");
}

TEST_F(Spread, AnEmptyInputGivesOneFileWithTheHeader) {
  EXPECT_EQ(ok("echo a,b >table; : >empty; spread --csv --by a -D mapred.reduce.tasks=3 table -o "
               "out/%d; spread empty -o none\n"
               "head out/* none"),
            "==> out/0 <==\na,b\n\n==> none <==\n");
}

TEST_F(Spread, AReduceCopiesTheRunsThatItCannotKeepOpen) {
  ok("seq 200000 | shuf >a; ulimit -n 48; spread -n -D mapred.map.tasks=60 --parallel 1 a -o out; "
     "cmp out <(seq 200000)");
}

TEST_F(Spread, AWorkerThatDiesCostsOnlyItsTask) {
  const Json counters = stats(
      "seq 99999 >a; (await '[[ -s $MARKS/held ]]'; kill -9 $(head -1 $MARKS/held); touch "
      "$MARKS/go) &\n"
      "spread $HELD -n --parallel 1 a -o out")["counters"];
  ok("cmp a out");
  EXPECT_EQ(counters["NUM_FAILED_MAPS"], 1);
  EXPECT_EQ(counters["TOTAL_LAUNCHED_MAPS"], 9);
  EXPECT_EQ(counters["MAP_INPUT_RECORDS"], 99999);
}

TEST_F(Spread, AnInterruptedOrKilledSortLeavesTheOldOutputAndNothingElse) {
  for (const std::string signal : {"TERM", "KILL"}) {
    EXPECT_EQ(ok("rm -f $MARKS/*; seq 99999 >a; echo old >out; spillway sort --executor local "
                 "$HELD a -o out & driver=$!\n"
                 "await '[[ -s $MARKS/held ]]'; kill -" +
                 signal +
                 " $driver; wait $driver || kill -l $?\n"
                 "await '[[ -z $(leftovers; ls -A $TMPDIR; find . -name \".?*\") ]]'; cat out"),
              signal + "\nold\n");
  }
}

TEST_F(Spread, AnInputThatChangesOrAFullDiskLeavesTheOldOutput) {
  ok("seq 99999 >a; echo old >out");
  EXPECT_THAT(
      fails("(await '[[ -s $MARKS/held ]]'; echo 5 >>a; touch $MARKS/go) & spread $HELD a -o out"),
      HasSubstr("'a'"));
  EXPECT_THAT(fails("ulimit -f 300; spread a -o out"), HasSubstr("File too large"));
  EXPECT_EQ(scratch.read("out"), "old\n");
}

TEST_F(Spread, StatisticsProgressAndTheReportCoverAllTasks) {
  ok("spillway gen --kind csv --records 20000 -o table");
  const std::string options = " --csv --per date --count --by count:desc --limit 900 table -o out";
  const Json one = stats("spillway sort" + options);
  const Json many =
      stats("spread -D mapred.reduce.tasks=3 --report page.html --progress 2>progress" + options);
  for (const char* const name : {"MAP_INPUT_RECORDS", "HEADER_LINES", "BYTES_READ",
                                 "LIMITED_RECORDS", "REDUCE_OUTPUT_RECORDS", "BYTES_WRITTEN"})
    EXPECT_EQ(many["counters"][name], one["counters"][name]) << name;
  EXPECT_EQ(many["attempts"].size(),
            many["counters"]["TOTAL_LAUNCHED_MAPS"].get<std::size_t>() + 4);
  EXPECT_THAT(scratch.read("page.html"), HasSubstr("localhost"));
  EXPECT_THAT(scratch.read("progress"), AllOf(HasSubstr("map: "), HasSubstr("reduce: ")));
}

TEST_F(Spread, ADiffTellsByItsStatus) {
  ok("(echo id,n; seq 999 | sed 's/$/,1/') >a; sed '500s/1$/2/' a >b; spillway diff --executor "
     "local --on id a a -o out");
  fails("spillway diff --executor local --shards 3 --on id a b -o 'out%d'", 1);
}

}  // namespace
}  // namespace spillway::test
