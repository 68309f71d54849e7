#include "libsort/io/commit_record.h"

#include <spillway/error.h>

#include "tests/support/shell.h"

namespace spillway::test {
namespace {

constexpr const char* kRecordPath = "/data/set/record";

CommitRecord sample_record() {
  using enum CommitStep::Action;
  return {.steps = {{rename, "/data/set/p0", "/data/set/spillway-output-7", {{12, 1700000000, 5}}},
                    {copy, "/data/other/p1", "/tmp/spillway-output-8", {}},
                    {remove, "/data/set/p2", "", {{0, -1, 0}}}},
          .is_committed = true};
}

TEST(CommitRecord, Version1IsWrittenAndReadAsTheGoldenFileHasIt) {
  const std::string golden = read_file(source_path("tests/libsort/golden/commit-v1.bin"));
  EXPECT_EQ(encode_commit_record(sample_record(), kRecordPath), golden);
  EXPECT_EQ(decode_commit_record(golden, kRecordPath), sample_record());
  EXPECT_THROW(decode_commit_record("spillway commit 2\n", kRecordPath), Error);
}

TEST(CommitRecord, OneThatIsCutShortIsNotCommitted) {
  const CommitRecord whole = sample_record();
  const std::string text = encode_commit_record(whole, kRecordPath);
  for (std::size_t size = 0; size < text.size(); ++size) {
    const CommitRecord cut = decode_commit_record(text.substr(0, size), kRecordPath);
    EXPECT_FALSE(cut.is_committed) << size;
    EXPECT_TRUE(std::equal(cut.steps.begin(), cut.steps.end(), whole.steps.begin())) << size;
  }
}

}  // namespace
}  // namespace spillway::test
