// Jobs and maps whose files change, vanish or lie on awkward file systems.
#include "tests/tools/tasks/job_fixture.h"

namespace spillway::test {
namespace {

struct InputChange {
  const char* command;  // Changes the file $F.
  const char* message;
};
constexpr InputChange kInputChanges[] = {
    {": >$F", "shrank from 700000 to 0 bytes"},
    {"echo more >>$F", "grew from 700000"},
    {"printf 9 1<>$F", "was modified"},
    {"tr 0 9 <$F >$F.new; touch -r $F $F.new; mv $F.new $F", "was replaced"},
    {"rm $F", "was removed"},
};
constexpr const char* kLongInput =
    "export F=$PWD/in/0; rm -f in/*; seq -w 100000 >$F; touch -d yesterday $F\n";

TEST_F(Job, AnInputThatChangesFailsItWhateverFailuresAreTolerated) {
  for (const InputChange& change : kInputChanges) {
    const char* const command = change.command;
    for (const char* const options : {"", "--maps 4 -D mapreduce.map.failures.maxpercent=100",
                                      "--reducers 0", "--reducers 2 --total-order"}) {
      SCOPED_TRACE(std::string(command) + ", " + options);
      scratch.write("change", std::string("if mkdir $MARKS/once; then ") + command + "; fi; cat");
      EXPECT_THAT(
          fails(std::string(kLongInput) + "rm -rf $MARKS/once; job --mapper 'sh change' " + options,
                1),
          AllOf(HasSubstr("/in/0'"), HasSubstr("while it was being read")));
      ok("[[ ! -e out ]]");
    }
  }
}

TEST_F(Job, AnInputThatChangesUnderAMapLeavesNoMapOutput) {
  for (const auto& [command, message] : kInputChanges) {
    scratch.write("change", std::string(command) + "; cat");
    for (const char* const options : {"", "--range 0:1000", "--reducers 0"}) {
      EXPECT_THAT(fails(std::string(kLongInput) +
                        "spillway map --input $F --output m --mapper 'sh change' " + options),
                  HasSubstr(message));
      ok("[[ ! -e m && ! -e m.index ]]");
    }
  }
  EXPECT_THAT(fails(std::string(kLongInput) +
                    "spillway map --input - --output m --mapper ': >$F; cat' <$F"),
              HasSubstr("standard input shrank"));
}

TEST_F(Job, AnInputMayGetNewLinksAndModesAndMayChangeOnceItHasBeenRead) {
  ok("job --mapper 'chmod 400 $map_input_file; ln $map_input_file $MARKS; cat' --reducer \"rm -f "
     "$PWD/in/*; cat\"; " +
     all_numbers);
}

TEST_F(Job, AFileThatMisreportsItsSizeIsReadToItsEnd) {
  for (const std::string file : {"/proc/filesystems", "/sys/devices/system/cpu/possible"}) {
    SPILLWAY_NEEDS(std::filesystem::exists(file), file);
    ok("F=" + file + R"sh(; cat $F >copy; [[ -s copy ]]
      for options in '' '--maps 3' '--total-order --reducers 3'; do
        rm -rf out; spillway job -q --input $F --output out --mapper builtin:lines $options
        cat out/part* | cmp - <(sort copy)
      done
      spillway map --input $F --range 0:1 --output - --reducers 0 --mapper builtin:lines | cmp - copy
      spillway map --input $F --output - --reducers 0 --input-format fixed --output-format fixed \
        -D fixedlengthinputformat.record.length=1 -D spillway.input.fixed.key.length=1 | cmp - copy)sh");
  }
}

TEST_F(Job, AFinishedPartThatVanishesOrShrinksFailsTheCommit) {
  // One map runs at a time, so the first has been committed when the last starts.
  for (const std::string harm : {"rm $part", ": >$part", "rm -r ${part%/*}"}) {
    scratch.write("harm",
                  "part=$(echo $mapred_work_output_dir/../*/part-m-00000)\n"
                  "[ $mapred_task_partition != 3 ] || " +
                      harm + "; cat");
    EXPECT_THAT(
        fails("job --mapper 'sh harm' --reducers 0 -D mapred.tasktracker.map.tasks.maximum=1"),
        HasSubstr("/out/"));
    ok("[[ ! -e out ]]");
  }
}

TEST_F(Job, APartThatVanishesBeforeTheDriverHearsOfItIsMadeAgain) {
  const Outcome outcome = run(R"sh(
    spillway job -q --input in --output out \
      --reducer 'touch $MARKS/up; until [ -e $MARKS/go ]; do sleep 0.05; done; cat' & driver=$!
    await '[[ -e $MARKS/up ]]'; kill -STOP $driver; touch $MARKS/go
    await 'rm out/_temporary/*/*/part-r-00000 2>/dev/null'; kill -CONT $driver; wait $driver
  )sh" + all_numbers);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("has vanished"));
}

TEST_F(Job, ItCommitsOnAFileSystemWithoutRenameOrLinks) {
  SPILLWAY_NEEDS(run("strace -o /dev/null true").status == 0, "strace");
  scratch.write("side",
                "cd $mapred_work_output_dir; mkdir -p d/e; n=$mapred_task_partition\n"
                "seq 300000 >d/e/$n; ln -s e/$n d/link$n; cat");
  ok("job --reducers 2 --reducer 'sh side'; mv out expected");
  for (const std::string error : {"ENOSYS", "EOPNOTSUPP", "EPERM"}) {
    // LeakSanitizer cannot work under a tracer.
    ok("rm -rf out; calls='?rename,?renameat,renameat2,?link,linkat'\n"
       "ASAN_OPTIONS=detect_leaks=0 strace -f -o trace -e trace=$calls -e inject=$calls:error=" +
       error +
       " spillway job -q --input in --output out --reducers 2 --reducer 'sh side'\n"
       "grep -q INJECTED trace; diff -r --no-dereference expected out");
  }
}

TEST_F(Job, ItGoesOnInAnotherTemporaryDirectoryWhenOneIsFull) {
  SPILLWAY_NEEDS(run("unshare -rm mount -t tmpfs x .").status == 0, "a mount namespace");
  ok("rm in/*; spillway gen --kind random --bytes 6MB -o in/a; sort in/a >sorted; head -c 2M in/a "
     ">side; mkdir a b");
  const auto on_disks = [&](const std::string& set_up, const std::string& options) {
    return "rm -rf out $MARKS/*; unshare -rm bash -eo pipefail -c " +
           shell_quote(set_up +
                       "\nspillway job -q --input in --output out -T a -T b --file side "
                       "-D mapred.map.max.attempts=1 -D mapred.reduce.max.attempts=1 " +
                       options +
                       "\ncat out/part* | tr -d '\\t' | cmp - sorted; [[ -z $(find a b -name "
                       "'spillway*') ]]");
  };
  const std::string tiny = "mount -t tmpfs -o size=1m x a";
  ok(on_disks(
      tiny,
      "--mapper builtin:lines -D io.sort.mb=1 -D mapreduce.reduce.memory.totalbytes=2000000"));
  ok(on_disks(tiny + "; head -c 1M side >a/filler",
              "--mapper builtin:lines --total-order --reducers 2"));
  ok(on_disks("mount -t tmpfs -o nr_inodes=1 x a", "--mapper builtin:lines"));
  // The roomier disk fills up after the map has been sent there.
  scratch.write("fill", "mkdir $MARKS/once 2>/dev/null && cat /dev/zero >$FILLER; cat");
  ok(on_disks(
      "mount -t tmpfs -o size=40m x a; mount -t tmpfs -o size=20m x b; export FILLER=$PWD/a/filler",
      "--maps 1 --mapper 'sh fill'"));
  EXPECT_THAT(fails(on_disks("mount -t tmpfs -o size=3m x a; mount -t tmpfs -o size=3m x b",
                             "--maps 1 --mapper builtin:lines"),
                    1),
              HasSubstr("No space left"));
}

}  // namespace
}  // namespace spillway::test
