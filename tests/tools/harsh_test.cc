// spillway sort where the real system denies it space, descriptors, memory, threads or peace.
#include "tests/tools/sort_fixture.h"

namespace spillway::test {
namespace {

class Harsh : public SortCommand {
 protected:
  [[nodiscard]] bool can_mount() const { return run("unshare -rm mount -t tmpfs x .").status == 0; }

  // Runs `script` where `tiny` is a file system of 1 MiB.
  static std::string on_tiny_disk(const std::string& script) {
    return "mkdir -p tiny; export spill; unshare -rm bash -eo pipefail -c " +
           shell_quote("mount -t tmpfs -o size=1m x tiny\n" + script);
  }
};

TEST_F(Harsh, AFullFileSystemIsNamedAndNothingIsLost) {
  SPILLWAY_NEEDS(can_mount(), "user namespaces");
  ok("mkdir tiny");
  const std::string check = " || status=$?; test -z \"$(ls tiny)\"; exit $status";
  expect_harmless_failure(
      on_tiny_disk("spillway sort -D io.sort.mb=1 -T tiny -o small big" + check), 2,
      AllOf(HasSubstr("temporary file in 'tiny'"), HasSubstr("No space left"),
            testing::ContainsRegex("temporary files take [0-9.]+ [KM]iB; .* give -T a")));
  expect_harmless_failure(on_tiny_disk("spillway sort -o tiny/out big" + check), 2,
                          AllOf(HasSubstr("'tiny/out'"), HasSubstr("No space left")));
}

TEST_F(Harsh, SpillsThatOnlyFitCompressedAreCompressed) {
  SPILLWAY_NEEDS(can_mount(), "user namespaces");
  ok(on_tiny_disk(R"(spillway gen --kind log --bytes 24MB | shuf --random-source=<(yes) >log
    mount -o remount,size=12m tiny
    spillway sort -D io.sort.mb=2 -T tiny <(cat log) | cmp - <(sort log)
    spillway sort -D io.sort.mb=2 -T tiny --stats stats log | cmp - <(sort log)
    ! spillway sort -D io.sort.mb=2 -D mapreduce.map.output.compress=false -T tiny log >out)"));
  EXPECT_EQ(stats()["storage"]["compression_cause"], "space");
}

TEST_F(Harsh, SpillsInATmpfsCountAsMemory) {
  SPILLWAY_NEEDS(can_mount(), "user namespaces");
  // Only the figure is false: a control group, which would enforce it, needs privileges.
  const std::string with_little_memory =
      "echo 'MemAvailable: 4096 kB' >../meminfo\n"
      "mount --bind ../meminfo /proc/meminfo; mount -o remount,size=1g tiny\n";
  ok(on_tiny_disk(with_little_memory +
                  R"sh(traced() { ASAN_OPTIONS=detect_leaks=0 strace -fyo ../trace "$@"; }
    traced -e trace=pwrite64 spillway sort -T tiny $spill big | cmp - sorted
    grep -q pwrite ../trace; test -z "$(grep /tiny/ ../trace)")sh"));
  expect_harmless_failure(
      on_tiny_disk(with_little_memory + "spillway sort -D io.sort.mb=1 -T tiny big -o small"), 2,
      AllOf(HasSubstr("'tiny': its files are kept in memory"), HasSubstr("give -T a directory")));
}

TEST_F(Harsh, SpillsLeaveRoomForAnOutputOnTheSameDisk) {
  SPILLWAY_NEEDS(can_mount(), "user namespaces");
  ok(on_tiny_disk(R"(seq -f '%.0f is the number of a customer in the big table' 500000 | shuf >table
    mount -o remount,size=30m tiny
    spillway sort -D io.sort.mb=2 --parallel=32 -T tiny --stats stats table -o tiny/out
    sort table | cmp - tiny/out)"));
  EXPECT_EQ(stats()["storage"]["compression_cause"], "space");
}

TEST_F(Harsh, DirectSpillsNeedNeitherLockedMemoryNorAllocationNorARing) {
  ok(R"(spill+=' -D spillway.spill.direct=true'
    (ulimit -l 0; spillway sort $spill big) | cmp - sorted
    for call in fallocate io_uring_setup io_uring_register; do
      traced -e inject=$call:error=EOPNOTSUPP spillway sort $spill big | cmp - sorted
    done
    spillway sort -D spillway.spill.direct=true -D io.sort.mb=1 -T /dev/shm big | cmp - sorted)");
}

TEST_F(Harsh, StatisticsThatCannotFitStopTheSortBeforeItBegins) {
  SPILLWAY_NEEDS(can_mount(), "user namespaces");
  ok("mkdir tiny");
  expect_harmless_failure(on_tiny_disk("head -c 1M big >tiny/filler\n"
                                       "spillway sort --stats tiny/stats -o small small"),
                          2, AllOf(HasSubstr("'tiny/stats'"), HasSubstr("No space left")));
}

TEST_F(Harsh, SpillsAndMergesGoOnInADirectoryThatHasRoom) {
  SPILLWAY_NEEDS(can_mount(), "user namespaces");
  ok(on_tiny_disk(R"(printf '%0*d\n' 1500000 1 >long; cat big long big >mixed
    for options in --parallel=1 '--parallel=3 --batch-size=2' '--spill-codec lz4'; do
      spillway sort -T tiny $spill $options big | cmp - sorted
      spillway sort -T tiny $spill $options mixed | cmp - <(sort mixed)
    done
    head -c 1M /dev/zero >tiny/full; spillway sort -T tiny $spill big | cmp - sorted)"));
}

TEST_F(Harsh, AResumedSortGoesOnOnceThereIsRoom) {
  SPILLWAY_NEEDS(can_mount(), "user namespaces");
  ok(on_tiny_disk(R"(set -- -D io.sort.mb=1 --resume tiny/state -o out big
    spillway sort "$@" 2>message && exit 1
    grep -q 'No space left.*are kept' message; mount -o remount,size=4m tiny
    spillway sort "$@" --stats stats; cmp out sorted; grep -q resumed stats)"));
}

// The draft fits beside the old contents, but a second copy of it does not.
TEST_F(Harsh, SpaceIsReservedBeforeAFileIsOverwritten) {
  SPILLWAY_NEEDS(can_mount(), "user namespaces");
  ok(on_tiny_disk(R"sh(head -n 7000 big >part; echo old >tiny/out; ln tiny/out tiny/twin
    spillway sort -o tiny/out part 2>message && exit 1
    grep -q 'No space left' message
    test "$(cat tiny/*)" = $'old\nold'; test "$(du -k tiny | cut -f 1)" -lt 20)sh"));
}

TEST_F(Harsh, TwelveDescriptorsAreEnough) {
  ok(R"(split -n l/40 sorted piece; mkdir a b
    for options in '' '--parallel=8 -T a -T b' '--resume state --batch-size=2'; do
      (limit_descriptors 12; spillway sort $spill $options -o out piece*); cmp out sorted
    done
    (limit_descriptors 12; spillway sort -m -T . -o out piece*); cmp out sorted)");
}

#ifndef SPILLWAY_SANITIZED  // A sanitizer reserves terabytes.
TEST_F(Harsh, AnyLimitOnAddressSpaceGivesTheResultOrAMessage) {
  ok(R"sh(for limit in {14..62..4} 80 100 200 400; do
      echo old >out
      if (ulimit -v $((limit * 1024)); spillway sort --parallel=32 -T . -o out big 2>message); then
        cmp out sorted
      else
        test $? = 2; test $limit -lt 50; grep -qi memory message; test "$(cat out)" = old
      fi
    done)sh");
}
#endif

TEST_F(Harsh, OneThreadDoesAllIfNoOtherCanBeMade) {
  SPILLWAY_NEEDS(has_program("strace"), "strace");
  ok(R"(for options in '' '--resume state'; do
      traced -e inject=clone,clone3:error=EAGAIN spillway sort $spill --parallel=4 $options -o out big
      grep -q INJECTED ../trace; cmp out sorted
    done)");
}

// The delay grows until a sort ends before its signal, so the signals cover a sort's whole length.
TEST_F(Harsh, ASignalAtAnyMomentLeavesTheOldOutputOrTheNew) {
  ok(R"sh(set -m; : >out; before=$(ls)
    for signal in INT TERM KILL; do
      for ((delay = 1, killed = 0; ; delay += delay / 4 + 1, ++killed)); do
        echo old >out; spillway sort $spill --batch-size=2 -o out big &
        sleep ${delay}e-3; kill -$signal $! 2>/dev/null || true
        status=0; wait $! || status=$?
        test $status != 0 || break
        test $status = $((128 + $(kill -l $signal)))
        test "$(head -c 4 out)" = old || cmp out sorted
        # No handler runs between the naming of the finished draft and its rename.
        test $signal != KILL || rm -f spillway-output-*
        test "$(ls)" = "$before"
      done
      cmp out sorted; test $killed -ge 3
    done)sh");
}

TEST_F(Harsh, StoppingAndContinuingChangesNothing) {
  ok(R"sh(cat big{,,,,} >more; sort more >sorted
    for io in uring sync; do
      rm -f out; spillway sort $spill --io $io --batch-size=2 --parallel=3 <(cat more) > >(cat >out) &
      sorting=$!; stops=0
      while kill -STOP $sorting 2>/dev/null; do
        sleep 0.001; if grep -qs stopped /proc/$sorting/status; then stops=$((stops + 1)); fi
        kill -CONT $sorting || true; sleep 0.001
      done
      wait $sorting; test $stops -ge 3
      until cmp -s out sorted; do sleep 0.01; test $SECONDS -lt 100; done
    done)sh");
}

// The compressor of spills is what cuts it, so that this happens in the middle.
TEST_F(Harsh, AnInputThatShrinksIsAnError) {
  ok(R"(printf '#!/bin/sh\ntruncate -s 2500000 big; exec cat\n' >cutter; chmod +x cutter)");
  expect_harmless_failure(
      "spillway sort $spill --parallel=1 --compress-program=./cutter -o small big", 2,
      HasSubstr("'big' shrank while it was being read, at offset 2500000"));
}

TEST_F(Harsh, TemporaryFilesArePrivate) {
  EXPECT_EQ(
      ok(R"sh(umask 0; mkfifo pipe; mkdir t; spillway sort -D io.sort.mb=1 --parallel=1 -T t -o out pipe &
    exec 3>pipe; cat big big >&3
    find /proc/$!/fd -lname '*/t/*' -exec stat -L -c %a {} +; exec 3>&-; wait $!)sh"),
      "600\n");
}

}  // namespace
}  // namespace spillway::test
