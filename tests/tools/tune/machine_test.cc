// Other machines and disks: emulating, probing and predicting them. A test may rely on a wait being
// at least as long as its model says, but never on anything being quick.
#include "tests/tools/tasks/fixture.h"

namespace spillway::test {
namespace {

class OtherMachines : public Commands {
 protected:
  void SetUp() override { ok("spillway gen --kind random --bytes 4MB -o in"); }

  Json plan(const std::string& options) const {
    return Json::parse(ok("spillway plan --json " + options));
  }
};

TEST_F(OtherMachines, AnEmulatedDiskTakesItsTimeAndTheResultsSaySo) {
  const std::string disk =
      " --emulate-disk read=20MB,write=20MB -D io.sort.mb=1 -D "
      "mapreduce.map.output.compress=false ";
  for (const std::string command :
       {"sort in -o out --report r.html", "sort in -o out --io sync", "map --input in --output m",
        "job -q --input in --output parts --maps 4 -D io.sort.mb=50"}) {
    const bool is_job = command.starts_with("job");  // Its maps share the disk, for their outputs.
    const Json result = stats("spillway " + command.substr(0, 4) + disk + command.substr(4) + " ");
    EXPECT_GT(result["seconds"], 0.3) << command;
    EXPECT_EQ(result["emulated_disks"], Json({"read=20MB,write=20MB"}));
    EXPECT_TRUE(is_job || result["storage"]["write_latency_seconds"]["p50"] > 0.001)
        << result["storage"];
  }
  ok("sort in | cmp - out");
  EXPECT_THAT(scratch.read("r.html"), HasSubstr("on emulated disks: read=20MB"));
  EXPECT_THAT(fails("spillway sort -T . --emulate-disk hdd --emulate-disk hdd in"),
              HasSubstr("one for each directory"));
}

TEST_F(OtherMachines, StatisticsSayWhatTheyDescribeButNoSecret) {
  const Json sort = stats("spillway sort -k 2 in -o in --report r.html ");
  EXPECT_EQ(sort["command"][1], "sort");
  EXPECT_EQ(sort["inputs"], Json::parse(R"([{"path": "in", "bytes": 4000000}])"));
  EXPECT_GE(sort["machine"]["cores"], 1);
  EXPECT_THAT(scratch.read("r.html"), testing::Not(HasSubstr("deflate")));
  const Json job = stats(
      "spillway job -q --input in --output parts --env A=hush -cmdenv B=hush --env=C=hush -D "
      "my.password=hush --report r.html ");
  EXPECT_THAT(job["command"].dump() + scratch.read("r.html"),
              AllOf(HasSubstr("A=..."), testing::Not(HasSubstr("hush"))));
}

TEST_F(OtherMachines, AProbeFindsNoMoreThanTheModelAllowsAndPlanReadsItsFile) {
  ok("mkdir t; spillway probe --time 1 --bytes 8M --emulate-disk read=40MB,write=20MB,seek=5ms "
     "--save m.json t");
  EXPECT_EQ(ok("ls -A t"), "");
  const Json disk = Json::parse(scratch.read("m.json"))["disks"][0];
  EXPECT_THAT(std::stod(disk["read"].get<std::string>()), AllOf(testing::Gt(20), testing::Le(40)));
  EXPECT_LE(std::stod(disk["write"].get<std::string>()), 20);
  const Json planned = plan("--machine m.json --bytes 100TB -S 1G --spill-codec none -T t in");
  EXPECT_GT(planned["seconds"], 100e12 / 20e6 + 100e12 / 40e6);
}

TEST_F(OtherMachines, ThePlanFollowsTheMemoryTheCoresAndTheDisks) {
  const auto on = [&](const std::string& machine, const std::string& options) {
    scratch.write("m.json", machine);
    return plan("--machine m.json --bytes 2TB --spill-codec none in " + options);
  };
  const Json slow =
      on(R"({"cores": 64, "memory": "512G", "disks": ["read=100G,write=100G", "cloud"]})",
         "-S 256G --emulate-disk cloud");
  EXPECT_EQ(slow["settings"]["memory_bytes"], 256ULL << 30);
  EXPECT_EQ(slow["settings"]["threads"], 64);
  EXPECT_EQ(slow["phases"]["output"]["limit"], "temp_disks");
  const double moved = 2 * slow["counters"]["FILE_BYTES_WRITTEN"].get<double>();
  EXPECT_NEAR(slow["seconds"], moved / (125 << 20), moved / (125 << 20) / 10);
  // As Notepad saves it, and in other letters.
  const Json few =
      on("\xef\xbb\xbf{\r\n\"Cores\": \"1\", // A comment.\r\n\"disks\": [{\"like\": \"nvme\", "
         "\"read\": \"99 GB/s\", \"write\": 99e9}]}",
         "-S 1G");
  EXPECT_EQ(few["phases"]["collect"]["limit"], "cores");
  EXPECT_THAT(ok("spillway plan -S 100T --parallel 200 in"),
              AllOf(HasSubstr("200 threads and 100 TiB"), HasSubstr("has only")));
  scratch.write("m.json",
                R"({"cores": 16, "nodes": 100, "network": "10Mbit/s", "disks": ["nvme"]})");
  const Json job = plan("--machine m.json --as job --reducers 800 --bytes 2TB in");
  EXPECT_EQ(job["phases"]["reduces"]["limit"], "network");
}

TEST_F(OtherMachines, ADirectoryLiesOnTheInnermostDiskThatHoldsIt) {
  scratch.write("m.json", R"({"disks": ["nvme", {"directory": "/far", "like": "sata"},
                                        {"directory": "/far/b", "like": "cloud"}]})");
  const std::string plan = "spillway plan --machine m.json --records 1000000000 --bytes 1TB -T ";
  EXPECT_THAT(ok(plan + "/far/b/tmp"), HasSubstr(" 3000 iops"));
  EXPECT_THAT(ok(plan + "/far/bb"), HasSubstr(" 90000 iops"));
  EXPECT_THAT(ok(plan + "/fra"),
              HasSubstr("No disk names '/fra', so it is taken to lie on disk 1"));
}

TEST_F(OtherMachines, AMistakeInTheFileIsNamed) {
  for (const auto& [text, words] : {std::pair(R"({"core": 4})", "did you mean 'cores'"),
                                    {R"({"memory": 256})", "add a unit"},
                                    {R"({"cores": 4, "cores": 8})", "given twice"},
                                    {"{\n\"cores\": 4,\n}", "line 3"},
                                    {R"({"disks": [{"read": "1G"}]})", "read and write"},
                                    {R"({"disks": ["latency=1ms"]})", "read and write"},
                                    {R"({"disks": ["read=1G,Read=2G"]})", "twice"},
                                    {R"({"network": "10G"})", "bits or bytes"},
                                    {R"({"version": 2})", "later Spillway"},
                                    {R"({"disks": [{"like": "hdd", "directory": "/none"}]})",
                                     "'.'; add one with that directory, or leave out -T"}}) {
    scratch.write("m.json", text);
    EXPECT_THAT(fails("spillway plan --machine m.json -T . in"), HasSubstr(words));
  }
}

TEST_F(OtherMachines, TuneSweepsDisksAndSizesAndMarksTheCheapestAdequatePoint) {
  const Json study =
      Json::parse(ok("spillway tune in --json --repeats 1 -D io.sort.mb=1 --spill-codec none "
                     "--sweep 'disk=none;read=20MB,write=20MB' --sweep size=2MB,4MB"));
  ASSERT_EQ(study["conditions"].size(), 4);
  const Json& last = study["points"][3];
  EXPECT_EQ(last["settings"], Json({{"disk", "read=20MB,write=20MB"}, {"size", "4MB"}}));
  EXPECT_GT(last["median_seconds"], 0.3);
  EXPECT_GT(last["spills"], study["points"][2]["spills"]);
  EXPECT_THAT(ok("head in >small; spillway tune small --repeats 1 --sweep threads=1,2 --sweep "
                 "memory=32,64"),
              AllOf(HasSubstr("2 threads"), HasSubstr("  * ")));
  EXPECT_THAT(fails("spillway tune in --sweep size=1GB"), HasSubstr("at least 1GB"));
}

}  // namespace
}  // namespace spillway::test
