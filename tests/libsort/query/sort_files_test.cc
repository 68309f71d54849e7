#include "libsort/query/sort_request.h"

#include <gmock/gmock.h>
#include <spillway/codec_stream.h>

#include "libsort/keys/locale.h"
#include "tests/libsort/records.h"
#include "tests/libsort/test_io.h"
#include "tests/support/shell.h"

namespace spillway::test {
namespace {

using Lines = std::vector<std::string>;

std::string compress(const char* codec, std::string_view plain) {
  std::string stored;
  StringSink sink(stored);
  const auto encoder = make_encoder(find_codec(codec), {.level = 1});
  encoder->reset(sink);
  encoder->write(plain);
  encoder->finish();
  return stored;
}

std::string decompress(const Codec& codec, std::string_view stored) {
  ViewSource source(stored, "output");
  const auto decoder = make_decoder(codec);
  decoder->reset(source);
  std::string plain;
  for (std::string piece(1 << 16, '\0'); !piece.empty(); plain += piece)
    piece.resize(decoder->read(piece));
  return plain;
}

// Lines that hardly compress, numbered after a tab.
Lines noisy_lines(Random& random, std::size_t count) {
  Lines lines(count);
  for (std::size_t i = 0; i < count; ++i) {
    lines[i] = std::to_string(random()) + std::to_string(random()) + "\t" + std::to_string(i);
  }
  return lines;
}

class SortFiles : public testing::Test {
 protected:
  [[nodiscard]] SortRequest request_for(std::vector<std::string> inputs,
                                        std::size_t ring_bytes) const {
    SortRequest request{.inputs = std::move(inputs), .output = {.path = scratch_.path("out")}};
    request.records.ordering.locale = std::make_shared<Locale>("C");
    request.records.codec_by_extension = true;
    request.settings = {.memory_bytes = 256 * kMiB,
                        .threads = 3,
                        .temp_directories = {scratch_.path()},
                        .buffer_bytes = ring_bytes,
                        .spill_block_bytes = 4096};
    return request;
  }

  Scratch scratch_;
};

// What `sort -s -t TAB -k1,1`, or a sort of whole lines, and then -u, uniq -c and head would give.
std::string expected_output(Lines lines, const SortRequest& request) {
  const bool by_field = !request.records.ordering.keys.empty();
  const auto key = [&](std::string_view line) {
    return by_field ? line.substr(0, line.find('\t')) : line;
  };
  std::stable_sort(lines.begin(), lines.end(),
                   [&](const auto& a, const auto& b) { return key(a) < key(b); });
  if (request.records.unique) {
    const auto same = [&](const auto& a, const auto& b) { return key(a) == key(b); };
    lines.erase(std::unique(lines.begin(), lines.end(), same), lines.end());
  }
  Lines rows;
  for (std::size_t i = 0, next = 0; i < lines.size() && rows.size() < request.records.result.limit;
       i = next) {
    for (next = i + 1;
         request.records.result.count && next < lines.size() && lines[next] == lines[i];)
      ++next;
    const std::string count = std::to_string(next - i);
    rows.push_back(
        (request.records.result.count ? std::string(7 - count.size(), ' ') + count + " " : "") +
        lines[i]);
  }
  return as_lines(rows);
}

TEST_F(SortFiles, EveryModeIsRightWhateverOrderTransfersCompleteIn) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Random random(seed);
    const auto ring_bytes = one_of<std::size_t>(random, {20'000, 100'000, 4 * kMiB});
    Lines lines = random_keys(random, between(random, 0, 12'000));
    for (std::string& line : lines) line += random() % 2 ? "\t" + std::to_string(random() % 3) : "";
    for (std::size_t i = random() % 4; i > 0; --i) {
      lines.emplace(lines.begin() + random() % (lines.size() + 1), between(random, 3'000, 150'000),
                    'a');
    }
    std::vector<std::string> inputs;
    for (std::size_t at = 0, end = 0; at < lines.size() || inputs.empty(); at = end) {
      end = std::min(lines.size(), at + between(random, 0, lines.size()) / (1 + seed % 9) + 1);
      const std::string text = as_lines({lines.begin() + at, lines.begin() + end});
      const std::string name = std::to_string(inputs.size());
      inputs.push_back(seed % 5 == 0 ? scratch_.write(name + ".gz", compress("gzip", text))
                                     : scratch_.write(name, text));
    }

    SortRequest request = request_for(inputs, ring_bytes);
    request.settings.threads = one_of<unsigned>(random, {1, 2, 4, 32});
    request.settings.spill_percent = one_of(random, {0.33, 0.8, 1.0});
    request.settings.merge_factor = one_of<std::size_t>(random, {2, 4, 1000});
    if (random() % 2 == 0) {
      request.records.ordering.keys = {parse_key("1,1")};
      request.records.ordering.separator = '\t';
      request.records.ordering.last_resort = false;
    }
    request.records.unique = random() % 4 == 0;
    request.records.result.count = random() % 4 == 0;
    if (random() % 4 == 0) request.records.result.limit = one_of(random, {0, 1, 30, 3000});
    request.output_codec =
        OutputCodec::choose(one_of(random, {"none", "none", "zstd", "deflate:1"}), "");
    UnrulyIo io;
    if (random() % 2 == 0) request.hooks.host.io = &io;
    io.shortens = random() % 3 != 0;
    if (!io.shortens) request.cache_room_bytes = 0;

    sort_request(request);
    ASSERT_TRUE(decompress(*request.output_codec.codec, scratch_.read("out")) ==
                expected_output(lines, request))
        << "seed " << seed;
  }
}

// Most of each run then overlaps no other input, and is merged without its keys.
TEST_F(SortFiles, NearlySortedInputIsRightInEveryMode) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Random random(seed);
    Lines lines(20'000);
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const std::size_t key = random() % 5000 == 0 ? random() % 20'000 : i + random() % 40;
      lines[i] = std::to_string(100'000 + key) + "\t" + std::string(random() % 3 * 150, 'x');
    }
    SortRequest request = request_for({scratch_.write("in", as_lines(lines))}, 500'000);
    request.settings.threads = one_of<unsigned>(random, {1, 2, 8});
    request.settings.merge_factor = one_of<std::size_t>(random, {3, 1000});
    if (seed % 2 == 0) {
      request.records.ordering.keys = {parse_key("1,1")};
      request.records.ordering.separator = '\t';
      request.records.ordering.last_resort = false;
    }
    request.records.unique = seed % 5 == 0;
    request.records.result.count = seed % 5 == 1;
    ASSERT_GT(sort_request(request).spills.size(), 2);
    ASSERT_TRUE(scratch_.read("out") == expected_output(lines, request)) << "seed " << seed;
  }
}

class SortFilesWithCacheRoom : public SortFiles,
                               public testing::WithParamInterface<std::uint64_t> {};
INSTANTIATE_TEST_SUITE_P(, SortFilesWithCacheRoom, testing::Values(0, UINT64_MAX));

TEST_P(SortFilesWithCacheRoom, AnyFailedTransferIsReportedAndLeavesTheOldOutputAndNoOtherFile) {
  Random random(1);
  SortRequest request =
      request_for({scratch_.write("in", as_lines(noisy_lines(random, 1200)))}, 16'000);
  request.settings.merge_factor = 2;
  request.cache_room_bytes = GetParam();
  // A healthy run on one thread makes the fewest transfers, and always as many.
  SortRequest healthy = request;
  healthy.settings.threads = 1;
  UnrulyIo io;
  request.hooks.host.io = healthy.hooks.host.io = &io;
  std::atomic<int> transfers = 0;
  io.before = [&](const auto& /*request*/) { return ++transfers, 0; };
  ASSERT_GE(sort_request(healthy).merges.size(), 4);
  const std::string sorted = scratch_.read("out");

  int reported = 0;
  const int total = transfers;
  for (int nth = 0; nth < 2 * total; ++nth) {
    const bool permanent = nth % 2 == 1;
    SCOPED_TRACE(testing::Message() << "transfer " << nth / 2 << ", permanent " << permanent);
    scratch_.write("out", "old");
    transfers = 0;
    io.before = [&](const IoQueue::Request& transfer) {
      const int number = transfers++;
      const bool fails = permanent ? number >= nth / 2 : number == nth / 2;
      return !fails ? 0 : transfer.writes ? ENOSPC : EIO;
    };
    try {
      sort_request(request);
      ASSERT_TRUE(scratch_.read("out") == sorted);  // The failed read was one that nobody needed.
    } catch (const Error& error) {
      ++reported;
      EXPECT_THAT(error.what(),
                  testing::ContainsRegex("cannot (read|write) .*'.* at offset [0-9]+: .*; "));
      ASSERT_EQ(scratch_.read("out"), "old");
    }
    ASSERT_EQ(io.pending(), 0);
    ASSERT_THAT(scratch_.list(), testing::ElementsAre("in", "out"));
  }
  EXPECT_GT(reported, total * 3 / 2);
}

TEST_F(SortFiles, AFlippedBitInASpillIsReportedNotMerged) {
  Random random(2);
  SortRequest request =
      request_for({scratch_.write("in", as_lines(noisy_lines(random, 2000)))}, 16'000);
  UnrulyIo io;
  request.hooks.host.io = &io;
  io.after_read = [](const IoQueue::Request& /*request*/, std::span<char> bytes) {
    if (bytes.size() > 40 && std::string_view(bytes.data(), 6) == "SPWR\1\1") bytes[40] ^= 4;
  };
  EXPECT_THAT([&] { sort_request(request); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("checksum")));
  EXPECT_THAT(scratch_.list(), testing::ElementsAre("in"));
}

TEST_F(SortFiles, TemporarySpaceIsGivenBackDuringMultiPassMerges) {
  Random random(3);
  const std::string text = as_lines(noisy_lines(random, 120'000));
  SortRequest request = request_for({scratch_.write("in", text)}, 1 * kMiB);
  request.settings.merge_factor = 2;
  request.settings.spill_block_bytes = 16 * kKiB;
  const Stats stats = sort_request(request);
  EXPECT_GT(stats.counters.at("FILE_BYTES_WRITTEN"), 2.5 * static_cast<double>(text.size()));
  EXPECT_LT(stats.peak_temp_bytes, 1.6 * static_cast<double>(text.size()));
}

TEST_F(SortFiles, SplittableInputDecodedByManyThreadsKeepsItsOrderAndItsErrors) {
  Random random(4);
  Lines lines = noisy_lines(random, 40'000);
  for (std::string& line : lines) line.insert(1, "\t");
  lines.insert(lines.begin() + 20'000, 3'000,
               std::string(2'000, '5'));  // Overflows its range's buffer.
  const std::string text = as_lines(lines);
  const std::string_view half = std::string_view(text).substr(0, 700'000);
  const std::string_view rest = std::string_view(text).substr(half.size());
  const std::vector<std::pair<std::string, std::string>> files = {
      {"in.bz2", compress("bzip2", text)},
      {"in.gz", compress("bgzf", text)},
      {"mixed.gz", compress("bgzf", half) + compress("gzip", rest) + compress("bgzf", "")}};
  for (const auto& [name, stored] : files) {
    SortRequest request = request_for({scratch_.write(name, stored)}, 4 * kMiB);
    request.records.ordering.keys = {parse_key("1,1")};
    request.records.ordering.separator = '\t';
    request.records.ordering.last_resort = false;
    sort_request(request);
    EXPECT_TRUE(scratch_.read("out") == expected_output(lines, request)) << name;

    std::string damaged = stored;
    damaged[stored.size() / 2] ^= 1;
    for (const std::string& bytes : {damaged, stored.substr(0, stored.size() * 3 / 4)}) {
      scratch_.write(name, bytes);
      EXPECT_THAT([&] { sort_request(request); },
                  testing::ThrowsMessage<Error>(testing::HasSubstr(name + "' at offset")));
    }
  }
}

}  // namespace
}  // namespace spillway::test
