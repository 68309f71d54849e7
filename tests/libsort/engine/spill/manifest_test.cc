#include "libsort/engine/spill/manifest.h"

#include <gmock/gmock.h>

#include "tests/support/manifests.h"
#include "tests/support/shell.h"

namespace spillway::test {
namespace {

SavedRun run_at(std::uint64_t block, std::optional<InputPosition> end) {
  const std::uint64_t offset = block << 20;
  return {
      {{block % 2, {nullptr, offset, offset + 8192, offset + 12288, 2, 70, {100, 7000}, ~block}}},
      end};
}

// Four spills, of which the second and the third were then merged, and the commit.
std::string sample_manifest() {
  std::string bytes =
      encode_manifest({{{true, 4096}, {run_at(0, InputPosition{0, 500, 7}), run_at(1, {})}},
                       {{"-u", "off"}, {"an input", "a.txt"}}});
  bytes += encode_manifest_entry(run_at(2, InputPosition{1, 9, 2}), {}, bytes.size());
  bytes += encode_manifest_entry(run_at(3, InputPosition{2}), {}, bytes.size());
  bytes += encode_manifest_entry(run_at(4, {}), {1, 2}, bytes.size());
  return bytes + encode_manifest_entry({"/data/spillway-output-1", "a.txt"}, bytes.size());
}

std::vector<std::uint64_t> blocks_of(const Manifest& manifest) {
  std::vector<std::uint64_t> blocks;
  blocks.reserve(manifest.runs.size());
  for (const SavedRun& run : manifest.runs) blocks.push_back(~run.segments.at(0).segment.digest);
  return blocks;
}

TEST(Manifest, Version1IsWrittenAndReadAsTheGoldenFileHasIt) {
  const std::string golden = read_file(source_path("tests/libsort/golden/manifest-v1.bin"));
  EXPECT_TRUE(sample_manifest() == golden);
  const auto [manifest, facts] = decode_manifest(golden);
  EXPECT_EQ(facts.at(1), (Fact{"an input", "a.txt"}));
  EXPECT_THAT(blocks_of(manifest), testing::ElementsAre(0, 4, 3));
  EXPECT_EQ(manifest.runs.at(1).end.value_or(InputPosition()).offset, 9U);
  EXPECT_EQ(manifest.commit.value_or(BegunCommit()).target, "a.txt");
}

TEST(Manifest, AnyCutOrDamageIsReportedOrGivesAnEarlierState) {
  const std::string whole = sample_manifest();
  const std::vector<std::vector<std::uint64_t>> earlier = {{},        {0},          {0, 1},
                                                           {0, 1, 2}, {0, 1, 2, 3}, {0, 4, 3}};
  const std::size_t head_bytes = encode_manifest({{}, decode_manifest(whole).facts}).size();
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] ^= 4;
    for (const std::string& bytes : {flipped, whole.substr(0, at)}) {
      if (at < head_bytes) {
        EXPECT_THROW(decode_manifest(bytes), Error) << at;
      } else {
        EXPECT_THAT(earlier, testing::Contains(blocks_of(decode_manifest(bytes).manifest))) << at;
      }
    }
  }
}

}  // namespace
}  // namespace spillway::test
