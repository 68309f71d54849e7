// spillway sort against the real GNU sort 9.11.

#include <gmock/gmock.h>

#include <cstdlib>

#include "tests/support/shell.h"

namespace spillway::test {
namespace {

class AgainstGnu : public testing::Test {
 protected:
  void SetUp() override {
    SPILLWAY_NEEDS(std::getenv("SPILLWAY_GNU_SORT"),
                   "SPILLWAY_GNU_SORT, the path of GNU sort 9.11");
  }

  void expect_success(const std::string& script) const {
    const Outcome outcome = scratch_.run("set -e; gnu=$SPILLWAY_GNU_SORT\n" + script);
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  }

 private:
  Scratch scratch_;
};

TEST_F(AgainstGnu, EveryRecordedCaseMatchesUnderBothNames) {
  SPILLWAY_NEEDS(std::filesystem::exists(shared_path("cases")), "../shared/cases");
  expect_success("cases=" + shell_quote(shared_path("cases").string()) + R"sh(
    ln -s "$(command -v spillway)" sort
    python3 "$cases/compare-sort" "$cases/gnu-sort.jsonl" --reference "$gnu" --candidate ./sort
    # Under its own name it reads directories, and takes more ways to write a size.
    grep -vE 'inputs/directory"|spill/size-(fraction|two-letters)"' "$cases/gnu-sort.jsonl" > own
    python3 "$cases/compare-sort" own --reference "$gnu" --candidate 'spillway sort')sh");
}

TEST_F(AgainstGnu, UnderItsNameMistakesAndNotesHaveItsWords) {
  expect_success("cases=" + shell_quote(source_path("tests/tools/gnu_messages.txt").string()) +
                 R"sh(
    mkdir ours theirs d; ln -s "$(command -v spillway)" ours/sort; ln -s "$gnu" theirs/sort
    echo a >a; echo b >b; printf 'b\na\n' >dis; printf '\0' >nul; printf - >minus; : >empty; seq 9999 >big
    try() { PATH=$PWD/$1:$PATH bash -c "$case" 2>&1 </dev/null || echo "status $?"; }
    while IFS= read -r case; do
      for locale in C en_US.UTF-8 fr_FR.UTF-8; do
        LC_ALL=$locale LANGUAGE=en try theirs >expected; LC_ALL=$locale try ours >got
        diff expected got || { echo "in $locale: $case"; false; }
      done
    done <"$cases")sh");
}

TEST_F(AgainstGnu, ACompressProgramRunsUnderATinyBuffer) {
  expect_success(
      R"sh(printf '#!/bin/sh\ntouch ran; exec gzip "$@"\n' >pack; chmod +x pack; seq -w 2000 | tac >in
    for sort in "$gnu" 'spillway sort'; do
      $sort -S 1k --compress-program=./pack in | cmp - <(seq -w 2000); rm ran
    done)sh");
}

TEST_F(AgainstGnu, RandomOptionsLocalesAndDataMatch) {
  expect_success("python3 " + shell_quote(source_path("tests/tools/differential.py").string()) +
                 R"sh( --gnu "$gnu" --spillway "$(command -v spillway)" --cases 500)sh");
}

TEST_F(AgainstGnu, EveryKindOfDataMatchesWhenItSpillsToAFileAndToAPipe) {
  expect_success(R"(
    race() {
      spillway gen --kind "$1" --bytes 3MB -o in; shift
      "$gnu" "$@" in >want
      spillway sort -D io.sort.mb=1 --parallel=3 "$@" -o got in; cmp want got
      cat in | spillway sort -D io.sort.mb=1 --batch-size=3 "$@" | cmp want
      spillway validate "$@" --against in got
    }
    race random; race urls -r; race log -s -k2; race bed -k1,1 -k2,2n; race integers -n
    race words -u; race floats -g; race sizes -h; race versions -V; race mixed-case -f
    LC_ALL=en_US.UTF-8 race names; LC_ALL=en_US.UTF-8 race bed -k1,1 -k3,3nr)");
}

// Rows agree up to a random field, so that every key gets to decide. Some fields pass 400 bytes.
TEST_F(AgainstGnu, HundredsOfKeysMatch) {
  expect_success(R"(
    awk 'BEGIN { srand(1); long = sprintf("%0450d", 1)
      for (row = 0; row < 1200; ++row) {
        alike = int(rand() * 330)
        for (field = 1; field <= 300; ++field) {
          printf "%s%d ", field == 100 ? long : "", field < alike ? 7 : int(rand() * 30) - 9
        }
        print row % 3
      } }' >in
    keys=$(for i in {1..100}; do echo -k$((3*i-2)),$((3*i-2)) -k$((3*i-1)),$((3*i-1))nr \
                                      -k$((3*i)),$((3*i))g; done)
    for options in '' -s -u '-t 7 -r'; do
      cmp <("$gnu" $options $keys in) <(spillway sort -D io.sort.mb=1 $options $keys in)
    done)");
}

TEST_F(AgainstGnu, MergesThousandsOfFilesWithFewDescriptors) {
  expect_success(R"(
    spillway gen --kind bed --records 20000 | "$gnu" -k2,2n | split -a 3 -l 10 - part
    "$gnu" -m -s -k1,1 part* >want
    (limit_descriptors 64; spillway sort -m -s -k1,1 part*) | cmp want
    "$gnu" -m -u -k1,1 partaa* >want
    (limit_descriptors 8; spillway sort -m -u -k1,1 partaa*) | cmp want)");
}

TEST_F(AgainstGnu, SeveralThreadsMergeFilesAlikeWhereverTheyAreOutOfOrder) {
  expect_success(R"sh(
    spillway gen --kind bed --records 120000 >in
    for options in '' -u '-s -k1,1' '-k1,1 -k2,2n' '-u -k2,2nr'; do
      "$gnu" $options in | split -n r/3 - part
      head -c -1 partab >unended; : >empty
      for seed in 0 1 2 3 4; do
        # Each seed moves that many lines to other places.
        awk -v seed=$seed '{ line[NR] = $0 } END { srand(seed)
          for (i = 0; i < seed; ++i) line[int(rand() * NR) + 1] = line[int(rand() * NR) + 1]
          for (i = 1; i <= NR; ++i) print line[i] }' partaa >moved
        files='moved unended empty partac'
        "$gnu" -m $options $files >want
        spillway sort -m --parallel=4 $options $files -o got --stats=stats; cmp want got
        grep -Eq '"threads": *[234], *"runs"' <(tr -d '\n' <stats)
        spillway sort -m --parallel=4 $options $files | cmp want
      done
    done
    cmp <("$gnu" -m in in) <(spillway sort -m --parallel=4 in in)
    head -c 3000000 in >fixed; spillway sort --record-size 100 fixed >ordered
    cmp <(spillway sort -m --record-size 100 --parallel=1 fixed ordered ordered) \
        <(spillway sort -m --record-size 100 --parallel=4 fixed ordered ordered))sh");
}

TEST_F(AgainstGnu, UnderliningStopsAtTheEndOfABlankFirstField) {
  expect_success(R"(
    echo '  a b' >in
    cmp <("$gnu" --debug -t ' ' -k1b,2 in) <(spillway sort --debug -t ' ' -k1b,2 in))");
}

}  // namespace
}  // namespace spillway::test
