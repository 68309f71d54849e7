#include <set>

#include "tests/tools/tasks/fixture.h"

namespace spillway::test {
namespace {

class Tune : public Commands {
 protected:
  std::string prelude() const override { return "mkdir -p ../tmp; export TMPDIR=$PWD/../tmp\n"; }
  void SetUp() override { ok("spillway gen --kind words --bytes 2MB -o in"); }
  void TearDown() override { EXPECT_EQ(ok("ls -A $TMPDIR"), ""); }

  Json json(const std::string& name) const { return Json::parse(scratch.read(name)); }
};

TEST_F(Tune, SweepsEveryCombinationAndGoesOnPastAPointThatFails) {
  const Outcome outcome =
      run("spillway tune in --repeats 2 --sweep mb=1,64,=1+1 --sweep factor=2,50 --cache cold "
          "--save r.json --save r.csv --save r.xml");
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("FAILED: invalid value '=1+1'"), HasSubstr("No winner")));
  const Json points = json("r.json")["points"];
  ASSERT_EQ(points.size(), 7);
  EXPECT_EQ(points[1]["settings"], Json({{"io.sort.mb", "1"}, {"io.sort.factor", "2"}}));
  EXPECT_EQ(points[1]["seconds"].size(), 2);
  EXPECT_GT(points[1]["merges"], 1);
  EXPECT_EQ(points[2]["merges"], 1);
  EXPECT_EQ(points[3]["spills"], 0);
  EXPECT_THAT(scratch.read("r.csv"),
              AllOf(testing::StartsWith("io.sort.mb,io.sort.factor,median_seconds"),
                    HasSubstr("\n'=1+1,2,")));
}

// The mapper sleeps unless the setting is right.
TEST_F(Tune, NamesAClearWinnerAsFlagsAndAsAFileThatCommandsRead) {
  const std::string text =
      ok("head -100 in >small; spillway tune small --sweep factor=3,7 --save best.xml "
         "--mapper '[ $io_sort_factor = 7 ] || sleep 0.5; cat'");
  EXPECT_THAT(text, AllOf(HasSubstr("The winner is io.sort.factor=7"),
                          HasSubstr("Use: -D io.sort.factor=7\n")));
  EXPECT_EQ(ok("spillway conf --conf best.xml io.sort.factor"), "7\n");
}

TEST_F(Tune, AnOutputThatDiffersFailsItsPoint) {
  for (const char* const kind : {"map", "job"}) {
    EXPECT_THAT(fails(std::string("spillway tune in --repeats 1 --sweep factor=3 --mapper 'sed "
                                  "${io_sort_factor}d' --as ") +
                          kind,
                      1),
                HasSubstr("io.sort.factor=3: its output differs"));
  }
}

TEST_F(Tune, CombinersCodecsThreadsAndTheShuffleLeaveTheResultAlike) {
  ok("spillway tune --kind words --bytes 1MB --repeats 1 --mapper builtin:words --reducers 2 -D "
     "io.sort.mb=1 "
     "--sweep combiner=none,builtin:sum --sweep codec=none,zstd:1 --sweep threads=1 --save "
     "map.json");
  const Json points = json("map.json")["points"];
  EXPECT_GT(points[3]["spills"],
            points[1]["spills"]);  // A combiner has the last records spilled too.
  EXPECT_LT(points[2]["peak_temp_bytes"], points[1]["peak_temp_bytes"]);
  ok("spillway tune in --repeats 1 --as job --maps 3 --sweep parallelcopies=1 --sweep "
     "merge.inmem.threshold=2 --sweep io=sync "
     "--sweep direct=true --sweep depth=4 --sweep memory=64M");
}

TEST_F(Tune, SearchesWithinItsLimitsAndSkipsWhatThePlanRulesOut) {
  const Json points =
      Json::parse(ok("spillway tune in --json --time 6 --repeats 1 --max-memory 64M"))["points"];
  int skipped = 0;
  for (const Json& point : points) {
    skipped += point.contains("skipped") ? 1 : 0;
    EXPECT_EQ(point["settings"]["memory"], "64");
    EXPECT_TRUE(kIsSanitized || point.value("peak_rss_bytes", 0) <= 64 << 20);
  }
  EXPECT_GT(skipped, 3);
  EXPECT_GT(points.size() - skipped, 1);
  EXPECT_THAT(ok("spillway tune in --time 0 -S 32M"), HasSubstr("out of time"));
}

TEST_F(Tune, AnInterruptionKeepsTheResultsSoFar) {
  ok(R"sh(set -m
    spillway tune in --sweep factor=3,4 --save r.json --mapper \
      'cat; echo >>runs; [ $(wc -l <runs) -lt 5 ] || { touch stuck; sleep 100; }' >table & tuning=$!
    for _ in {1..1200}; do [[ -e stuck || -s table ]] || sleep 0.05; done
    kill -INT $tuning; wait $tuning || status=$?; [[ ${status:-0} == 130 ]])sh");
  EXPECT_THAT(scratch.read("table"), HasSubstr("Interrupted."));
  const Json points = json("r.json")["points"];
  ASSERT_EQ(points.size(), 3);
  for (const Json& point : points) EXPECT_EQ(point["seconds"].size(), 1);
}

// The mapper hangs in the sample, which is taken inside tune's own process.
TEST_F(Tune, TheFirstInterruptionEndsItWhateverItIsDoing) {
  ok(R"sh(set -m
    spillway tune in --mapper 'echo $$ >stuck; exec sleep 1000' >table & tuning=$!
    until [[ -s stuck ]]; do sleep 0.05; kill -0 $tuning; done
    kill -INT $tuning; wait $tuning || status=$?; [[ ${status:-0} == 130 ]]
    while grep -qs sleeping /proc/$(cat stuck)/status; do sleep 0.05; test $SECONDS -lt 100; done)sh");
  EXPECT_THAT(scratch.read("table"), HasSubstr("Interrupted."));
}

TEST_F(Tune, AReportNamesEachPlantedBottleneck) {
  SPILLWAY_NEEDS(has_program("strace"), "strace");
  if (kIsSanitized) GTEST_SKIP() << "a sanitizer slows our code, and not the codecs";
  ok("spillway gen --kind random --bytes 8MB -o in; bzip2 -k in; seq -f "
     "'%.0f.123456789012345678901234e-300' 200000 >reals");
  const std::string sort = "spillway sort --parallel 2 --report r.html ";
  const std::string verdict = "; grep -o 'The bottleneck[^<]*' r.html";
  const std::string with_slow_disk =
      "strace -f -o trace -e pwrite64 -e inject=pwrite64:delay_enter=20ms " + sort +
      "-D io.sort.mb=1 -D mapreduce.map.output.compress=false --io sync ";
  for (const auto& [command, stage] : std::vector<std::pair<std::string, std::string>>{
           {sort + "-D io.sort.mb=1 --spill-codec bzip2 in -o out", "the codec of the spills"},
           {sort + "in.bz2 -o out", "the codec of the input"},
           {sort + "in -o out.bz2", "the codec of the output"},
           {sort + "-g reals -o out", "finding and encoding the keys"},
           {with_slow_disk + "in | cat >out", "the disk of the temporary files"},
           {"(sleep 1; head in) | " + sort + "-o out", "the pipe that brings the input"},
           {"(cat in; sleep 1; cat in) | " + sort + "-o out", "the pipe that brings the input"},
           {sort + "in | (head -c 1; sleep 1; cat) >out", "the pipe that takes the output"}}) {
    EXPECT_THAT(ok(command + verdict),
                AllOf(HasSubstr(stage), testing::ContainsRegex("worked\\. [A-Z]")))
        << command;
  }
}

TEST_F(Tune, SavesTheGivenSettingsTooAndNeverAnEmptyFileOverAGoodOne) {
  ok("spillway tune in -R --repeats 1 -D io.sort.mb=3 --spill-codec zstd:12 --sweep codec=lz4 "
     "--save best.xml");
  EXPECT_EQ(ok("spillway conf --conf best.xml io.sort.mb"), "3\n");
  const std::string saved = scratch.read("best.xml");
  EXPECT_THAT(fails("spillway tune in --conf best.xml --sweep mb=1 --save best.xml"),
              HasSubstr("would overwrite"));
  EXPECT_THAT(
      fails("spillway tune in --mapper 'echo no module >&2; exit 3' --sweep mb=1 --save best.xml"),
      HasSubstr("'no module'"));
  EXPECT_EQ(scratch.read("best.xml"), saved);

  ok("sed 's|</value>|&<final>true</final>|' best.xml >final.xml");
  for (const std::string kind : {"sort", "map"}) {
    EXPECT_THAT(fails("spillway tune in --repeats 1 --conf final.xml --sweep mb=1 --as " + kind, 1),
                HasSubstr("io.sort.mb is final"));
  }
  ok("spillway tune in --as map --repeats 1 --sweep mapreduce.job.reduces=1,2");
}

TEST_F(Tune, RefusesMistakesBeforeItRuns) {
  EXPECT_THAT(fails("spillway tune in --sweep io.sort.mbb=1"), HasSubstr("did you mean"));
  EXPECT_THAT(fails("spillway tune in --sweep combiner=none"), HasSubstr("--as map"));
  EXPECT_THAT(fails("spillway tune in --max-memory 8M"), HasSubstr("at least 32 MiB"));
  EXPECT_THAT(fails("spillway tune in --sweep mb"), HasSubstr("KEY=V1"));
  EXPECT_THAT(fails("spillway tune in --report in"), HasSubstr("would overwrite"));
  EXPECT_THAT(fails("spillway tune <(echo)"), HasSubstr("regular file"));
}

TEST_F(Tune, ATraceHasEachThreadsWorkWithoutOverlapAndTheBuffersFill) {
  ok("spillway sort in -o out -D io.sort.mb=1 -D io.sort.factor=3 --parallel 2 --trace t.json");
  std::map<int, std::int64_t> ends;
  std::set<std::string> names;
  double fullest = 0;
  const Json events = json("t.json")["traceEvents"];
  for (const Json& event : events) {
    names.insert(event["name"].get<std::string>());
    if (event["ph"] == "C") fullest = std::max(fullest, event["args"]["filling"].get<double>());
    if (event["ph"] != "X") continue;
    EXPECT_GE(event["ts"], ends[event["tid"]]);
    ends[event["tid"]] = event["ts"].get<std::int64_t>() + event["dur"].get<std::int64_t>();
  }
  EXPECT_THAT(names, testing::IsSupersetOf({"collect", "spill", "merge", "output", "buffer"}));
  EXPECT_NEAR(fullest, 0.8, 0.01);
}

TEST_F(Tune, ReportsShowInABrowser) {
  SPILLWAY_NEEDS(
      has_program("chromedriver") && run("/usr/bin/python3 -c 'import selenium'").status == 0,
      "Chromium and Selenium");
  ok(R"sh(name='<img src=x onerror="document.title=1">&amp;'; cp in "$name"; small='-D io.sort.mb=1 -D io.sort.factor=3'
    spillway sort "$name" -o out $small --report sort.html
    spillway job -q --input "$name" --output parts --maps 2 $small --report job.html
    spillway tune "$name" --repeats 1 --sweep mb=1,2 --sweep factor=2,8 --report tune.html
    spillway tune "$name" --repeats 1 --sweep threads=1,2 --sweep memory=32,64 --sweep disk=none,nvme --report sizes.html
    unset TMPDIR; /usr/bin/python3 )sh" +
     shell_quote(source_path("tests/tools/tune/browse.py").string()) + R"sh( "$name" \
      'sort.html:Buffer,Threads,Merges' 'job.html:Tasks,Buffer of the slowest map,Merges of the slowest map' \
      'tune.html:Time against each setting,Heat map,Buffer,Threads' \
      'sizes.html:Time against the disk and the size,Memory against threads')sh");
}

}  // namespace
}  // namespace spillway::test
