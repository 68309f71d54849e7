// The binary formats. Checksums are put right first, or the fuzzer would never get past them.
#include <libdeflate.h>
#include <xxhash.h>

#include "libsort/engine/merge/run_reader.h"
#include "libsort/engine/spill/frame_reader.h"
#include "libsort/formats/hadoop/ifile.h"
#include "libsort/formats/hadoop/sequence_reader.h"
#include "libsort/mapreduce/shuffle/protocol.h"
#include "tests/fuzz/target.h"
#include "tests/support/manifests.h"

namespace spillway::fuzz {
namespace {

constexpr std::size_t kMostRecords = 100'000;

// Frames come without their padding. Notes the first segment in `segment`.
std::string make_frames(std::string_view input, Segment& segment) {
  std::string file;
  while (input.size() >= sizeof(FrameHeader)) {
    auto header = load<FrameHeader>(input.data());
    const std::string_view stored = input.substr(sizeof header, header.stored_bytes);
    input.remove_prefix(sizeof header + stored.size());
    header.checksum = frame_checksum(header, file.size(), stored);
    const bool is_index = header.kind == FrameKind::index && segment.end_offset == 0;
    if (is_index) segment = {.index_offset = file.size(), .blocks = header.items};
    file.append(reinterpret_cast<const char*>(&header), sizeof header).append(stored);
    file.resize(round_up(file.size(), kDirectAlignment));
    if (is_index) segment.end_offset = file.size();
  }
  return file;
}

void read_as_inspect_does(std::string_view frames) {
  ViewSource source(frames, "input");
  FrameReader reader(source);
  for (std::string_view record; reader.next_frame();) {
    for (std::size_t count = 0; count < kMostRecords && reader.next_record(record);) ++count;
  }
}

void read_as_a_merge_does(std::string_view frames, Segment segment) {
  Meter meter;
  SpillStore store({.directories = {""}, .block_bytes = 4096}, meter);
  store.keep_files([&](std::size_t /*number*/) { return File::open_input(as_file(frames)); });
  segment.file = &store.reopen_next();
  const Order order;
  const Packing packing = Packing::integers(0);
  const Schema schema{order, 0, &packing};
  Workspace workspace;
  succeeds([&] { verify_segment(store, segment, workspace); });
  const Run run(schema, store, {segment});
  const std::unique_ptr<Source> source = run.open(workspace, {});
  const Slice whole;
  for (source->seek(whole); source->next().size > 0;) {
  }
}

const Target runs("runs", [](std::string_view input) {
  Segment segment;
  const std::string frames = make_frames(input, segment);
  succeeds([&] { read_as_inspect_does(frames); });
  if (segment.end_offset > 0) read_as_a_merge_does(frames, segment);
});

const Target manifest("manifest", [](std::string_view input) {
  std::string bytes(input);
  for (std::size_t at = 8; at + 16 <= bytes.size();) {
    const std::string_view entry =
        std::string_view(bytes).substr(at + 16, load<std::uint64_t>(&bytes[at + 8]));
    store(&bytes[at], XXH3_64bits_withSeed(entry.data(), entry.size(), at));
    at += 16 + entry.size();
  }
  const std::string compact = test::encode_manifest(test::decode_manifest(bytes));
  check(test::encode_manifest(test::decode_manifest(compact)) == compact,
        "it is read back changed");
});

void read_pairs(PairReader& reader) {
  Pair pair;
  for (std::size_t count = 0; count < kMostRecords && reader.next(pair); ++count) {
    for (const std::string_view field : {pair.key, pair.value}) {
      XXH3_64bits(field.data(), field.size());
    }
  }
}

std::string with_crc(std::string_view bytes, std::size_t crc_bytes) {
  std::array<char, 8> crc{};
  store_big_endian(crc.data(), libdeflate_crc32(0, bytes.data(), bytes.size()));
  return std::string(bytes).append(crc.end() - crc_bytes, crc.end());
}

const Target ifile("ifile", [](std::string_view input) {
  const Codec* const codec = codec_with_id(take_byte(input) % 16);
  if (codec == nullptr || !codec->is_available()) return;
  const std::string segment = with_crc(input, kIFileCrcBytes);
  ViewSource source(segment, "input");
  IFileReader reader(*codec, {.max_window_bytes = 8 << 20});
  reader.open(source);
  read_pairs(reader);
});

const Target ifile_index("ifile-index", [](std::string_view input) {
  const std::string data(take_byte(input), '\0');
  const std::string index = with_crc(input, 8);
  const IFileIndex segments = read_ifile_index(MemorySource(index), MemorySource(data));
  std::string rewritten;
  StringSink sink(rewritten);
  IFileIndexWriter writer(sink);
  for (const IFileSegment& segment : segments) writer.append(segment);
  writer.finish();
  check(rewritten == index, "it is written back changed");
  for (const IFileSegment& segment : segments) {
    check(segment.offset <= segment.end() && segment.end() <= data.size(), "a segment is outside");
  }
});

const Target sequencefile("sequencefile", [](std::string_view input) {
  const std::uint64_t start = input.size() * take_byte(input) / 256;
  ViewSource source(input, "input");
  SequenceReader reader(source, {.max_window_bytes = 8 << 20});
  const MemorySource file(input);
  if (start > 0) reader.seek(file, {start, input.size()});
  read_pairs(reader);
});

const Target shuffle("shuffle", [](std::string_view input) {
  using namespace mapreduce;
  succeeds([&] {
    const std::string text = ShuffleUrl::parse(input).text();
    check(text.find_first_of("\r\n ") == std::string::npos, "a URL could break its request");
  });
  ViewSource source(input, "input");
  ByteCursor cursor;
  cursor.reset(source);
  check(ShuffleHeader::read(cursor).encode().size() <= input.size(), "a header came from nothing");
});

}  // namespace
}  // namespace spillway::fuzz
