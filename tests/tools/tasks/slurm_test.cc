// Jobs on real Slurm: a controller and three nodes with private disks, in namespaces of their own.
#include <unistd.h>

#include "tests/tools/tasks/fixture.h"

namespace spillway::test {
namespace {

class Slurm : public Commands {
 protected:
  // `on` runs a command on the controller. $COUNT counts the words of `in` in twelve maps.
  std::string prelude() const override {
    return "cluster() { " + shell_quote(cluster_.string()) +
           R"sh( "$1" "$PWD/../cluster" "${@:2}"; }
      on() { cluster run "$@"; }
      await() { for _ in {1..1200}; do eval "$1" && return; sleep 0.05; done; echo "never: $1" >&2; false; }
      unset HADOOP_LOG_DIR SLURM_JOB_ID; export MARKS=$PWD/marks
      COUNT="--input in --reducers 3 --maps 12 --reducer builtin:sum"
      REMOTE="--executor slurm -D mapred.local.dir=/run/scratch -D mapred.tasktracker.expiry.interval=5000"
    )sh";
  }
  void SetUp() override {
    SPILLWAY_NEEDS(geteuid() == 0 && exists(cluster_) && has_program("srun"),
                   "root, Slurm and the test cluster");
    is_started_ = true;
    ok("mkdir ../cluster marks; cluster start; spillway gen --kind words --records 200000 -o in\n"
       "spillway job $COUNT --output expected --mapper builtin:words");
  }
  void TearDown() override {
    if (is_started_) ok("cluster stop");
  }

  void expect_all_is_well(const std::string& living_nodes) const {
    EXPECT_EQ(ok("diff -r expected out; find ../cluster/scratch/" + living_nodes + " -mindepth 1"),
              "");
  }
  std::set<std::string> nodes_that(const std::string& outcome) const {
    std::set<std::string> nodes;
    const Json stats = Json::parse(scratch.read("stats.json"));
    for (const Json& attempt : stats["attempts"]) {
      if (attempt["outcome"] == outcome) nodes.insert(attempt["node"].get<std::string>());
    }
    return nodes;
  }

 private:
  const std::filesystem::path cluster_ = shared_path("slurm/test-cluster");
  bool is_started_ = false;
};

TEST_F(Slurm, AJobMakesItsOwnAllocationOrUsesTheOneThatItIsIn) {
  scratch.write("pair",
                "#!/bin/sh\nps -eo args >$MARKS/$(hostname); sleep 0.3; exec sed 's/$/\t1/'");
  const std::string job =
      "spillway job $COUNT $REMOTE --output out --file pair --mapper ./pair --stats stats.json";
  ok("on " + job);
  expect_all_is_well("n?");
  EXPECT_THAT(nodes_that("succeeded"), ElementsAre("n1", "n2", "n3"));
  // A process that is just starting or ending shows as [spillway-full], without arguments.
  EXPECT_EQ(ok("grep -h 'spillway-full ' marks/* | sed 's/.*spillway-full//' | sort -u"),
            " --agent\n --worker\n");
  ok("await '[[ -z $(on squeue -h) ]]'");

  scratch.write("salloc", "#!/bin/sh\necho \"$@\" >asked; PATH=${PATH#*:}; exec salloc \"$@\"");
  ok("rm -r out; chmod +x salloc; on env PATH=\"$PWD:$PATH\" " + job +
     " --nodes 1 -D 'spillway.slurm.options=--exclude=n1,n2 --time=5'");
  EXPECT_THAT(nodes_that("succeeded"), ElementsAre("n3"));
  EXPECT_THAT(scratch.read("asked"), HasSubstr("--exclusive"));
  ok("rm -r out; on salloc -w n1,n2 " + job);
  EXPECT_THAT(nodes_that("succeeded"), ElementsAre("n1", "n2"));
  ok("rm -r out stats.json; on sbatch -N3 -o batch.log --wrap \"" + job +
     "\"; await '[[ -e stats.json ]]'");
  expect_all_is_well("n?");
  EXPECT_THAT(fails("on spillway job $COUNT $REMOTE --output none --nodes 9 -D "
                    "spillway.slurm.options=--immediate=1"),
              HasSubstr("salloc"));
}

TEST_F(Slurm, AnAgentHasAllOfTheJobsProcessorsOnItsNodeAndNotThoseOfOneTask) {
  for (const std::string variables : {"", "SRUN_CPUS_PER_TASK=1", "SLURM_EXACT=1"}) {
    EXPECT_EQ(ok("rm -rf out; on salloc -w n1 --ntasks=2 --cpus-per-task=1 env " + variables +
                 " spillway job $REMOTE --input in --output out --mapper 'cat >/dev/null; echo "
                 "$SLURM_CPUS_ON_NODE'\n"
                 "sort -u out/part*"),
              "2\t\n")
        << variables;
  }
}

TEST_F(Slurm, MapOutputsAreServedFromAnyOfANodesDisks) {
  ok("on srun -N3 sh -c 'mkdir /run/scratch/tiny; mount -t tmpfs -o size=64k x /run/scratch/tiny'\n"
     "on spillway job $COUNT $REMOTE -D mapred.local.dir=/run/scratch/tiny,/run/scratch "
     "--output out --mapper builtin:words; diff -r expected out");
}

TEST_F(Slurm, ANodeThatDiesDuringTheMapsChangesNothing) {
  // Its first two maps succeed, and the next stand still until it dies.
  scratch.write("pair",
                "if [ $(hostname) = n2 ] && ! mkdir $MARKS/a && ! mkdir $MARKS/b; then touch "
                "$MARKS/stuck; sleep 100; fi\n"
                "sleep 0.5; sed 's/$/\t1/'");
  ok("on spillway job $COUNT $REMOTE --output out --mapper 'sh pair' --stats stats.json "
     "-D mapred.reduce.slowstart.completed.maps=1 & driver=$!\n"
     "await '[[ -e marks/stuck ]]'; cluster kill-node 2; wait $driver");
  expect_all_is_well("n[13]");
  EXPECT_THAT(nodes_that("killed"), ElementsAre("n2"));
}

TEST_F(Slurm, ANodeThatFallsSilentDuringTheShuffleChangesNothing) {
  // Each reduce stands still in its first merge, with room for only a few outputs.
  scratch.write("hold",
                "[ $mapred_task_is_map = true ] || { touch $MARKS/shuffling; until [ -e "
                "$MARKS/dead ]; do sleep 0.05; done; }; cat");
  ok("on spillway job $COUNT $REMOTE --output out --mapper 'sleep 0.3; sed \"s/$/\t1/\"' "
     "--combiner 'sh hold' --stats stats.json "
     "-D mapred.reduce.slowstart.completed.maps=1 -D mapreduce.reduce.memory.totalbytes=800000 & "
     "driver=$!\n"
     "await '[[ -e marks/shuffling ]]'; cluster kill-node 2 --silent; touch marks/dead; wait "
     "$driver");
  expect_all_is_well("n[13]");
  const Json counters = Json::parse(scratch.read("stats.json"))["counters"];
  EXPECT_GT(counters["TOTAL_LAUNCHED_MAPS"], 12);
  EXPECT_GT(counters["FAILED_SHUFFLE"], 0);
}

TEST_F(Slurm, TheDriversDeathFreesTheNodesAndTheirDisks) {
  ok("on sh -c \"spillway job $COUNT $REMOTE --output out --mapper 'touch $MARKS/up; sleep 100' &\n"
     "  until [ -e marks/up ]; do sleep 0.05; done; kill -9 \\$!\"\n"
     "await '[[ -z $(on squeue -h) && -z $(find ../cluster/scratch/n? -mindepth 1) && ! -e out "
     "]]'");
}

TEST_F(Slurm, SortsOnThreeNodesMatchOneMachine) {
  ok("python3 " SPILLWAY_SPREAD_DIFFERENTIAL " spillway --first 1000 --cases 20 --wrapper " +
     shell_quote(shared_path("slurm/test-cluster").string()) +
     "\" run $PWD/../cluster\" --executor '--executor slurm --nodes 3 -T /run/scratch'");
}

TEST_F(Slurm, ASortOutlivesANodeThatDiesWithItsMapsDoneAndItsRangeBegun) {
  scratch.write("hold",
                "#!/bin/sh\n[ $(hostname)$1 = n2-d ] && touch $MARKS/stuck && sleep 100\nexec gzip "
                "-1 \"$@\"");
  ok("chmod +x hold; spillway gen --kind csv --records 60000 -o table; SORT='spillway sort --csv "
     "--by date:date table'\n"
     "on $SORT $REMOTE --nodes 3 -D mapred.map.tasks=6 --compress-program ./hold --stats "
     "stats.json -o 'sorted/%d.csv.zst' & driver=$!\n"
     "await '[[ -e marks/stuck ]]'; cluster kill-node 2; wait $driver\n"
     "cmp <($SORT | tail -n +2) <(for f in sorted/*; do zstd -dc $f | tail -n +2; done)");
  EXPECT_EQ(ok("ls -A sorted; find ../cluster/scratch/n[13] -mindepth 1"),
            "0.csv.zst\n1.csv.zst\n2.csv.zst\n");
  const Json stats = Json::parse(scratch.read("stats.json"));
  EXPECT_EQ(stats["counters"]["MAP_INPUT_RECORDS"], 60000);
  // Each map that ran twice had run on that node.
  std::map<std::string, std::vector<std::string>> nodes_by_map;
  for (const Json& attempt : stats["attempts"]) {
    const auto id = attempt["id"].get<std::string>();
    if (id.find("_m_") != id.npos)
      nodes_by_map[id.substr(0, id.rfind('_'))].push_back(attempt["node"]);
  }
  for (const auto& [map, nodes] : nodes_by_map)
    EXPECT_EQ(nodes.size(), nodes[0] == "n2" ? 2 : 1) << map;
  EXPECT_THAT(nodes_that("killed"), testing::Contains("n2"));
}

TEST_F(Slurm, ASortsOutputMustBeWhereTheNodesSeeIt) {
  EXPECT_THAT(fails("on spillway sort $REMOTE --nodes 3 in -o /run/scratch/out"),
              HasSubstr("that all nodes share"));
  EXPECT_EQ(ok("find ../cluster/scratch/* -mindepth 1"), "");
}

TEST_F(Slurm, ANodeWithoutTheLocaleTakesNoPartInASort) {
  ok("on srun -w n2 mount -t tmpfs none /usr/lib/locale; spillway gen --kind names --records 9000 "
     "-o names");
  const std::string sort =
      "export LC_ALL=en_US.UTF-8; on spillway sort $REMOTE -D mapred.map.tasks=6 names -o sorted "
      "--stats stats.json ";
  const Outcome outcome = run(sort + "--nodes 3; spillway sort names | cmp - sorted");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("on n2: it lacks the locale 'en_US.UTF-8'"));
  EXPECT_THAT(nodes_that("succeeded"), Not(testing::Contains("n2")));
  EXPECT_THAT(fails(sort + "--nodes 1 -D spillway.slurm.options=-wn2"),
              HasSubstr("lacks the locale"));
}

}  // namespace
}  // namespace spillway::test
