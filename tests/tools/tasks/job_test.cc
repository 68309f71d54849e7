#include "tests/tools/tasks/job_fixture.h"

namespace spillway::test {
namespace {

TEST_F(Job, CommitsItsPartsThenSuccessAndPrintsItsCounters) {
  const Outcome outcome = run("spillway job --input in --output out --reducers 2; " + all_numbers);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("MAP_INPUT_RECORDS=40\n"), HasSubstr("TOTAL_LAUNCHED_MAPS=4\n")));
  EXPECT_THAT(scratch.list("out"), ElementsAre("_SUCCESS", "part-r-00000", "part-r-00001"));
  EXPECT_THAT(scratch.list(), ElementsAre("in", "out"));
  EXPECT_THAT(fails("spillway job --input in --output out"), HasSubstr("already exists"));
  ok(all_numbers + "; job --reducers 0 -D mapred.output.compress=true");
  EXPECT_THAT(scratch.list("out"), testing::Contains("part-m-00003.deflate"));
  EXPECT_THAT(ok("rm -r out; script -qec 'spillway job --input in --output out' /dev/null"),
              HasSubstr("map 100% reduce 100%"));
}

TEST_F(Job, InputsAreFilesDirectoriesAndPatterns) {
  ok("echo x | tee in/_SUCCESS in/.crc; mkdir -p empty deep/er; echo y >deep/er/file");
  EXPECT_EQ(maps(""), 4);
  EXPECT_EQ(maps("'in/[01]' --input 'i?/{2,3}' 'in/*' file://$PWD/in/0 empty"), 13);
  EXPECT_EQ(maps("deep -D mapred.input.dir.recursive=true"), 5);
  EXPECT_THAT(fails("job deep"), HasSubstr("input.dir.recursive"));
  EXPECT_THAT(fails("job 'in/*.txt'"), HasSubstr("matches no file"));
  EXPECT_THAT(fails("job hdfs://name/data"), HasSubstr("no local path"));
  EXPECT_THAT(fails("job <(echo a)"), HasSubstr("save it first"));
  EXPECT_EQ(ok("spillway job --input empty --output out --total-order --reducers 2; cat out/part*; "
               "ls out | wc -l"),
            "3\n");
}

TEST_F(Job, SplitsFollowTheirSizeTheHintAndTheCodec) {
  ok("rm in/*; spillway gen --kind random --records 10500 -o in/a");
  EXPECT_EQ(maps(""), 1);
  EXPECT_EQ(maps("--maps 7"), 7);
  EXPECT_EQ(maps("-D mapred.max.split.size=500000"), 2);
  EXPECT_EQ(maps("-D fs.local.block.size=100000"), 11);
  EXPECT_EQ(maps("--maps 7 -D mapred.min.split.size=400000"), 3);
  ok("sort in/a >sorted; bzip2 -1 in/a");
  EXPECT_EQ(maps("--maps 5 --mapper builtin:lines"), 5);
  ok("cmp sorted out/part*; rm in/*; gzip <sorted >in/a.gz");
  EXPECT_EQ(maps("--maps 5 --mapper builtin:lines"), 1);
  ok("cmp sorted out/part*");
}

TEST_F(Job, TotalOrderBalancesPartsThatConcatenateInOrder) {
  ok("rm in/*; spillway gen --kind urls --bytes 12MB -o urls; sort urls >sorted");
  for (const char* const input : {"cp urls in/a", "cp sorted in/a",
                                  "rm in/*; split -n l/3 --filter 'gzip -1 >$FILE.gz' sorted in/",
                                  "rm in/*; lzop <sorted >in/a.lzo"}) {
    ok(std::string(input) +
       "; job --mapper builtin:lines --total-order --reducers 6 --maps 4\n"
       "cat out/part* | cmp - sorted; [[ -z $(find out -name 'part*' '(' -size +2400000c -o -size "
       "-1600000c ')') ]]");
  }
  ok("rm in/*; spillway gen --kind integers --records 5000 -o in/a\n"
     "job --mapper 'sed s/$/0/' --key-type double --comparator reverse --total-order --reducers 4\n"
     "cat out/part* | sort -cgrs -k1,1; [[ $(wc -l <out/part-r-00003) -gt 1000 ]]");
}

TEST_F(Job, APlugInSortsByItsOwnKeysAndNoGroupIsDivided) {
  ok("rm in/*; for n in {1..30}; do printf '%s\\t%s\\n' a $n b -$n; done >in/a; cp $PLUGIN own.so\n"
     "job --plugin own.so --mapper plugin:parse --reducer plugin:join --group-comparator "
     "plugin:name "
     "--total-order --reducers 3 --maps 3\n"
     "cat out/part* | cmp - <(printf '%s\\t%s\\n' a $(seq -s, 30) b $(seq -s, -30 -1))");
}

TEST_F(Job, AStreamingCommandLineRunsAsItIs) {
  scratch.write("tag.sh", "#!/bin/sh\nsed \"s/.*/$1.$TAG.$(cat side lib/a/b).&/\"");
  ok(R"sh(
    mkdir a; printf B >a/b; printf S >s.txt; tar czf lib.tgz a; rm -r a; mkdir tools; mv tag.sh tools
    echo '<configuration><property name="stream.map.output.field.separator" value="."/></configuration>' >job.xml
    spillway job -D stream.num.map.output.key.fields=4 -Dmap.output.key.field.separator=. -conf job.xml \
      -files tools/tag.sh,s.txt#side -archives lib.tgz#lib -jobconf num.key.fields.for.partition=1 \
      -input in/0,in/1 -input in/2 -output out -mapper "tag.sh '\$HOME;'" -combiner cat -reducer 'sed -n "1p;$p"' \
      -numReduceTasks 3 -partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner -cmdenv TAG='t t' \
      -inputformat org.apache.hadoop.mapred.TextInputFormat -lazyOutput -verbose -io text \
      -outputformat org.apache.hadoop.mapred.TextOutputFormat -mapdebug true -reducedebug true)sh");
  EXPECT_EQ(ok("cat out/part-0000?; ls out | wc -l"), "$HOME;.t t.SB.0\t\n$HOME;.t t.SB.9\t\n2\n");
  EXPECT_EQ(
      ok("spillway job -input in -output o2 -mapper 'wc -l' -reducer NONE; cat o2/part-00003"),
      "10\t\n");
  EXPECT_EQ(ok("spillway job -input in -output o3 -mapper 'sed s/^/LongValueSum:n\\t/' -reducer "
               "aggregate; cat o3/part*"),
            "n\t780\n");
  EXPECT_THAT(fails("spillway job -input in -output o4 -maper cat"),
              HasSubstr("did you mean '-mapper'?"));
}

TEST_F(Job, AMistakeInItsConfigurationStopsItBeforeAnyTask) {
  EXPECT_THAT(fails("job --reducer builtin:total"), HasSubstr("builtin:sum"));
  EXPECT_THAT(fails("job --output-format parquet"), HasSubstr("sequencefile"));
  EXPECT_THAT(fails("job --file gone"), HasSubstr("gone"));
  EXPECT_THAT(fails("job -S 200M -D mapred.child.ulimit=100000"),
              HasSubstr("at least a task's memory of 200 MiB"));
  EXPECT_THAT(scratch.list(), ElementsAre("in"));
}

TEST_F(Job, ATaskKnowsWhoItIsAndOnlyItsCommittedSideFilesAppear) {
  scratch.write("show",
                "cat >/dev/null; env | sort >$mapred_work_output_dir/$mapred_task_id; pwd "
                ">$job_local_dir/$$; " +
                    is_first_attempt + " && exit 1; echo $$");
  ok("OWN=inherited LD_LIBRARY_PATH=/old job --mapper 'sh show' --reducer 'sh show' --plugin "
     "$PLUGIN "
     "-D 'mapred.child.java.opts=-Xmx100m -Dlog=@taskid@ -Djava.library.path=/more' -D "
     "'mapred.child.env=A=$OWN:x' "
     "-D mapreduce.reduce.env=A=reduce -D mapreduce.reduce.java.opts=-Djava.library.path=/other");
  EXPECT_EQ(ok("ls out | grep -c 'attempt.*_1$'; ls out | wc -l"), "5\n7\n");
  const std::string map = ok("cat out/*m_000002_1");
  for (const char* const line :
       {"OWN=inherited", "A=inherited:x", "mapred_job_id=job_[0-9]+_[0-9]{4}",
        "mapred_jar=/.*/plugin/secondary_sort.so", "mapred_tip_id=task_[0-9_]+m_000002",
        "mapreduce_task_attempt_id=attempt_[0-9_]+m_000002_1", "mapred_task_is_map=true",
        "mapred_task_partition=2", "map_input_file=/.*/in/2", "map_input_start=0",
        "map_input_length=30",
        "mapred_child_java_opts=-Xmx100m -Dlog=attempt_[0-9_]+m_000002_1 [^\n]*",
        "LD_LIBRARY_PATH=/[^:\n]*/worker-[0-9]+:/more:/old"}) {
    EXPECT_THAT(map, testing::ContainsRegex(std::string("(^|\n)") + line + "\n"));
  }
  EXPECT_THAT(ok("cat out/*r_000000_1"), AllOf(HasSubstr("A=reduce\n"), HasSubstr(":/other:/old\n"),
                                               HasSubstr("is_map=false")));
  EXPECT_THAT(fails("job --mapper 'cat; touch $mapred_work_output_dir/same'"),
              HasSubstr("two tasks wrote"));
}

TEST_F(Job, AFailureShowsTheEndOfStandardErrorTheDebugScriptAndTheLogs) {
  scratch.write("debug", "echo saw $(tail -1 $2) and $(grep -c mapreduce.task.attempt.id $4)");
  const std::string failing =
      "job -D mapred.reduce.max.attempts=2 --reducer 'seq 100 >&2; echo oops >&2; exit 7' "
      "--reduce-debug 'sh debug'";
  EXPECT_THAT(fails("HADOOP_LOG_DIR=logs " + failing, 1),
              AllOf(HasSubstr("r_000000_1 failed"), HasSubstr("status 7"),
                    HasSubstr("    100\n    oops\n"), Not(HasSubstr("    50\n")),
                    HasSubstr("saw oops and 1"), HasSubstr("/logs/userlogs/job_")));
  EXPECT_EQ(ok("ls logs/userlogs/*/*r_000000_0; ls logs/userlogs/* | grep -c _r_"),
            "debugout\njob.xml\nstderr\nstdout\nsyslog\n2\n");
  EXPECT_THAT(fails(failing, 1), HasSubstr("/out.logs/userlogs/"));
  EXPECT_THAT(scratch.list(), ElementsAre("debug", "in", "logs", "out.logs"));
}

TEST_F(Job, ToleratedFailuresAreReportedLoudly) {
  const std::string job =
      "job --mapper 'grep -v x; [ $mapred_task_partition != 1 ]' -D mapred.map.max.attempts=1 -D "
      "mapred.max.map.failures.percent=";
  fails(job + "24", 1);
  const Outcome outcome = run(job + "25; wc -l <out/part-r-00000");
  EXPECT_EQ(outcome.out, "30\n");
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("THE OUTPUT IS INCOMPLETE"), HasSubstr("/in/1', bytes 0 to 30")));
  ok("job --reducers 2 --reducer 'cat; exit $mapred_task_partition' -D "
     "mapred.max.reduce.failures.percent=50");
  EXPECT_THAT(scratch.list("out"), ElementsAre("_SUCCESS", "part-r-00000"));
}

TEST_F(Job, ACrashedASilentOrAFrozenAttemptRunsAgain) {
  const Json result = stats(
      "job -D mapred.task.timeout=700 --mapper '" + is_first_attempt +
      " && case $mapred_task_partition in 0) kill -9 $PPID; sleep 100;; 1) setsid sleep 100;; "
      "2) kill -STOP $PPID;; 3) for n in 1 2 3 4 5 6 7 8; do sleep 0.3; echo reporter:status:ok "
      ">&2; done;; esac; cat'");
  EXPECT_EQ(result["counters"]["NUM_FAILED_MAPS"], 3);
  EXPECT_EQ(result["counters"]["MAP_INPUT_RECORDS"], 40);
  ok(all_numbers);
}

TEST_F(Job, StatisticsSayHowTheTasksStoredTheirSpills) {
  ok("seq 300000 >many");
  const Json storage =
      stats("job --input many --mapper cat -D io.sort.mb=1 -D mapreduce.map.output.compress=true")
          ["storage"];
  EXPECT_GT(storage["compressed_spill_bytes"], 0);
  EXPECT_EQ(storage["compression_cause"], "settings");
}

TEST_F(Job, AMapWhoseOutputIsLostRunsAgain) {
  const Json result = stats(
      "job -D mapred.tasktracker.map.tasks.maximum=1 -D mapred.reduce.slowstart.completed.maps=1 "
      "--mapper '"
      "cat; if [ $mapred_task_partition = 3 ]; then cd $job_local_dir/../maps; rm *0_0; "
      "printf X | dd of=$(echo *1_0) conv=notrunc bs=1 seek=5; fi'");
  EXPECT_EQ(result["counters"]["TOTAL_LAUNCHED_MAPS"], 6);
  EXPECT_EQ(result["counters"]["TOTAL_LAUNCHED_REDUCES"], 1);
  ok(all_numbers);
}

TEST_F(Job, ReducesFetchWhileMapsRun) {
  // The last map ends only after a reduce has merged what the others made.
  ok("job -D mapred.inmem.merge.threshold=2 -D mapred.task.timeout=30000 -D "
     "mapred.map.max.attempts=1 "
     "--combiner 'cat; [ $mapred_task_is_map = true ] || touch $MARKS/merged' "
     "--mapper 'cat; while [ $mapred_task_partition = 3 ] && ! [ -e $MARKS/merged ]; do sleep "
     "0.05; done'; " +
     all_numbers);
}

TEST_F(Job, SpeculationRacesAStragglerAndKillsTheLoser) {
  const std::string straggle =
      "'cat; if [ $mapred_task_partition = 1 ] && " + is_first_attempt + "; then sleep 100; fi'";
  const Json counters = stats(
      "job --reducers 2 --mapper " + straggle + " --reducer " + straggle +
      " -D mapred.map.tasks.speculative.execution=true -D mapreduce.reduce.speculative=true "
      "-D mapred.tasktracker.map.tasks.maximum=2 -D mapred.tasktracker.reduce.tasks.maximum=2")
      ["counters"];
  EXPECT_GE(counters["NUM_KILLED_MAPS"], 1);
  EXPECT_GE(counters["NUM_KILLED_REDUCES"], 1);
  ok(all_numbers);
}

TEST_F(Job, ProcessesAreReusedAsOftenAsAskedWithACleanDirectory) {
  const std::string job =
      "job --reducers 0 -D mapred.tasktracker.map.tasks.maximum=1 --mapper 'cat >/dev/null; echo "
      "$PPID; ls; touch old' ";
  const std::string count = "; cat out/part* | sort -u | wc -l";
  EXPECT_EQ(ok(job + count), "4\n");
  EXPECT_EQ(ok(job + "-D mapreduce.job.jvm.numtasks=3" + count), "2\n");
  EXPECT_EQ(ok(job + "-D mapred.job.reuse.jvm.num.tasks=-1" + count), "1\n");
}

TEST_F(Job, MemoryLimitsHold) {
  const std::string alone =
      "job -D mapred.tasktracker.map.tasks.maximum=4 -D mapred.map.max.attempts=1 -D "
      "spillway.node.memory.mb=1000 "
      "--mapper 'cat; mkdir $MARKS/busy && sleep 0.3 && rmdir $MARKS/busy' -D mapred.task.maxpmem=";
  ok(alone + "600000000");
  fails(alone + "200000000", 1);
  EXPECT_THAT(fails(alone + "2000000000", 1), HasSubstr("admit no task"));
  if (kIsSanitized) GTEST_SKIP() << "a sanitizer takes terabytes of virtual memory";
  EXPECT_EQ(ok("job -S 200M -D mapred.child.ulimit=300000 --mapper 'cat >/dev/null; ulimit -v' "
               "--reducer uniq; cat out/part*"),
            "300000\t\n");
  scratch.write("grow", "import mmap, time\nheld = mmap.mmap(-1, 600 << 20)\ntime.sleep(100)\n");
  ok("job -D mapred.task.maxvmem=1100000000");
  EXPECT_THAT(fails("job -D mapred.task.maxvmem=1100000000 -D mapred.map.max.attempts=1 --mapper "
                    "'python3 grow & python3 grow'",
                    1),
              HasSubstr("mapred.task.maxvmem"));
}

TEST_F(Job, TheCacheIsOneReadOnlyCopyOnTheLibraryPath) {
  scratch.write("needs.cc",
                "#include <spillway/mapreduce.h>\nint helper();\n"
                "void spillway_plugin_v1(spillway::mapreduce::Registry&) { helper(); }");
  ok("echo 'int helper() { return 1; }' | c++ -xc++ -shared -fPIC -o libhelper.so -\n"
     "c++ -std=c++20 -shared -fPIC needs.cc -L. -lhelper -o needs.so -I" +
     shell_quote(source_path("libsort/include").string()) + " -I" +
     shell_quote(source_path("codecs/include").string()) +
     "\n"
     "mkdir d; echo é >d/é; LC_ALL=C.UTF-8 zip -qr d.zip d; rm -r d\n"
     "job --plugin needs.so --file libhelper.so --archive d.zip#z --reducer uniq "
     "--mapper 'cat >/dev/null; stat -Lc \"%n %A %i\" libhelper.so z/d z/d/é'");
  EXPECT_EQ(ok("cut -d' ' -f1,2 out/part*"),
            "libhelper.so -r-x------\nz/d dr-x------\nz/d/é -r-x------\n");
  EXPECT_THAT(fails("job --archive d.zip -D local.cache.size=5000", 1),
              HasSubstr("local.cache.size"));
  EXPECT_THAT(fails("job --archive needs.cc", 1), HasSubstr("cannot unpack"));
}

TEST_F(Job, AnArchiveCannotWriteOutsideItsFolder) {
  scratch.write("make.py", R"py(
import io, os, tarfile
outside = os.environ["MARKS"]
open(outside + "/old", "w").write("old")
def entry(name, kind=tarfile.REGTYPE, target=""):
    info = tarfile.TarInfo(name)
    info.type, info.linkname = kind, target
    return info
cases = [[entry("../../../../../marks/new")], [entry(outside + "/new")],
         [entry("link", tarfile.SYMTYPE, outside), entry("link/new")],
         [entry("hard", tarfile.LNKTYPE, outside + "/old")], [entry("link", tarfile.SYMTYPE, outside + "/old")]]
for number, entries in enumerate(cases):
    with tarfile.open(f"{number}.tar", "w") as archive:
        for info in entries:
            archive.addfile(info, io.BytesIO())
)py");
  ok("python3 make.py");
  for (const char* const archive : {"0.tar", "1.tar", "2.tar", "3.tar"}) {
    EXPECT_THAT(fails(std::string("job --archive ") + archive, 1), HasSubstr("cannot unpack"));
  }
  EXPECT_EQ(
      ok("job --archive 4.tar; ls $MARKS; cat $MARKS/old; find $MARKS -type f -perm -200 | wc -l"),
      "old\nold1\n");
}

TEST_F(Job, AnInterruptOrTheDriversDeathEndsEveryChildAndRemovesTheScratchData) {
  for (const char* const signal : {"INT", "TERM", "KILL"}) {
    ok(std::string("set -m; rm -f $MARKS/*\n"
                   "spillway job --input in --output out --mapper 'setsid -f sleep 100; touch "
                   "$MARKS/up; sleep 100' & driver=$!\n"
                   "await '[[ -e $MARKS/up ]]'; [[ -n $(leftovers) ]]; kill -") +
       signal +
       " -- -$driver\n"
       "wait $driver || [[ $? -gt 128 ]]; await '[[ -z $(leftovers) && ! -e out && -z $(ls "
       "$TMPDIR) ]]'");
  }
}

TEST_F(Job, FilesThatACommandNamesAreEachAttemptsOwn) {
  ok("echo precious >buffer; job --mapper 'cat >buffer; sleep 0.2; cat buffer'; " + all_numbers);
  EXPECT_EQ(scratch.read("buffer"), "precious\n");
  ok("mkdir src; printf '#!/bin/sh\\ncat' >src/pass; job -mapper src/pass; " + all_numbers);
}

TEST_F(Job, AScriptFindsTheModuleThatWasShippedWithIt) {
  scratch.write("map.py", "#!/usr/bin/env python3\nimport helper");
  scratch.write("helper.py", "import sys; sys.stdout.write(sys.stdin.read())");
  ok("job -files map.py,helper.py -mapper map.py; " + all_numbers);
  EXPECT_THAT(fails("job -mapper 'grep zzz'", 1), HasSubstr("the mapper 'exec grep zzz' ended"));
}

TEST_F(Job, OptionsAndFileNamesAreNotExpanded) {
  EXPECT_EQ(ok("rm in/*; echo x >'in/${n}'; spillway job -q --input in --output 'o${n}' -D n=5 "
               "--mapper 'n=7; cat $map_input_file -; echo ${n}'; cut -f1 'o${n}'/part*"),
            "7\nx\nx\n");
}

TEST_F(Job, AFailedAttemptsDaemonsAreGoneBeforeTheNext) {
  ok("job -D mapred.tasktracker.map.tasks.maximum=1 --mapper 'if " + is_first_attempt +
     "; then setsid -f sh -c \"echo \\$\\$ >$MARKS/$mapred_tip_id; exec sleep 100\" <&- >&- 2>&-; "
     "sleep 0.1; exit 1; fi; ps -o stat= -p $(cat $MARKS/$mapred_tip_id) | grep -v Z; cat'; " +
     all_numbers + "; [[ $(cat out/part* | wc -l) == 40 ]]");
}

TEST_F(Job, TheSampleOfEachFileIsMappedUnderItsName) {
  EXPECT_EQ(ok("job --total-order --reducers 4 --mapper 'sed \"s/^/${map_input_file##*/}-/\"'\n"
               "for part in out/part*; do wc -l <$part; done"),
            "10\n10\n10\n10\n");
}

TEST_F(Job, WordCountIsHadoops) {
  SPILLWAY_NEEDS(has_hadoop(), "Hadoop's oracle");
  ok("spillway gen --kind words --records 400000 | paste -d ' ' - - - >in/words\n"
     "job --mapper builtin:words --combiner builtin:sum --reducer builtin:sum --reducers 3 --maps "
     "2\n"
     "TMPDIR= hadoop job wordcount in theirs --reducers 3; diff -r -x '*.crc' out theirs");
}

}  // namespace
}  // namespace spillway::test
