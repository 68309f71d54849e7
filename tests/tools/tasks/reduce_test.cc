#include "tests/tools/tasks/fixture.h"

namespace spillway::test {
namespace {

std::vector<Json> merges_by(const Json& stats, const std::string& trigger) {
  std::vector<Json> found;
  for (const Json& merge : stats["merges"]) {
    if (merge["trigger"] == trigger) found.push_back(merge);
  }
  return found;
}

class Reduce : public Commands {
 protected:
  // 24 outputs of 2,000 lines, each 204 KB as a file and 240 KB in memory.
  void SetUp() override {
    ok("mkdir maps; spillway gen --kind random --records 48000 -o in; sort in >sorted\n"
       "for n in {0..23}; do spillway map --input in --range $((n * 200000)):200000 --output "
       "maps/$n "
       "--mapper builtin:lines; done");
  }
  Json reduce(const std::string& options) const {
    Json result =
        stats("spillway reduce --partition 0 --output out --value-type null maps/* " + options);
    ok("cmp out sorted");
    EXPECT_LE(result["shuffle"]["peak_memory_bytes"], result["shuffle"]["memory_limit_bytes"]);
    return result;
  }
  const std::string one_copier = " -D mapred.reduce.parallel.copies=1 ";
  const std::string all_to_disk = " -D mapreduce.reduce.shuffle.memory.limit.percent=0 ";
};

TEST_F(Reduce, ByDefaultAllIsFetchedIntoMemoryAndMergedToDiskOnce) {
  const Json result = reduce("");
  EXPECT_EQ(result["shuffle"]["memory_limit_bytes"], (1LL << 30) * 7 / 10);
  EXPECT_EQ(result["shuffle"]["outputs_to_memory"], 24);
  EXPECT_EQ(result["shuffle"]["copiers"], 5);
  EXPECT_EQ(merges_by(result, "evict").at(0)["inputs"], 24);
  EXPECT_EQ(result["counters"]["SPILLED_RECORDS"], 48000);
  EXPECT_EQ(result["counters"]["SHUFFLED_MAPS"], 24);
  EXPECT_EQ(result["counters"]["BYTES_WRITTEN"], 4800000);
  EXPECT_GT(result["counters"]["FILE_BYTES_WRITTEN"], 2 * 4700000);
}

TEST_F(Reduce, TheInputBufferPercentKeepsOutputsInMemory) {
  EXPECT_EQ(reduce("-D mapred.job.reduce.input.buffer.percent=1")["peak_temp_bytes"], 0);
  const Json some = reduce("-S 100M -D mapred.job.reduce.input.buffer.percent=0.02");
  EXPECT_LE(some["shuffle"]["kept_memory_bytes"], 0.02 * 0.7 * (100 << 20));
  EXPECT_EQ(some["merges"].back()["memory_inputs"], 6);
}

TEST_F(Reduce, TheMergePercentAndTheThresholdStartMergesInMemory) {
  const std::string memory =
      "-D mapreduce.reduce.memory.totalbytes=8000000 -D "
      "mapred.job.shuffle.input.buffer.percent=0.5" +
      one_copier;
  EXPECT_EQ(reduce(memory)["shuffle"]["memory_limit_bytes"], 4000000);
  EXPECT_EQ(merges_by(reduce(memory), "memory").at(0)["inputs"], 11);
  EXPECT_EQ(merges_by(reduce(memory + "-D mapred.job.shuffle.merge.percent=0.2"), "memory").size(),
            6);
  EXPECT_EQ(merges_by(reduce("-D mapred.inmem.merge.threshold=5"), "threshold").size(), 4);
  EXPECT_EQ(reduce("-D mapred.inmem.merge.threshold=0")["merges"].size(), 2);
}

TEST_F(Reduce, AnOutputOverItsShareGoesStraightToDisk) {
  const std::string memory = "-D mapred.job.shuffle.input.buffer.percent=1" + one_copier +
                             "-D mapreduce.reduce.memory.totalbytes=";
  EXPECT_EQ(reduce(memory + "800000")["shuffle"]["outputs_to_disk"], 24);
  EXPECT_EQ(reduce(memory + "840000")["shuffle"]["outputs_to_disk"], 0);
  EXPECT_EQ(
      reduce(memory +
             "800000 -D mapreduce.reduce.shuffle.memory.limit.percent=0.3")["shuffle"]
                                                                           ["outputs_to_disk"],
      0);
}

TEST_F(Reduce, DiskMergesKeepToTheFactorAndFewDescriptors) {
  const Json result = stats(
      "limit_descriptors 24; spillway reduce --partition 0 --output out --value-type null "
      "maps/* -D io.sort.factor=3" +
      all_to_disk);
  ok("cmp out sorted");
  EXPECT_THAT(merges_by(result, "disk"), Not(IsEmpty()));
  for (const Json& merge : result["merges"]) EXPECT_LE(merge["disk_inputs"], 3);
}

TEST_F(Reduce, APassThatIsNeededAnywayTakesTheMemoryAlong) {
  const Json result = reduce("-D io.sort.factor=3 -D mapred.inmem.merge.threshold=5");
  EXPECT_THAT(merges_by(result, "evict"), IsEmpty());
  EXPECT_EQ(merges_by(result, "pass").at(0)["memory_inputs"], 4);
  EXPECT_EQ(merges_by(result, "pass").at(0)["disk_inputs"], 2);
}

TEST_F(Reduce, OutputIsCompressedAsTheJobSays) {
  const std::string reduce = "spillway reduce --partition 0 --value-type null maps/* --output ";
  const std::string compress =
      " -D mapred.output.compress=true -D mapred.output.compression.codec=";
  ok(reduce + "a.gz; gzip -dc a.gz | cmp - sorted\n" + reduce + "b" + compress +
     "org.apache.hadoop.io.compress.BZip2Codec; bzip2 -dc <b | cmp - sorted\n" + reduce +
     "c.gz -D mapred.output.compress=false; cmp c.gz sorted");
  const auto sequence = [&](const std::string& options) {
    return ok(reduce + "seq --output-format sequencefile" + compress + "zstd " + options +
              "; spillway cat seq | cut -f1 | cmp - sorted; spillway inspect seq");
  };
  EXPECT_THAT(sequence(""), AllOf(HasSubstr("record"), HasSubstr("zstd")));
  EXPECT_THAT(sequence("-D mapred.output.compression.type=none"), Not(HasSubstr("zstd")));
  EXPECT_THAT(sequence("-D mapred.output.compression.type=BLOCK"), HasSubstr("block"));
  const std::size_t size = scratch.read("seq").size();
  sequence("-D mapred.output.compression.type=BLOCK -D io.seqfile.compress.blocksize=500");
  EXPECT_GT(scratch.read("seq").size(), size + 200000);
}

TEST_F(Reduce, AnOutputThatCannotBeUsedIsNamedAndTheOldResultStays) {
  const std::string reduce = "echo old >out; spillway reduce --output out maps/* ";
  const std::string usual = reduce + "--partition 0 --value-type null ";
  EXPECT_THAT(fails(reduce + "--partition 0"),
              HasSubstr("not of type text; name the map's type with --value-type"));
  EXPECT_THAT(fails(reduce + "--partition 1"), HasSubstr("partitions are 0 to 0"));
  EXPECT_THAT(fails(usual + "--comparator reverse"), HasSubstr("not in this task's order"));
  EXPECT_THAT(fails(usual + "gone"), HasSubstr("cannot get the map output 'gone'"));
  ok("printf '~' | dd of=maps/7 bs=1 seek=100003 conv=notrunc status=none");
  for (const std::string& place : {std::string(), all_to_disk}) {
    EXPECT_THAT(fails(usual + place), AllOf(HasSubstr("'maps/7'"), HasSubstr("damaged")));
  }
  EXPECT_EQ(scratch.read("out"), "old\n");
}

TEST_F(Reduce, UrlsGiveWhatFilesDo) {
  const Json result = stats(R"sh(
    mv maps/0 maps/0.out; mv maps/0.index maps/0.out.index
    mkdir maps/one; mv maps/1 maps/one/file.out; mv maps/1.index maps/one/file.out.index
    serve maps -D mapreduce.shuffle.max.connections=1
    spillway reduce --partition 0 --output out --value-type null --secret-file secret \
      "$ADDRESS/mapOutput?job=job_1_0001&reduce=0&map=0,one" $ADDRESS/{2..22} maps/23 \
      -D mapreduce.reduce.memory.totalbytes=2000000)sh");
  ok("cmp out sorted");
  EXPECT_EQ(result["counters"]["FAILED_SHUFFLE"], 0);
  EXPECT_THAT(fails("serve maps; echo other >wrong\n"
                    "spillway reduce --partition 0 --output out --secret-file wrong $ADDRESS/5"),
              AllOf(HasSubstr("map=5"), HasSubstr("401")));
  EXPECT_THAT(ok("serve maps; ! spillway serve maps --secret-file secret -D "
                 "mapreduce.shuffle.port=${ADDRESS##*:} 2>taken\n"
                 "grep -q 'in use' taken; echo $ADDRESS; kill $SERVER; wait $SERVER"),
              HasSubstr("http://127.0.0.1:"));
}

using Reducers = Commands;

TEST_F(Reducers, BuiltInOnesWorkOnEveryNumericType) {
  scratch.write("in", "a\t300\nb\t-1\na\t-5\na\t7\n");
  const auto reduced = [&](const std::string& reducer, const std::string& type) {
    return ok("spillway map --input in --output m --value-type " + type +
              "; spillway reduce --partition 0 --output - m --value-type " + type +
              " --reducer builtin:" + reducer);
  };
  for (const char* const type : {"int", "long", "vint", "vlong", "text"}) {
    EXPECT_EQ(reduced("sum", type) + reduced("min", type) + reduced("max", type),
              "a\t302\nb\t-1\na\t-5\nb\t-1\na\t300\nb\t-1\n")
        << type;
  }
  for (const char* const type : {"float", "double"})
    EXPECT_EQ(reduced("sum", type), "a\t302.0\nb\t-1.0\n");
  EXPECT_EQ(reduced("count", "text") + reduced("first", "text"), "a\t3\nb\t1\na\t300\nb\t-1\n");
  EXPECT_EQ(ok("spillway map --input in --output m; spillway reduce --partition 0 --output - m "
               "--reducer builtin:count --key-type text --value-type text -D "
               "mapred.output.key.class=bytes -D "
               "mapred.output.value.class=double"),
            "61\t3.0\n62\t1.0\n");
  scratch.write("in",
                "LongValueSum:a\t1\nLongValueSum:a\t2\nDoubleValueSum:b\t1\nStringValueMax:"
                "c\tx\nStringValueMax:c\ty\n");
  EXPECT_EQ(reduced("aggregate", "text"), "b\t1.0\na\t3\nc\ty\n");
  EXPECT_THAT(fails("printf 'a\\t2147483647\\na\\t1\\n' | spillway map --input - --output m "
                    "--combiner builtin:sum"),
              HasSubstr("--value-type long"));
}

TEST_F(Reducers, TextIsNeverTakenForNumbersOfTheSameSize) {
  EXPECT_THAT(fails("printf 'a\\t100\\na\\t300\\n' | spillway map --input - --output m\n"
                    "spillway reduce --partition 0 --output - --reducer builtin:sum m"),
              HasSubstr("look like text"));
  const std::string sum =
      " | spillway map --input - --output m; spillway reduce --partition 0 --output - m "
      "--value-type text --reducer ";
  EXPECT_THAT(fails("printf 'a\\t9223372036854775809\\n'" + sum + "builtin:sum"),
              HasSubstr("64 bits"));
  EXPECT_THAT(fails("printf 'LongValueSum:a\\t1.5\\n'" + sum + "aggregate"),
              HasSubstr("whole numbers"));
}

TEST_F(Reducers, LongRecordsTakeMemoryOneCopierAtATimeAndNarrowTheMerges) {
  const Json result = stats(
      "for n in 1 2 3; do printf '%s\\t%02000000d\\n' $n 0; done | spillway map --input - --output "
      "m\n"
      "spillway reduce --partition 0 --output out -S 32M --reducer builtin:count m m m m m m m m");
  EXPECT_EQ(scratch.read("out"), "1\t8\n2\t8\n3\t8\n");
  EXPECT_EQ(result["merges"].back()["inputs"], 2);
  EXPECT_TRUE(kIsSanitized || result["peak_rss_bytes"] <= 32 << 20) << result["peak_rss_bytes"];
}

TEST_F(Reducers, TheCombinerRunsInMergesFromMemory) {
  const std::string reduce =
      "echo a b a | spillway map --input - --output m --mapper builtin:words\n"
      "spillway reduce --partition 0 --output out --combiner builtin:sum m m m m";
  const Json result = stats(reduce + " -D mapred.inmem.merge.threshold=2");
  EXPECT_EQ(result["counters"]["COMBINE_INPUT_RECORDS"], 12);
  EXPECT_EQ(scratch.read("out"), "a\t4\na\t4\nb\t2\nb\t2\n");
}

TEST_F(Reducers, APlugInSortsItsOwnKeysAndGroupsThem) {
  scratch.write("in", "b\t10\na\t5\nnonsense\nb\t-2\na\t40\nb\t9\n");
  const Json result = stats(
      "spillway map --input in --output m --plugin $PLUGIN --mapper plugin:parse "
      "--partitioner plugin:name --reducers 2");
  EXPECT_EQ(result["counters"]["Readings.SKIPPED"], 1);
  EXPECT_EQ(ok("for p in 0 1; do spillway reduce --partition $p --output - m m --plugin $PLUGIN "
               "--reducer plugin:join --group-comparator plugin:name; done | sort"),
            "a\t5,5,40,40\nb\t-2,-2,9,9,10,10\n");
}

TEST_F(Reducers, MemoryHoldsWithThousandsOfOutputsAndWithOneHugeKey) {
  if (kIsSanitized) GTEST_SKIP() << "a sanitizer's own memory hides the task's";
  const Json many = stats(
      "spillway gen --kind random --records 1000 | spillway map --input - --output m\n"
      "spillway reduce --partition 0 --output /dev/null -S 64M $(yes m | head -2000)");
  EXPECT_EQ(many["counters"]["REDUCE_OUTPUT_RECORDS"], 2000000);
  EXPECT_LE(many["peak_rss_bytes"], 64 << 20);

  const Json map = stats(
      "spillway gen --kind random --records 1000000 | sed 's/^/key\\t/' |"
      "spillway map --input - --output m -S 48M");
  EXPECT_LE(map["peak_rss_bytes"], 48 << 20);
  const Json huge =
      stats("spillway reduce --partition 0 --output out -S 48M --reducer 'wc -l' m m");
  EXPECT_EQ(scratch.read("out"), "2000000\t\n");
  EXPECT_LE(huge["peak_rss_bytes"], 48 << 20);
}

TEST_F(Reducers, MemoryHoldsWithAMillionPartitions) {
  if (kIsSanitized) GTEST_SKIP() << "a sanitizer's own memory hides the task's";
  const Json map =
      stats("(echo a; seq 500000) | spillway map --input - --output m --reducers 1000000 -S 32M");
  EXPECT_LE(map["peak_rss_bytes"], 32 << 20);
  // Hadoop's hash of the text "a" is 31 + 97.
  const Json reduce = stats("spillway reduce --partition 128 --output out -S 32M m m m");
  EXPECT_THAT(scratch.read("out"), HasSubstr("a\t\na\t\na\t\n"));
  EXPECT_LE(reduce["peak_rss_bytes"], 32 << 20);
}

}  // namespace
}  // namespace spillway::test
