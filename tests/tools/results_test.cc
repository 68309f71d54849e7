// Groups, the order of a result, shards and joins, on small files. model_test.py has large ones.

#include "tests/tools/sort_fixture.h"

namespace spillway::test {
namespace {

class Results : public SortCommand {
 protected:
  std::string sort(const std::string& options, std::string_view input) const {
    scratch_.write("in", input);
    return ok("cat in | spillway sort " + options);
  }

  std::string join(const std::string& options, std::string_view a, std::string_view b) const {
    scratch_.write("a", a);
    scratch_.write("b", b);
    return ok("spillway join " + options + " <(cat a) <(cat b)");
  }
};

TEST_F(Results, ACountOfRowsIsAColumnOfItsOwn) {
  EXPECT_EQ(sort("--csv --by c --count", "c,v\nUS,1\nUS,2\nUS,1\n"), "c,v,count\nUS,1,2\nUS,2,1\n");
  EXPECT_EQ(sort("--csv --count", "c;v\r\nUS;1\r\nDE\r\n\"US\";1\n"),
            "c;v;count\r\nDE;;1\r\nUS;1;2\r\n");
  EXPECT_EQ(sort("--by 1 --count", "a 1\na 2\na 1\n"), "      2 a 1\n      1 a 2\n");
  EXPECT_EQ(sort("--jsonl --by k --count", "{\"k\":1}\n{\"k\":1,\"v\":2}\n{\"k\":1}\n"),
            "{\"k\":1,\"v\":2,\"count\":1}\n{\"k\":1,\"count\":2}\n");
}

TEST_F(Results, SumsAreExactAndKeepTheirDecimals) {
  const auto sum = [&](const std::string& cells) {
    return sort("--csv --sum v", "v,w\n" + cells).substr(6);
  };
  EXPECT_EQ(sum("0.1\n0.2\n"), "0.3\n");
  EXPECT_EQ(sum("1.50\n2.50\nNA\n"), "4.00\n");
  EXPECT_EQ(sum("-0.25\n0.1\n"), "-0.15\n");
  EXPECT_EQ(sum("99999999999999999999999999.99\n0.01\n1e-30\n"),
            "100000000000000000000000000.000000000000000000000000000001\n");
  EXPECT_EQ(sum("\"$1,200.5\"\n(0.5)\n5%\n"), "1200.05\n");
  EXPECT_EQ(sort("--csv --per k --count --sum v", "k;v\na;1,5\nb;\na;1.000,25\n;\n"),
            "k;count;sum_v\na;2;1001,75\nb;1;\n");
  EXPECT_EQ(sort("--jsonl --per a.k --sum v", R"({"a":{"k":"x"},"v":0.10}
{"v":null}
{"v":"2","a":{"k":"\u0078"}})"),
            "{\"a.k\":\"x\",\"sum_v\":2.10}\n{\"a.k\":null,\"sum_v\":null}\n");
  scratch_.write("in", "k,v\na,1\nb,1e400\n");
  expect_harmless_failure(
      "spillway sort --csv --per k --sum v in -o small", 2,
      HasSubstr("'in', line 3, column 2 ('v'): '1e400' cannot be added exactly"));
  scratch_.write("in", "k;v\na;1.500\n");
  expect_harmless_failure("spillway sort --csv --sum v in", 2, HasSubstr("is ambiguous"));
}

TEST_F(Results, ALimitOnGroupsDropsRowsBeforeTheyAreSpilled) {
  ok(R"(seq 900000 | awk '{print $1 % 3, $1}' |
        spillway sort --per 1 --by 2:number:desc --limit 2 -S 32M -T absent >out)");
  EXPECT_EQ(scratch_.read("out"), "0 900000\n0 899997\n1 899998\n1 899995\n2 899999\n2 899996\n");
  EXPECT_EQ(sort("-u --per 1 --by 2 --limit 2", "a 1\na 1\na 2\na 3\n"), "a 1\na 2\n");
  EXPECT_EQ(sort("-m --per 1 --limit 1", "b 1\na 2\nb 3\n"), "a 2\nb 1\n");
}

TEST_F(Results, OneSeedGivesOneShuffleWhateverTheMemoryAndThreads) {
  ok(R"(spillway sort --shuffle --seed 7 big >one; sort one | cmp - sorted
    gzip <big | spillway sort --shuffle --seed 7 $spill --parallel=5 | cmp - one
    if spillway sort --shuffle --seed 8 big | cmp -s - one; then exit 1; fi
    if spillway sort --shuffle big | cmp -s - <(spillway sort --shuffle big); then exit 1; fi
    spillway sort --shuffle --seed 7 --limit 9 big | cmp - <(head -n 9 one)
    spillway validate --shuffle --against big one
    spillway sort -u --shuffle --seed 1 $spill big big | sort | cmp - sorted)");
}

// 120 groups of the same three lines: each of the six orders is expected 100 times in five seeds.
TEST_F(Results, EveryOrderOfAShuffleIsAsLikely) {
  std::istringstream counts(
      ok(R"(for n in {1..120}; do printf '%s a\n%s b\n%s c\n' $n $n $n; done >in
    for seed in {0..4}; do spillway sort --shuffle --seed $seed --per 1 in; done |
      cut -d ' ' -f 2 | paste - - - | sort | uniq -c | awk '{print $1}')"));
  const std::vector<int> found(std::istream_iterator<int>(counts), {});
  EXPECT_THAT(found,
              AllOf(testing::SizeIs(6), testing::Each(AllOf(testing::Gt(65), testing::Lt(135)))));
}

TEST_F(Results, ShardsAreBalancedAlsoWhenRepeatsAreDropped) {
  ok(R"sh(head -n 9000 sorted >low; spillway sort -u $spill --shards 3 -o 'p%02d.zst' big low low
    spillway cat p00.zst p01.zst p02.zst | cmp - sorted
    for p in p0?.zst; do test "$(spillway cat $p | wc -l)" = 10000; done
    spillway sort --shard-size 1MB -o 'q%d' big; cat q0 q1 q2 | cmp - sorted; test ! -e q3
    spillway sort --shards 2 --limit 10 -o 'r%d' big; test "$(wc -l <r1)" = 5)sh");
  sort("--csv --by k --shards 4 -o s%d", "k,v\nb,1\na,1\na,2\na,3\n");
  EXPECT_EQ(ok("cat s0 s1 s2 s3"), "k,v\na,1\na,2\na,3\nk,v\nb,1\nk,v\nk,v\n");
}

TEST_F(Results, AKeyThatWouldOverfillAShardGoesIntoTheNext) {
  sort("--shard-size 5 -o s%d", "a\nb\nb\nc\n");
  EXPECT_EQ(ok("paste s0 s1 s2"), "a\tb\tc\n\tb\t\n");
  sort("-k1,1 --shards 2 -o t%d", "a 1\nb 1\nb 2\nb 3\n");
  EXPECT_EQ(scratch_.read("t0"), "a 1\n");
}

TEST_F(Results, NewColumnsHaveNamesAndPlacesOfTheirOwn) {
  EXPECT_EQ(sort("--csv --count", "count\na\na\n"), "count,count_2\na,2\n");
  EXPECT_EQ(sort("--jsonl --count", "{\"count\":7}\n"), "{\"count\":7,\"count_2\":1}\n");
  EXPECT_EQ(sort("--csv --per count --count", "count\na\n"), "count,count_2\na,1\n");
  EXPECT_EQ(join("--csv --on id", "id\n1\n", "id, x,\n1, a,\n"), "id,x\n1,a\n");
  scratch_.write("in", "c,v\nb,1\nb,1,2\n");
  expect_harmless_failure("spillway sort --csv --count in", 2,
                          HasSubstr("line 3, the row 'b,1,2' has more"));
}

TEST_F(Results, WholeLinesMatchHoweverTheyWereSaved) {
  EXPECT_EQ(join("--type semi", "a\nb\r\nc\n",
                 "\xef\xbb\xbf"
                 "a\r\nb\n"),
            "a\nb\r\n");
  EXPECT_EQ(join("--limit 3", "a\na\n", "a\na\n"), "a\na\na\n");
  scratch_.write("a", "x,y\n1,2\n");
  scratch_.write("b", "y,x\n2,1\n");
  expect_harmless_failure("spillway join --csv a b", 2, HasSubstr("different columns"));
}

TEST_F(Results, NoShardAppearsUnlessAllAreComplete) {
  ok("{ echo a; yes b | head -n 400000; } >skewed || true");
  expect_harmless_failure("ulimit -f 500; spillway sort --shard-size 2 -o 'part%d' skewed", 2,
                          HasSubstr("part1"));
  expect_harmless_failure("spillway sort --shards 2 -o part big", 2, HasSubstr("needs one %d"));
  expect_harmless_failure("spillway sort --shards 2 big", 2, HasSubstr("needs names"));
  expect_harmless_failure("ulimit -n 50; spillway sort --shard-size 1K -o 'part%d' big", 2,
                          HasSubstr("ulimit -n"));
}

TEST_F(Results, AJoinReadsEachTableInItsOwnWay) {
  const std::string a = "\xef\xbb\xbfv,day,w\r\n1,2024-03-15,x\r\n2,,y\r\n\r\n3,2024-01-02\r\n";
  const std::string b = "Report\n\nDay;note\n15.03.2024;a,b\n31.12.2024;late\n;none\n";
  EXPECT_EQ(join("--csv --on day:date --type full", a, b),
            "\xef\xbb\xbfv,day,w,note\r\n3,2024-01-02,,\r\n1,2024-03-15,x,\"a,b\"\r\n,31.12.2024,,"
            "late\r\n,,,none\r\n2,,y,\r\n");
  EXPECT_EQ(join("--csv --type semi", "a,b\n1,\n1,2\n", "a;b\n\"1\";\n"), "a,b\n1,\n");
  EXPECT_EQ(join("--csv --on k --type left", "k,v\n1,2\n", ""), "k,v\n1,2\n");
  EXPECT_EQ(join("--csv --on k", "k,v\n", "k,w\n1,2\n"), "k,v,w\n");
  EXPECT_EQ(join("--on 1", "x  1\ny 2\n", "y 3 4\n"), "y 2 3 4\n");
  EXPECT_EQ(join("--jsonl --on id --type left", "{\"id\":1, \"n\":1.50}\n{\"id\":2}\n",
                 "{\"n\":[1, 2],\"id\":1.0}\n"),
            "{\"id\":1, \"n\":1.50,\"n_2\":[1, 2]}\n{\"id\":2}\n");
  scratch_.write("a", "k,v\n1,2\n1,2,3\n");
  expect_harmless_failure("spillway join --csv --on k a a", 2,
                          HasSubstr("'a', line 3, the row '1,2,3' has more"));
  expect_harmless_failure("spillway join a", 2, HasSubstr("two inputs"));
}

TEST_F(Results, AKeyOfAJoinMayHaveMoreRowsThanMemory) {
  ok(R"sh(awk '{print "k", NR, $0}' big >many; printf 'k a\nk b\n' >few
    spillway join --on 1 $spill few many | cut -d ' ' -f 2,3 |
      cmp - <(for x in a b; do seq -f "$x %g" 30000; done)
    test "$(spillway join --on 1 $spill many few | wc -l)" = 60000)sh");
}

TEST_F(Results, EachKindOfResultCanBeResumedValidatedAndPlanned) {
  ok(R"(awk 'BEGIN {print "k,n,v"} {print NR % 9001 "," NR % 7 "," NR}' big big big >t.csv
    sed '1d; s/\(.*\),\(.*\),\(.*\)/{"k":\1,"v":\3}/' t.csv >t.jsonl)");
  for (const std::string words :
       {"sort --csv --per k --by v:number:desc --limit 3 t.csv",
        "sort --csv --per k --per n --by-count --sum v t.csv", "sort --csv --by n --count t.csv",
        "sort -u --keep-order big", "sort --shuffle --seed 3 big", "sort --jsonl --by k t.jsonl",
        "join --csv --on v t.csv t.csv"}) {
    ok("set -- " + words + R"(; spillway "$@" -D io.sort.mb=1 --stats stats >want
      resume() { spillway "$@" -D io.sort.mb=1 -D io.sort.spill.percent=0.2 --parallel=1 --resume state --stats stats -o out; }
      if (ulimit -f $(jq '.peak_temp_bytes / 1300 | floor' stats); resume "$@" 2>message); then exit 1; fi
      resume "$@"; cmp out want; grep -q resumed stats
      test "$1" = sort || exit 0
      spillway validate "${@:2:$#-2}" --against "${@: -1}" out
      if sed '$d' out | spillway validate "${@:2:$#-2}" --against "${@: -1}" 2>message; then exit 1; fi
      spillway plan "${@:2}" | grep Spills)");
  }
}

TEST_F(Results, OptionsThatMeanNothingTogetherAreRefusedWithTheReason) {
  for (const auto& [options, reason] : {std::pair{"--keep-order", "needs -u"},
                                        {"--shuffle -k1", "ignores keys"},
                                        {"--shuffle -m", "sorted inputs would help"},
                                        {"--shuffle --by-count", "sets the order"},
                                        {"--shuffle --resume state", "give --shuffle a --seed"},
                                        {"--seed 1", "needs --shuffle"},
                                        {"--per 1 --by 2 --by-count", "sets the order"},
                                        {"-u --sum 1", "totals are of all rows"},
                                        {"--csv --jsonl", "says what a record is"},
                                        {"--preset bed -u", "may share a position"},
                                        {"--preset bed -k1", "sets the fields"}}) {
    expect_harmless_failure(std::string("spillway sort small ") + options, 2, HasSubstr(reason));
  }
}

// Each pass must join neighbouring runs, or a later copy could be taken for the first.
TEST_F(Results, KeepOrderKeepsTheFirstCopyThroughMergePasses) {
  ok(R"sh(seq 150000 | awk '{ print ($1 * $1 * 31 + $1) % 60013 * ($1 % 20000 < 9000 ? 1000003 : 1) }' >lines
    for factor in 2 3; do
      spillway sort -u --keep-order -S 32M -D io.sort.mb=1 -D io.sort.spill.percent=0.2 --batch-size=$factor lines |
        cmp - <(awk '!seen[$0]++' lines)
    done)sh");
}

}  // namespace
}  // namespace spillway::test
