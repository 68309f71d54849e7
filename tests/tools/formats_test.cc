// JSON Lines, comments, logs, genomics and xz.

#include "tests/tools/sort_fixture.h"

namespace spillway::test {
namespace {

class Formats : public SortCommand {
 protected:
  // `records` are in order. They are given in reverse.
  void expect_sorted(const std::string& options, const std::vector<std::string>& records) const {
    std::string input;
    std::string expected;
    for (const std::string& record : records) {
      input.insert(0, record + "\n");
      expected.append(record) += '\n';
    }
    scratch_.write("in", input);
    EXPECT_EQ(ok("cat in | spillway sort " + options), expected) << options;
  }

  [[nodiscard]] std::string error(const std::string& options, std::string_view input) const {
    scratch_.write("in", input);
    const Outcome outcome = run("spillway sort in " + options);
    EXPECT_EQ(outcome.status, 2) << input;
    return outcome.err;
  }
};

TEST_F(Formats, JsonValuesOrderByKindAndThenByValue) {
  expect_sorted("--jsonl --by k",
                {R"({"k":false})", R"({"k":true})", R"({"k":-1e400})", R"({"k":0.5})",
                 R"({"k":9007199254740992})", R"({"k":9007199254740993})",
                 R"({"k":123456789012345678901234567890})", R"({"k":""})", R"({"k":"10"})",
                 R"({"\u006b":"9"})", R"({"k":"\u0041","x":"\ud800"})", R"({"k":"B"})",
                 R"({"k":[1]})", R"({"k":{}})", R"({"k":null})"});
  expect_sorted("--jsonl --by k:desc", {R"({"k":2})", R"({"k":1})", "[]"});
  expect_sorted("--jsonl --by 'a.b[1].c'",
                {R"({"a":{"b":[9,{"c":1}]}})", R"({"a.b":[0,{"c":2}],"ab":0})", ""});
  expect_sorted("--jsonl --by .t:date",
                {R"({"t":"2024-01-01T01:00:00+02:00"})", R"({"t":"2024-01-01T00:00:00Z"})"});
  const std::string start = R"({"k":")" + std::string(393, 'x');
  expect_sorted("--jsonl --by k", {start + "\"}", start + "aa\"}", start + "aaaaaaa\"}",
                                   start + "aaaaaaaaa\"}", start + "aaaaaaaab\"}"});
}

TEST_F(Formats, AMalformedLineOfJsonStopsTheSortWithItsNumber) {
  for (const std::string line : {"{",
                                 R"({"a":1}})",
                                 R"({"a":1} {})",
                                 "1,2",
                                 "],[",
                                 "{}],[{}",
                                 R"({"a":01})",
                                 R"({"a":1.})",
                                 R"({"a":tru})",
                                 R"({"a":Nan})",
                                 R"({"a":"\x"})",
                                 R"({"a":"b":1})",
                                 R"({"a":[1,]})",
                                 R"({"a":[1}})",
                                 "{\"a\":\"\xff\"}",
                                 "{\"a\":\"\t\"}",
                                 R"({"a":})",
                                 R"({a:1})",
                                 "\"a",
                                 "[[1]"}) {
    for (const std::string mode : {"--by k", "--by k -m", "-c"}) {
      EXPECT_THAT(error("--jsonl " + mode, "\n\n" + line + "\n"),
                  AllOf(HasSubstr("'in', line 3"), HasSubstr("not valid JSON")));
    }
  }
  EXPECT_THAT(error("--jsonl", std::string(5000, '[') + std::string(5000, ']')),
              HasSubstr("limit of 1000"));
  EXPECT_THAT(error("--jsonl --by k:number", "{\"k\":\"x\"}"),
              HasSubstr("line 1, 'k': 'x' is not a number"));
}

TEST_F(Formats, LeadingCommentsStayOnTopHoweverMany) {
  ok(R"(seq -f '# %.0f' 2000000 -1 1 >top; cat top big | spillway sort --comment '#' | cmp - <(cat top sorted))");
  scratch_.write("a", "#z\n\n#y\nk,v\n1,0\n");
  scratch_.write("b", "#z\n#x\nk,v\n#3,1\n2,1");
  EXPECT_EQ(ok("spillway sort --comment '#' --csv --by k a b"),
            "#z\n\n#y\n#x\nk,v\n#3,1\n1,0\n2,1\n");
  EXPECT_EQ(ok("printf '//b\\n#a' | spillway sort --comment '#' --comment //"), "//b\n#a\n");
}

TEST_F(Formats, AStackTraceStaysWithItsEntry) {
  expect_sorted(
      "--record-start '^\\w{3} ' --by 1-3:date",
      {"Feb  9 23:59:59 a\n\tat b\n\n\tat a", "Feb 10 00:00:00 b", "Mar  1 00:00:00 c\n  z"});
  ok(R"(awk '{printf "E%s\n", $0; for (i = 0; i < NR % 4; i++) print " at", i, NR}' big >log
    join_lines() { awk '/^E/ && NR > 1 {print ""} {printf "%s\001", $0} END {print ""}' "$@"; }
    join_lines log | sort >want
    cat log | spillway sort --record-start ^E $spill | join_lines | cmp - want
    spillway sort --record-start ^E --shuffle --shards 3 -o p%d log
    for p in p?; do spillway sort --record-start ^E -o $p $p; done
    spillway sort -m --record-start ^E p? | join_lines | cmp - want)");
  scratch_.write("a", " at x\nE 2024-01-02\n");
  scratch_.write("b", " at x\n\nE 2024-01-01\n at y\n");
  EXPECT_EQ(ok("spillway sort -m --record-start ^E --by 2:date a b"),
            " at x\n at x\n\nE 2024-01-01\n at y\nE 2024-01-02\n");
  EXPECT_THAT(error("--record-start '^x'", "a\nb\n"), HasSubstr("matches none of the first lines"));
  EXPECT_THAT(error("--record-start '('", "a\n"), HasSubstr("invalid --record-start"));
}

TEST_F(Formats, TheStampsOfLogsNeedNoFormat) {
  expect_sorted("--by 4-5:date", {"::1 - - [01/Feb/2024:01:00:00 +0200] x",
                                  "::1 - - [31/Jan/2024:23:30:00 +0000] y"});
  expect_sorted("-t '|' --by 1:date",
                {"Tue, 1 Jul 2003 10:52:37 +0200 (CEST)", "1 Jul 2003 09:00 GMT",
                 "Tue, 01 Jul 2003 05:10:00 EDT", "Tue Jul 1 02:20:00 2003 -0700"});
  expect_sorted("--by 1-3:date --first-month=1",
                {"Jan  2 10:00:00", "Feb 29 09:00:00", "Jul  4 00:00:00", "Dec 31 00:00:00"});
  expect_sorted("--by 1-3:date", {"Dec 31 23:59:59", "Jan  1 00:00:00"});
  expect_sorted("--csv --header=0 --by '1:date=%d/%m/%Y' --by '2:date=%m/%d/%Y %H:%M:desc'",
                {"02/01/2024,02/01/2024 00:00", "02/01/2024,01/02/2024 00:00",
                 "01/02/2024,01/01/2024 00:00"});
  EXPECT_EQ(ok("printf 'n\\t1-2\\na\\t2\\nb\\t1\\n' | spillway sort --by 1-2"),
            "n\t1-2\nb\t1\na\t2\n");
}

TEST_F(Formats, APlainStampHasTheKeyOfItsOtherSpellings) {
  scratch_.write("in",
                 "1969-12-31 23:59:59\n31 Dec 1969 23:59:59\n2024-02-29\n2024-02-29T00:00:00Z\n"
                 "2024-02-28 24:00:00\n2024-02-29T01:00:00+01:00\n");
  EXPECT_EQ(ok("spillway sort -t , --per 1:date --count in"),
            "1969-12-31 23:59:59,2\n2024-02-29,4\n");
  EXPECT_THAT(error("--by 1:date", "2023-02-29\n"), HasSubstr("not a day of the calendar"));
}

TEST_F(Formats, AddressesAndTextWithoutCaseAreKeys) {
  expect_sorted("--by 1:ip",
                {"9.0.0.1", "010.0.0.0", "10.0.0.0/8", "10.0.0.1:80", "10.0.0.1:443", "::1",
                 "[::1]:80", "2001:db8::9", "2001:DB8::10", "fe80::1%eth0", "-"});
  EXPECT_THAT(error("--by 1:ip", "1.2.3.256\n"), HasSubstr("'1.2.3.256' is not an IP address"));
  expect_sorted("-f --by 1", {"a", "B", "c"});
  EXPECT_EQ(ok("printf 'é 1\\nE 2\\nÉ 3\\n' | LC_ALL=C.UTF-8 spillway sort --per 1:nocase --count"),
            "E 1\né 2\n");
}

class Genomics : public Formats {
 protected:
  // `lines FORMAT` prints 20,000 lines: a contig, a position, another of each, and two bases.
  std::string with_lines(const std::string& script) const {
    return ok(R"(lines() {
      awk -v format="$1" 'BEGIN { srand(5); split("chr2 chr10 chr1 chrX", contigs); split("A c G,T TA", bases)
        for (n = 0; n < 20000; n++) printf format "\n", contigs[int(rand() * 4) + 1], int(rand() * 3000) + 1,
          contigs[int(rand() * 4) + 1], int(rand() * 9) + 1, bases[int(rand() * 4) + 1], int(rand() * 2) * 16, n }'
    }
    )" + script);
  }
};

TEST_F(Genomics, VcfIsInTheOrderOfBcftoolsAndCanBeIndexed) {
  SPILLWAY_NEEDS(has_program("bcftools") && has_program("tabix"), "bcftools and tabix");
  with_lines(
      R"({ echo '##fileformat=VCFv4.2'; printf '##contig=<ID=%s,length=9999>\n' chr2 chrX chr1 chr10
      printf '#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n'; lines '%s\t%d\t.\t%.0s%.0sA\t%s\t.\t.\t.'; } >in.vcf
    cat in.vcf | spillway sort --preset vcf $spill -o out.vcf.gz
    bcftools index out.vcf.gz; tabix -f -p vcf out.vcf.gz
    bcftools view -H out.vcf.gz | tr a-z A-Z | cmp - <(bcftools sort -T . in.vcf | bcftools view -H | tr a-z A-Z)
    spillway validate --preset vcf --against in.vcf out.vcf.gz
    spillway sort --preset vcf -m out.vcf.gz out.vcf.gz | spillway sort --preset vcf -c)");
  EXPECT_THAT(error("--preset vcf in.vcf", "#CHROM\n1\t1\t.\tA\tC\n"),
              HasSubstr("differs from that of 'in'"));
  EXPECT_THAT(error("--preset vcf", "#CHROM\n1\tx\t.\tA\tC\n"), HasSubstr("line 2, '1"));
}

TEST_F(Genomics, SamIsWhatSamtoolsWritesAndCanBeIndexed) {
  SPILLWAY_NEEDS(has_program("samtools"), "samtools");
  with_lines(
      R"({ printf '@HD\tVN:1.6\tSO:queryname\tGO:query\n'; printf '@SQ\tSN:%s\tLN:9999\n' chr2 chrX chr1 chr10
      lines '%s %d %s %d %s %d %d' | awk -v OFS='\t' 'NR % 50 == 0 {print "r" $7, 4, "*", 0, 0, "*", "*", 0, 0, "A", "I"; next}
        {print "r" $7, $6, $1, $2, 9, "1M", "*", 0, 0, "A", "I"}'; } >in.sam
    spillway sort --preset sam $spill in.sam -o out.sam.gz; samtools index out.sam.gz
    zcat out.sam.gz | cmp - <(samtools sort --no-PG -O sam in.sam)
    sed 1d in.sam | spillway sort --preset sam | cmp - <(sed 1d in.sam | samtools sort --no-PG -O sam))");
}

TEST_F(Genomics, BedAndGffAreInTheOrderOfBedtools) {
  SPILLWAY_NEEDS(has_program("bedtools") && has_program("tabix"), "bedtools and tabix");
  with_lines(R"({ echo '#peaks'; lines '%s\t%d\t9999'; } >in.bed
    spillway sort --preset bed in.bed -o out.bed.gz; tabix -p bed out.bed.gz
    zcat out.bed.gz | cmp - <(bedtools sort -header -i in.bed)
    { echo '##gff-version 3'; lines '%s\t.\tgene\t%d\t9999\t.\t+\t.\tID=a\n###'; } >in.gff
    spillway sort --preset gff in.gff -o out.gff.gz; tabix -p gff out.gff.gz
    zcat out.gff.gz | cmp - <(bedtools sort -header -i in.gff)
    { printf '##FASTA\n>z\n'; tr -dc A-Za-z <big | fold -w 60; printf '\n>a\nAC\n'; } >fasta
    cat in.gff fasta | spillway sort --preset gff $spill | cmp - <(zcat out.gff.gz; cat fasta)
    spillway sort --preset gff fasta | cmp - fasta)");
}

TEST_F(Genomics, OnlyWhatFollowsTheMarkIsFasta) {
  scratch_.write("a", "c\t.\tg\t5\t9\n##FASTA\n>z\n#x\nA C\n");
  EXPECT_EQ(ok("spillway sort --preset gff --shards 2 -o s%d a a; cat s1"),
            "##FASTA\n>z\n#x\nA C\n>z\n#x\nA C\n");
  EXPECT_THAT(error("--preset gff", "c\t.\tg\t5\t9\nfoo\n"),
              HasSubstr("line 2, 'foo' does not fit"));
}

TEST_F(Genomics, AHeaderKeepsALastLineThatHasNoEnd) {
  const Scratch scratch;
  EXPECT_EQ(scratch.run("spillway sort --preset sam", "@SQ\tSN:a\tLN:9").out,
            "@HD\tVN:1.6\tSO:coordinate\n@SQ\tSN:a\tLN:9\n");
  EXPECT_EQ(scratch.run("spillway sort --preset pairs", "## pairs\n#shape: upper").out,
            "## pairs\n#sorted: chr1-chr2-pos1-pos2\n#shape: upper\n");
}

TEST_F(Genomics, PairsAreWhatPairtoolsWrites) {
  SPILLWAY_NEEDS(has_program("pairtools"), "pairtools");
  with_lines(R"({ printf '## pairs format v1.0.0\n#chromosomes: chr2 chr10 chr1 chrX\n'
      echo '#columns: readID chrom1 pos1 chrom2 pos2 strand1 strand2 pair_type'
      lines '%s %d %s %d %s %d %d' | awk -v OFS='\t' '{print $7, $1, $2 % 40, $3, $4, "+", "-", $6 ? "UU" : "RU"}'; } >in.pairs
    spillway sort --preset pairs in.pairs | cmp - <(pairtools sort --nproc 1 in.pairs | sed 's/^#chromosomes: *: /#chromosomes: /'))");
}

TEST_F(Formats, XzIsReadAndWrittenAsItsToolDoes) {
  SPILLWAY_NEEDS(has_program("xz"), "xz");
  ok(R"(xz -0 -T2 --block-size=200K <big >blocks.xz; { xz <small; printf '\0\0\0\0'; xz -9 <small; } >two
    for threads in 1 3; do spillway sort --parallel=$threads blocks.xz | cmp - sorted; done
    cat blocks.xz | spillway sort --output-codec xz:0 -o out.xz; xz -dc out.xz | cmp - sorted
    xz --robot -l out.xz | grep -P '^totals\t1\t[1-9][0-9]'
    spillway sort -u -S 2G two | cmp - <(sort small)
    spillway sort --spill-codec xz:0 $spill big | cmp - sorted
    head -c 300000 blocks.xz >cut.xz; xz -9 <small >wide.xz)");
  expect_harmless_failure("spillway sort cut.xz -o small", 2, HasSubstr("truncated"));
  expect_harmless_failure("spillway sort -S 32M wide.xz", 2,
                          HasSubstr("window of 64 MiB; raise the memory"));
}

}  // namespace
}  // namespace spillway::test
