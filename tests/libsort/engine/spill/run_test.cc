#include "libsort/engine/merge/run.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <deque>

#include "libsort/engine/merge/sliced_merge.h"
#include "libsort/engine/spill/frame_reader.h"
#include "libsort/engine/spill/run_writer.h"
#include "libsort/io/byte_sources.h"
#include "tests/libsort/records.h"
#include "tests/support/shell.h"

namespace spillway::test {
namespace {

using Records = std::vector<std::string>;

class RunTest : public testing::Test {
 protected:
  std::vector<Segment> write(const Records& records) {
    RunWriter writer(schema_, store_, workspace_);
    for (const std::string& record : records) {
      writer.append({(record + std::string(kSlackBytes, ' ')).data(), record.size()});
    }
    return writer.finish();
  }

  Records read(const std::vector<Segment>& segments) {
    const spillway::Run run(schema_, store_, segments);
    SlicedMerge merge({schema_}, {&run});
    MergeCursor cursor(merge, workspace_, meter_);
    cursor.next_slice();
    Records records;
    for (std::string_view record; cursor.next(record);) records.emplace_back(record);
    return records;
  }

  static std::string contents(const Segment& segment) {
    std::string bytes(segment.file->size(), '\0');
    read_fully(plain_queue(), segment.file->file(), bytes, 0);
    return bytes;
  }

  Scratch scratch_;
  Meter meter_;
  SpillStore store_{{.directories = {scratch_.path()}, .block_bytes = 4096}, meter_};
  Order order_;
  Schema schema_{order_};
  Workspace workspace_;
};

// A block of records, a long record, another block and the index.
Records golden_records() {
  return {"",
          "apple",
          "apple",
          "applesauce",
          std::string(300, 'b'),
          std::string(301, 'b'),
          std::string(5000, 'c'),
          "date"};
}

TEST_F(RunTest, Version1IsWrittenAndReadAsTheGoldenFileHasIt) {
  const std::vector<Segment> segments = write(golden_records());
  const std::string golden = read_file(source_path("tests/libsort/golden/run-v1.bin"));
  EXPECT_TRUE(contents(segments.at(0)) == golden);
  write_fully(plain_queue(), segments[0].file->file(), golden, 0);
  EXPECT_EQ(read(segments), golden_records());
}

TEST_F(RunTest, Version2IsWrittenAndReadAsTheGoldenFileHasIt) {
  const std::string bytes = std::string("\x7f\xff\xff\xff\xff\xff\xff\xf9\x80\0\0\0\0\0\1\0", 16)
                                .append(kSlackBytes, ' ');
  const std::array<SortedRecord, 2> packed = {{{bytes.data(), 8}, {&bytes[8], 8}}};
  std::vector<Segment> segments;
  for (const Packing& packing : {Packing::verbatim(8, 8).value(), Packing::integers(0)}) {
    const Schema schema{schema_.order, 0, &packing};
    RunWriter writer(schema, store_, workspace_);
    writer.append_packed(packed);
    segments = writer.finish();
  }
  const std::string golden = read_file(source_path("tests/libsort/golden/run-v2.bin"));
  EXPECT_TRUE(contents(segments.at(0)) == golden);

  ViewSource source(golden, "golden");
  Records records;
  for (FrameReader reader(source); reader.next_frame();) {
    for (std::string_view record; reader.next_record(record);) records.emplace_back(record);
  }
  EXPECT_THAT(records, testing::ElementsAre(bytes.substr(0, 8), bytes.substr(8, 8), "-7", "256"));
}

TEST_F(RunTest, DamageToAnyByteInUseIsReportedWithItsBlock) {
  const std::vector<Segment> segments = write(golden_records());
  const File& file = segments.at(0).file->file();
  const std::string sound = contents(segments[0]);
  for (std::size_t frame = 0; frame < sound.size();) {
    const auto header = load<FrameHeader>(&sound[frame]);
    for (std::size_t at = 0; at < sizeof header + header.stored_bytes; at += at < 100 ? 1 : 97) {
      std::string damaged = sound;
      damaged[frame + at] ^= 1;
      write_fully(plain_queue(), file, damaged, 0);
      EXPECT_THAT([&] { read(segments); },
                  testing::ThrowsMessage<Error>(
                      testing::HasSubstr("damaged at offset " + std::to_string(frame) + ":")));
    }
    frame += header.frame_bytes();
  }
  ASSERT_EQ(ftruncate(file.fd(), 4096), 0);
  EXPECT_THROW(read(segments), Error);
}

TEST_F(RunTest, SlicesShareOutEveryRecordAndReadEachBlockOnce) {
  std::size_t slices = 0;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Random random(seed);
    Records all = random_keys(random, 60'000);
    all.emplace_back(9000, 'a');
    std::deque<spillway::Run> runs;
    std::vector<const SortedInput*> inputs;
    std::uint64_t stored_bytes = 0;
    for (auto first = all.begin(), last = first; first != all.end(); first = last) {
      last += std::min<std::ptrdiff_t>(all.end() - first, between(random, 1, 30'000));
      std::sort(first, last);
      inputs.push_back(&runs.emplace_back(schema_, store_, write({first, last})));
      stored_bytes += runs.back().stored_bytes();
    }
    std::sort(all.begin(), all.end());

    const bool keeps_keys_whole = seed % 2 == 1;
    SlicedMerge merge({.schema = schema_, .keeps_keys_whole = keeps_keys_whole}, inputs);
    merge.split({.memory_bytes = between(random, 1, 8) * kMiB, .threads = 4, .block_bytes = 4096},
                meter_);
    const std::uint64_t read_before = meter_.temp_bytes_read;
    std::array cursors = {MergeCursor(merge, workspace_, meter_),
                          MergeCursor(merge, workspace_, meter_)};
    Records found;
    std::uint64_t found_weight = 0;
    for (MergeCursor* cursor = cursors.data(); cursor->next_slice(); ++slices) {
      ASSERT_EQ(cursor->before().records, found.size());
      ASSERT_EQ(cursor->before().weight(), found_weight);
      for (std::string_view record; cursor->next(record); found.emplace_back(record)) {
        if (keeps_keys_whole && cursor->given() == 1 && !found.empty()) {
          ASSERT_NE(record, found.back());
        }
        found_weight += record.size() + 1;
      }
      cursor = &cursors[random() % 2];
    }
    ASSERT_TRUE(found == all);
    // Only the blocks of keys that no cut can divide may be read again.
    const auto is_too_long_to_cut = [](const std::string& key) { return key.size() >= 300; };
    if (!keeps_keys_whole && std::ranges::count_if(all, is_too_long_to_cut) == 1) {
      EXPECT_LE(meter_.temp_bytes_read - read_before, stored_bytes);
    }
  }
  EXPECT_GT(slices, 36);
}

TEST_F(RunTest, ReadingARunGivesItsSpaceBack) {
  Records records;
  for (int i = 1000; i < 9000; ++i) records.push_back(std::to_string(i) + std::string(500, 'x'));
  const std::vector<Segment> segments = write(records);
  const File& file = segments.at(0).file->file();
  const auto blocks_before = file.status().st_blocks;
  EXPECT_TRUE(read(segments) == records);
  EXPECT_LT(file.status().st_blocks, blocks_before / 10);
  EXPECT_THAT(scratch_.list(), testing::IsEmpty());
}

}  // namespace
}  // namespace spillway::test
