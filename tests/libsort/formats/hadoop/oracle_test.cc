// Against Hadoop's own classes. Each question starts a JVM, so each tests several things at once.
#include <gmock/gmock.h>

#include "libsort/base/text.h"
#include "tests/libsort/formats/hadoop/samples.h"
#include "tests/support/hadoop_oracle.h"

namespace spillway::test {
namespace {

// The oracle's --raw form.
std::string in_hex(const Pairs& pairs) {
  std::string lines;
  for (const auto& [key, value] : pairs) {
    lines += printed(opaque_writable(), key) + '\t' + printed(opaque_writable(), value) + '\n';
  }
  std::erase(lines, ' ');
  return lines;
}

const Writable& nth_type(std::size_t n) { return all_writables()[n % all_writables().size()]; }

std::string flags(const Writable& key, const Writable& value, const Codec& codec) {
  return " --raw --key " + std::string(key.name) + " --value " + std::string(value.name) +
         " --codec " + std::string(codec.name);
}

using HadoopFiles = OracleTest;

TEST_F(HadoopFiles, MapOutputsAgreeInHashOrderAndFormatBothWays) {
  constexpr std::uint32_t kPartitions = 13;
  const std::vector<const Codec*> codecs = hadoop_codecs();
  for (std::size_t n = 0; n < all_writables().size(); ++n) {
    const Writable& key = nth_type(n);
    const Codec& codec = *codecs[n % codecs.size()];
    const std::string options = flags(key, nth_type(n + 3), codec);
    SCOPED_TRACE(options);
    const Pairs pairs = random_pairs(key, nth_type(n + 3), 1000);
    std::vector<Pairs> partitions(kPartitions);
    for (const auto& pair : pairs) {
      partitions[hash_partition(key.hash(pair.first), kPartitions)].push_back(pair);
    }
    std::string lines;
    for (Pairs& partition : partitions) {
      std::stable_sort(partition.begin(), partition.end(), [&](const auto& a, const auto& b) {
        return key.compare(a.first, b.first) < 0;
      });
      lines += in_hex(partition);
    }

    ask("ifile-write theirs --partitions " + std::to_string(kPartitions) + options, in_hex(pairs));
    const IFile theirs{scratch.read("theirs"), scratch.read("theirs.index")};
    EXPECT_TRUE(read_ifile(codec, theirs) == partitions);
    const IFile ours = write_ifile(codec, partitions);
    if (codec.id == 0) {
      EXPECT_TRUE(ours.data == theirs.data && ours.index == theirs.index);
      continue;
    }
    scratch.write("ours", ours.data);
    scratch.write("ours.index", ours.index);
    EXPECT_TRUE(ask("ifile-read ours" + options) == lines);
  }
}

TEST_F(HadoopFiles, HadoopReadsOurSequenceFilesOfEveryTypeAndCompression) {
  ASSERT_EQ(scratch.run("mkdir in").status, 0);
  std::string lines;
  int number = 1000;
  for (std::size_t n = 0; n < all_writables().size(); ++n) {
    const Pairs pairs = random_pairs(nth_type(n), nth_type(n + 1), 20);
    for (SequenceHeader header : sequence_headers(nth_type(n), nth_type(n + 1))) {
      header.metadata = {{"b", "2"}, {"a", ""}};
      scratch.write("in/" + std::to_string(number++),
                    write_sequence(header, pairs, {.sync_interval_bytes = 99, .block_bytes = 99}));
      lines += in_hex(pairs);
    }
  }
  EXPECT_TRUE(ask("seq-read in --raw") == lines);
}

// The fixtures hold the other codecs, and blocks in all of them.
TEST_F(HadoopFiles, WeReadHadoopsCompressedRecords) {
  std::size_t n = 0;
  for (const char* codec : {"bzip2", "lz4", "zstd", "lzo"}) {
    if (!is_built(find_codec(codec))) continue;
    const Writable& key = nth_type(n++);
    const Writable& value = nth_type(all_writables().size() - n);
    const Pairs pairs = random_pairs(key, value, 40);
    ask("seq-write s --sync-interval 200 --type record" + flags(key, value, find_codec(codec)),
        in_hex(pairs));
    EXPECT_EQ(read_sequence(scratch.read("s")), pairs) << codec;
  }
}

TEST_F(HadoopFiles, SplitsOwnTheSameRecords) {
  const Writable& type = find_writable("long");
  const SequenceHeader header = sequence_headers(type, type)[2];
  const std::string bytes =
      write_sequence(header, random_pairs(type, type, 40'000), {.block_bytes = 9000});
  scratch.write("s", bytes);
  const MemoryFile file(bytes);
  SliceSource source(file);
  SequenceReader reader(source);
  // The second split starts exactly at a sync. Hadoop makes none smaller than 100 KiB.
  const std::uint64_t split_bytes = bytes.find(reader.header().sync(), 100 * kKiB);
  std::string lines;
  for (std::uint64_t start = 0, end = 0; start < file.size(); start = end) {
    end = 10 * (file.size() - start) > 11 * split_bytes ? start + split_bytes : file.size();
    reader.seek(file, {start, end});
    for (const auto& pair : read_pairs(reader))
      lines += std::to_string(start) + '\t' + in_hex({pair});
  }
  ASSERT_GT(file.size(), 2 * split_bytes);
  EXPECT_TRUE(ask("seq-read s --raw --split-size " + std::to_string(split_bytes)) == lines);
}

TEST_F(HadoopFiles, ValuesPrintAlike) {
  constexpr std::size_t kCount = 1000;
  ASSERT_EQ(scratch.run("mkdir in").status, 0);
  const Writable& null = find_writable("null");
  for (const Writable& type : all_writables()) {
    scratch.write(
        "in/" + std::to_string(&type - all_writables().data()),
        write_sequence(sequence_headers(type, null)[0], random_pairs(type, null, kCount)));
  }
  const std::string answer = ask("seq-read in");
  const std::vector<std::string_view> lines = split(answer, '\n');
  ASSERT_EQ(lines.size(), all_writables().size() * kCount + 1);
  auto line = lines.begin();
  for (const Writable& type : all_writables()) {
    std::size_t differences = 0;
    for (const auto& [key, value] : random_pairs(type, null, kCount)) {
      const std::string_view theirs = split(*line++, '\t')[0];
      ASSERT_EQ(serialize(type, theirs), key) << theirs;
      differences += theirs == printed(type, key) ? 0 : 1;
    }
    // Before version 19, Java gives some numbers more digits than it needs to.
    EXPECT_LE(differences, is_floating(type) ? kCount / 8 : 0) << type.name;
  }
}

}  // namespace
}  // namespace spillway::test
