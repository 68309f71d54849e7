// Fails the first call of a kind, then the second, and so on: once, and from then on.
#include <gmock/gmock.h>
#include <spillway/job.h>
#include <spillway/task.h>

#include <spillway/sort_files.h>
#include <atomic>

#include "libsort/io/commit_log.h"
#include "libsort/io/file_sink.h"
#include "tests/faults/sample_sort.h"
#include "tests/faults/system.h"

namespace spillway::test {
namespace {

namespace fs = std::filesystem;

// The names and the contents of all that a directory holds.
using Tree = std::map<std::string, std::string>;

Tree read_tree(const fs::path& root) {
  Tree tree;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
    tree[entry.path().lexically_relative(root)] = entry.is_directory() ? "/" : read_file(entry);
  }
  return tree;
}

class Sweep : public testing::TestWithParam<Call> {
 protected:
  struct Subject {
    std::function<void()> prepare = [] {};  // Fills the empty directory `work`.
    std::function<void()> act;
    // After a failure. May change `found` into what it stands for.
    std::function<void(Tree& found, std::string_view message)> excuse = [](Tree&, auto) {};
    std::int64_t allocation_step = 1;  // Where binding a table makes thousands that are all alike.
  };

  // Returns what a healthy run leaves. Any other leaves the same, or fails and changes nothing.
  Tree sweep(const Subject& subject) const {
    start_afresh(subject);
    const Tree before = read_tree(work);
    subject.act();
    Tree after = read_tree(work);
    EXPECT_NE(before, after);

    for (const bool lasts : {false, true}) {
      for (std::int64_t nth = 0; !HasFailure(); nth += stride(subject)) {
        SCOPED_TRACE(testing::Message() << "failing " << GetParam() << " number " << nth
                                        << (lasts ? " and all after it" : ""));
        start_afresh(subject);
        std::array<char, 1000> message{};
        const std::int64_t calls = attempt(subject, nth, lasts, message);
        Tree found = read_tree(work);
        if (message[0] != '\0') subject.excuse(found, message.data());
        // A failure to sync the directory comes when the new output is in place already.
        EXPECT_TRUE(found == after || (message[0] != '\0' && found == before))
            << message.data() << "\nleft " << testing::PrintToString(names_in(found));
        if (calls <= nth) {
          EXPECT_STREQ(message.data(), "");
          break;
        }
      }
    }
    return after;
  }

  void write_old_output() const { scratch.write("work/out", "old\n"); }

  mapreduce::JobConf task_conf() const {
    mapreduce::JobConf conf;
    for (const auto& [key, value] : {std::pair{"spillway.io", "sync"},
                                     {"mapreduce.task.io.sort.mb", "1"},
                                     {"io.sort.record.percent", "0.004"},
                                     {"mapreduce.task.io.sort.factor", "2"},
                                     {"mapreduce.reduce.merge.inmem.threshold", "1"},
                                     {"mapreduce.reduce.shuffle.parallelcopies", "2"}}) {
      conf.set(key, value);
    }
    conf.set("mapreduce.cluster.local.dir", work);
    return conf;
  }

  const Scratch scratch;
  const std::string work = scratch.path("work");
  const SampleSort sample{scratch, 1, 1200};

 private:
  // Allocations are many, and the release build fails every one.
  static std::int64_t stride(const Subject& subject) {
    if (GetParam() != Call::allocation) return 1;
#ifdef SPILLWAY_SANITIZED
    return 5 * subject.allocation_step;
#else
    return subject.allocation_step;
#endif
  }

  static std::vector<std::string> names_in(const Tree& tree) {
    std::vector<std::string> names;
    for (const auto& [name, bytes] : tree)
      names.push_back(name + ":" + std::to_string(bytes.size()));
    return names;
  }

  void start_afresh(const Subject& subject) const {
    fs::remove_all(work);
    fs::create_directory(work);
    subject.prepare();
  }

  // Returns the number of calls that were made.
  static std::int64_t attempt(const Subject& subject, std::int64_t nth, bool lasts,
                              std::span<char> message) {
    const Holdings held = Holdings::now();
    std::atomic<std::int64_t> calls = 0;
    try {
      const Interceptor interceptor([&, kind = GetParam()](Call call, int /*fd*/) {
        if (call != kind) return false;
        const std::int64_t number = calls++;
        return lasts ? number >= nth : number == nth;
      });
      subject.act();
    } catch (const std::exception& error) {
      std::string_view(error.what()).copy(message.data(), message.size() - 1);
    }
    const Holdings left = Holdings::now();
    EXPECT_EQ(left, held) << message.data();
    return calls;
  }
};

TEST_P(Sweep, AMultiPassSort) {
  for (const unsigned threads : {1, 3}) {
    SortRequest request = sample.request(work, threads);
    request.output.sync = true;
    const Tree result = sweep({[&] { write_old_output(); }, [&] { sort_request(request); }});
    EXPECT_EQ(result, (Tree{{"out", sample.sorted()}}));
    EXPECT_GT(sort_request(request).merges.size(), 3U);
  }
}

TEST_P(Sweep, ASortThatBypassesTheCacheOnTwoDisks) {
  for (const IoBackend io : {IoBackend::sync, IoBackend::uring}) {
    SortRequest request = sample.request(work, 2);
    request.settings.io = io;
    request.settings.temp_directories = {work, work + "/."};
    request.cache_room_bytes = 0;
    const Tree result = sweep({[&] { write_old_output(); }, [&] { sort_request(request); }});
    EXPECT_EQ(result, (Tree{{"out", sample.sorted()}}));
  }
}

TEST_P(Sweep, ASortThatIsThenResumed) {
  // Every attempt waits for many syncs, so the input is just large enough for a merge pass.
  const SampleSort small{scratch, 1, 600};
  SortRequest request = small.request(work, 2);
  request.resume_directory = work + "/state";
  const auto resume = [&](Tree& found, std::string_view /*message*/) {
    EXPECT_THAT(found["out"], testing::AnyOf("old\n", small.sorted()));
    SortRequest again = request;
    again.hooks.warn = [](const std::string& warning) { ADD_FAILURE() << warning; };
    sort_request(again);
    found = read_tree(work);
  };
  EXPECT_EQ(sweep({[&] { write_old_output(); }, [&] { sort_request(request); }, resume}),
            (Tree{{"out", small.sorted()}}));
  EXPECT_GT(sort_request(request).merges.size(), 1U);
}

TEST_P(Sweep, ASummaryOfCsvAndAJoinIntoShards) {
  constexpr int kIds = 150;
  std::string sales = "id,note,amount\n";
  std::string names = "id,name\n";
  std::string summary = "id,sum_amount\n";
  std::string joined;
  for (int id = 1; id <= kIds; ++id) {
    const std::string row = std::to_string(id) + ",\"a,\nb\",1.5";
    for (int copy = 0; copy < 2; ++copy) {
      sales.insert(sales.find('\n') + 1, row + "\n");
      joined.append(row) += ",n\n";
    }
    names += std::to_string(id) + ",n\n";
    summary += std::to_string(id) + ",3.0\n";
  }
  FileSortOptions options{.inputs = {scratch.write("sales", sales)},
                          .output = work + "/out",
                          .csv = true,
                          .settings = sample.request(work, 1).settings};
  FileSortOptions adding = options;
  adding.per = {"id:number"};
  adding.sums = {"amount"};
  EXPECT_EQ(
      sweep({[&] { write_old_output(); }, [&] { sort_files(adding); }, [](Tree&, auto) {}, 7}),
      (Tree{{"out", summary}}));

  options.inputs.push_back(scratch.write("names", names));
  options.by = {"id:number"};
  options.join = "inner";
  options.output = work + "/part%d";
  options.shards = 2;
  // A commit that is cut short is finished by the next command.
  const auto recover = [&](Tree& found, std::string_view /*message*/) {
    for (const char* name : {"/part0", "/part1"}) {
      try {
        recover_commit(work + name);
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), testing::HasSubstr("it is finished now"));
      }
    }
    found = read_tree(work);
  };
  const Tree shards = sweep({[] {}, [&] { sort_files(options); }, recover, 7});
  const std::size_t header_bytes = std::string_view("id,note,amount,name\n").size();
  EXPECT_EQ(shards.at("part0").substr(header_bytes) + shards.at("part1").substr(header_bytes),
            joined);
}

TEST_P(Sweep, ACommitOverAHardLink) {
  SortRequest request = sample.request(work, 1);
  request.settings.buffer_bytes = 1 * kMiB;
  request.output.sync = true;
  const auto link = [&] {
    write_old_output();
    fs::create_hard_link(work + "/out", work + "/twin");
  };
  // Once the copy has begun, the result is safe under the name that the message gives.
  const auto take_draft = [&](Tree& found, std::string_view message) {
    const auto draft = found.upper_bound("spillway-output-");
    if (draft->first == "twin") return;
    EXPECT_THAT(message, testing::HasSubstr(draft->first));
    found["out"] = found["twin"] = found.extract(draft).mapped();
  };
  EXPECT_EQ(sweep({link, [&] { sort_request(request); }, take_draft}),
            (Tree{{"out", sample.sorted()}, {"twin", sample.sorted()}}));
}

TEST_P(Sweep, ACommitOfShardsInPlace) {
  SortRequest request = sample.request(work, 1);
  request.settings.buffer_bytes = 1 * kMiB;
  request.inputs = {work + "/p0", work + "/p2"};
  request.output.path = work + "/p%d";
  request.sharding.count = 2;
  const auto write_old_set = [&] {
    fs::copy_file(sample.input_path(), work + "/p0");
    scratch.write("work/p2", "");
  };
  const auto recover = [&](Tree& found, std::string_view /*message*/) {
    try {
      recover_commit(work + "/p2");
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("it is finished now"));
    }
    found = read_tree(work);
  };
  const Tree result = sweep({write_old_set, [&] { sort_request(request); }, recover});
  EXPECT_EQ(result.size(), 2U);
  EXPECT_TRUE(result.at("p0") + result.at("p1") == sample.sorted());
}

TEST_P(Sweep, AMapTask) {
  const mapreduce::JobConf conf = task_conf();
  const std::string out = work + "/out";
  const mapreduce::Split split{sample.input_path()};
  const auto map_a_little = [&] { mapreduce::MapTask(conf).run({split.path, 0, 50}, out); };
  const Tree result = sweep({map_a_little, [&] { mapreduce::MapTask(conf).run(split, out); },
                             // If the second rename fails, nobody takes the output for whole.
                             [&](Tree& found, std::string_view /*message*/) {
                               if (GetParam() != Call::rename || found.contains("out.index"))
                                 return;
                               map_a_little();
                               found = read_tree(work);
                             }});
  EXPECT_GT(mapreduce::MapTask(conf).run(split, out).sort.merges.size(), 1U);
  EXPECT_GT(result.at("out").size(), sample.sorted().size());
}

TEST_P(Sweep, AReduceTask) {
  const mapreduce::JobConf conf = task_conf();
  const std::uint64_t third = sample.sorted().size() / 3 + 1;
  std::vector<std::string> maps;
  for (std::uint64_t map = 0; map < 3; ++map) {
    maps.push_back(scratch.path("map" + std::to_string(map)));
    mapreduce::MapTask(conf).run({sample.input_path(), map * third, third}, maps.back());
  }
  const std::string out = work + "/out";
  const Tree result =
      sweep({[&] { write_old_output(); }, [&] { mapreduce::ReduceTask(conf).run(0, maps, out); }});
  std::string lines = result.at("out");
  std::erase(lines, '\t');
  EXPECT_TRUE(lines == sample.sorted());
}

TEST_P(Sweep, AJobsCommit) {
  mapreduce::JobConf conf;
  conf.set("mapreduce.output.fileoutputformat.outputdir", work + "/out");
  const std::array<std::string, 3> attempts = {
      "attempt_1_0001_r_000000_0", "attempt_1_0001_r_000001_0", "attempt_1_0001_r_000001_1"};
  const auto commit = [&] {
    const auto committer = mapreduce::make_file_committer();
    committer->setup_job(conf);
    try {
      for (const std::string& attempt : attempts) {
        FileSink part(plain_queue(),
                      committer->setup_task(attempt) + "/part-" + attempt.substr(17, 6));
        part.write(attempt);
        part.commit();
      }
      committer->commit_task(attempts[0]);
      committer->abort_task(attempts[1]);
      committer->commit_task(attempts[2]);
      committer->commit_job();
    } catch (...) {
      committer->abort_job();
      throw;
    }
  };
  EXPECT_EQ(sweep({.act = commit}), (Tree{{"out", "/"},
                                          {"out/_SUCCESS", ""},
                                          {"out/part-000000", attempts[0]},
                                          {"out/part-000001", attempts[2]}}));
}

// Or the sweeps above could pass by failing nothing.
TEST_P(Sweep, ReachesTheLibrary) {
  fs::create_directory(work);
  SortRequest request = sample.request(work, 1);
  request.output.sync = true;
  const auto sort = [&] {
    const Interceptor interceptor([kind = GetParam()](Call call, int) { return call == kind; });
    sort_request(request);
  };
  EXPECT_THROW(sort(), std::exception);
}

INSTANTIATE_TEST_SUITE_P(Every, Sweep,
                         testing::Values(Call::open, Call::read, Call::write, Call::sync,
                                         Call::rename, Call::allocation),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace spillway::test
