// Hadoop's own jobs, with and without the collector of tools/hadoop.
#include "tests/tools/tasks/fixture.h"

namespace spillway::test {
namespace {

class Collector : public Commands {
 protected:
  void SetUp() override {
    SPILLWAY_NEEDS(has_hadoop() && run("[[ -f $JAR ]]").status == 0,
                   "Hadoop and the collector's jar");
  }

  // Alone in Hadoop's list, the collector fails any job that it declines.
  std::string prelude() const override {
    return R"sh(
      JAR=$(dirname "$(command -v spillway)")/../share/spillway/spillway-hadoop.jar
      export HADOOP_ORACLE_CLASSPATH=$JAR HADOOP_ORACLE_OPTS=-XX:TieredStopAtLevel=1
      OURS=mapreduce.job.map.output.collector.class=spillway.hadoop.Collector
      QUICK='-D mapreduce.client.completion.pollinterval=50'
      counters() { grep -E "\s($2)\s" $1; }
      both() {
        rm -rf theirs ours
        hadoop job $1 in theirs "${@:2}" $QUICK >theirs.counters
        hadoop job $1 in ours "${@:2}" $QUICK -D "$OURS" >ours.counters
        diff -r theirs ours
      }
      same() { diff <(counters theirs.counters "$1") <(counters ours.counters "$1"); }
    )sh";
  }
};

TEST_F(Collector, SortsAsHadoopDoesThroughSpillsMergesAndLongRecords) {
  ok(R"sh(spillway gen --kind random --bytes 12MB -o in
    { head -c 1500000 /dev/zero | tr '\0' x; printf '\n\né\n'; } >>in
    both sort --reducers 3 --split-size 8000000 -D io.sort.mb=1 -D io.sort.factor=3
    same 'MAP_OUTPUT_(RECORDS|MATERIALIZED_BYTES)|REDUCE_(INPUT|OUTPUT)_RECORDS|REDUCE_SHUFFLE_BYTES'
    # Hadoop's own count is 5 more here. Each length takes the place of a line feed, but the long one 4.
    (($(counters ours.counters MAP_OUTPUT_BYTES | cut -f3) == $(stat -c %s in) + 3))
    written() { counters $1.counters FILE_BYTES_WRITTEN | cut -f3; }
    (($(written ours) > $(written theirs) / 2)))sh");
}

TEST_F(Collector, RunsTheCombinerAndCountsAsHadoopDoes) {
  ok(R"sh(spillway gen --kind words --bytes 3MB -o in
    both wordcount --reducers 3
    same 'MAP_OUTPUT_[A-Z_]*|COMBINE_[A-Z_]*|SPILLED_RECORDS'
    hadoop job wordcount in spilled --reducers 3 $QUICK -D "$OURS" -D io.sort.mb=1 >ours.counters
    diff -r theirs spilled
    count() { counters ours.counters $1 | cut -f3; }
    (($(count COMBINE_INPUT_RECORDS) > $(count MAP_OUTPUT_RECORDS)))
    (($(count MAP_OUTPUT_RECORDS) + $(count COMBINE_OUTPUT_RECORDS) ==
      $(count COMBINE_INPUT_RECORDS) + $(count REDUCE_INPUT_RECORDS))))sh");
}

TEST_F(Collector, WritesTheCodecsThatHadoopReads) {
  ok(R"sh(spillway gen --kind urls --bytes 3MB -o in
    for codec in deflate gzip bzip2 snappy lz4; do
      hadoop job sort in $codec $QUICK -D "$OURS" -D io.sort.mb=1 --codec $codec \
        -D mapreduce.map.output.compress=true >counters
      sort in | cmp - $codec/part-r-00000
      (($(counters counters MAP_OUTPUT_MATERIALIZED_BYTES | cut -f3) < 2000000))
    done)sh");
}

TEST_F(Collector, DeclinesAJavaComparatorSoThatHadoopMovesOn) {
  ok(R"sh(printf 'a\t10\nb\t1\na\t9\n' >in
    OURS+=',org.apache.hadoop.mapred.MapTask$MapOutputBuffer'
    HADOOP_ORACLE_LOG=warn both secondarysort 2>log
    grep -q 'Spillway declines this job: it sorts with .*KeyFieldBasedComparator' log)sh");
}

// KeyTypes.java runs one job for each standard type of key, one with several mapper threads, and
// one whose combiner throws.
TEST_F(Collector, OrdersEveryStandardKeyAsHadoopDoes) {
  const std::string output = ok(
      "CP=$JAR:$(printf '%s:' \"$HADOOP_JARS\"/{hadoop-client-,slf4j-api-,jcl-over-slf4j-}*.jar)\n"
      "java -XX:TieredStopAtLevel=1 -cp \"$CP\" " +
      shell_quote(source_path("tests/tools/tasks/KeyTypes.java").string()) + " \"$PWD\"");
  EXPECT_EQ(output,
            "10 types are in Hadoop's order\nseveral threads may collect\n"
            "a combiner's exception fails the job\n");
}

}  // namespace
}  // namespace spillway::test
