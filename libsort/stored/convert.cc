#include "libsort/stored/convert.h"

#include "libsort/base/errors.h"
#include "libsort/formats/hadoop/ifile.h"
#include "libsort/formats/hadoop/sequence_writer.h"
#include "libsort/io/file_sink.h"
#include "libsort/io/output_names.h"
#include "libsort/io/parallel_encoder.h"
#include "libsort/io/signatures.h"

namespace spillway {
namespace {

FileFormat choose_format(const StoredFile& input, const std::string& path,
                         const ConvertOptions& options) {
  if (options.format) return *options.format;
  if (options.compression || path.ends_with(".seq")) return FileFormat::sequencefile;
  const bool named_as_text = path == "-" || has_text_name(path) || codec_for_path(path).id != 0;
  return named_as_text || input.format() == FileFormat::run ? FileFormat::text : input.format();
}

// Inside Hadoop's formats the framing is always Hadoop's, and an extension names no codec.
OutputCodec choose_inner_codec(const std::optional<std::string>& name) {
  if (name && name->find(":native") != std::string::npos) {
    throw Error(ErrorCode::invalid_argument,
                "Hadoop could not read " + in_quotes(*name) + " in this format; leave out :native");
  }
  return OutputCodec::choose(name, "");
}

// Binary data passes as text does, so only its first bytes tell whether the name suits it.
class NameCheck final : public ByteSink {
 public:
  NameCheck(const std::string& path, ByteSink& sink) : path_(path), sink_(sink) {}

  void write(std::string_view bytes) override {
    if (head_.size() < kHeadBytes) {
      head_ += bytes.substr(0, kHeadBytes - head_.size());
      if (head_.size() == kHeadBytes) check();
    }
    sink_.write(bytes);
  }
  void check() const { refuse_misleading_name(path_, head_); }

 private:
  const std::string& path_;
  ByteSink& sink_;
  std::string head_;
};

void write_text(IoQueue& queue, Team& team, StoredFile& input, const std::string& path,
                const ConvertOptions& options) {
  const OutputCodec chosen = OutputCodec::choose(options.codec, path);
  FileSink file(queue, path, input.stamp_if_at(path));
  ParallelEncoder plain(team, chosen, file);
  NameCheck checked(path, plain);
  input.send_text(checked, Separators::refuse);
  checked.check();
  plain.finish();
  file.commit();
}

// A SequenceFile keeps its metadata and its class names, which may be an application's own.
SequenceHeader header_for(StoredFile& input) {
  if (const SequenceReader* const reader = input.sequence()) return reader->header();
  return {.key_class = std::string(input.types().key->hadoop_class),
          .value_class = std::string(input.types().value->hadoop_class)};
}

void write_sequence(IoQueue& queue, StoredFile& input, const std::string& path,
                    const ConvertOptions& options) {
  using enum SequenceCompression;
  const bool wants_codec = options.compression.value_or(none) != none;
  const OutputCodec chosen =
      choose_inner_codec(options.codec.value_or(wants_codec ? "deflate" : "none"));
  if (options.compression && wants_codec != chosen.compresses()) {
    throw Error(ErrorCode::invalid_argument,
                "--to-type and --to-codec disagree: either both are none, or neither is");
  }
  SequenceHeader header = header_for(input);
  header.compression = options.compression.value_or(chosen.compresses() ? block : none);
  header.codec = chosen.compresses() ? chosen.codec : nullptr;

  FileSink file(queue, path, input.stamp_if_at(path));
  SequenceWriter writer(file, std::move(header), {.level = chosen.options.level});
  input.send_pairs(writer);
  writer.finish();
  file.commit();
}

void write_ifile(IoQueue& queue, StoredFile& input, const std::string& path,
                 const ConvertOptions& options) {
  const OutputCodec chosen = choose_inner_codec(options.codec);
  FileSink file(queue, path, input.stamp_if_at(path));
  std::optional<FileSink> index;
  if (path != "-" && S_ISREG(file.file().status().st_mode)) index.emplace(queue, path + ".index");
  IFileWriter writer(file, index ? &*index : nullptr, *chosen.codec, chosen.options.level);
  input.send_pairs(writer);
  writer.finish();
  index ? file.commit_with(*index) : file.commit();
}

}  // namespace

void convert_file(IoQueue& queue, Team& team, StoredFile& input, const std::string& path,
                  const ConvertOptions& options) {
  const FileFormat format = choose_format(input, path, options);
  if (options.compression && format != FileFormat::sequencefile) {
    throw Error(ErrorCode::invalid_argument, "--to-type applies only to a SequenceFile");
  }
  if (format != FileFormat::text) {
    refuse_misleading_name(
        path, format == FileFormat::sequencefile ? std::string_view("SEQ\6\0", 5) : "");
    require(!has_text_name(path),
            "the output's name says that it is text; give it another extension");
  }
  switch (format) {
    case FileFormat::text:
      return write_text(queue, team, input, path, options);
    case FileFormat::sequencefile:
      return write_sequence(queue, input, path, options);
    case FileFormat::ifile:
      return write_ifile(queue, input, path, options);
    case FileFormat::run:
      throw Error(ErrorCode::invalid_argument,
                  "only a sort writes runs; convert to text, sequencefile or ifile");
  }
}

}  // namespace spillway
