#include "libsort/merge/run.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include "libsort/spill/run_writer.h"
#include "tests/libsort/records.h"
#include "tests/support/shell.h"

namespace spillway::test {
namespace {

using Records = std::vector<std::string>;

class RunTest : public testing::Test {
 protected:
  std::vector<Segment> write(const Records& records) {
    RunWriter writer(schema_, format_, workspace_, temp_.lease(0));
    for (const std::string& record : records) {
      writer.append({(record + std::string(kSlackBytes, ' ')).data(), record.size()});
    }
    return writer.finish();
  }

  static void read_into(Source& source, Records& records) {
    for (Batch batch = source.next(); batch.size > 0; batch = source.next()) {
      for (const Entry* entry = batch.entries; entry != batch.end(); ++entry) {
        records.emplace_back(batch.record(entry));
      }
    }
  }

  Records read(const std::vector<Segment>& segments) {
    const spillway::Run run(schema_, format_, segments);
    const std::unique_ptr<Source> source = run.open(workspace_, 0);
    source->seek({});
    Records records;
    read_into(*source, records);
    return records;
  }

  static std::string contents(const Segment& segment) {
    std::string bytes(segment.file->size(), '\0');
    read_fully(plain_queue(), segment.file->file(), bytes, 0);
    return bytes;
  }

  Scratch scratch_;
  Meter meter_;
  TempSpace temp_{{scratch_.path()}, false, meter_};
  Order order_;
  Schema schema_{order_};
  RunFormat format_{.block_bytes = 4096};
  Workspace workspace_{make_io(IoBackend::uring)->open_queue()};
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

TEST_F(RunTest, RangesShareOutEveryRecordAndKnowWhatPrecedesThem) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    Records records = random_keys(random, 20'000);
    records.emplace_back(9000, 'a');
    std::sort(records.begin(), records.end());
    const spillway::Run run(schema_, format_, write(records));
    std::vector<Cut> cuts;
    SortedInput::Sampler sampler{run.extent().weight() / between(random, 2, 40), 1,
                                 [&](const KeyPrefix& key, std::uint64_t position) {
                                   cuts.push_back({key, 0, key.complete ? position : 0});
                                 }};
    run.sample(workspace_, sampler);
    ASSERT_GE(cuts.size(), 2);

    const std::array sources = {run.open(workspace_, 0), run.open(workspace_, 0)};
    Records found;
    for (std::size_t range = 0; range <= cuts.size(); ++range) {
      Source& source = *sources[random() % 2];
      const Extent before = source.seek(
          {range > 0 ? &cuts[range - 1] : nullptr, range < cuts.size() ? &cuts[range] : nullptr});
      ASSERT_EQ(before.records, found.size()) << "seed " << seed;
      ASSERT_EQ(before.weight(), as_lines(found).size()) << "seed " << seed;
      read_into(source, found);
    }
    ASSERT_TRUE(found == records) << "seed " << seed;
  }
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
