#include <regex>

#include "tests/tools/tasks/fixture.h"

namespace spillway::test {
namespace {

class Plan : public Commands {
 protected:
  static double total(const Json& items, const char* key) {
    double sum = 0;
    for (const Json& item : items) sum += item[key].get<double>();
    return sum;
  }

  // Returns the real run's statistics.
  Json compare(const std::string& command, const std::string& options) const {
    SCOPED_TRACE(command + " " + options);
    const Json planned = Json::parse(ok("spillway plan --json in --as " + command +
                                        (command == "join" ? " right " : " ") + options));
    const std::string files = command == "sort"   ? " in -o out "
                              : command == "join" ? " in right -o out "
                              : command == "map"  ? " --input in --output out "
                                                  : " -q --input in --output out ";
    Json real = stats("rm -rf out; spillway " + command + files + options);
    const auto expect_near = [](const char* what, double predicted, double measured) {
      EXPECT_NEAR(predicted, measured, measured / 10) << what;
    };
    expect_near("spills", static_cast<double>(planned["spills"].size()),
                static_cast<double>(real["spills"].size()));
    expect_near("merged", total(planned["merges"], "bytes"), total(real["merges"], "bytes"));
    if (command == "sort" || command == "join") {
      // Which records -u leaves in a spill, and so how well they are stored, is itself estimated.
      const double read = real["counters"]["FILE_BYTES_READ"];
      EXPECT_NEAR(planned["counters"]["FILE_BYTES_READ"], read,
                  read / (options.starts_with("-u") ? 5 : 10));
    }
    if (!real["spills"].empty() && !planned["spills"].empty()) {
      EXPECT_EQ(planned["spills"][0]["trigger"], real["spills"][0]["trigger"]);
    }
    return real;
  }
};

TEST_F(Plan, PredictsASortsSpillsAndMergedBytesOverAGrid) {
  if (kIsSanitized) GTEST_SKIP() << "takes minutes there, and the next tests run the same code";
  int with_passes = 0;
  for (const auto& [kind, order] :
       {std::pair("urls", ""), {"bed", "-k1,1 -k2,2n"}, {"words", "-u"}}) {
    ok(std::string("spillway gen --bytes 24MB -o in --kind ") + kind);
    for (const char* const settings :
         {"-S 32M", "-D io.sort.mb=1 -D io.sort.factor=3",
          "-D io.sort.mb=4 -D io.sort.record.percent=0.05",
          "-D io.sort.mb=2 -D io.sort.spill.percent=0.3 --parallel 1 --spill-codec lz4",
          "-D io.sort.mb=2 -D io.sort.spill.percent=0.6 -D io.sort.record.percent=0.7"}) {
      with_passes +=
          compare("sort", std::string(order) + " " + settings)["merges"].size() > 1 ? 1 : 0;
    }
  }
  EXPECT_GE(with_passes, 3);
}

TEST_F(Plan, PredictsMapTasksAndJobs) {
  ok("spillway gen --kind words --bytes 20MB -o in");
  for (const char* const code :
       {"--mapper builtin:words --reducers 3", "--mapper builtin:words --combiner builtin:sum"}) {
    compare("map", std::string(code) + " -D io.sort.mb=4 -D io.sort.record.percent=0.3");
  }
  ok("spillway gen --kind random --bytes 40MB -o in");
  const std::string job = "--mapper builtin:lines --reducers 2 --maps 10 ";
  compare("job", job + "-D io.sort.mb=1 -D io.sort.factor=3");
  compare("job", job + "--reducer cat");
  compare("job", job + "-D mapreduce.reduce.merge.inmem.threshold=2 -D io.sort.factor=2");
  compare("job",
          job + "-D mapreduce.reduce.shuffle.memory.limit.percent=0.001 -D io.sort.factor=4");
}

TEST_F(Plan, SamplesCompressedFilesTablesAndFixedRecords) {
  ok("spillway gen --kind csv --bytes 20MB -o in");
  compare("sort", "--csv --by 2 -D io.sort.mb=2");
  ok("{ echo n,what; echo '1,5\" disk'; seq -f '%.0f,a disk' 1000000; } >in; head -1 in >small");
  compare("sort", "--csv --by what -D io.sort.mb=2");
  EXPECT_GT(Json::parse(ok("spillway plan --json --csv -D io.sort.mb=2 small in"))["spills"].size(),
            5);
  ok("spillway gen --kind gensort --bytes 20MB -o in");
  compare("sort", "--record-size 100 --key-size 10 -D io.sort.mb=2");
  ok("spillway gen --kind log --bytes 30MB | zstd -1 >in");
  compare("sort", "--input-codec zstd -D io.sort.mb=2");
}

// On one thread, since with more the number of such small spills varies by two.
TEST_F(Plan, CountsASecondSortAndBothSidesOfAJoin) {
  ok("spillway gen --kind random --duplicates 0.4 --bytes 8MB -o in");
  compare("sort", "-u --keep-order -D io.sort.mb=1 --parallel 1");
  ok("spillway gen --kind csv --bytes 6MB -o in; spillway gen --kind csv --bytes 3MB -o right");
  compare("join", "--csv --on id -D io.sort.mb=1 --parallel 1");
}

// Each value goes back into the command that it was advised for.
TEST_F(Plan, AdvisesOnlyValuesThatTheCommandTakes) {
  const std::regex advised(R"(record percent of ([0-9.]*[0-9])|(io[.a-z]+=[0-9]+))");
  int tried = 0;
  for (const std::string options :
       {"--records 10000000 --bytes 10MB -D io.sort.record.percent=0.001 -D io.sort.mb=8",
        "--records 10000 --bytes 10GB -D io.sort.record.percent=0.999 -D io.sort.mb=100",
        "--records 100000000 --bytes 10GB -D io.sort.mb=8 -D io.sort.factor=2"}) {
    const std::string advice = Json::parse(ok("spillway plan --json " + options))["advice"].dump();
    for (auto it = std::sregex_iterator(advice.begin(), advice.end(), advised);
         it != std::sregex_iterator(); ++it, ++tried)
      ok("spillway sort /dev/null -D " +
         ((*it)[1].matched ? "io.sort.record.percent=" + it->str(1) : it->str(2)));
  }
  EXPECT_GE(tried, 3);
}

TEST_F(Plan, ScalesASampleToTheSizeThatIsAskedFor) {
  ok("spillway gen --kind urls --bytes 24MB -o in; head -n 20000 in >sample");
  const Json planned = Json::parse(ok("spillway plan --json -D io.sort.mb=1 --bytes 24MB sample"));
  const Json real = stats("spillway sort -D io.sort.mb=1 in -o out ");
  EXPECT_LE(std::abs(std::ssize(planned["spills"]) - std::ssize(real["spills"])), 3);
  EXPECT_THAT(ok("spillway plan -S 1G --bytes 1TB sample"), HasSubstr("931 GiB"));
}

TEST_F(Plan, PredictsThePassesOfAMerge) {
  ok("spillway gen --kind random --bytes 8MB | spillway sort | split -n r/20 - part");
  const Json planned = Json::parse(ok("spillway plan --json -m --batch-size 4 part*"));
  const Json real = stats("spillway sort -m --batch-size 4 part* -o out ");
  ASSERT_EQ(planned["merges"].size(), real["merges"].size());
  const double written = real["counters"]["FILE_BYTES_WRITTEN"];
  EXPECT_NEAR(planned["counters"]["FILE_BYTES_WRITTEN"], written, written / 10);
  EXPECT_THAT(ok("spillway plan -m --batch-size 4 part*"), HasSubstr("--batch-size 20 would move"));
  EXPECT_THAT(ok("spillway plan -m part*"), HasSubstr("from 20 files"));
}

TEST_F(Plan, NeedsOnlyACountAndASizeAndAdvisesInPlainWords) {
  const std::string text =
      ok("spillway plan --as map --records 4700000 --bytes 150MB -D io.sort.record.percent=0.05");
  EXPECT_THAT(
      text,
      AllOf(HasSubstr("262144 records"),
            HasSubstr("Metadata fills first: a record percent of 0.31 would cut 18 spills to 2.")));
  EXPECT_THAT(
      ok("spillway plan --records 10000000000 --record-size 100 -S 1G -D io.sort.factor=10"),
      HasSubstr("io.sort.factor="));
  EXPECT_THAT(ok(": >in; spillway plan in; spillway plan --as job in"),
              HasSubstr("Everything fits"));
}

TEST_F(Plan, RefusesWhatItCannotKnow) {
  EXPECT_THAT(fails("echo a | spillway plan -"), HasSubstr("--records and --bytes"));
  EXPECT_THAT(fails("spillway plan --records 5"), HasSubstr("--records and --bytes"));
  EXPECT_THAT(fails("spillway plan -k2 --mapper cat in"), HasSubstr("--key is no option of"));
  EXPECT_THAT(fails("spillway plan --records 1000000000000000 --bytes 1EB -S 32M"),
              HasSubstr("million spills"));
}

}  // namespace
}  // namespace spillway::test
