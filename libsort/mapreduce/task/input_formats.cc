#include "libsort/mapreduce/task/input_formats.h"

#include "libsort/base/errors.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "libsort/mapreduce/task/conversion.h"
#include "libsort/mapreduce/task/input_version.h"
#include "libsort/mapreduce/task/user_code.h"
#include "libsort/stored/stored_file.h"

namespace spillway::mapreduce {
namespace {

constexpr std::string_view kDelimiterKey = "textinputformat.record.delimiter";

class OffsetKey {
 public:
  std::string_view operator()(std::uint64_t offset) {
    store_big_endian(bytes_.data(), offset);
    return {bytes_.data(), bytes_.size()};
  }

 private:
  std::array<char, sizeof(std::uint64_t)> bytes_;
};

std::uint64_t end_of(const Split& split) {
  return split.start + std::min(split.length, UINT64_MAX - split.start);
}

// What the built-in formats share: a file of which one range is read.
class FileFormatBase : public InputFormat {
 public:
  FileFormatBase(std::unique_ptr<StoredFile> file, Split split)
      : file_(std::move(file)),
        split_(std::move(split)),
        is_stream_(file_->random() == nullptr || misreports_size(split_.path)) {}

  std::uint64_t read(Output& output) final {
    read_records(output);
    if (is_stream_) return file_->stream().offset();
    const std::uint64_t size = file_->random()->size();
    return std::min(end_of(split_), size) - std::min(split_.start, size);
  }

 protected:
  virtual void read_records(Output& output) = 0;

  [[nodiscard]] StoredFile& file() const { return *file_; }
  [[nodiscard]] const Split& split() const { return split_; }
  [[nodiscard]] bool is_stream() const { return is_stream_; }

 private:
  const std::unique_ptr<StoredFile> file_;
  const Split split_;
  const bool is_stream_;
};

// With a separator, a line is cut into key and value. Without, its key is its offset.
class TextFormat final : public FileFormatBase {
 public:
  TextFormat(std::unique_ptr<StoredFile> file, const Split& split, std::optional<char> terminator,
             std::optional<char> separator, std::uint64_t skipped_from_bytes)
      : FileFormatBase(std::move(file), split),
        terminator_(terminator),
        separator_(separator),
        skipped_from_bytes_(skipped_from_bytes) {}

  [[nodiscard]] Types types() const override { return {separator_ ? "text" : "long", "text"}; }

 private:
  void read_records(Output& output) override {
    file().with_plain_text([&](ByteSource& text) {
      LineReader lines(text, split().start == 0, terminator_);
      const std::uint64_t first = separator_ ? 0 : first_offset();
      OffsetKey key;
      std::string_view line;
      for (std::uint64_t offset = 0; lines.next(line); offset = lines.offset()) {
        if (lines.offset() - offset >= skipped_from_bytes_) continue;
        try {
          if (!separator_) {
            output.emit(key(first + offset), line);
            continue;
          }
          const char* const cut = find_byte(line.begin(), line.end(), *separator_);
          output.emit({line.begin(), cut}, {std::min(cut + 1, line.end()), line.end()});
        } catch (const BadRecord& error) {
          throw Error(ErrorCode::bad_input, lines.place() + ": " + error.what());
        }
      }
    });
  }

  // In a compressed file, offsets count from the start of the split, as in Hadoop.
  [[nodiscard]] std::uint64_t first_offset() const {
    if (split().start == 0 || file().codec().id != 0) return split().start;
    SliceSource rest(*file().random(), split().start);
    LineReader lines(rest, false, terminator_);
    std::string_view earlier_splits;
    lines.next(earlier_splits);
    return split().start + lines.offset();
  }

  const std::optional<char> terminator_;
  const std::optional<char> separator_;
  const std::uint64_t skipped_from_bytes_;
};

// A split owns the records that start in it. A compressed file belongs to the split at 0.
class FixedFormat final : public FileFormatBase {
 public:
  FixedFormat(std::unique_ptr<StoredFile> file, const Split& split, const JobConf& conf)
      : FileFormatBase(std::move(file), split),
        record_bytes_(conf.get_int("fixedlengthinputformat.record.length")),
        key_bytes_(conf.get_int("spillway.input.fixed.key.length")) {
    if (key_bytes_ <= record_bytes_) return;
    throw conf.bad_value("spillway.input.fixed.key.length",
                         "it takes 0 to the record's length, " + std::to_string(record_bytes_));
  }

  [[nodiscard]] Types types() const override {
    return {key_bytes_ > 0 ? "bytes" : "long", "bytes"};
  }

 private:
  void read_records(Output& output) override {
    if (file().codec().id != 0 || is_stream()) {
      if (split().start > 0) return;
      return file().with_plain_text([&](ByteSource& bytes) { cut(bytes, 0, output); });
    }
    const auto boundary = [&](std::uint64_t offset) {
      return round_up(std::min(offset, file().random()->size()), record_bytes_);
    };
    SliceSource bytes(*file().random(), boundary(split().start), boundary(end_of(split())));
    cut(bytes, boundary(split().start), output);
  }

  void cut(ByteSource& bytes, std::uint64_t first_offset, Output& output) const {
    ByteCursor cursor;
    cursor.reset(bytes, first_offset);
    OffsetKey offset_key;
    while (!cursor.at_end()) {
      const std::uint64_t offset = cursor.offset();
      if (cursor.peek(record_bytes_).size() < record_bytes_) {
        throw Error(ErrorCode::bad_input,
                    std::string(bytes.name()) + " ends within the record at offset " +
                        std::to_string(offset) + "; check fixedlengthinputformat.record.length");
      }
      const std::string_view record = cursor.take(record_bytes_);
      output.emit(key_bytes_ > 0 ? record.substr(0, key_bytes_) : offset_key(offset),
                  record.substr(key_bytes_));
    }
  }

  const std::size_t record_bytes_;
  const std::size_t key_bytes_;
};

class SequenceFormat final : public FileFormatBase {
 public:
  using FileFormatBase::FileFormatBase;

  [[nodiscard]] Types types() const override {
    const SequenceHeader& header = file().sequence()->header();
    return {header.key_class, header.value_class};
  }

 private:
  void read_records(Output& output) override {
    const DataTypes its_types = resolve(types());
    SequenceReader& reader = *file().sequence();
    for (Pair pair; reader.next(pair);) {
      if (!its_types.key.strip(pair.key) || !its_types.value.strip(pair.value)) {
        throw Error(ErrorCode::corrupt,
                    reader.place() + ": the record is not of the types that the header names");
      }
      output.emit(pair.key, pair.value);
    }
  }
};

std::unique_ptr<StoredFile> open_file(const JobConf& conf, const std::string& format,
                                      const Split& split) {
  ReadOptions options;
  if (format == "sequencefile") {
    options.format = FileFormat::sequencefile;
  } else if (format != "auto") {
    options.format = FileFormat::text;
  }
  if (conf.is_set(kDelimiterKey)) options.terminator = get_byte(conf, kDelimiterKey);
  // A file that has no true size belongs to the split at 0.
  const bool is_whole =
      split.start == 0 && (split.length == Split::kToTheEnd || misreports_size(split.path));
  if (format != "fixed" && !is_whole) options.range = {split.start, end_of(split)};
  auto file = std::make_unique<StoredFile>(plain_queue(), split.path, options);
  if (file->format() == FileFormat::text || file->format() == FileFormat::sequencefile) return file;
  throw Error(ErrorCode::bad_input, file->file().name() +
                                        " is a map output or a run, which is no input format; "
                                        "reduce it, or convert it to text or a SequenceFile");
}

bool is_built_in(std::string_view format) {
  return format == "auto" || format == "text" || format == "keyvalue" || format == "fixed" ||
         format == "sequencefile";
}

}  // namespace

Input open_input(TaskScope& scope, const Split& split) {
  const JobConf& conf = scope.conf;
  std::string name = component_name(conf, kInputFormatKey);
  if (!is_built_in(name)) {
    const DataTypes unknown = resolve({"bytes", "bytes"});
    const auto& entry = find_component(scope.catalog.input_formats, conf, kInputFormatKey);
    return {entry.make(scope.context(unknown, unknown), split), name};
  }

  std::unique_ptr<StoredFile> file = open_file(conf, name, split);
  if (file->format() == FileFormat::sequencefile) {
    return {std::make_unique<SequenceFormat>(std::move(file), split), "sequencefile"};
  }
  if (name == "fixed") return {std::make_unique<FixedFormat>(std::move(file), split, conf), name};
  if (name == "auto") {
    const std::string mapper = component_name(conf, kMapperKey);
    name = mapper == "builtin:identity" || mapper == "builtin:inverse" ? "keyvalue" : "text";
  }
  std::optional<char> terminator;
  if (conf.is_set(kDelimiterKey)) terminator = get_byte(conf, kDelimiterKey);
  std::optional<char> separator;
  if (name == "keyvalue") {
    separator = get_byte(conf, "mapreduce.input.keyvaluelinerecordreader.key.value.separator");
  }
  const std::uint64_t skipped_from_bytes =
      conf.get_int("mapreduce.input.linerecordreader.line.maxlength", INT64_MAX);
  return {std::make_unique<TextFormat>(std::move(file), split, terminator, separator,
                                       skipped_from_bytes),
          name};
}

Splitting splitting_of(const TaskScope& scope, const std::string& path) {
  const std::string name = component_name(scope.conf, kInputFormatKey);
  if (!is_built_in(name)) {
    const bool splits =
        find_component(scope.catalog.input_formats, scope.conf, kInputFormatKey).splittable;
    return splits ? Splitting::by_blocks : Splitting::none;
  }
  const std::unique_ptr<StoredFile> file = open_file(scope.conf, name, {path});
  if (file->random() == nullptr || misreports_size(path)) return Splitting::none;
  if (file->format() == FileFormat::sequencefile) return Splitting::by_blocks;
  if (file->codec().id == 0) return Splitting::by_records;
  return name != "fixed" && is_splittable(file->codec(), *file->random()) ? Splitting::by_blocks
                                                                          : Splitting::none;
}

}  // namespace spillway::mapreduce
