// Inputs and slips with which a row could vanish, double or go stale under status 0.

#include "tests/tools/sort_fixture.h"

namespace spillway::test {
namespace {

class LostRows : public SortCommand {
 protected:
  std::string result(const std::string& words, std::string_view input) const {
    scratch_.write("in", input);
    return ok("spillway " + words + " in");
  }

  std::string refusal(const std::string& words, std::string_view input) const {
    scratch_.write("in", input);
    const std::vector<std::string> before = scratch_.list();
    const Outcome outcome = run("spillway " + words + " in");
    EXPECT_EQ(outcome.status, 2) << words;
    EXPECT_EQ(scratch_.read("in"), input);
    EXPECT_EQ(scratch_.list(), before);
    output_ = outcome.out;
    return outcome.err;
  }

  mutable std::string output_;  // Of the last refusal.
};

TEST_F(LostRows, APathThatNoRecordHasIsAnErrorBeforeAnythingIsWritten) {
  const std::string lines = "{\"id\":1,\"u\":{\"n\":1}}\n\n{\"id\":2,\"u\":null}\n";
  scratch_.write("other", "{\"Id\":1}\n");
  for (const char* words :
       {"sort -u -o in --by Id", "sort --by id --by Id", "sort -m -u --by Id", "sort -c --by Id",
        "sort --per Id --count", "sort --per id --sum Id", "sort --per Id --limit 1 --keep-order",
        "sort --by Id --shards 2 -o p%d", "join --on Id other", "validate --by Id"}) {
    EXPECT_THAT(refusal(words + std::string(" --jsonl"), lines),
                AllOf(HasSubstr("no record of 'in' has the path 'Id'"), HasSubstr("'id', 'u'")));
    EXPECT_EQ(output_, "") << words;
  }
  EXPECT_THAT(refusal("sort --jsonl --by u.n:nmber", lines), HasSubstr("the types are"));
  EXPECT_EQ(result("sort --jsonl --by k", "{\"k\":null}\n"), "{\"k\":null}\n");
  EXPECT_EQ(result("sort --jsonl --by k", "\n"), "\n");
}

TEST_F(LostRows, AKeyIsNotCutEvenIfEveryRowIsWide) {
  for (const std::string words : {"sort --by name -u", "sort --per name --count"}) {
    EXPECT_THAT(refusal(words + " --header -t,", "name,n\nSmith, John,5\nSmith, Jane,7\n"),
                HasSubstr("more cells"));
  }
}

TEST_F(LostRows, AWideCommentOrAShortRuleMayBeData) {
  for (const char* input :
       {"issue,title\n# 12,crash, then hang\n7,typo\n", "grade\n---\nA\nB\n---\n"})
    EXPECT_THAT(refusal("sort --csv --per 1 --count", input),
                HasSubstr("--header=1 if it is data"));
}

TEST_F(LostRows, OnlyGnuOptionsMergeLinesThatAreOutOfOrder) {
  for (const std::string words : {"--count", "--by-count", "--limit 5", "-u --shards 2 -o m%d"})
    EXPECT_THAT(refusal("sort -m " + words, "2\n1\n2\n"), HasSubstr("line 2, '1' is out of order"));
  EXPECT_EQ(result("sort -m -u", "2\n1\n2\n"), "2\n1\n2\n");
}

TEST_F(LostRows, NoFormatGoesUnderTheNameOfAnother) {
  for (const char* words : {"sort --csv -o x.json", "sort --jsonl -o x.psv.gz", "sort -o x.seq"})
    EXPECT_THAT(refusal(words, "1\n2\n"), HasSubstr("another extension"));
  for (const std::string format : {"sequencefile", "ifile"}) {
    expect_harmless_failure("spillway convert --to-format " + format + " in x.csv", 2,
                            HasSubstr("another extension"));
  }
}

TEST_F(LostRows, APathMayFirstAppearAnywhere) {
  ok(R"sh(lines() { seq "$@" | sed 's/.*/{"n":&}/'; }
    { lines 40000; echo '{"late":1}'; lines 200000; } >late; lines 5 >none
    test "$(spillway sort --jsonl --by late --limit 1 none - <late)" = '{"late":1}'
    echo '{"late":1}' | spillway sort -m --jsonl --by late none - | wc -l | grep -qx 6
    set -- spillway sort --jsonl --by late -D io.sort.mb=1 --resume state --stats stats late
    if "$@" >/dev/full 2>message; then exit 1; fi
    "$@" >out; grep -q resumed stats; test "$(head -n 1 out)" = '{"late":1}')sh");
}

TEST_F(LostRows, ARowThatMayBeUnitsOrACommentIsNotDroppedOrRepeatedByAGuess) {
  scratch_.write("other", "size,n\nL,1\n38,2\n");
  for (const char* words : {"sort --count", "sort --per size --count", "sort --sum size", "sort -u",
                            "sort --by size --limit 1", "sort --shards 2 -o p%d", "sort in",
                            "join --on size other", "join --on size --type anti other"}) {
    EXPECT_THAT(refusal(words + std::string(" --csv"), "size\nL\n38\n40\n"),
                HasSubstr("'in', line 2: 'L' may be data, or units; add --header=1 if it is data, "
                          "or --header=2"));
  }
  const std::string sizes = "size\nL\n38\n38\n";
  EXPECT_EQ(result("sort --csv --count --header=1", sizes), "size,count\n38,2\nL,1\n");
  EXPECT_EQ(result("sort --csv --count --header=2", sizes), "size,count\n38,2\n");
  EXPECT_EQ(result("sort --csv --by size:number -u --header=2", sizes), "size\nL\n38\n");
  scratch_.write("counted", "size,count\n38,2\n");
  refusal("validate --csv --count counted --against", sizes);

  EXPECT_THAT(refusal("sort --csv --per w --count", "rank,w\n# 1,a\nb,a\n"), HasSubstr("comment"));
  EXPECT_THAT(refusal("sort -t, --per 2 --count", "# 1,a\nb,a\n"), HasSubstr("--header=0"));
  EXPECT_EQ(result("sort --csv --per w --count", "rank,w\n# checked\n----,---\nb,a\n"),
            "w,count\na,1\n");
}

TEST_F(LostRows, AMergeOfTablesStopsAtARowThatIsOutOfOrder) {
  EXPECT_THAT(refusal("sort -m -u --csv --by id -o in", "id,v\n2,\"a\nb\"\n1,new\n"),
              HasSubstr("'in', line 4, '1,new' is out of order; leave out -m"));
  EXPECT_THAT(refusal("sort -m --jsonl --by k", "{\"k\":2}\n{\"k\":1}\n"), HasSubstr("line 2"));
  EXPECT_THAT(refusal("sort -m --header -k1n", "n\n10\n9\n"), HasSubstr("line 3"));
  EXPECT_THAT(refusal("sort -m --preset bed", "c\t5\t6\n\nc\t1\t2\n"), HasSubstr("line 3"));
  EXPECT_THAT(refusal("sort -m --record-start ^2", "22\n at\n21\n"), HasSubstr("line 3"));
  ok("(echo n; seq 90000) >good; (cat good; echo 5) >bad");
  EXPECT_THAT(run("spillway sort -m --csv --by n:number --batch-size=2 good bad good").err,
              HasSubstr("'bad', line 90002"));
  EXPECT_EQ(result("sort -m", "b\na\n"), "b\na\n");
  EXPECT_EQ(result("sort -m --by 1 --count", "a 2\na 1\na 2\n"), "      1 a 1\n      2 a 2\n");
}

TEST_F(LostRows, TextsThatALocaleFindsEqualStayApart) {
  SPILLWAY_NEEDS(run("locale -a | grep -qx en_US.utf8").status == 0, "en_US.UTF-8");
  const auto in_english = [&](const std::string& options, std::string_view input) {
    scratch_.write("in", input);
    return ok("LC_ALL=en_US.UTF-8 spillway sort in " + options);
  };
  const std::string lines = "\"🥰\"\n\"🥺\"\n\"🥰\"\n";
  for (const char* options : {"--jsonl", "--record-start .", "--csv --header=0 -k1,1"}) {
    EXPECT_EQ(in_english(options + std::string(" -u"), lines), "\"🥰\"\n\"🥺\"\n");
  }
  for (const char* options : {"--count", "--count -k1,1", "--count -n"}) {
    EXPECT_EQ(in_english(options, lines), "      2 \"🥰\"\n      1 \"🥺\"\n");
  }
  EXPECT_EQ(in_english("--jsonl --count", lines),
            "{\"value\":\"🥰\",\"count\":2}\n{\"value\":\"🥺\",\"count\":1}\n");
  EXPECT_EQ(in_english("-u", lines), ok("LC_ALL=en_US.UTF-8 sort -u in"));
}

TEST_F(LostRows, ATextOfSpacesIsAValue) {
  const std::string table = "k,v\n ,1\n,2\n\"  \",3\n ,\n  \n";
  EXPECT_EQ(result("sort --csv --by k -u", table), "k,v\n ,1\n\"  \",3\n,2\n");
  EXPECT_EQ(result("sort --csv --per k --count", table), "k,count\n ,2\n  ,1\n,1\n");
  EXPECT_EQ(result("sort --csv --per k --count", "k\n \n\"\"\"\"\n\n"),
            "k,count\n ,1\n\"\"\"\",1\n");
  scratch_.write("other", "k,w\n ,x\n,y\n");
  EXPECT_EQ(result("join --csv --on k other", table), "k,w,v\n ,x,1\n ,x,\n");
}

TEST_F(LostRows, AKeyThatASeparatorHasCutStopsTheSort) {
  const std::string rows = "Amy,1\nBo,2\nSmith, John,5\nSmith, Jane,7\nCy,3\n";
  for (const char* key : {"--by name", "--by 1", "--by 1 -u", "-k1,1 -u", "--per name --count"}) {
    EXPECT_THAT(refusal(std::string("sort --csv ") + key, "name,n\n" + rows),
                HasSubstr("line 4, the row 'Smith, John,5' has more cells"));
  }
  refusal("sort --csv --header=0 --by 1 -u", rows);
  refusal("sort --csv --by name -u", "name,n\nSmith, John,5\nSmith, Jane,7\n");
  EXPECT_EQ(result("sort --csv --ragged --by n:number", "n,note\n10,a, b\n9,c\n"),
            "n,note\n9,c\n10,a, b\n");
}

// The whole product would have 40 thousand million rows.
TEST_F(LostRows, AJoinStopsAtItsLimit) {
  ok("seq -f 'k %g' 200000 >a");
  EXPECT_EQ(ok("spillway join --on 1 --limit 2 --parallel=4 a a"), "k 1 1\nk 1 2\n");
  EXPECT_EQ(ok("spillway join --on 1 --limit 1 --type semi a a"), "k 1\n");
  EXPECT_EQ(ok("spillway join --on 1 --limit 2 --shards 1 -o p%d a a; cat p0"), "k 1 1\nk 1 2\n");
}

TEST_F(LostRows, EveryMemberOfAJoinedObjectHasANameOfItsOwn) {
  scratch_.write("left", "{\"k\":1,\"a\":1,\"a_2\":2,\"é\":3}\n");
  EXPECT_EQ(result("join --jsonl --on k left", R"({"\u006b":1,"a":4,"a_2":5,"\u00e9":6})"),
            R"({"k":1,"a":1,"a_2":2,"é":3,"a_2_2":4,"a_2_2_2":5,"\u00e9_2":6})"
            "\n");
  ok(R"sh(jq -nc '[range(200000) | {key: "m\(.)", value: .}] | from_entries' >wide
    spillway join --jsonl --on m0 wide wide | jq -e 'length == 399999 and .m7_2 == 7')sh");
}

TEST_F(LostRows, AnOutputIsNotNamedAsAFormatThatItDoesNotHave) {
  for (const char* words : {"sort -o x.parquet", "join -o x.parquet small"})
    EXPECT_THAT(refusal(words, "b\na\n"), HasSubstr("only a table can be converted"));
  EXPECT_THAT(refusal("sort --csv --shards 2 -o p%d.PARQUET.gz", "b\na\n"), HasSubstr("Parquet"));
  EXPECT_THAT(refusal("sort --output-codec zstd -o x.bam", "b\na\n"),
              HasSubstr("there is no conversion to"));
  scratch_.write("table", std::string("PAR1\x15\0\x15", 7));
  for (const char* words : {"gen --kind csv --records 1 -o x.parquet", "convert small x.parquet",
                            "convert --to-format sequencefile small x.parquet",
                            "convert table x.csv", "convert table x.jsonl.gz"}) {
    expect_harmless_failure(std::string("spillway ") + words, 2, HasSubstr("no conversion"));
  }
  ok(R"sh(spillway convert table x.parquet.gz; spillway convert x.parquet.gz x.parquet
    cmp table x.parquet; ln -s "$(command -v spillway)" sort; ./sort small -o y.parquet)sh");
}

}  // namespace
}  // namespace spillway::test
