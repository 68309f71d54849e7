// Against Hadoop's own jobs: each side reduces the other's map outputs, and the counters agree.
#include <sstream>

#include "tests/tools/tasks/fixture.h"

namespace spillway::test {
namespace {

class AgainstHadoop : public Commands {
 protected:
  void SetUp() override { SPILLWAY_NEEDS(has_hadoop(), "Hadoop's oracle"); }

  struct Job {
    std::string hadoop;
    std::string map;
    std::string reduce;
    std::string types;  // As the oracle takes them.
  };

  // Both sides map `in` in two splits, for three reducers.
  void compare(const Job& job, const std::vector<std::string>& counters) const {
    ok("S=$(( $(stat -c %s in) / 2 + 1 )); mkdir ours\n"
       "hadoop job " +
       job.hadoop +
       " in result --reducers 3 --split-size $S --keep-map-output theirs >counters\n"
       "for n in 0 1; do spillway map --input in --range $((n * S)):$S --output "
       "ours/attempt_1_0001_m_00000${n}_0 "
       "--reducers 3 --stats map-$n.json " +
       job.map +
       "; done\n"
       "for p in 0 1 2; do for side in theirs ours; do\n"
       "  spillway reduce --partition $p --output out $side/* --stats reduce-$p.json " +
       job.reduce +
       "\n"
       "  cmp out result/part-r-0000$p\n"
       "done; done\n"
       "serve ours\n"
       "hadoop shuffle-fetch ${ADDRESS#http://} attempt_1_0001_m_00000{0,1}_0 --partition 1 "
       "--secret $(printf 'open sesame' | od -An -tx1 | tr -d ' ') " +
       job.types +
       " | sort >fetched\n"
       "[[ -s fetched ]]; hadoop merge theirs/*.out --partition 1 " +
       job.types + " | sort | cmp - fetched");

    std::map<std::string, std::int64_t> ours;
    for (const char* const name : {"map-0", "map-1", "reduce-0", "reduce-1", "reduce-2"}) {
      const Json task = Json::parse(scratch.read(name + std::string(".json")));
      for (const auto& [group, members] : task["counter_groups"].items()) {
        for (const auto& [counter, value] : members.items()) {
          ours[std::string(group).append("\t").append(counter)] += value.get<std::int64_t>();
        }
      }
    }
    const std::string theirs = scratch.read("counters");
    for (const std::string& counter : counters) {
      const std::string name = "org.apache.hadoop.mapreduce.TaskCounter\t" + counter;
      EXPECT_THAT(theirs, HasSubstr(name + "\t" + std::to_string(ours.at(name)) + "\n"));
    }
  }

  const std::vector<std::string> record_counters = {
      "MAP_INPUT_RECORDS",     "MAP_OUTPUT_RECORDS",     "MAP_OUTPUT_BYTES",
      "COMBINE_INPUT_RECORDS", "COMBINE_OUTPUT_RECORDS", "REDUCE_INPUT_GROUPS",
      "REDUCE_INPUT_RECORDS",  "REDUCE_OUTPUT_RECORDS",  "SPILLED_RECORDS",
      "SHUFFLED_MAPS",         "MERGED_MAP_OUTPUTS"};
};

TEST_F(AgainstHadoop, Sort) {
  ok("for kind in urls names; do spillway gen --kind $kind --records 20000; done >in");
  std::vector<std::string> counters = record_counters;
  counters.insert(counters.end(), {"MAP_OUTPUT_MATERIALIZED_BYTES", "REDUCE_SHUFFLE_BYTES"});
  compare({"sort", "--mapper builtin:lines", "--value-type null", "--value null"}, counters);
  ok("cat theirs/*.out | md5sum >a; cat ours/*_0 | md5sum | cmp - a || cat $(ls -r ours/*_0) | "
     "md5sum | cmp - a");
}

TEST_F(AgainstHadoop, WordCountWithCompressedMapOutputs) {
  ok("spillway gen --kind words --records 400000 | paste -d ' \\t\\f\\v' - - - - - >in");
  compare({"wordcount --codec snappy",
           "--mapper builtin:words --combiner builtin:sum -D mapred.compress.map.output=true "
           "-D mapred.map.output.compression.codec=snappy",
           "--reducer builtin:sum", "--value int --codec snappy"},
          record_counters);
}

TEST_F(AgainstHadoop, SecondarySort) {
  ok("paste <(spillway gen --kind words --records 30000) <(spillway gen --kind integers --records "
     "30000) >in");
  const std::string order =
      " --comparator keyfield -D 'mapred.text.key.comparator.options=-k1,1 -k2,2n'";
  compare({"secondarysort",
           "--mapper builtin:lines --partitioner keyfield -D "
           "mapred.text.key.partitioner.options=-k1,1" +
               order,
           "--key-type text --plugin $PLUGIN --reducer plugin:join --group-comparator keyfield "
           "-D spillway.group.keycomparator.options=-k1,1" +
               order,
           "--value null"},
          record_counters);
}

TEST_F(AgainstHadoop, PartitionersPlaceEveryKeyAlike) {
  ok(R"sh(
    { spillway gen --kind names --records 300 | tr ' ' .; spillway gen --kind urls --records 300
      printf '\xff.a\n\xe2\x82.\xac\n\xed\xa0\x80.\n\xf0\x9f\x98\x80.\xc0\xaf\n\xf4\x90.x\n.\n'; } | sort -u >in
    sed -n 100~100p in | head -6 | sed 's/$/\t(null)/' >points.txt
    spillway convert points.txt points --to-format sequencefile --value-type null
    while read -r options; do
      hadoop partition --partitions 7 -D map.output.key.field.separator=. $options <in | sort >theirs
      spillway map --input in --output m --reducers 7 -D map.output.key.field.separator=. $options
      for p in {0..6}; do spillway cat m --partition $p | sed "s/\$/$p/"; done | sort | cmp - theirs
    done <<END
--partitioner keyfield
--partitioner keyfield -D mapred.text.key.partitioner.options=-k2.2,3.4
--partitioner keyfield -D num.key.fields.for.partition=2
--partitioner totalorder -D mapreduce.totalorderpartitioner.path=points
--partitioner totalorder -D mapreduce.totalorderpartitioner.path=points \
  -D mapred.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator \
  -D mapred.text.key.comparator.options=-k1,1r
END)sh");
  EXPECT_THAT(fails("spillway map --input in --output m --reducers 3 --partitioner totalorder "
                    "-D total.order.partitioner.path=points"),
              HasSubstr("one fewer than the 3 reducers"));
}

}  // namespace
}  // namespace spillway::test
