#include "tests/tools/tasks/fixture.h"

namespace spillway::test {
namespace {

class Map : public Commands {
 protected:
  // 60,000 lines of 100 bytes, as whole-line keys, in a buffer of 1 MiB.
  Json map_lines(const std::string& options) const {
    Json result = stats(
        "[[ -e in ]] || spillway gen --kind random --records 60000 -o in\n"
        "spillway map --input in --output m --mapper builtin:lines -D io.sort.mb=1 " +
        options);
    ok("spillway cat m --value-type null | cut -f1 | cmp - <(sort in)");
    return result;
  }
  Json count_words(const std::string& options) const {
    Json result = stats(
        "[[ -e in ]] || spillway gen --kind words --records 300000 -o in\n"
        "spillway map --input in --output m --mapper builtin:words " +
        options);
    ok("spillway reduce --partition 0 --output - --reducer builtin:sum m |"
       "cmp - <(sort in | uniq -c | awk '{print $2 \"\\t\" $1}')");
    return result;
  }
  // What a map task with no reducers makes of `input`.
  std::string mapped(const std::string& input, const std::string& options) const {
    scratch.write("in", input);
    return ok("spillway map --input in --output - --reducers 0 " + options);
  }
};

TEST_F(Map, WithoutAMapperLinesAreCutAtTheirFirstTabAndEqualKeysKeepTheirOrder) {
  scratch.write("in",
                "\xef\xbb\xbf"
                "b\t2\tx\r\na\rb\t1\n\n\tv\nc");
  EXPECT_EQ(ok("spillway map --input in --output m; spillway cat m"),
            "\t\n\tv\na\t\nb\t2\tx\nb\t1\nc\t\n");
}

TEST_F(Map, TheBufferItsPercentsAndTheFactorShapeSpillsAndMerges) {
  const Json usual = map_lines("");
  EXPECT_EQ(usual["spills"][0]["records"], (1 << 20) * 8 / 10 / (99 + 4 + 16));
  EXPECT_EQ(usual["merges"].size(), 1);
  EXPECT_EQ(map_lines("-D io.sort.spill.percent=0.4")["spills"][0]["records"],
            (1 << 20) * 4 / 10 / 119);
  EXPECT_THAT(map_lines("-D io.sort.mb=20")["spills"], IsEmpty());

  const Json fixed = map_lines("-D io.sort.record.percent=0.05");
  EXPECT_EQ(fixed["spills"][0]["trigger"], "metadata");

  const Json narrow = map_lines("-D io.sort.factor=3");
  EXPECT_GT(narrow["merges"].size(), 2);
  for (const Json& merge : narrow["merges"]) EXPECT_LE(merge["inputs"], 3);
  EXPECT_GT(narrow["counters"]["SPILLED_RECORDS"], usual["counters"]["SPILLED_RECORDS"]);
  EXPECT_EQ(narrow["settings"]["io.sort.factor"], 3);
}

TEST_F(Map, MemoryThreadsAndDirectoriesAreTheTasksOwn) {
  ok("mkdir a b");
  const Json settings = map_lines(
      "-D mapred.local.dir=a,file://$PWD/b -D spillway.task.threads=3 "
      "-D 'mapred.child.java.opts=-server -Xmx64m' -S 50M")["settings"];
  EXPECT_EQ(settings["memory_bytes"], 64 << 20);
  EXPECT_EQ(settings["threads"], 3);
  EXPECT_EQ(
      map_lines(
          "-D mapreduce.map.java.opts=-Xmx1g -D mapred.child.java.opts=-Xmx64m")["settings"]
                                                                                ["memory_bytes"],
      1 << 30);
  EXPECT_LT(stats("spillway map --input in --output m -S 50M")["settings"]["io.sort.mb"], 50);
  EXPECT_THAT(fails("spillway map --input in --output n -S 50M -D io.sort.mb=100"),
              HasSubstr("does not fit"));
  EXPECT_THAT(fails("spillway map --input in --output n -D io.sort.mb=1 -T gone"),
              HasSubstr("'gone'"));
  EXPECT_THAT(scratch.list(), ElementsAre("a", "b", "in", "m", "m.index", "stats.json"));
}

TEST_F(Map, TheLatestLayerSetsTheMemoryAndLocalDirectoriesAreMade) {
  scratch.write("site.xml",
                "<configuration><property name='mapred.child.java.opts' value='-Xmx1g'/>"
                "<property name='mapred.local.dir' value='new/local'/></configuration>");
  EXPECT_EQ(map_lines("--conf site.xml -S 40M")["settings"]["memory_bytes"], 40 << 20);
  EXPECT_THAT(scratch.list("new"), ElementsAre("local"));
}

TEST_F(Map, TheEnginesOwnSettingsApply) {
  const auto stored = [&](const std::string& options) -> int {
    return map_lines(options)["spills"][0]["stored_bytes"];
  };
  EXPECT_GT(stored("-D spillway.spill.block.kb=4"), stored(""));
  const std::string lz4 =
      "-D mapred.compress.map.output=true -D mapred.map.output.compression.codec=lz4";
  const Json settings =
      map_lines("--io sync -D spillway.io.depth=5 -D spillway.spill.direct=true")["settings"];
  EXPECT_EQ(settings["spillway.io"], "sync");
  EXPECT_EQ(settings["spillway.io.depth"], 5);
  EXPECT_EQ(settings["spillway.spill.direct"], true);
  ok("rm in");
  const auto size = [&](const std::string& options) {
    return count_words(lz4 + options)["counters"]["MAP_OUTPUT_MATERIALIZED_BYTES"];
  };
  EXPECT_LT(size(" -D spillway.spill.codec.level=9"), size(""));
}

TEST_F(Map, TheCombinerRunsInEverySpillAndFromMinspillsOnInTheMerge) {
  const std::string options =
      "--combiner builtin:sum -D io.sort.mb=1 -D min.num.spills.for.combine=";
  const Json apart = count_words(options + "1000");
  const Json again = count_words(options + "3");
  ASSERT_GE(apart["spills"].size(), 3);
  EXPECT_EQ(apart["counters"]["COMBINE_INPUT_RECORDS"], 300000);
  EXPECT_GT(again["counters"]["COMBINE_INPUT_RECORDS"], 300000);
  EXPECT_LT(again["counters"]["MAP_OUTPUT_MATERIALIZED_BYTES"],
            apart["counters"]["MAP_OUTPUT_MATERIALIZED_BYTES"]);
  EXPECT_EQ(ok("spillway cat --value-type int m | wc -l"), ok("sort -u in | wc -l"));
}

TEST_F(Map, TheRepeatTableSparesTheBufferAndChangesNoResult) {
  const std::string options =
      "--combiner builtin:sum -D io.sort.mb=4 -D min.num.spills.for.combine=1 ";
  const Json without = count_words(options);
  const std::string output = scratch.read("m");
  const Json with = count_words(options + "-D spillway.map.repeats.mb=1");
  EXPECT_TRUE(scratch.read("m") == output);
  EXPECT_LT(with["spills"].size(), without["spills"].size());
  EXPECT_EQ(count_words("--combiner builtin:sum")["counters"]["COMBINE_INPUT_RECORDS"], 300000);
}

TEST_F(Map, ACommandCombinesEachPartitionOfEachSpill) {
  scratch.write("sum.awk",
                "$1 != key && NR > 1 {print key \"\\t\" n; n = 0} {key = $1 \"\"; n += $2} "
                "END {print key \"\\t\" n}");
  EXPECT_LT(
      count_words("--combiner 'awk -f sum.awk' -D io.sort.mb=2")["counters"]["SPILLED_RECORDS"],
      300000);
  ok("for c in builtin:sum 'awk -f sum.awk'; do spillway map --input in --output - --reducers 0 "
     "--mapper builtin:words | spillway map --input - --output m --value-type int --reducers 5 "
     "-D io.sort.mb=2 --combiner \"$c\"; md5sum m; done | uniq | wc -l | grep -x 1");
  EXPECT_THAT(fails("spillway map --input in --output n --combiner 'sort -r'"),
              HasSubstr("keep its keys"));
  EXPECT_THAT(fails("spillway map --input in --output n --combiner builtin:count"),
              HasSubstr("emit the types"));
}

TEST_F(Map, EveryCodecCompressesTheOutputAndTheReduceFindsOutWhich) {
  const Json plain = count_words("");
  for (const char* const codec : {"deflate", "gzip", "bzip2", "snappy", "lz4", "zstd"}) {
    const Json small = count_words(std::string("-D mapred.compress.map.output=true "
                                               "-D mapred.map.output.compression.codec=") +
                                   codec);
    EXPECT_LT(small["counters"]["MAP_OUTPUT_MATERIALIZED_BYTES"].get<int>() * 2,
              plain["counters"]["MAP_OUTPUT_MATERIALIZED_BYTES"].get<int>())
        << codec;
  }
}

TEST_F(Map, AnyCutIntoRangesGivesEveryRecordOnceWithItsOffset) {
  ok(R"sh(
    spillway gen --kind urls --records 3000 | sed '1~3s/$/\r/' >text
    spillway convert text seq --to-format sequencefile; bzip2 -1k text; gzip -k text
    spillway gen --kind gensort --records 2000 -o fixed
    map() { spillway map --output - --reducers 0 --input "$@"; }
    cut_up() { for ((at = 0; at < $(stat -c %s "$1"); at += 30011)); do map "$@" --range $at:30011; done; }
    for input in text 'text --input-format text' seq text.bz2 text.gz \
        'fixed --input-format fixed -D fixedlengthinputformat.record.length=100'; do
      map $input >whole; [[ $(wc -l <whole) -ge 2000 ]]; cut_up $input | cmp - whole
    done)sh");
}

TEST_F(Map, InputFormatsFollowTheirSettings) {
  EXPECT_EQ(mapped("ab\r\nc\n", "--input-format org.apache.hadoop.mapred.TextInputFormat"),
            "0\tab\n4\tc\n");
  EXPECT_EQ(
      mapped("a,b,c\n",
             "-D key.value.separator.in.input.line=, -D mapred.textoutputformat.separator=::"),
      "a::b,c\n");
  EXPECT_EQ(mapped("a\nb;c", "--mapper builtin:lines -D 'textinputformat.record.delimiter=;'"),
            "a\nb\nc\n");
  EXPECT_EQ(mapped("a\nabc\nab", "--mapper builtin:lines -D mapred.linerecordreader.maxlength=3"),
            "a\nab\n");
  EXPECT_EQ(
      mapped("a\t07\n",
             "-D mapred.output.value.class=IntWritable -D 'mapred.textoutputformat.separator=\\n'"),
      "a\n7\n");
  const std::string fixed = "--input-format fixed -D fixedlengthinputformat.record.length=3 ";
  EXPECT_EQ(mapped("abcdef", fixed), "0\t61 62 63\n3\t64 65 66\n");
  EXPECT_EQ(mapped("abcdef", fixed + "-D spillway.input.fixed.key.length=1 --mapper "
                                     "builtin:inverse --output-format fixed"),
            "bcaefd");
  EXPECT_THAT(fails("printf abcd | spillway map --input - --output m " + fixed),
              HasSubstr("within the record at offset 3"));
  EXPECT_THAT(fails("printf '1\\ta\\nx\\tb\\n' | spillway map --input - --output m --key-type int"),
              HasSubstr("line 2: the key 'x' is not of type int"));
}

TEST_F(Map, KeysSortByTheirTypeOrTheJobsComparator) {
  scratch.write("in", "10\ta\n-3\tb\n9\tc\n");
  const auto order = [&](const std::string& options) {
    return ok("spillway map --input in --output m " + options +
              "; spillway reduce --partition 0 --output - m " + options +
              " | cut -f2 | tr -d '\\n'");
  };
  EXPECT_EQ(order(""), "bac");
  EXPECT_EQ(order("--comparator reverse"), "cab");
  for (const char* const type : {"int", "long", "vint", "vlong", "float", "double"}) {
    EXPECT_EQ(order(std::string("--key-type ") + type), "bca") << type;
  }
  EXPECT_EQ(order("--key-type vint --comparator reverse"), "acb");
  EXPECT_EQ(order("--comparator keyfield -D mapred.text.key.comparator.options=-nr"), "acb");
  EXPECT_EQ(order("--comparator keyfield -D 'mapred.text.key.comparator.options=-k2,2 -k 1r' "
                  "-D map.output.key.field.separator=-"),
            "cab");
  EXPECT_THAT(fails("spillway map --input in --output m --comparator keyfield -D "
                    "mapred.text.key.comparator.options=-k0"),
              HasSubstr("counts from 1"));
}

TEST_F(Map, AnUnknownNameListsTheKnownOnes) {
  scratch.write("in", "a\n");
  const std::string map = "spillway map --input in --output m ";
  EXPECT_THAT(fails(map + "--mapper builtin:word"), HasSubstr("did you mean 'builtin:words'?"));
  EXPECT_THAT(fails(map + "--mapper plugin:parse"), HasSubstr("--plugin"));
  EXPECT_THAT(fails(map + "--partitioner range"), HasSubstr("hash, keyfield, totalorder"));
  EXPECT_THAT(fails(map + "--plugin in"), HasSubstr("from --plugin"));
  EXPECT_THAT(scratch.list(), ElementsAre("in"));
}

using Streaming = Map;

TEST_F(Streaming, LinesFollowTheContract) {
  EXPECT_EQ(mapped("a\tb\nc\n", "--mapper cat"), "a\tb\nc\t\n");
  EXPECT_EQ(mapped("a\n", "--mapper 'cat; printf \"b\\rc\\r\\n\\nd\"'"),
            "a\t\nb\t\nc\t\n\t\nd\t\n");
  EXPECT_EQ(
      mapped(
          "x\n",
          "--mapper cat -D stream.map.input.ignoreKey=false -D stream.map.input.field.separator=+"),
      "0+x\t\n");
  EXPECT_EQ(mapped("a..b..c\na..b\n",
                   "--mapper cat -D stream.map.output.field.separator=.. "
                   "-D stream.num.map.output.key.fields=2"),
            "a..b\tc\na..b\t\n");
  EXPECT_EQ(
      ok("printf 'a\\tb:c:d\\n' | spillway map --input - --output m; spillway reduce --partition 0 "
         "--output - --reducer cat m -D stream.reduce.input.field.separator=: "
         "-D stream.reduce.output.field.separator=: -D stream.num.reduce.output.key.fields=3"),
      "a:b:c\td\n");
  EXPECT_EQ(ok("spillway map --input /dev/null --output m; spillway reduce --partition 0 --output "
               "- --reducer 'wc -l' m"),
            "");
}

TEST_F(Streaming, SettingsAreInTheEnvironmentUnderBothNames) {
  EXPECT_EQ(
      mapped("",
             "--mapper 'echo $map_input_file $mapreduce_map_input_file $io_sort_mb $my_key $X' "
             "-D my-key=value -D spillway.cmdenv.X=y -D stream.jobconf.truncate.limit=3"),
      "in in 100 val y\t\n");
}

TEST_F(Streaming, TheStandardErrorCarriesCountersStatusAndTheLog) {
  scratch.write(
      "say",
      "for l in counter:G,N,2 counter:G,N,-5 counter:G,M,1 counter:bad 'status:half way'; "
      "do echo \"$1$l\"; done >&2");
  const std::string map = "spillway map --input /dev/null --output m ";
  const Json result = stats(map + "--mapper 'sh say !' -D stream.stderr.reporter.prefix=! 2>log");
  EXPECT_EQ(result["counter_groups"]["G"], (Json{{"N", -3}, {"M", 1}}));
  EXPECT_EQ(result["status"], "half way");
  EXPECT_EQ(scratch.read("log"), "!counter:bad\n");
  EXPECT_THAT(fails(map + "--mapper 'sh say reporter:' -D mapreduce.job.counters.max=1"),
              HasSubstr("counters.max"));
}

TEST_F(Streaming, ACommandThatWritesFarMoreThanItReadsCannotDeadlock) {
  EXPECT_EQ(ok("seq 400000 | spillway map --input - --output - --reducers 0 --mapper "
               "'seq 500000; seq 200000 >&2; sed p' 2>/dev/null | wc -l"),
            "1300000\n");
}

TEST_F(Streaming, ACommandThatFailsOrStopsReadingFailsTheTaskAndLeavesNothing) {
  ok("seq 1000000 >large; echo a >small");
  for (const auto& [options, cause] : std::map<std::string, std::string>{
           {"large --mapper 'head -1'", "without reading all"},
           {"small --mapper true", "without reading all"},
           {"large --mapper 'cat; exit 3'", "status 3"},
           {"large --mapper 'kill -9 $$'", "signal 9"},
           {"small --mapper no-such-program", "status 127"},
           {"large --combiner false -D io.sort.mb=1", "the combiner 'false'"},
           {"small --mapper cat --key-type int", "wrote the line 'a'"},
           {"large --mapper 'echo $$ >../child; exec sleep 100' -D mapred.task.timeout=300",
            "mapreduce.task.timeout"}}) {
    EXPECT_THAT(fails("spillway map --output m --input " + options), HasSubstr(cause));
  }
  ok("test -s ../child; if kill -0 $(cat ../child) 2>/dev/null; then false; fi");
  EXPECT_THAT(scratch.list(), ElementsAre("large", "small"));
  EXPECT_EQ(ok("spillway map --input large --output - --reducers 0 --mapper 'head -1; exit 1' "
               "-D stream.non.zero.exit.is.failure=false -D "
               "spillway.stream.unread.input.is.failure=false"),
            "1\t\n");
}

TEST_F(Streaming, ASignalEndsTheCommandToo) {
  ok(R"sh(
    mkfifo alive
    spillway map --input /dev/null --output m --mapper 'sleep 100 >alive' &
    exec 3<alive; kill $!; wait $! || true
    timeout 20 cat <&3)sh");
  EXPECT_THAT(scratch.list(), ElementsAre("alive"));
}

// On a busy machine the command runs long before the call that started it returns.
TEST_F(Streaming, ASignalEndsACommandThatIsStillBeingStarted) {
  SPILLWAY_NEEDS(run("strace -o /dev/null true").status == 0, "strace");
  ok(R"sh(
    mkfifo alive
    ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -e inject=clone,clone3:delay_exit=500000 \
      spillway map --input /dev/null --output m --mapper 'exec >alive; kill $PPID; sleep 30' &
    timeout 20 cat alive; wait $! || true)sh");
}

}  // namespace
}  // namespace spillway::test
