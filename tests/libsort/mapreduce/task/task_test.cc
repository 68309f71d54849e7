// Tasks as a C++ program uses them, with its own code.
#include <gmock/gmock.h>
#include <spillway/task.h>

#include <filesystem>

#include "tests/support/shell.h"

namespace spillway::mapreduce {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(JobConf, TheApplicationLiesBetweenFilesAndTheCommandLineInAnyOrderOfCalls) {
  const test::Scratch scratch;
  JobConf conf;
  conf.set("line", "line", Layer::command_line);
  for (const char* const key : {"line", "app", "fixed"}) conf.set(key, "app");
  conf.load(scratch.write("job.xml",
                          "<configuration><property name='app' value='file'/>"
                          "<property name='fixed' value='file' final='true'/></configuration>"));
  EXPECT_EQ(conf.get("line"), "line");
  EXPECT_EQ(conf.get("app"), "app");
  EXPECT_EQ(conf.get("fixed"), "file");
  EXPECT_THAT(conf.warnings(), ElementsAre(HasSubstr("for fixed from the application")));
}

TEST(JobConf, AnyKeyHasTypedValues) {
  JobConf conf;
  conf.set_int("n", INT64_MIN);
  conf.set_double("x", 0.1);
  conf.set_bool("b", true);
  conf.set("list", " a, ,b,");
  EXPECT_EQ(conf.get_int("n"), INT64_MIN);
  EXPECT_EQ(conf.get_double("x"), 0.1);
  EXPECT_TRUE(conf.get_bool("b"));
  EXPECT_THAT(conf.get_list("list"), ElementsAre("a", "b"));
  EXPECT_EQ(conf.get_int("unset", 7), 7);
  EXPECT_THAT([&] { return conf.get_int("x", 7); },
              ThrowsMessage<Error>(HasSubstr("a whole number")));
  EXPECT_THAT([&] { return conf.get_bool("unset"); },
              ThrowsMessage<Error>(HasSubstr("must be set")));
}

// Reads no file: a split's records are the numbers in its range.
class Numbers final : public InputFormat {
 public:
  explicit Numbers(Split split) : split_(std::move(split)) {}
  [[nodiscard]] Types types() const override { return {"text", "null"}; }
  std::uint64_t read(Output& output) override {
    for (std::uint64_t n = 0; n < split_.length; ++n) {
      output.emit(std::to_string(split_.start + n * 7919 % split_.length), "");
    }
    return 0;
  }

 private:
  Split split_;
};

class Keys final : public OutputFormat {
 public:
  explicit Keys(ByteSink& sink) : sink_(sink) {}
  void emit(std::string_view key, std::string_view /*value*/) override {
    sink_.write(std::string(key) + " ");
  }
  void finish() override { sink_.write("end"); }

 private:
  ByteSink& sink_;
};

struct ShortestFirst final : Comparator {
  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    return a.size() != b.size() ? static_cast<int>(a.size() - b.size()) : a.compare(b);
  }
};

struct ByLength final : Comparator {
  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    return static_cast<int>(a.size() - b.size());
  }
};

struct Faulty final : Mapper, Partitioner, Reducer {
  void map(std::string_view key, std::string_view /*value*/, Output& output) override {
    output.emit(key, "not a long");
  }
  std::uint32_t partition(std::string_view /*key*/, std::string_view /*value*/,
                          std::uint32_t partitions) override {
    return partitions;
  }
  void reduce(std::string_view /*key*/, Values& /*values*/, Output& /*output*/) override {
    throw std::logic_error("my own");
  }
};

class OwnCode : public testing::Test {
 protected:
  void SetUp() override {
    conf.set_input_format("plugin:numbers");
    conf.set_output_format("plugin:keys");
    conf.set_int("io.sort.mb", 1);
    conf.set_int("spillway.task.threads", 3);
  }

  static void add_code(Registry& registry) {
    registry.add_input_format(
        "numbers",
        [](TaskContext&, const Split& split) { return std::make_unique<Numbers>(split); }, true);
    registry.add_output_format(
        "keys", [](TaskContext&, ByteSink& sink) { return std::make_unique<Keys>(sink); });
    registry.add_key_order("text", make<ShortestFirst>);
    registry.add_comparator("length", make<ByLength>);
    registry.add_mapper("faulty", make<Faulty>, {"text", "long"});
    registry.add_partitioner("faulty", make<Faulty>);
    registry.add_reducer("faulty", make<Faulty>, {}, {});
  }

  TaskStats map() const {
    return MapTask(conf, {add_code}).run({"", 5, 120'000}, scratch.path("m"));
  }
  std::string reduce() {
    conf.set_map_output_types("text", "null");
    ReduceTask(conf, "", {add_code}).run(0, {scratch.path("m")}, scratch.path("out"));
    return scratch.read("out");
  }

  const test::Scratch scratch;
  JobConf conf;
};

TEST_F(OwnCode, ATypesOrderHoldsThroughSpillsAndAGroupsUnreadValuesAreSkipped) {
  conf.set_combiner("builtin:first");
  EXPECT_GT(map().sort.spills.size(), 3);
  conf.set_reducer("builtin:first");
  conf.set_grouping_comparator("plugin:length");
  EXPECT_EQ(reduce(), "5 10 100 1000 10000 100000 end");
}

TEST_F(OwnCode, TheJobsComparatorBeatsTheTypes) {
  conf.set_sort_comparator("reverse");
  map();
  EXPECT_THAT(reduce(), testing::StartsWith("99999 99998 "));
}

TEST_F(OwnCode, ItsFaultsFailTheTaskAndLeaveNothing) {
  const JobConf sound = conf;
  conf.set_mapper("plugin:faulty");
  EXPECT_THAT([&] { map(); }, ThrowsMessage<Error>(HasSubstr("not a serialized long")));
  conf = sound;
  conf.set_partitioner("plugin:faulty");
  conf.set_reduce_tasks(2);
  EXPECT_THAT([&] { map(); }, ThrowsMessage<Error>(HasSubstr("partition 2 of 2")));
  conf = sound;
  conf.set_combiner("plugin:faulty");
  EXPECT_THAT([&] { map(); }, ThrowsMessage<std::logic_error>("my own"));
  EXPECT_THAT(scratch.list(), testing::IsEmpty());
}

}  // namespace
}  // namespace spillway::mapreduce
