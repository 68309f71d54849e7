#include "libsort/stored/stored_file.h"

#include "libsort/base/errors.h"
#include "libsort/engine/spill/frame_reader.h"
#include "libsort/formats/hadoop/codec_probe.h"
#include "libsort/formats/hadoop/ifile.h"
#include "libsort/io/commit_log.h"
#include "libsort/io/decoded_pieces.h"

namespace spillway {
namespace {

constexpr std::string_view kRawOption = "naming its format as text";

File open_recovered(const std::string& path) {
  recover_commit(path);
  return File::open_input(path);
}

void copy_all(ByteSource& source, ByteSink& sink) {
  const Pages buffer(256 * kKiB);
  while (const std::size_t count = source.read({buffer.data(), buffer.size()})) {
    sink.write({buffer.data(), count});
  }
}

void print_run(ByteSource& source, ByteSink& sink, SeparatorCheck check) {
  FrameReader frames(source);
  while (frames.next_frame()) {
    for (std::string_view record; frames.next_record(record); sink.write("\n")) {
      if (frames.is_run_file()) {
        const std::string_view key = FrameReader::run_file_layout().key(record);
        record = PairLayout::value(record);
        check.pair(key, record);
        sink.write(key);
        sink.write("\t");
      } else {
        check.line(record);
      }
      sink.write(record);
    }
  }
}

}  // namespace

StoredFile::StoredFile(IoQueue& queue, std::string path, const ReadOptions& options)
    : queue_(queue),
      path_(std::move(path)),
      options_(options),
      file_(open_recovered(path_)),
      source_(queue, File::borrow(file_.fd(), file_.name())),
      codec_(options.codec ? options.codec : &codec_for_file(path_)),
      types_(options.types) {
  stream_.reset(source_);
  if (file_.position() == 0U) open_random();
  format_ = options_.format ? *options_.format : detect_format();
  if (format_ == FileFormat::text && heeds_signature()) heed_signature();
  check_options();
  if (format_ == FileFormat::sequencefile) open_sequence();
  if (format_ == FileFormat::ifile) open_ifile();
  if (types_.key == nullptr) types_.key = &find_writable("text");
  if (types_.value == nullptr) types_.value = &find_writable("text");
}

// The kernel's own files give their size as 0, or as one page, whatever they hold.
void StoredFile::open_random() {
  constexpr std::uint64_t kLargestPageBytes = 64 * kKiB;
  const std::uint64_t size = random_.emplace(File::borrow(file_.fd(), file_.name())).size();
  if (size > kLargestPageBytes) return;
  const std::size_t found = stream_.peek(size + 1).size();
  has_false_size_ = size == 0 ? found > 0 : found < size;
  if (has_false_size_) random_.reset();
}

void StoredFile::heed_signature() {
  const std::string_view head = stream_.peek(kHeadBytes).substr(0, kHeadBytes);
  const char terminator = options_.terminator.value_or('\n');
  if (const Codec* const codec = codec_by_signature(head, terminator)) {
    codec_ = &choose_codec(*codec, *codec_);
  } else if (const BinaryFormat* const format = find_unreadable_compression(head, terminator)) {
    throw binary_input_error(file_.name(), *format, kRawOption);
  } else if (codec_->id == 0) {
    container_ = find_container(head, terminator);
  }
}

FileFormat StoredFile::detect_format() {
  const std::string_view head = stream_.peek(kMagicBytes);
  if (SequenceHeader::has_magic(head)) return FileFormat::sequencefile;
  if (FrameReader::has_magic(head)) return FileFormat::run;
  const std::unique_ptr<FileRandomSource> index = open_index();
  if (index && looks_like_ifile_index(*index)) return FileFormat::ifile;
  if (!index || codec_->id != 0 || guess_codec(head) == &find_codec("lzop"))
    return FileFormat::text;
  throw Error(ErrorCode::corrupt, std::string(index->name()) + " is not a sound IFile index; if " +
                                      file_.name() + " is not an IFile, add --format text");
}

// An IFile's index and an lzop file's are named by the same rule.
std::unique_ptr<FileRandomSource> StoredFile::open_index() const {
  return random_ && path_ != "-" ? open_index_of(path_) : nullptr;
}

void StoredFile::check_options() const {
  if (options_.partition && format_ != FileFormat::ifile) {
    throw unsuitable("only an IFile with its index has partitions; leave out --partition");
  }
  if (options_.range && (format_ == FileFormat::ifile || format_ == FileFormat::run)) {
    throw unsuitable("only text and SequenceFiles have splits; leave out --range");
  }
  if (options_.range && !random_ && !(has_false_size_ && format_ == FileFormat::text)) {
    throw unsuitable("--range needs a regular file");
  }
}

void StoredFile::open_sequence() {
  const SequenceHeader& header = sequence_.emplace(stream_).header();
  codec_ = header.codec ? header.codec : &find_codec("none");
  types_ = {declared_type(header.key_class, types_.key),
            declared_type(header.value_class, types_.value)};
  if (options_.range && random_) sequence_->seek(*random_, *options_.range);
}

// The user may say how to read an application's own class, but not contradict a known one.
const Writable* StoredFile::declared_type(const std::string& hadoop_class,
                                          const Writable* requested) const {
  const Writable* const declared = &writable_of_class(hadoop_class);
  if (requested == nullptr) return declared;
  if (declared == requested || declared == &opaque_writable()) return requested;
  throw unsuitable("its header says " + std::string(declared->name) + ", not " +
                   std::string(requested->name) + "; leave out --key-type and --value-type");
}

void StoredFile::open_ifile() {
  if (const std::unique_ptr<FileRandomSource> index = open_index()) {
    index_ = read_ifile_index(*index, *random());
  }
  if (options_.partition && index_.empty()) throw unsuitable("--partition needs its index");
  if (options_.partition >= index_.size()) {
    throw unsuitable("its partitions are 0 to " + std::to_string(index_.size() - 1));
  }
  if (!options_.codec && !index_.empty()) {
    codec_ = &detect_ifile_codec(*random(), index_);
  }
}

std::optional<FileStamp> StoredFile::stamp_if_at(const std::string& path) const {
  return stamp_if_input(path, {&path_, 1}) ? std::optional(stamp_) : std::nullopt;
}

void StoredFile::send_text(ByteSink& sink, Separators separators) {
  const SeparatorCheck check(separators, file_.name());
  if (format_ == FileFormat::run) return print_run(stream_, sink, check);
  if (format_ == FileFormat::text) {
    return with_decoded([&](ByteSource& text) { copy_all(text, sink); });
  }
  TextPairWriter writer(sink, types_, check);
  send_pairs(writer);
}

void StoredFile::send_pairs(PairWriter& writer) {
  switch (format_) {
    case FileFormat::text:
      return with_plain_text([&](ByteSource& text) {
        TextPairReader reader(text, types_, !options_.range || options_.range->start == 0);
        send_partition(reader, writer);
      });
    case FileFormat::sequencefile:
      send_partition(*sequence(), writer);
      return verify_unchanged();
    case FileFormat::ifile:
      send_segments(writer);
      return verify_unchanged();
    case FileFormat::run:
      throw unsuitable("a run holds no keys and values; convert it to text");
  }
}

void StoredFile::with_plain_text(const std::function<void(ByteSource&)>& use) {
  if (container_ != nullptr) throw binary_input_error(file_.name(), *container_, kRawOption);
  const bool is_at_start = !options_.range || options_.range->start == 0;
  if (!heeds_signature() || codec_->id == 0 || !is_at_start) return with_decoded(use);
  with_decoded([&](ByteSource& decoded) {
    PeekedSource text(decoded, kHeadBytes);
    refuse_binary_contents(file_.name(), *codec_, text.head(), options_.terminator.value_or('\n'));
    use(text);
  });
}

void StoredFile::with_decoded(const std::function<void(ByteSource&)>& use) {
  if (options_.range && random_) {
    const std::unique_ptr<FileRandomSource> index = codec_->name == "lzop" ? open_index() : nullptr;
    const std::unique_ptr<RangeDecoder> decoder =
        make_record_decoder(*codec_, *random_, options_.terminator, {.lzop_index = index.get()});
    decoder->seek(options_.range->start, options_.range->end);
    DecodedSource text(*decoder, file_.name());
    use(text);
  } else if (options_.range && options_.range->start > 0) {
    ViewSource nothing("", file_.name());  // What cannot be split belongs to the range at 0.
    use(nothing);
  } else if (random_ && path_ != "-" && codec_->id != 0) {
    use(*open_decoded(queue_, path_, *codec_, {.team = options_.team, .memory_bytes = SIZE_MAX}));
  } else {
    const std::unique_ptr<Decoder> decoder = make_decoder(*codec_);
    decoder->reset(stream_);
    DecodedSource text(*decoder, file_.name());
    use(text);
  }
  verify_unchanged();
}

void StoredFile::send_segments(PairWriter& writer) {
  IFileReader reader(*codec_);
  if (index_.empty()) {
    reader.open(stream_);
    return send_partition(reader, writer);
  }
  std::span<const IFileSegment> segments = index_;
  if (options_.partition) segments = segments.subspan(*options_.partition, 1);
  for (const IFileSegment& segment : segments) {
    SliceSource stored(*random(), segment.offset, segment.end());
    reader.open(stored, segment);
    send_partition(reader, writer);
  }
}

void StoredFile::send_partition(PairReader& reader, PairWriter& writer) const {
  const auto check = [&](const Writable& type, std::string_view bytes, const char* role) {
    if (type.is_valid(bytes)) return;
    const std::string remedy = std::string("name its type with --") + role + "-type";
    throw Error(ErrorCode::bad_input, reader.place() + ": the " + role + " is not of type " +
                                          std::string(type.name) + "; " +
                                          (sequence_ ? "the file is damaged" : remedy));
  };
  for (Pair pair; reader.next(pair);) {
    check(*types_.key, pair.key, "key");
    check(*types_.value, pair.value, "value");
    writer.append(pair);
  }
  writer.end_partition();
}

Error StoredFile::unsuitable(const std::string& cause) const {
  return {ErrorCode::invalid_argument, "cannot read " + file_.name() + " that way: " + cause};
}

}  // namespace spillway
