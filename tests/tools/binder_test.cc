// The one rule for what the user did not say, as the commands apply it.
#include "tests/tools/sort_fixture.h"

namespace spillway::test {
namespace {

class Binder : public SortCommand {
 protected:
  // The inputs are called a and b.
  std::string output_of(const std::string& words, std::string_view a,
                        std::string_view b = "") const {
    scratch_.write("a", a);
    scratch_.write("b", b);
    return ok("spillway " + words);
  }

  void expect_stop(const std::string& words, const std::string& message, std::string_view a,
                   std::string_view b = "") const {
    scratch_.write("a", a);
    scratch_.write("b", b);
    expect_harmless_failure("spillway " + words + " -o small", 2, HasSubstr(message));
  }
};

TEST_F(Binder, AReadingThatIsHarmlessForAnOrderIsNotForASumOrAJoin) {
  const std::string table = "g,v\nb,12.500\na,1.200\n";
  EXPECT_EQ(output_of("sort --csv --by v:number a", table), "g,v\na,1.200\nb,12.500\n");
  expect_stop("sort --csv --sum v a", "--decimal-point", table);
  EXPECT_EQ(output_of("sort --csv --sum v a", "r,v\n0.5,12.500\n0.5,1.200\n"), "sum_v\n13.700\n");
  expect_stop("join --csv --on d:date a b", "is ambiguous", "d\n01/02/2024\n",
              "d\n02/01/2024\n01/13/2024\n");
}

TEST_F(Binder, EveryInputIsSampled) {
  EXPECT_EQ(
      output_of("sort --csv --by d:date a b", "d\n02/01/2024\n01/02/2024\n", "d\n13/01/2024\n"),
      "d\n02/01/2024\n13/01/2024\n01/02/2024\n");
  EXPECT_EQ(output_of("sort --by 1-3:date a b", "Jan  1 00:00:05 c\n", "Dec 31 23:00:00 b\n"),
            "Dec 31 23:00:00 b\nJan  1 00:00:05 c\n");
  EXPECT_EQ(output_of("sort --by 1-3:date --first-month 1 a b", "Jan  1 00:00:05 c\n",
                      "Dec 31 23:00:00 b\n"),
            "Jan  1 00:00:05 c\nDec 31 23:00:00 b\n");
}

TEST_F(Binder, TwoSeparatorsThatFitAreAQuestion) {
  expect_stop("sort --csv --by 1 a", "add -t ';' or -t ','", "a,b;c\nz,y;x\n");
  EXPECT_EQ(output_of("sort --csv --header=0 --by 2:number a", "a;10,5\nb;2,5\n"),
            "b;2,5\na;10,5\n");
  EXPECT_EQ(output_of("sort --per 1 --count a", "b x\na y\tz\nb x\n"), "a 1\nb 2\n");
  EXPECT_EQ(output_of("sort --per city --count a", "city\nNew York\nNew Delhi\n"),
            "city\tcount\nNew Delhi\t1\nNew York\t1\n");
  expect_stop("sort --by p a", "add --csv", "p,n\nz,a shell\ny,a tool\n");
}

TEST_F(Binder, AWordAboveNumbersStaysOnTopOnlyIfItCannotBeData) {
  const std::string units = "item,qty\n-,pieces\nnut,12\nbolt,3\n";
  EXPECT_EQ(output_of("sort --csv --by qty:number a", units),
            "item,qty\n-,pieces\nbolt,3\nnut,12\n");
  expect_stop("sort --csv --by item a", "--header=1 if it is data, or --header=2", units);
  expect_stop("sort --csv --by size a", "may be data, or units", "size\nL\n38\n36\n");
  expect_stop("sort --csv --by t:number a", "may be data, or units",
              "who,t\nann,DNF\nbob,12\ncy,9\n");
}

TEST_F(Binder, AFooterStaysAtTheEndAndCountsInNoSum) {
  const std::string table = "name,qty\r\nb,2\r\na,3\r\n\r\nTotal,5";
  expect_stop("sort --csv --sum qty a", "line 5: 'Total,5' may be data, or a row of totals", table);
  expect_stop("sort --csv --by qty:number:desc --limit 1 a", "--footer=1", table);
  EXPECT_EQ(output_of("sort --csv --sum qty --footer a", table), "sum_qty\r\n5\r\n");
  EXPECT_EQ(output_of("sort --csv --sum qty --footer=0 a", table), "sum_qty\r\n10\r\n");
  EXPECT_EQ(output_of("sort --csv --by name --footer a b", table, "name,qty\r\nc,1\r\nTotal,1\r\n"),
            "name,qty\r\na,3\r\nb,2\r\nc,1\r\n\r\nTotal,5\r\nTotal,1\r\n");
  const std::string psql = " id | v\n----+---\n  2 | b\n  1 | a\n(2 rows)\n\n";
  expect_stop("sort --csv --by id:number a", "--footer=1", psql);
  EXPECT_EQ(output_of("sort --csv --by id:number --footer a", psql),
            " id | v\n----+---\n  1 | a\n  2 | b\n(2 rows)\n\n");
}

TEST_F(Binder, AFooterIsFoundAfterManyChunksOfAFileOrAPipe) {
  ok(R"sh({ echo n; seq 300000 -1 1; echo end; echo 7; } >long; { echo n; seq 300000; echo end; echo 7; } >right
          spillway sort --csv --by n:number --footer=2 $spill long | cmp - right
          cat long | spillway sort --csv --by n:number --footer=2 | cmp - right
          spillway sort --header -n --footer=2 long | cmp - right
          spillway sort --csv --by n:number --footer=2 --shards 2 -o p%d long; { cat p0; sed 1d p1; } | cmp - right
          spillway validate --csv --by n:number --footer=2 --against long right)sh");
}

TEST_F(Binder, CurrenciesAreOrderedButNeitherAddedNorMatched) {
  const std::string table = "g,v\na,$5\nb,€5\na,USD 1\n";
  EXPECT_EQ(output_of("sort --csv --by v:number a", table), "g,v\na,USD 1\na,$5\nb,€5\n");
  EXPECT_EQ(output_of("sort --csv --per g --sum v a", table), "g,sum_v\na,6\nb,5\n");
  expect_stop("sort --csv --sum v a", "line 3, the currencies $ and € cannot be added", table);
  expect_stop("sort --csv --by v:number -u a", "cannot be matched", table);
  expect_stop("join --csv --on v:number a b", "cannot be matched", "v\n$5\n", "v\n€5\n");
}

TEST_F(Binder, SumsAreExactAtAnyScaleOfADouble) {
  EXPECT_EQ(output_of("sort --csv --sum 1-2 a", "p,q\n1e-50,1e60\n-1,-0.5\n"),
            "sum_p,sum_q\n-0." + std::string(50, '9') + "," + std::string(60, '9') + ".5\n");
  EXPECT_EQ(output_of("sort --jsonl --sum v a", "{\"v\":1.500}\n{\"v\":\"2,5\"}\n{\"v\":NaN}\n"),
            "{\"sum_v\":4.000}\n");
}

TEST_F(Binder, ArraysAndObjectsAreOrderedByTheirValues) {
  const std::string lines =
      "[]\n[1]\n[1,9]\n[1, 10]\n[1,\"\"]\n[1,[0]]\n[1,null]\n{\"a\":2}\n{\"a\": 1e1}\n{\"b\":1}\n";
  scratch_.write("right", lines);
  EXPECT_EQ(ok("tac right | spillway sort --jsonl --by ."), lines);
  EXPECT_EQ(
      output_of("sort --jsonl --by k -u a", "{\"k\":[1,\"\\u0061\"]}\n{\"k\":[1.0, \"a\"]}\n"),
      "{\"k\":[1,\"\\u0061\"]}\n");
}

TEST_F(Binder, AJoinWritesWhatCanBeReadBack) {
  EXPECT_EQ(output_of("join --csv --on id a b", "id,v,v_2\n1,a,c\n", "id,v\n1,b\n"),
            "id,v,v_2,v_2_2\n1,a,c,b\n");
  EXPECT_EQ(output_of("join --on k a b", "k a\n1 x\n", "k\tb\n1\tNew York\n"),
            "k\ta\tb\n1\tx\tNew York\n");
  EXPECT_EQ(output_of("join --csv --on id:number a b", "id,v\n1,a\n", "id,w\nr1,1,x\nr2,2,y\n"),
            "id,v,,w\n1,a,r1,x\n");
}

TEST_F(Binder, GenomicHeadersMayDifferInWhatGivesNoRecordItsMeaning) {
  const std::string names = "#CHROM\tPOS\tID\tREF\tALT\n";
  const std::string row = "c\t5\t.\tA\tC\n";
  EXPECT_EQ(output_of("sort --preset vcf a b", "##contig=<ID=c>\n##by=a\n" + names + row,
                      "##contig=<ID=c>\n##by=b\n" + names + row),
            "##contig=<ID=c>\n##by=a\n##by=b\n" + names + row + row);
  expect_stop("sort --preset vcf a b", "at '##contig=<ID=d>'", "##contig=<ID=c>\n" + names + row,
              "##contig=<ID=d>\n" + names + row);
  expect_stop("sort --preset bed a", "starts another track",
              "track name=A\nc\t5\t9\ntrack name=B\nc\t1\t9\n");
  expect_stop("sort --preset bed a b", "track name=B", "track name=A\nc\t5\t9\n",
              "track name=B\nc\t1\t9\n");
  expect_stop("sort --preset gff a", "after ##FASTA",
              "c\ts\tg\t3\t9\n##FASTA\n>c\nAC\nd\ts\tg\t1\t9\n");
}

TEST_F(Binder, RowsAfterTheFirstOnesAreHeldToTheSameRule) {
  const auto after_many = [](const std::string& row, const std::string& last) {
    std::string rows = "v\n";
    while (rows.size() < 300'000) rows += row;
    return rows + last;
  };
  const std::string numbers = "sort --csv -t';' --parallel=1 --sum v a";
  EXPECT_EQ(output_of(numbers, after_many("0\n", "1,5\n12,125\n")), "sum_v\n13,625\n");
  expect_stop(numbers, "'1.5' is not a number with a decimal comma",
              after_many("0\n", "1,5\n1.5\n"));
  const std::string dates = "sort --csv --parallel=1 --by v:date -u a";
  EXPECT_EQ(output_of(dates, after_many("2024-01-01\n", "13/01/2024\n02/01/2024\n")),
            "v\n2024-01-01\n02/01/2024\n13/01/2024\n");
  expect_stop(dates, "with the day first", after_many("2024-01-01\n", "13/01/2024\n01/14/2024\n"));
  const std::string january = "Jan  5 10:00:00\n";
  EXPECT_EQ(output_of(dates, after_many(january, "Apr  1 10:00:00\nOct  1 10:00:00\n")),
            "v\nOct  1 10:00:00\n" + january + "Apr  1 10:00:00\n");
  for (const std::string month : {"May", "Jul", "Aug", "Sep"})
    expect_stop(dates, "--first-month", after_many(january, month + "  1 10:00:00\n"));
}

TEST_F(Binder, AFooterSaysNothingOfTheRowsAndItsLabelMayStandAnywhere) {
  expect_stop("sort --csv --by d:date --footer a", "is ambiguous",
              "n,d\nb,01/02/2024\na,02/01/2024\nPrinted,12/31/2024\n");
  expect_stop("sort --csv --sum v --footer a", "is ambiguous",
              "n,v\nb,1.500\na,2.250\nTotal,3.75\n");
  expect_stop("sort --sum 1 a", "--footer", "  2 a\n  3 b\n  5 total\n");
  EXPECT_EQ(output_of("sort --csv --by v:number a", "g,v\na,CHF 8\nb,7\n"), "g,v\nb,7\na,CHF 8\n");
}

TEST_F(Binder, DebugSaysWhatWasBound) {
  scratch_.write("a", "Report\nday;sum\n13.01.2024;1,5\n");
  EXPECT_THAT(
      run("spillway sort --debug --csv --per day:date:desc --sum sum a").err,
      AllOf(HasSubstr("separated by ';'"), HasSubstr("its header has 2 lines"),
            HasSubstr("key 1 is column 1 ('day'), read as date with the day first, descending"),
            HasSubstr("sum 1 is column 2 ('sum'), read as number with a decimal comma")));
}

TEST_F(Binder, StatsAccountForEveryLine) {
  output_of("sort --csv --per g --count --footer --stats stats a",
            "Title\ng,v\nb,1\n,\na,2\na,3\nend\n");
  const nlohmann::json counters = stats()["counters"];
  const std::map<std::string, int> expected = {
      {"HEADER_LINES", 2},    {"FOOTER_LINES", 1},    {"MAP_INPUT_RECORDS", 4},
      {"SKIPPED_RECORDS", 1}, {"LIMITED_RECORDS", 0}, {"REDUCE_OUTPUT_RECORDS", 2}};
  for (const auto& [name, count] : expected) EXPECT_EQ(counters[name], count) << name;
  EXPECT_EQ(
      counters["COMBINE_INPUT_RECORDS"].get<int>() - counters["COMBINE_OUTPUT_RECORDS"].get<int>(),
      1);
  EXPECT_EQ(ok("spillway sort --csv --by g --limit 1 --footer --stats stats a"),
            "Title\ng,v\na,2\nend\n");
  EXPECT_EQ(stats()["counters"]["LIMITED_RECORDS"], 3);
}

TEST_F(Binder, UsersTextInAMessageIsNotReworded) {
  expect_stop("sort --csv --by n:number a", "'Settings::memory_bytes\\x01'",
              "n\n1\n2\nSettings::memory_bytes\x01\n");
}

}  // namespace
}  // namespace spillway::test
