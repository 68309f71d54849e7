#include "libsort/mapreduce/task/task_output.h"

#include "libsort/formats/hadoop/sequence_writer.h"
#include "libsort/io/codec_files.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "libsort/mapreduce/task/user_code.h"

namespace spillway::mapreduce {
namespace {

constexpr std::string_view kFormatKey = "mapreduce.job.outputformat.class";
constexpr std::string_view kCompressKey = "mapreduce.output.fileoutputformat.compress";
constexpr std::string_view kCodecKey = "mapreduce.output.fileoutputformat.compress.codec";

// As Hadoop's TextOutputFormat: a null key or value is left out, together with the separator.
class TextOutput final : public OutputFormat {
 public:
  TextOutput(ByteSink& sink, const DataTypes& types, std::string separator)
      : sink_(sink),
        types_(types),
        has_key_(!types.key.is_null()),
        has_value_(!types.value.is_null()),
        separator_(std::move(separator)) {}

  void emit(std::string_view key, std::string_view value) override {
    if (has_key_) sink_.write(types_.key.is_text() ? key : types_.key.print(key, printed_));
    if (has_key_ && has_value_) sink_.write(separator_);
    if (has_value_) sink_.write(types_.value.print(value, printed_));
    if (has_key_ || has_value_) sink_.put('\n');
  }
  void finish() override { sink_.flush(); }

 private:
  BufferedSink sink_;
  const DataTypes& types_;
  const bool has_key_;
  const bool has_value_;
  const std::string separator_;
  std::string printed_;
};

class FixedOutput final : public OutputFormat {
 public:
  explicit FixedOutput(ByteSink& sink) : sink_(sink) {}

  void emit(std::string_view key, std::string_view value) override {
    sink_.write(key);
    sink_.write(value);
  }
  void finish() override { sink_.flush(); }

 private:
  BufferedSink sink_;
};

class SequenceOutput final : public OutputFormat {
 public:
  SequenceOutput(ByteSink& sink, const DataTypes& types, const JobConf& conf)
      : types_(types),
        writer_(sink, header(types, conf),
                {.block_bytes =
                     static_cast<std::size_t>(conf.get_int("io.seqfile.compress.blocksize"))}) {}

  void emit(std::string_view key, std::string_view value) override {
    DataType::PrefixBuffer prefix;
    key_.assign(types_.key.prefix(key, prefix)).append(key);
    value_.assign(types_.value.prefix(value, prefix)).append(value);
    writer_.append({key_, value_});
  }
  void finish() override { writer_.finish(); }

 private:
  static SequenceHeader header(const DataTypes& types, const JobConf& conf) {
    SequenceHeader header{types.key.hadoop_class(), types.value.hadoop_class()};
    const Codec& codec = find_codec(get_trimmed(conf, kCodecKey));
    if (conf.get_bool(kCompressKey) && codec.id != 0) {
      header.compression = static_cast<SequenceCompression>(
          get_choice(conf, "mapreduce.output.fileoutputformat.compress.type"));
    }
    if (header.compression != SequenceCompression::none) header.codec = &codec;
    return header;
  }

  const DataTypes& types_;
  SequenceWriter writer_;
  std::string key_;
  std::string value_;
};

OutputCodec stream_codec(const JobConf& conf, const std::string& path) {
  if (!conf.is_set(kCompressKey)) return OutputCodec::choose(std::nullopt, path);
  if (!conf.get_bool(kCompressKey)) return {};
  if (!conf.is_set(kCodecKey) && codec_for_file(path).id != 0) {
    return OutputCodec::choose(std::nullopt, path);
  }
  return {&find_codec(get_trimmed(conf, kCodecKey)), {.framing = Framing::hadoop}};
}

}  // namespace

std::string output_extension(const JobConf& conf) {
  if (!conf.get_bool(kCompressKey) || component_name(conf, kFormatKey) == "sequencefile") return "";
  return std::string(find_codec(get_trimmed(conf, kCodecKey)).extensions[0]);
}

TaskOutput::TaskOutput(TaskScope& scope, IoQueue& queue, const std::string& path, DataTypes types,
                       const char* role)
    : reporter_(scope.reporter), types_(std::move(types)), role_(role), file_(queue, path) {
  const JobConf& conf = scope.conf;
  const std::string name = component_name(conf, kFormatKey);
  if (name == "sequencefile") {
    format_ = std::make_unique<SequenceOutput>(file_, types_, conf);
    return;
  }
  ByteSink* sink = &file_;
  if (const OutputCodec codec = stream_codec(conf, path); codec.compresses()) {
    sink = &encoded_.emplace(make_encoder(*codec.codec, codec.options));
    encoded_->encoder().reset(file_);
  }
  if (name == "text") {
    format_ = std::make_unique<TextOutput>(
        *sink, types_, get_separator(conf, "mapreduce.output.textoutputformat.separator"));
  } else if (name == "fixed") {
    format_ = std::make_unique<FixedOutput>(*sink);
  } else {
    format_ = find_component(scope.catalog.output_formats, conf, kFormatKey)(
        scope.context(types_, types_), *sink);
  }
}

void TaskOutput::emit(std::string_view key, std::string_view value) {
  check_emitted(types_, key, value, role_);
  reporter_.tick();
  ++records_;
  format_->emit(key, value);
}

std::uint64_t TaskOutput::commit() {
  format_->finish();
  if (encoded_) encoded_->encoder().finish();
  file_.commit();
  reporter_.add(kOutputCounters, "BYTES_WRITTEN", file_.size());
  reporter_.add(kFileSystemCounters, "FILE_BYTES_WRITTEN", file_.size());
  return records_;
}

}  // namespace spillway::mapreduce
