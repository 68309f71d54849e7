#include <gmock/gmock.h>
#include <spillway/job.h>

#include "libsort/mapreduce/job/planning.h"
#include "libsort/mapreduce/sort/layout.h"
#include "tests/support/shell.h"

namespace spillway::mapreduce {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class RunJob : public testing::Test {
 protected:
  void SetUp() override {
    conf.add_input_path(scratch.write("a, {b}", "x y\n"));
    conf.add_input_path(scratch.write("c", "y\n"));
    conf.set_output_path(scratch.path("out"));
    conf.set_mapper("builtin:words");
    conf.set_reducer("builtin:sum");
  }

  const test::Scratch scratch;
  JobConf conf;
};

TEST(Sizing, AJobsTasksFollowItsInputAndItsSlotsUnlessItSaysOtherwise) {
  constexpr std::uint64_t kHuge = 1000 * 128 * kGiB;
  constexpr std::size_t kSlots = 16'000;
  JobConf conf;
  EXPECT_EQ(split_size(conf, 100 * kGiB, 2), 64 * kMiB);
  EXPECT_EQ(split_size(conf, kHuge, kSlots), 4 * kGiB);
  EXPECT_EQ(reduce_count(conf, kHuge, kSlots), 1);
  conf.set_total_order(true);
  EXPECT_EQ(reduce_count(conf, 100 * kMiB, kSlots), 1);
  EXPECT_EQ(reduce_count(conf, 2 * kGiB, kSlots), 8);
  EXPECT_EQ(reduce_count(conf, kHuge, kSlots), kSlots);
  conf.set_reduce_tasks(1);
  conf.set_int("fs.local.block.size", 64 * kMiB);
  EXPECT_EQ(reduce_count(conf, kHuge, kSlots), 1);
  EXPECT_EQ(split_size(conf, kHuge, kSlots), 64 * kMiB);
}

TEST(Sizing, ASortHasFewTasksForEachNodeHoweverLargeItsInputIs) {
  const Allocation allocation{8, 5 * kGiB};
  EXPECT_EQ(usual_split_bytes(8 * kGiB, allocation, false), kGiB / 2);
  EXPECT_EQ(usual_split_bytes(80 * kGiB, allocation, false), 2 * kGiB);
  EXPECT_EQ(usual_split_bytes(80 * kGiB, allocation, true), 5 * kGiB);
  EXPECT_EQ(usual_split_bytes(8192 * kGiB, allocation, false), 32 * kGiB);
  EXPECT_EQ(usual_ranges(kMiB, allocation), 8);
  EXPECT_EQ(usual_ranges(48 * kGiB, allocation), 24);
  EXPECT_EQ(usual_ranges(8192 * kGiB, allocation), 64);
}

TEST_F(RunJob, DoesWhatTheCommandDoes) {
  conf.compress_map_output("lz4");
  conf.compress_output("gzip");
  conf.set_reduce_tasks(2);
  conf.set_total_order(true);
  JobProgress last;
  const JobResult result = run_job(conf, {.progress = [&](const JobProgress& now) { last = now; }});
  EXPECT_EQ(result.outcome, Outcome::succeeded);
  EXPECT_EQ(result.counters.at("org.apache.hadoop.mapreduce.TaskCounter").at("MAP_OUTPUT_RECORDS"),
            3);
  EXPECT_EQ(last.maps + last.reduces, 2);
  EXPECT_EQ(scratch.run("zcat out/part-r-0000{0,1}.gz").out, "x\t1\ny\t2\n");
}

struct Recorder final : OutputCommitter {
  void setup_job(const JobConf& conf) override { usual->setup_job(conf); }
  std::string setup_task(const std::string& attempt) override { return usual->setup_task(attempt); }
  void commit_task(const std::string& attempt) override {
    note("commit", attempt);
    usual->commit_task(attempt);
  }
  void abort_task(const std::string& attempt) override { note("abort", attempt); }
  void commit_job() override { throw std::runtime_error("no room"); }
  void abort_job() override {
    calls.emplace_back("abort job");
    usual->abort_job();
  }
  void note(const std::string& call, const std::string& attempt) {
    calls.push_back(call + attempt.substr(attempt.size() - 11));
  }

  std::unique_ptr<OutputCommitter> usual = make_file_committer();
  std::vector<std::string> calls;
};

TEST_F(RunJob, AnotherCommitterHearsOfEveryAttemptAndCanFailTheJob) {
  conf.set_reducer("cat; [ ${mapred_task_id##*_} = 1 ]");
  Recorder recorder;
  EXPECT_THROW(static_cast<void>(run_job(conf, {.committer = &recorder})), std::runtime_error);
  EXPECT_THAT(recorder.calls, ElementsAre("abort_r_000000_0", "commit_r_000000_1",
                                          "commit_m_000000_0", "commit_m_000001_0", "abort job"));
  EXPECT_FALSE(std::filesystem::exists(scratch.path("out")));
}

TEST_F(RunJob, CanBeCancelled) {
  conf.set_mapper("sleep 100");
  std::atomic<bool> cancel = false;
  const JobResult result =
      run_job(conf, {.progress = [&](const JobProgress&) { cancel = true; }, .cancel = &cancel});
  EXPECT_EQ(result.outcome, Outcome::killed);
  EXPECT_THAT(scratch.list(), ElementsAre("a, {b}", "c"));
}

TEST(Message, CarriesAnyBytesAndRefusesWhatIsCutShort) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += {static_cast<char>(byte), '\\'};
  const Message sent = make_message("failed", Failure{bytes, ErrorCode::io}, UINT64_MAX, 0.1);
  EXPECT_EQ(sent.line().find('\n'), std::string::npos);
  Message received = Message::from_line(sent.line());
  EXPECT_EQ(received.take<Failure>().reason, bytes);
  EXPECT_EQ(received.take<std::uint64_t>(), UINT64_MAX);
  EXPECT_EQ(received.take<double>(), 0.1);
  EXPECT_THAT([&] { received.take<int>(); }, testing::ThrowsMessage<Error>(HasSubstr("garbled")));
  EXPECT_THROW(Message::from_line("a\tb\\").take<std::string>(), Error);
}

}  // namespace
}  // namespace spillway::mapreduce
