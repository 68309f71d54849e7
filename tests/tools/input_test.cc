// Inputs as people have them: shared, changing, slow, compressed under any name, or not text at
// all.
#include <spillway/codec.h>

#include "tests/tools/sort_fixture.h"

namespace spillway::test {
namespace {

using namespace std::string_literals;

class Inputs : public SortCommand {
 protected:
  // Runs `command`, whose output is held up while `change` runs. `g` is a copy of `sorted`.
  Outcome run_while_changing(const std::string& command, const std::string& change) const {
    return run("cp sorted g; touch -d yesterday g; " + command + " | { head -c 1 >/dev/null; " +
               change + "; cat >/dev/null; }");
  }
};

TEST_F(Inputs, StandardInputIsReadOnceHoweverOftenItIsNamed) {
  ok(R"(spillway sort -m - - <sorted | cmp - sorted
    cat sorted | spillway sort -m - - | cmp - sorted
    spillway sort - - <big | cmp - sorted
    gzip <big >z; spillway sort - - <z | cmp - sorted
    spillway cat - - <big | cmp - big
    spillway validate --against big - - <sorted)");
}

TEST_F(Inputs, ReadersThatShareAnOffsetGetEachLineOnceBetweenThem) {
  ok(R"(for round in {1..10}; do
      { for n in 1 2 3 4; do spillway sort -o part$n <&0 & done; wait; } <big
      sort -m part? | cmp - sorted
    done)");
}

TEST_F(Inputs, TheSharedOffsetIsLeftAfterWhatWasRead) {
  for (const std::string command : {"sort", "sort -m", "sort -c", "validate", "cat", "inspect -"}) {
    EXPECT_EQ(ok("{ read -r; spillway " + command + " >/dev/null; wc -c; } <sorted"), "0\n");
  }
  ok("{ read -r; spillway sort; } <sorted | cmp - <(tail -n +2 sorted)");
  const std::size_t left = std::stoul(ok("{ spillway sort -C || true; wc -c; } <big"));
  EXPECT_GT(left, 2'000'000U);
  EXPECT_LT(left, 3'000'000U);
}

TEST_F(Inputs, AFileThatShrinksOrIsRewrittenIsAnErrorButOneThatGrowsIsNot) {
  for (const std::string command :
       {"spillway cat g", "spillway cat <g", "spillway cat --range 0:1G g", "spillway convert g -",
        "spillway convert --to-format sequencefile g -", "spillway sort -S 32M -m g",
        "spillway sort -S 32M -m <g"}) {
    SCOPED_TRACE(command);
    for (const auto& [change, message] : {std::pair{": >g", "shrank while"},
                                          {"cat big 1<>g", "changed while"},
                                          {"cat big big 1<>g", "changed while"}}) {
      const Outcome outcome = run_while_changing(command, change);
      EXPECT_EQ(outcome.status, 2) << change;
      EXPECT_THAT(outcome.err, HasSubstr(message));
    }
    EXPECT_EQ(run_while_changing(command, "echo '~' >>g").status, 0);
    EXPECT_EQ(run_while_changing(command, "cp small new; mv new g").status, 0);
  }
}

// The file is cut while strace holds the command up in its first seek.
TEST_F(Inputs, CommandsThatPrintNoRecordsNoticeAShrinkingFileToo) {
  SPILLWAY_NEEDS(has_program("strace"), "strace");
  for (const std::string command :
       {"sort --io sync -c", "sort --io sync -o small", "validate", "inspect"}) {
    const Outcome outcome =
        run("cp sorted g; rm -f ../trace; traced -P g -e trace=lseek "
            "-e inject=lseek:delay_exit=500000:when=1 spillway " +
            command + R"( g &
      until grep -qs lseek ../trace; do sleep 0.01; done; : >g; wait $!)");
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.err, HasSubstr("'g' shrank"));
    EXPECT_EQ(scratch_.read("small"), "b\na\n");
  }
}

TEST_F(Inputs, AFileThatShrinksBeforeItsTurnIsAnError) {
  ok("mkfifo pipe");
  expect_harmless_failure("{ : >big; echo x; } >pipe & spillway sort pipe big -o small", 2,
                          HasSubstr("'big' shrank"));
}

TEST_F(Inputs, OneWriterMayFeedTwoPipesOfAMerge) {
  ok(R"sh(seq -f %099g 30000 >all; mkfifo a b
    for threads in 1 2 8; do for every in 2 5; do
      awk -v every=$every 'BEGIN { printf "" >"a"; printf "" >"b" }
                           { print >(NR % every ? "a" : "b") }' all &
      timeout 60 spillway sort -m --parallel $threads /dev/fd/3 /dev/fd/4 3<a 4<b | cmp - all
      wait
    done; done)sh");
}

TEST_F(Inputs, AFileWithAFalseSizeIsReadToItsEnd) {
  ok(R"sh(for file in /proc/filesystems /sys/devices/system/cpu/online; do
      cat $file >copy; test -s copy
      spillway cat $file | cmp - copy
      spillway convert $file - | cmp - copy
      for at in 0 1M; do spillway cat --range $at:1M $file; done | cmp - copy
      spillway sort $file | cmp - <(sort copy)
      spillway sort -m <$file | cmp - copy
      spillway inspect $file >report; grep -qx "plain bytes: $(wc -c <copy)" report
    done)sh");
}

TEST_F(Inputs, ASignatureSelectsTheCodecUnderAnyNameAndInAnyPipe) {
  ok("head -n 3000 sorted >text");
  for (const Codec* const codec : all_codecs()) {
    if (codec->id == 0 || codec->name == "lzo" || !codec->is_available()) continue;
    SCOPED_TRACE(codec->name);
    ok("spillway convert --to-codec " + std::string(codec->name) + R"( text app.log.1
      cp app.log.1 wrong.gz
      spillway sort app.log.1 | cmp - text
      spillway sort wrong.gz | cmp - text
      spillway sort <app.log.1 | cmp - text
      cat app.log.1 | spillway sort -S 32M | cmp - text
      spillway sort -S 1G /dev/null <(cat app.log.1) | cmp - text
      spillway sort -S 1G -mu <(cat app.log.1) <(cat app.log.1) | cmp - text
      cat app.log.1 | spillway validate --against text
      spillway cat app.log.1 | cmp - text
      cat app.log.1 | spillway convert - - | cmp - text)");
  }
}

TEST_F(Inputs, ALatePipeWhoseDecoderDoesNotFitIsRefused) {
  ok("spillway convert --to-codec bzip2 small packed");
  expect_harmless_failure("spillway sort -S 32M -o small small <(cat packed)", 2,
                          HasSubstr("compressed with bzip2, and there is no memory left"));
}

TEST_F(Inputs, ABinaryFormatIsRefusedByNameAndLeftAsItWas) {
  SPILLWAY_NEEDS(has_program("xz") && has_program("zip") && has_program("sqlite3"),
                 "xz, zip and sqlite3");
  scratch_.write("parquet", "PAR1\x15\x04\x15\x10\n\0b\na\nPAR1"s);
  scratch_.write("alignments", "BAM\1\x0b\0\0\0@HD\tVN:1.6\n\0\0\0\0"s);
  scratch_.write("Z", "\x1f\x9d\x90\x62\x14\x84\x51\0"s);
  ok(R"(tar cf tar small; tar c --format=posix small | gzip >tgz; xz <small >xz; gzip <xz >xzgz
    xz -F lzma <small >lzma; zip -q - small >zip; sqlite3 db 'create table t(a)'
    gzip <small | gzip >twice; spillway convert --to-format sequencefile small seq
    spillway convert --to-codec bgzf alignments bam)");
  for (const auto& [name, format] : {std::pair{"bam", "a BAM file"},
                                     {"tar", "a tar archive"},
                                     {"tgz", "a tar archive"},
                                     {"zip", "a zip archive"},
                                     {"db", "an SQLite database"},
                                     {"seq", "a SequenceFile"},
                                     {"Z", "compress (.Z)"},

                                     {"lzma", "xz -dc"},
                                     {"xzgz", "compressed again"},
                                     {"twice", "compressed again"}}) {
    const std::string before = scratch_.read(name);
    for (const std::string command :
         {"spillway sort $f -o $f", "cat $f | spillway sort -o small", "spillway sort -c $f",
          "spillway sort -m small <(cat $f)", "spillway sort --csv <$f", "spillway validate $f"}) {
      expect_harmless_failure("f="s + name + "; " + command, 2, HasSubstr(format));
    }
    EXPECT_EQ(scratch_.read(name), before);
  }
  expect_harmless_failure("spillway sort -o parquet parquet", 2, HasSubstr("Parquet"));
  expect_harmless_failure("cat parquet | spillway sort", 2, HasSubstr("a Parquet file"));
  expect_harmless_failure("spillway convert parquet a.seq", 2, HasSubstr("a Parquet file"));
  expect_harmless_failure("spillway convert tgz a.seq", 2, HasSubstr("a tar archive"));
  expect_harmless_failure("spillway cat lzma", 2, HasSubstr("xz -dc"));
  ok("spillway convert tgz a.zst; spillway cat a.zst | tar xO | cmp - small");
  expect_harmless_failure("spillway inspect parquet", 2, HasSubstr("Parquet"));
}

TEST_F(Inputs, TextThatBeginsLikeASignatureIsSorted) {
  for (const std::string start :
       {"PAR1", "PAR1\tchrX", "BZh", "BZh9", "BZh91AY&SY is the magic", "SEQ", "SEQ\1id", "PK",
        "BAM", "BAM\1hive", "ORC", "CRAM", "SQLite format 3", "x^2 + 1", "x\1hive", "x\xda\x80"}) {
    SCOPED_TRACE(start);
    scratch_.write("first", start + "\n");
    ok(R"(for rest in /dev/null small big; do
        cat first $rest >text; sort text >expected
        spillway sort text | cmp - expected
        gzip -1 <text | spillway sort | cmp - expected
        tr '\n' '\0' <text | spillway sort -z | tr '\0' '\n' | cmp - expected
      done)");
  }
}

TEST_F(Inputs, TheRawBytesCanBeHad) {
  ok(R"sh(gzip <big >packed; tar cf archive small; mkdir bin; ln -s "$(command -v spillway)" bin/sort
    for f in packed archive; do
      sort $f >expected
      spillway sort --input-codec none $f | cmp - expected
      cat $f | bin/sort | cmp - expected
      bin/sort $f | cmp - expected
      test "$(spillway sort --record-size 1 $f | wc -c)" = "$(wc -c <$f)"
      spillway cat --codec none $f | cmp - $f
    done)sh");
}

TEST_F(Inputs, AFileSortedInPlaceKeepsItsCodecAndFraming) {
  for (const auto& [name, codec, report] :
       {std::tuple{"app.log.gz.1", "gzip", "codec: gzip\n"},
        {"calls.vcf.gz", "bgzf", "splits: at any block\n"},
        {"wrong.gz", "zstd", "codec: zstd\n"},
        {"part.lz4", "lz4:hadoop", "codec: lz4\nframing: hadoop\n"},
        {"part.snappy", "snappy:native", "codec: snappy\nframing: native\n"}}) {
    EXPECT_THAT(ok("f="s + name + "; spillway convert --to-codec " + codec + R"( big $f
        spillway sort $f -o ./$f
        spillway cat $f | cmp - sorted; spillway inspect $f)"),
                HasSubstr(report));
  }
  ok("spillway sort -r -o app.log.gz.1 <app.log.gz.1; gzip -t <app.log.gz.1");
  ok("spillway sort --output-codec none app.log.gz.1 -o app.log.gz.1; cmp app.log.gz.1 sorted");
}

// The writer goes on only once the wait has been reported.
TEST_F(Inputs, ProgressSaysWhenItIsWaiting) {
  ok(R"(await() { for try in {1..600}; do grep -qs "$1" log && return; sleep 0.1; done; false; }
    { await 'sort: waiting for input'; cat big; await 'collect: .*B, waiting for input'; } |
      spillway sort --progress 2>log | cmp - sorted)");
}

}  // namespace
}  // namespace spillway::test
