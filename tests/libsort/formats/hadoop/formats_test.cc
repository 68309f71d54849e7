#include <gmock/gmock.h>

#include <set>

#include "libsort/engine/spill/frame_reader.h"
#include "libsort/engine/spill/run_writer.h"
#include "libsort/formats/hadoop/text_pairs.h"
#include "tests/libsort/formats/hadoop/samples.h"
#include "tests/support/shell.h"

namespace spillway::test {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

const Writable& text() { return find_writable("text"); }

std::string damage_in(const std::function<void()>& action) {
  return error_of(ErrorCode::corrupt, action);
}

TEST(Writables, EncodingsOrderAsComparatorsDoAndPrintingLosesNothing) {
  for (const Writable& type : all_writables()) {
    for (const auto& [a, b] : random_pairs(type, type, 5000)) {
      SCOPED_TRACE(std::string(type.name) + " " + printed(type, a) + " " + printed(type, b));
      std::string encoded_a;
      std::string encoded_b;
      type.encode(a, encoded_a);
      type.encode(b, encoded_b);
      ASSERT_EQ(compare_bytes(encoded_a, encoded_b), type.compare(a, b));
      ASSERT_EQ(type.compare(a, b) == 0, a == b);
      ASSERT_EQ(serialize(type, printed(type, a)), a);
      ASSERT_TRUE(type.is_valid(a));
      ASSERT_FALSE(type.is_valid(a + 'x'));
      ASSERT_FALSE(!a.empty() && type.is_valid(a.substr(0, a.size() - 1)));
    }
  }
}

TEST(Writables, FloatsPrintAsJavaSpecifies) {
  const auto check = [](const char* type, std::initializer_list<const char*> forms) {
    for (const char* form : forms) {
      EXPECT_EQ(printed(find_writable(type), serialize(find_writable(type), form)), form);
    }
  };
  check("float", {"1.4E-45", "3.4028235E38", "0.001", "9.999999E-4", "9999999.0", "1.0E7", "0.1"});
  check("double", {"4.9E-324", "1.7976931348623157E308", "-0.0", "100.0", "1.0E-4", "1.0E100",
                   "-1.25E10", "NaN", "-Infinity", "0.30000000000000004"});
}

TEST(Writables, RefuseTextThatWouldChangeItsMeaning) {
  const Pairs cases = {{"int", "2147483648"}, {"vint", "-2147483649"}, {"int", "1.0"},
                       {"long", ""},          {"long", "+-1"},         {"vlong", "1,000"},
                       {"float", "1e39"},     {"double", "1,5"},       {"bytes", "0a f"},
                       {"bytes", "0 a"},      {"boolean", "1"},        {"null", "x"}};
  for (const auto& [type, cell] : cases) {
    std::string bytes;
    EXPECT_FALSE(find_writable(type).parse(cell, bytes)) << type << " " << cell;
  }
  EXPECT_FALSE(find_writable("vint").is_valid(serialize(find_writable("vlong"), "2147483648")));
  EXPECT_EQ(&find_writable("VIntWritable"), &find_writable("org.apache.hadoop.io.VIntWritable"));
}

TEST(TextPairs, LinesEndAsHadoopsDoWhereverTheBufferEnds) {
  for (std::size_t size = 64 * kKiB - 8; size < 64 * kKiB; ++size) {
    const std::string key(size, 'k');
    const std::string lines = "\xef\xbb\xbf" + key + "\r\na\tb\tc\r\rd";
    ViewSource source(lines, "sample");
    TextPairReader reader(source, {&text(), &text()});
    const Pairs expected = {
        {serialize(text(), key), "\0"s}, {"\1a", "\3b\tc"}, {"\0"s, "\0"s}, {"\1d", "\0"s}};
    EXPECT_TRUE(read_pairs(reader) == expected) << size;
  }
}

TEST(IFiles, KeepEmptyPartitionsAndLongRecords) {
  const std::vector<Pairs> partitions = {
      {}, random_pairs(text(), text(), 500), {{"k", sample_text(400'000, 1)}, {"", ""}}, {}};
  for (const Codec* codec : hadoop_codecs()) {
    EXPECT_TRUE(read_ifile(*codec, write_ifile(*codec, partitions)) == partitions) << codec->name;
  }
}

TEST(IFiles, AnyCutOrChangedByteIsReported) {
  for (const Codec* codec : hadoop_codecs()) {
    const IFile file = write_ifile(*codec, {random_pairs(text(), text(), 12)});
    for (std::size_t at = 0; at < file.data.size(); ++at) {
      SCOPED_TRACE(std::string(codec->name) + " " + std::to_string(at));
      IFile changed = file;
      changed.data[at] ^= 0x10;
      ASSERT_THROW(read_ifile(*codec, changed), Error);
      const std::string cut = file.data.substr(0, at);
      ASSERT_THAT(damage_in([&] { read_ifile(*codec, {cut, file.index}); }), HasSubstr("offset"));
      ViewSource source(cut, "sample");
      IFileReader without_index(*codec);
      without_index.open(source);
      ASSERT_THAT(damage_in([&] { read_pairs(without_index); }), HasSubstr("sample"));
    }
  }
}

TEST(IFiles, AnyCutOrChangedByteOfTheIndexIsReported) {
  const Codec& none = find_codec("none");
  const IFile file = write_ifile(none, {{{"a", "b"}}, {}});
  for (std::size_t at = 0; at < file.index.size(); ++at) {
    IFile changed = file;
    changed.index[at] ^= 1;
    EXPECT_NE(damage_in([&] { read_ifile(none, changed); }), "") << at;
    EXPECT_NE(damage_in([&] {
                read_ifile(none, {file.data, file.index.substr(0, at)});
              }),
              "")
        << at;
  }
}

TEST(SequenceFiles, AnySplittingGivesEachRecordOnce) {
  const Pairs pairs = random_pairs(text(), text(), 120);
  std::mt19937_64 random(3);
  for (const SequenceHeader& header : sequence_headers(text(), text())) {
    const std::string bytes =
        write_sequence(header, pairs, {.sync_interval_bytes = 200, .block_bytes = 200});
    const MemoryFile file(bytes);
    SliceSource source(file);
    SequenceReader reader(source);
    for (const std::uint64_t longest : {1, 40, 700}) {
      Pairs seen;
      int owners = 0;
      for (std::uint64_t start = 0, end = 0; start < bytes.size(); start = end) {
        end = start + 1 + random() % longest;
        reader.seek(file, {start, end});
        const Pairs owned = read_pairs(reader);
        owners += owned.empty() ? 0 : 1;
        seen.insert(seen.end(), owned.begin(), owned.end());
      }
      ASSERT_EQ(seen, pairs);
      EXPECT_GT(owners, 2);
    }
  }
}

TEST(SequenceFiles, ASplitFindsASyncThatStraddlesTwoReads) {
  const SequenceHeader header = sequence_headers(text(), text())[0];
  const Pairs pairs = {{"a", std::string(200'000, 'v')}, {"b", "w"}};
  const MemoryFile file(write_sequence(header, pairs));
  const std::uint64_t sync_offset = file.size() - 10 - header.sync().size();
  SliceSource source(file);
  SequenceReader reader(source);
  for (std::uint64_t distance = 64 * kKiB - 25; distance < 64 * kKiB + 5; ++distance) {
    reader.seek(file, {sync_offset - distance, file.size()});
    EXPECT_EQ(read_pairs(reader), Pairs{pairs[1]}) << distance;
  }
}

TEST(SequenceFiles, ASplitReportsADamagedSyncThatTheNextWouldMiss) {
  const SequenceHeader header = sequence_headers(text(), text())[0];
  std::string bytes = write_sequence(header, {{"a", "v"}, {"b", "w"}}, {.sync_interval_bytes = 1});
  bytes[bytes.size() - 11] ^= 1;
  const MemoryFile file(bytes);
  SliceSource source(file);
  SequenceReader reader(source);
  reader.seek(file, {0, bytes.size() - 35});
  EXPECT_THAT(damage_in([&] { read_pairs(reader); }), HasSubstr("sync marker"));
}

// The format has no trailer, so a cut after the header, a record or a block cannot be seen.
TEST(SequenceFiles, ACutIsReportedUnlessItLeavesWhatAWriterCouldHave) {
  const Pairs pairs = {{"\1a", "\2bc"}, {"\1d", "\0"s}, {"\2ef", "\1g"}, {"\1h", "\1i"}};
  for (SequenceHeader header : sequence_headers(text(), text())) {
    header.metadata = {{"name", "value"}};
    const std::string bytes = write_sequence(header, pairs, {.block_bytes = 6});
    const std::size_t step = header.compression == SequenceCompression::block ? 2 : 1;
    std::set<std::size_t> whole_sizes;
    for (std::size_t count = 0; count <= pairs.size(); count += step) {
      const Pairs first(pairs.begin(), pairs.begin() + count);
      whole_sizes.insert(write_sequence(header, first, {.block_bytes = 6}).size());
    }
    for (std::size_t size = 0; size <= bytes.size(); ++size) {
      const std::string message = damage_in([&] { read_sequence(bytes.substr(0, size)); });
      ASSERT_EQ(message.find("offset") == std::string::npos, whole_sizes.contains(size)) << size;
    }
  }
}

TEST(SequenceFiles, AChangedByteIsReportedOrLosesNoRecord) {
  const Pairs pairs = random_pairs(text(), text(), 6);
  for (const SequenceHeader& header : sequence_headers(text(), text())) {
    std::string bytes =
        write_sequence(header, pairs, {.sync_interval_bytes = 20, .block_bytes = 12});
    for (std::size_t at = header.encode().size(); at < bytes.size(); ++at) {
      bytes[at] = static_cast<char>(~bytes[at]);
      try {
        ASSERT_EQ(read_sequence(bytes).size(), pairs.size()) << at;
      } catch (const Error& error) {
        ASSERT_THAT(error.what(), HasSubstr("offset"));
      }
      bytes[at] = static_cast<char>(~bytes[at]);
    }
  }
}

TEST(Lengths, ThatAreHugeAllocateNothing) {
  const std::vector<SequenceHeader> headers = sequence_headers(text(), text());
  const std::string huge_int = "\x7f\xff\xff\xf0";
  const std::string huge_vint = "\x8c" + huge_int;
  const std::string plain = headers[0].encode();
  const std::string blocks = headers[2].encode() + headers[2].sync();
  const auto peak_kib = [] {
    const std::string status = read_file("/proc/self/status");
    return std::stol(status.substr(status.find("VmPeak:") + 7));
  };
  const long before_kib = peak_kib();
  const std::array files = {"SEQ\6" + huge_vint, plain.substr(0, plain.size() - 20) + huge_int,
                            plain + huge_int + huge_int, plain + "\x80\0\0\0\0\0\0\0"s,
                            blocks + huge_vint + huge_vint};
  for (const std::string& bytes : files) {
    EXPECT_THAT(damage_in([&] { read_sequence(bytes + "tail"); }), HasSubstr("sample"));
  }
  const std::string segment = huge_vint + huge_vint + "tail";
  ViewSource source(segment, "sample");
  IFileReader reader(find_codec("none"));
  reader.open(source);
  EXPECT_THAT(damage_in([&] { read_pairs(reader); }), HasSubstr("sample"));
  EXPECT_LT(peak_kib() - before_kib, 100'000);
}

std::string write_run(const Codec& codec, const std::vector<std::string>& records) {
  const Scratch scratch;
  Meter meter;
  SpillStore store({.directories = {scratch.path()}, .block_bytes = 4 * kKiB, .codec_id = codec.id},
                   meter);
  const std::string path = "/proc/self/fd/" + std::to_string(store.lease(0)->file().fd());
  const Order order;
  const Schema schema{order};
  Workspace workspace;
  RunWriter writer(schema, store, workspace);
  for (const std::string& record : records) {
    const std::string with_slack = record + std::string(kSlackBytes, '\0');
    writer.append({with_slack.data(), record.size()});
  }
  writer.finish();
  return read_file(path);
}

std::vector<std::string> read_run(std::string_view bytes) {
  ViewSource source(bytes, "sample");
  FrameReader frames(source);
  std::vector<std::string> records;
  while (frames.next_frame()) {
    for (std::string_view record; frames.next_record(record);) records.emplace_back(record);
  }
  return records;
}

TEST(Frames, YieldWhatARunWriterWroteOrReportTheDamage) {
  std::vector<std::string> records = {"", std::string(5000, 'a')};
  for (int i = 100; i < 200; ++i) records.push_back(std::string(300, 'b') + std::to_string(i));
  for (const char* codec : {"none", "lz4"}) {
    std::string bytes = write_run(find_codec(codec), records);
    EXPECT_EQ(read_run(bytes), records);
    for (std::size_t size = 1; size < bytes.size(); size += size % 4096 < 40 ? 1 : 8) {
      ASSERT_THAT(damage_in([&] { read_run({bytes.data(), size}); }), HasSubstr("offset")) << size;
    }
    bytes[4096 + 40] ^= 1;
    EXPECT_THAT(damage_in([&] { read_run(bytes); }), HasSubstr("offset 4096: the checksum"));
  }
}

}  // namespace
}  // namespace spillway::test
