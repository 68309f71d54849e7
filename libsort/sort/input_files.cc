#include "libsort/sort/input_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <numeric>

#include "libsort/base/errors.h"
#include "libsort/io/codec_files.h"
#include "libsort/io/decoded_pieces.h"

namespace spillway {
namespace {

InputFile survey_one(const std::string& path, const RecordOptions& options) {
  struct stat status {};
  int error_number = 0;
  if (path == "-" ? fstat(STDIN_FILENO, &status) != 0
                  : stat(path.c_str(), &status) != 0 ||
                        faccessat(AT_FDCWD, path.c_str(), R_OK, AT_EACCESS) != 0) {
    error_number = errno;
  } else if (S_ISDIR(status.st_mode)) {
    error_number = EISDIR;
  }
  if (error_number != 0) throw system_failure("cannot read " + input_name(path), error_number);

  const Codec* codec = options.codec;
  if (codec == nullptr && options.codec_by_extension) codec = &codec_for_file(path);
  InputFile file{path, codec && codec->id != 0 ? codec : nullptr, status.st_dev, status.st_ino};
  if (S_ISREG(status.st_mode)) file.size_bytes = status.st_size;
  return file;
}

// 0 if the file cannot be read twice.
std::size_t first_line_bytes(const InputFile& input, char terminator) {
  if (!input.size_bytes || input.codec || input.path == "-") return 0;
  const File file = File::open_input(input.path);
  std::array<char, 4 * kKiB> buffer;
  for (std::size_t offset = 0;; offset += buffer.size()) {
    const std::string_view bytes(buffer.data(), read_fully(plain_queue(), file, buffer, offset));
    const std::size_t end = std::min(bytes.find(terminator), bytes.size());
    if (end < buffer.size() || offset > kMaxRecordBytes) return offset + end;
  }
}

}  // namespace

std::vector<InputFile> survey(const std::vector<std::string>& paths, const RecordOptions& options) {
  std::vector<InputFile> files;
  files.reserve(paths.size());
  for (const std::string& path : paths) files.push_back(survey_one(path, options));
  return files;
}

void add_demands(const std::vector<InputFile>& files, Demands& demands) {
  demands.input_is_at_rest = true;
  for (const InputFile& file : files) {
    demands.input_is_at_rest &= file.size_bytes.has_value();
    demands.reserved_bytes += 224 + 4 * file.path.size();  // The lists that name it.
    demands.compressed_inputs += file.codec ? 1 : 0;
    auto& codecs = demands.input_codecs;
    if (file.codec && std::find(codecs.begin(), codecs.end(), file.codec) == codecs.end()) {
      codecs.push_back(file.codec);
    }
  }
}

InputSet::InputSet(Context& context, const std::vector<InputFile>& files,
                   const RecordOptions& options, Use use)
    : context_(context), files_(files), use_(use), layout_(context.plan.pieces) {
  if (use == Use::one_each) {
    const std::size_t share = context.plan.budget_bytes / (8 * files.size());
    layout_ = {4 * kKiB, std::clamp(std::bit_floor(share), 16 * kKiB, 128 * kKiB)};
  }
  queues_.push_back(context.io().open_queue());
  format_ = initial_format(options);
  if (needs_preview(options)) open_first();
  order_ = settle_format(options, previewed_.get(), files.size(), format_);
  if (previewed_) previewed_->read_header();
}

// Opens the reader that starts with the first file that is not empty.
void InputSet::open_first() {
  if (use_ == Use::sort) {
    previewed_ = make_reader(all_files(), *queues_[0], context_.plan.decoding_bytes);
    return;
  }
  for (std::size_t file = 0; file < files_.size(); ++file) {
    previewed_ = open(file);
    previewed_file_ = file;
    if (!previewed_->preview().empty()) return;
  }
}

std::vector<std::size_t> InputSet::all_files() const {
  std::vector<std::size_t> files(files_.size());
  std::iota(files.begin(), files.end(), 0);
  return files;
}

std::shared_ptr<RecordReader> InputSet::make_reader(const std::vector<std::size_t>& files,
                                                    IoQueue& queue, std::size_t decoding_bytes) {
  std::vector<std::string> paths;
  paths.reserve(files.size());
  for (const std::size_t file : files) paths.push_back(files_[file].path);
  const auto open_file = [this, files, &queue,
                          decoding_bytes](std::size_t index) -> std::unique_ptr<PieceSource> {
    const InputFile& file = files_[files[index]];
    const Plan& plan = context_.plan;
    if (file.codec == nullptr) {
      return std::make_unique<ReadAhead>(queue, File::open_input(file.path), layout_,
                                         plan.settings.io_depth);
    }
    return std::make_unique<DecodedPieces>(
        open_decoded(queue, file.path, *file.codec, {plan.decoder, &context_.team, decoding_bytes}),
        layout_);
  };
  return std::make_shared<RecordReader>(std::move(paths), open_file, layout_, format_, header_);
}

std::vector<std::shared_ptr<RecordReader>> InputSet::open_all() {
  if (previewed_) return {std::move(previewed_)};
  const Plan& plan = context_.plan;
  const auto is_serial = [](const InputFile& file) {
    return file.codec && !file.codec->splittable;
  };
  const std::size_t lane_bytes = plan.decoder_bytes + plan.reader_bytes(layout_);
  std::size_t count = std::min<std::size_t>(
      {static_cast<std::size_t>(std::count_if(files_.begin(), files_.end(), is_serial)),
       plan.threads, plan.decoding_bytes / lane_bytes, plan.spare_descriptors / 2});
  if (!order_.is_total() || context_.journal != nullptr || count == 0) count = 1;

  // Each file goes to the reader with the least so far. Pipes stay in order on the first.
  std::vector<std::vector<std::size_t>> lanes(count);
  std::vector<std::uint64_t> loads(count);
  for (std::size_t file = 0; file < files_.size(); ++file) {
    const bool may_move = files_[file].size_bytes && files_[file].path != "-";
    const auto lane = may_move ? std::min_element(loads.begin(), loads.end()) - loads.begin() : 0;
    lanes[lane].push_back(file);
    loads[lane] += files_[file].size_bytes.value_or(0);
  }
  while (queues_.size() < count) queues_.push_back(context_.io().open_queue());
  std::vector<std::shared_ptr<RecordReader>> readers;
  for (std::size_t lane = 0; lane < count; ++lane) {
    readers.push_back(make_reader(lanes[lane], *queues_[lane], plan.decoding_bytes / count));
  }
  return readers;
}

std::shared_ptr<RecordReader> InputSet::open(std::size_t file) {
  if (previewed_ && file == previewed_file_) return std::move(previewed_);
  return make_reader({file}, *queues_[0], 0);
}

std::size_t InputSet::reader_bytes(std::size_t file) const {
  // The reader and the window hold two lines each, and the first says what to expect.
  const bool is_tight = files_.size() * kMiB > context_.plan.budget_bytes / 16;
  const std::size_t line_bytes = format_.framing.record_bytes != 0 ? format_.framing.record_bytes
                                 : is_tight
                                     ? first_line_bytes(files_[file], format_.framing.terminator)
                                     : 0;
  return context_.plan.reader_bytes(layout_) + layout_.buffer_bytes() + 4 * line_bytes +
         (files_[file].codec ? context_.plan.decoder_bytes : 0);
}

}  // namespace spillway
