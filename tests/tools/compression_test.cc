// Compressed inputs, spills and outputs of the commands.

#include "tests/tools/sort_fixture.h"

namespace spillway::test {
namespace {

TEST_F(SortCommand, CompressesSpillsWithEveryCodecAndWithAProgram) {
  ok(R"(spillway gen --kind log --bytes 3MB -o log; sort log >want
    written() { spillway sort $spill "$@" --stats stats log | cmp want; grep FILE_BYTES_WRITTEN stats | tr -dc 0-9; }
    plain=$(written)
    for codec in deflate gzip bzip2 snappy lz4 zstd:5 lzo lzop bgzf; do
      [[ $codec != lzo* ]] || spillway sort --spill-codec lzo small >/dev/null || continue
      size=$(written --spill-codec $codec); test "$size" -lt "$plain"
    done
    size=$(written --compress-program gzip); test "$size" -lt "$plain"
    size=$(written -D mapreduce.map.output.compress=true); test "$size" -lt "$plain")");
  EXPECT_THAT(ok("spillway sort $spill --compress-program absent big 2>&1 >out; cmp out sorted"),
              HasSubstr("spills stay uncompressed"));
}

TEST_F(SortCommand, ReadsAndWritesWhatTheCodecsOwnToolsDo) {
  for (const char* tool : {"bzip2", "zstd", "lz4", "bgzip"})
    SPILLWAY_NEEDS(has_program(tool), tool);
  ok(R"(split -n l/4 big; gzip xaa; zstd -q xab; bzip2 xac; lz4 -q xad xad.lz4
    for pair in gz:gzip zst:zstd bz2:bzip2 lz4:lz4 bgz:bgzip; do
      spillway sort $spill xaa.gz xab.zst xac.bz2 xad.lz4 -o "out.${pair%:*}"
      "${pair#*:}" -dc <"out.${pair%:*}" | cmp sorted
      spillway sort -o "empty.${pair%:*}" /dev/null; "${pair#*:}" -dc <"empty.${pair%:*}" | cmp /dev/null
    done
    gzip <big | spillway sort --input-codec gzip --output-codec zstd:1 | zstd -dc | cmp sorted
    spillway sort -c out.zst; spillway sort -m -u out.gz out.bz2 | cmp sorted)");
  expect_harmless_failure("head -c -9 xaa.gz | spillway sort --input-codec gzip -o small", 2,
                          HasSubstr("standard input at offset"));
}

TEST_F(SortCommand, EveryCommandWritesOneMemberStreamOrFrame) {
  for (const char* tool : {"python3", "zstd", "lz4"}) SPILLWAY_NEEDS(has_program(tool), tool);
  scratch_.write("first_stream.py", R"(import bz2, sys, zlib
reader = zlib.decompressobj(31) if sys.argv[1].endswith('gz') else bz2.BZ2Decompressor()
sys.stdout.buffer.write(reader.decompress(open(sys.argv[1], 'rb').read()))
sys.exit(not reader.eof or reader.unused_data != b'')
)");
  ok(R"sh(check() {
      case $1 in
        *.gz | *.bz2) python3 first_stream.py $1 >got ;;
        *.zst) zstd -dc $1 >got; zstd -l $1 | tail -1 | grep -E '^ +1 +0 .* XXH64 ' ;;
        *.lz4) lz4 -dc $1 >got; lz4 --list $1 | grep -E '^ +1 +LZ4Frame' ;;
      esac
      cmp got $2
      [[ $1 != *.gz ]] || test "$(gzip -l $1 | awk 'NR == 2 { print $2 }')" = "$(wc -c <$2)"
    }
    check_with_size() {
      check $1 $2
      [[ $1 != *.zst ]] || zstd -lv $1 | grep -E "^Decompressed Size.*[ (]$(wc -c <$2) B"
    }
    : >empty; seq 5000 | sort >few; seq -w 400000 >many
    spillway gen --kind log --bytes 2500KB -o log
    for pair in gz:gzip bz2:bzip2 zst:zstd lz4:lz4; do
      to=out.${pair%:*}
      for input in empty few many; do
        spillway sort --parallel 3 $input -o $to; check_with_size $to $input
        spillway convert $input $to; check_with_size $to $input
      done
      spillway sort --parallel 3 $spill --output-codec ${pair#*:}:1 many | cat >$to; check $to many
      spillway gen --kind log --bytes 2500KB -o $to; check_with_size $to log
    done
    for pair in gz:Gzip bz2:BZip2 zst:ZStandard; do
      spillway job --input many --output job.${pair%:*} --mapper cat -D mapreduce.job.reduces=0 \
        -D mapreduce.job.maps=1 -D mapreduce.output.fileoutputformat.compress=true \
        -D mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress.${pair#*:}Codec
      sed 's/$/\t/' many >pairs; check job.${pair%:*}/part-m-00000.${pair%:*} pairs
    done)sh");
}

// Ranges of long lines outgrow the buffers in which they wait for the frame's checksum.
TEST_F(SortCommand, AFramesChecksumHoldsOnManyThreadsInLittleMemory) {
  for (const char* tool : {"zstd", "lz4"}) SPILLWAY_NEEDS(has_program(tool), tool);
  ok(R"sh(for i in $(seq 12); do cat big; head -c 1500000 /dev/zero | tr '\0' ${i: -1}; echo; done >long
    sort long >want
    for codec in zstd lz4; do for memory in 32M 1G; do
      spillway sort -S $memory -T . --parallel 4 --output-codec $codec:1 long -o out
      $codec -dc <out | cmp want
    done; done)sh");
}

TEST_F(SortCommand, TakesAnyZstdWindowThatFitsAndElseNamesTheBudgetThatDoes) {
  SPILLWAY_NEEDS(has_program("zstd"), "zstd");
  ok(R"sh(zstd -q --long=27 <sorted >27.zst; zstd -q --long=29 <sorted >29.zst
    zstd -qc </dev/null | cat - 27.zst >later.zst
    for input in 27.zst 29.zst later.zst; do spillway sort -S 1G $input | cmp sorted; done
    cat 29.zst | spillway sort -S 1G | cmp sorted
    cat 29.zst | spillway sort -S 1G --input-codec zstd | cmp sorted
    spillway sort -S 1G -c 29.zst)sh");
  expect_harmless_failure(
      "spillway sort -S 128M 27.zst -o small", 2,
      HasSubstr("'27.zst': it has a zstd window of 128 MiB; raise the memory budget (-S) to "));
  // In the last two, no header shows the window before the sort starts.
  ok(R"sh(zstd -q --long=24 <sorted >24.zst; zstd -qc big | cat - 24.zst >both.zst
    follow() {
      eval "${1/BUDGET/32M}" 2>error >out && exit 1
      eval "${1/BUDGET/$(sed -n 's/.*(-S) to \([0-9]*\) MiB$/\1M/p' error)}" >out; cmp out sorted
    }
    follow 'spillway sort -S BUDGET 27.zst'
    follow 'spillway sort -S BUDGET -m -u 27.zst 27.zst 24.zst'
    follow 'spillway sort -S BUDGET -u < <(cat both.zst)'
    follow 'spillway sort -S BUDGET -u big <(cat 24.zst)')sh");
}

TEST_F(SortCommand, CodecsFitTheLeastBudgetOrAreRefusedAtTheStart) {
  SPILLWAY_NEEDS(has_program("lz4"), "lz4");
  ok("lz4 -q big big.lz4; LC_ALL=en_US.UTF-8 spillway sort -S 32M big.lz4 >out; spillway sort -S "
     "32M big.lz4 | cmp sorted");
  expect_harmless_failure("spillway sort -S 32M --output-codec zstd:19 -o small big", 2,
                          HasSubstr("lower the level"));
  expect_harmless_failure("spillway sort --output-codec zstd:99999999999 big", 2,
                          HasSubstr("invalid codec"));
}

TEST_F(SortCommand, WhatIsNotTextIsNotTakenForIt) {
  ok(R"(spillway gen --kind random --records 30000 -o big.GZ; spillway sort big.GZ | cmp sorted
    head -c 8192 /dev/zero >zeros.lz4; cp big big.7z
    spillway convert --to-format ifile small map.out; truncate -s 30 map.out.index)");
  expect_harmless_failure("spillway sort zeros.lz4", 2, HasSubstr("only zeros"));
  expect_harmless_failure("spillway sort big.7z", 2, HasSubstr("no codec for .7z"));
  expect_harmless_failure("spillway cat map.out", 2, HasSubstr("not a sound IFile index"));
}

TEST_F(SortCommand, CatAndConvertGiveTheSameBytesOnAnyNumberOfThreads) {
  SPILLWAY_NEEDS(has_program("bzip2"), "bzip2");
  ok(R"(spillway convert --parallel 1 --to-codec bzip2:1 big one.bz2
    spillway convert --parallel 5 --to-codec bzip2:1 big five.bz2; cmp one.bz2 five.bz2
    bzip2 -dc five.bz2 | cmp big; spillway cat --parallel 5 five.bz2 | cmp big)");
}

TEST_F(SortCommand, UnderTheNameSortExtensionsSelectNoCodec) {
  EXPECT_EQ(
      ok(R"sh(ln -s "$(command -v spillway)" sort; cp small in.gz; ./sort -o out.zst in.gz; cat out.zst)sh"),
      "a\nb\n");
}

}  // namespace
}  // namespace spillway::test
