#include "libsort/stored/inspect.h"

#include "libsort/base/errors.h"
#include "libsort/engine/spill/frame_reader.h"
#include "libsort/formats/hadoop/codec_probe.h"
#include "libsort/formats/hadoop/ifile.h"
#include "libsort/io/file_sink.h"

namespace spillway {
namespace {

using std::to_string;

class Report {
 public:
  explicit Report(ByteSink& sink) : sink_(sink) {}

  void add(std::string_view name, std::string_view value) {
    sink_.write(std::string(name).append(": ").append(value).append("\n"));
  }
  void add(std::string_view name, std::uint64_t value) { add(name, to_string(value)); }

  // Counts an item, and lists it if it is one of the first few.
  void list(std::string_view kind, std::uint64_t offset, const std::string& details) {
    constexpr std::uint64_t kMostListed = 16;
    if (items_ < kMostListed) {
      add(std::string(kind) + " " + to_string(items_), "offset " + to_string(offset) + details);
    }
    if (items_++ == kMostListed) sink_.write("...\n");
  }
  [[nodiscard]] std::uint64_t items() const { return items_; }

 private:
  ByteSink& sink_;
  std::uint64_t items_ = 0;
};

std::string sizes(std::uint64_t stored_bytes, std::uint64_t plain_bytes) {
  return ", " + to_string(stored_bytes) + " bytes stored, " + to_string(plain_bytes) + " plain";
}

// Passing a file whose codec has no checksums must not sound like proof.
std::string_view verdict(const Codec& codec, bool hadoop_framed) {
  constexpr std::array<std::string_view, 4> kAlways = {"deflate", "gzip", "bgzf", "bzip2"};
  if (codec.id == 0 || hadoop_framed) return "none in this format; the structure is ok";
  const bool always = std::find(kAlways.begin(), kAlways.end(), codec.name) != kAlways.end();
  return always ? "ok" : "ok, as far as the writer stored any";
}

bool has_hadoop_framing(const Codec& codec) {
  return codec.name == "snappy" || codec.name == "lz4" || codec.name == "lzo";
}

bool looks_like_text(std::string_view head) {
  return !head.empty() && std::none_of(head.begin(), head.end(), [](unsigned char byte) {
    return byte < ' ' && (byte < '\t' || byte > '\r');
  });
}

// Data that nothing decodes stays with its magic or its extension, to be reported as damaged.
const Codec& codec_by_contents(StoredFile& file, std::string_view head) {
  const Codec& named = file.codec();
  if (const RandomSource* const random = file.random()) {
    if (named.id != 0 && starts_in_codec(named, *random, random->size())) return named;
    if (const Codec* const codec = probe_codec(*random, random->size())) return *codec;
  }
  const Codec* const by_magic = guess_codec(head);
  if (by_magic == &named) return named;
  if (looks_like_text(head)) return find_codec("none");
  return by_magic ? *by_magic : named;
}

void check_lzop_index(StoredFile& file, Report& report) {
  const std::unique_ptr<FileRandomSource> index = open_index_of(file.path());
  if (!index) return report.add("index", "none; --write-index makes one");
  const std::string expected = build_lzop_index(*file.random());
  std::string found(std::min<std::uint64_t>(index->size(), expected.size() + 1), '\0');
  index->read_at(0, found);
  if (found != expected) {
    const auto wrong = std::mismatch(found.begin(), found.end(), expected.begin(), expected.end());
    throw damaged_data(index->name(), wrong.first - found.begin(),
                       "it does not list this file's blocks; --write-index replaces it");
  }
  report.add("index", "ok");
}

void inspect_text(StoredFile& file, bool codec_is_given, Report& report) {
  constexpr std::size_t kJudgedBytes = 512;
  const std::string_view head = file.stream().peek(kJudgedBytes).substr(0, kJudgedBytes);
  const Codec& codec = codec_is_given ? file.codec() : codec_by_contents(file, head);
  const bool hadoop_framed = has_hadoop_framing(codec) && guess_codec(head) != &codec;
  report.add("codec", codec.name);
  if (has_hadoop_framing(codec)) report.add("framing", hadoop_framed ? "hadoop" : "native");
  if (const BinaryFormat* const container = file.container()) {
    report.add("note", "it is " + std::string(container->description) + ", not text");
  }
  if (&codec != &file.codec()) {
    report.add("note", "the name does not say so; read it with --codec " + std::string(codec.name));
  }

  std::uint64_t plain_bytes = 0;
  list_blocks(codec, file.stream(), [&](const StoredBlock& block) {
    plain_bytes += block.plain_bytes;
    report.list("block", block.offset, sizes(block.stored_bytes, block.plain_bytes));
  });
  if (codec.id != 0) report.add("blocks", report.items());
  report.add("plain bytes", codec.id != 0 ? plain_bytes : file.stream().offset());
  if (const RandomSource* const random = file.random()) {
    const char* const where = codec.id == 0 ? "at any line" : "at any block";
    report.add("splits", is_splittable(codec, *random) ? where : "1; it is not splittable");
    if (codec.name == "lzop") check_lzop_index(file, report);
  }
  report.add("checksums", verdict(codec, hadoop_framed));
}

void inspect_sequence(StoredFile& file, Report& report) {
  SequenceReader& reader = *file.sequence();
  const SequenceHeader& header = reader.header();
  const PairTypes types = file.types();
  report.add("key", std::string(types.key->name) + " " + in_quotes(header.key_class));
  report.add("value", std::string(types.value->name) + " " + in_quotes(header.value_class));
  report.add("compression", kSequenceCompressionNames[static_cast<int>(header.compression)]);
  report.add("codec", file.codec().name);
  for (const auto& [name, value] : header.metadata) {
    report.add("metadata", in_quotes(name) + " = " + in_quotes(value));
  }

  std::uint64_t records = 0;
  std::uint64_t sync_offset = 0;
  for (Pair pair; reader.next(pair); ++records) {
    if (!types.key->is_valid(pair.key) || !types.value->is_valid(pair.value)) {
      throw Error(ErrorCode::corrupt, reader.place() + ": a record is not of the header's types");
    }
    if (std::exchange(sync_offset, reader.sync_offset()) != reader.sync_offset()) {
      report.list("block", reader.sync_offset(), ", from record " + to_string(records));
    }
  }
  report.add("blocks", report.items());
  report.add("records", records);
  report.add("splits", "at any block");
  report.add("checksums", verdict(file.codec(), has_hadoop_framing(file.codec())));
}

std::uint64_t count_pairs(PairReader& reader) {
  std::uint64_t count = 0;
  for (Pair pair; reader.next(pair);) ++count;
  return count;
}

void inspect_ifile(StoredFile& file, Report& report) {
  report.add("codec", file.codec().name);
  IFileReader reader(file.codec());
  std::uint64_t records = 0;
  if (file.index().empty()) {
    report.add("index", "none; reading one segment");
    reader.open(file.stream());
    records = count_pairs(reader);
  }
  for (const IFileSegment& segment : file.index()) {
    SliceSource stored(*file.random(), segment.offset, segment.end());
    reader.open(stored, segment);
    const std::uint64_t count = count_pairs(reader);
    report.list(
        "partition", segment.offset,
        sizes(segment.stored_bytes, segment.plain_bytes) + ", " + to_string(count) + " records");
    records += count;
  }
  report.add("partitions", std::max<std::uint64_t>(report.items(), 1));
  report.add("records", records);
  file.verify_unchanged();
  report.add("checksums", "ok");
}

void inspect_run(StoredFile& file, Report& report) {
  FrameReader frames(file.stream());
  std::uint64_t segments = 0;
  std::uint64_t records = 0;
  std::uint8_t version = 1;
  while (frames.next_frame()) {
    const FrameHeader& header = frames.header();
    version = std::max(version, header.version);
    segments += header.kind == FrameKind::index ? 1 : 0;
    if (!frames.holds_records()) continue;
    // Another program's blocks cannot be opened here, but their checksums have been tested.
    const Codec* const codec = codec_with_id(header.codec_id);
    for (std::string_view record; codec != nullptr && frames.next_record(record);) {
    }
    records += header.items;
    report.list("block", frames.offset(),
                sizes(header.stored_bytes, header.plain_bytes) + ", " + to_string(header.items) +
                    " records, codec " + std::string(codec ? codec->name : "external"));
  }
  report.add("version", version);
  report.add("blocks", report.items());
  report.add("segments", segments);
  report.add("records", records);
  report.add("checksums", "ok");
}

}  // namespace

void inspect_file(IoQueue& queue, const std::string& path, const ReadOptions& options,
                  ByteSink& report) {
  StoredFile file(queue, path, {.format = options.format, .codec = options.codec});
  Report lines(report);
  lines.add("file", file.file().name());
  lines.add("format", kFileFormatNames[static_cast<int>(file.format())]);
  if (file.random() != nullptr) lines.add("bytes", file.random()->size());
  switch (file.format()) {
    case FileFormat::text:
      return inspect_text(file, options.codec != nullptr, lines);
    case FileFormat::sequencefile:
      return inspect_sequence(file, lines);
    case FileFormat::ifile:
      return inspect_ifile(file, lines);
    case FileFormat::run:
      return inspect_run(file, lines);
  }
}

void write_lzop_index(IoQueue& queue, const std::string& path) {
  StoredFile file(queue, path, {.format = FileFormat::text});
  if (path == "-" || file.random() == nullptr ||
      guess_codec(file.stream().peek(kMagicBytes)) != &find_codec("lzop")) {
    throw Error(ErrorCode::invalid_argument,
                "cannot index " + file.file().name() + ": it is not a named, regular lzop file");
  }
  FileSink index(queue, path + ".index");
  index.write(build_lzop_index(*file.random()));
  index.commit();
}

}  // namespace spillway
