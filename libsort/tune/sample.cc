#include "libsort/tune/sample.h"

#include <sys/mman.h>

#include <random>

#include "libsort/base/errors.h"
#include "libsort/base/machine.h"
#include "libsort/io/file_sink.h"

namespace spillway::tune {
namespace {

constexpr std::size_t kPieceBytes = 256 * kKiB;

class CountingSource final : public ByteSource {
 public:
  explicit CountingSource(const InputFile& input) : file_(input.open()) {}

  // Small reads keep the count close to what the decoder has used.
  std::size_t read(std::span<char> room) override {
    room = room.first(std::min(room.size(), 16 * kKiB));
    const std::size_t size = read_fully(plain_queue(), file_, room, kStreamOffset);
    count += size;
    return size;
  }
  [[nodiscard]] std::string_view name() const override { return file_.name(); }

  std::uint64_t count = 0;

 private:
  File file_;
};

File open_sample_file() {
  const int fd = memfd_create("sample", MFD_CLOEXEC);
  if (fd < 0) throw system_failure("cannot make room for a sample", errno);
  return {fd, "the sample"};
}

// `text` begins with a record.
std::size_t whole_record_bytes(std::string_view text, const RecordOptions& options) {
  if (options.record_bytes != 0) return text.size() - text.size() % options.record_bytes;
  if (!options.csv) return text.rfind(options.terminator) + 1;
  // The separator only tells where a quote may open, so the start's commonest will do.
  const auto frequency = [start = text.substr(0, kKiB)](char byte) {
    return std::count(start.begin(), start.end(), byte);
  };
  const char separator =
      std::max({',', ';', '\t', '|'}, [&](char a, char b) { return frequency(a) < frequency(b); });
  const Pages with_slack(text.size());
  text.copy(with_slack.data(), text.size());
  return RecordScanner({options.terminator, 0, separator})
      .whole_records({with_slack.data(), text.size()});
}

class Sampler {
 public:
  explicit Sampler(const RecordOptions& options) : options_(options) {}

  // Returns the file's plain bytes for each stored one.
  double take_start(const InputFile& file, std::size_t bytes) {
    CountingSource source(file);
    const std::unique_ptr<Decoder> decoder =
        make_decoder(file.codec ? *file.codec : find_codec("none"));
    decoder->reset(source);
    std::string text(bytes, '\0');
    const std::int64_t start_ns = thread_cpu_ns();
    text.resize(decoder->read(text));
    decoding_seconds_per_byte = static_cast<double>(thread_cpu_ns() - start_ns) / 1e9 /
                                static_cast<double>(text.size() + 1);
    keep(text, text.size() < bytes);
    return file.codec ? static_cast<double>(text.size()) / static_cast<double>(source.count + 1)
                      : 1;
  }

  // Takes the records that start in the piece, so that long ones have no better chance.
  void take_piece(const File& file, std::uint64_t offset, std::size_t bytes) {
    const std::size_t unit = options_.record_bytes;
    const std::uint64_t start = unit != 0 ? offset - offset % unit : offset - (offset > 0 ? 1 : 0);
    std::string text(bytes + std::max(4 * kPieceBytes, unit), '\0');
    const std::size_t size = read_fully(plain_queue(), file, text, start);
    const bool has_ended = size < text.size();
    std::string_view piece(text.data(), size);
    if (unit != 0) return keep(piece.substr(0, round_up(bytes, unit)), false);
    const std::size_t end = piece.find(options_.terminator, bytes - 1);
    if (end != piece.npos) piece = piece.substr(0, end + 1);
    if (offset > 0)
      piece.remove_prefix(std::min(piece.find(options_.terminator), piece.size() - 1) + 1);
    keep(piece, has_ended);
  }

  Sample sample{open_sample_file()};
  double decoding_seconds_per_byte = 0;  // Of the last start that it took.

 private:
  void keep(std::string_view text, bool ends_file) {
    const bool ends_record = ends_file && options_.record_bytes == 0;
    append(ends_record ? text : text.substr(0, whole_record_bytes(text, options_)));
    if (ends_record && !text.empty() && text.back() != options_.terminator) {
      append({&options_.terminator, 1});
    }
  }
  void append(std::string_view bytes) {
    write_fully(plain_queue(), sample.file, bytes, sample.bytes);
    sample.bytes += bytes.size();
  }

  const RecordOptions& options_;
};

}  // namespace

Sample take_sample(const std::vector<InputFile>& files, const RecordOptions& options,
                   std::size_t buffer_bytes, std::size_t most_bytes) {
  const std::size_t piece_bytes = buffer_bytes <= most_bytes / 4
                                      ? std::clamp(std::bit_floor(buffer_bytes), kPieceBytes, kMiB)
                                      : kPieceBytes;
  std::uint64_t stored_bytes = 0;
  for (const InputFile& file : files) {
    if (!file.size_bytes || file.path == "-") {
      throw Error(ErrorCode::invalid_argument,
                  "the size of " + in_quotes(file.path) +
                      " is unknown; name a regular file, or give --records and --bytes");
    }
    stored_bytes += *file.size_bytes;
  }
  const bool has_header = options.needs_preview();
  const std::uint64_t stride =
      std::max(stored_bytes / std::max<std::size_t>(most_bytes / piece_bytes, 1), piece_bytes);
  const auto largest = std::max_element(
      files.begin(), files.end(), [](auto& a, auto& b) { return a.size_bytes < b.size_bytes; });
  Sampler sampler(options);
  double total_bytes = 0;
  double expansion = 1;  // Of the last compressed file that was sampled.
  std::uint64_t next = 0;
  for (const InputFile& file : files) {
    const std::uint64_t size = *file.size_bytes;
    const std::size_t pieces = next < size ? (size - next + stride - 1) / stride : 0;
    if (has_header) {
      if (&file == &*largest) expansion = sampler.take_start(file, most_bytes);
    } else if (file.codec && pieces > 0) {
      const double share = static_cast<double>(size) / static_cast<double>(stored_bytes);
      expansion = sampler.take_start(
          file,
          std::max(static_cast<std::size_t>(share * static_cast<double>(most_bytes)), kPieceBytes));
    } else if (!file.codec && stride == piece_bytes) {
      sampler.take_start(file, size + 1);
    } else if (pieces > 0) {
      const File opened = file.open();
      for (std::uint64_t at = next; at < size; at += stride)
        sampler.take_piece(opened, at, piece_bytes);
    }
    next = next + pieces * stride - size;
    total_bytes += static_cast<double>(size) * (file.codec ? expansion : 1);
    if (file.codec)
      sampler.sample.decoding_seconds +=
          static_cast<double>(size) * expansion * sampler.decoding_seconds_per_byte;
  }
  if (sampler.sample.bytes < kKiB && total_bytes > 64 * kPieceBytes) {
    throw Error(ErrorCode::limit,
                "the sample holds too few whole records, as it does if they have over 1 MiB; give "
                "--records and --bytes");
  }
  sampler.sample.total_bytes =
      std::max(static_cast<std::uint64_t>(total_bytes), sampler.sample.bytes);
  return std::move(sampler.sample);
}

Sample make_random_lines(std::size_t line_bytes, std::size_t bytes) {
  std::string text(round_up(bytes, line_bytes), '\n');
  std::minstd_rand random;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if ((at + 1) % line_bytes != 0) text[at] = static_cast<char>('0' + random() % 64);
  }
  Sample sample{open_sample_file(), text.size(), text.size()};
  write_fully(plain_queue(), sample.file, text, 0);
  return sample;
}

void copy_start(const InputFile& file, const RecordOptions& options, std::uint64_t bytes,
                const std::string& path) {
  const File input = file.open();
  FileSink output(plain_queue(), path);
  std::string text(kSampleBytes, '\0');
  for (std::size_t size = 1; size > 0 && output.size() < bytes;) {
    const std::span room =
        std::span(text).first(std::min<std::uint64_t>(text.size(), bytes - output.size()));
    size = whole_record_bytes({text.data(), read_fully(plain_queue(), input, room, output.size())},
                              options);
    output.write({text.data(), size});
  }
  output.commit();
}

}  // namespace spillway::tune
