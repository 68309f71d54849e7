#include "libsort/query/inputs/input_survey.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "libsort/base/errors.h"
#include "libsort/io/codec_traits.h"
#include "libsort/io/commit_log.h"
#include "libsort/io/signatures.h"
#include "libsort/query/inputs/input_view.h"
#include "libsort/query/inputs/input_windows.h"
#include "libsort/records/record_reader.h"

namespace spillway {
namespace {

bool find_status(const std::string& path, struct stat& status) {
  return (path == "-" ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status)) == 0;
}

// Of a regular file. It leaves the offset of standard input where it is.
std::string read_head(const std::string& path) {
  const File file = File::open_input(path);
  const off_t offset = path == "-" ? lseek(file.fd(), 0, SEEK_CUR) : 0;
  std::string head(kHeadBytes, '\0');
  head.resize(read_fully(plain_queue(), file, head, std::max<off_t>(offset, 0)));
  return head;
}

const Codec* null_if_none(const Codec* codec) { return codec && codec->id != 0 ? codec : nullptr; }

const Codec* named_codec(std::string_view path, const RecordOptions& options) {
  if (options.codec != nullptr) return null_if_none(options.codec);
  return options.codec_by_extension ? null_if_none(&codec_for_file(path)) : nullptr;
}

InputFile survey_one(const std::string& path, const RecordOptions& options) {
  recover_commit(path);
  struct stat status {};
  int error_number = 0;
  if (!find_status(path, status) ||
      (path != "-" && faccessat(AT_FDCWD, path.c_str(), R_OK, AT_EACCESS) != 0)) {
    error_number = errno;
  } else if (S_ISDIR(status.st_mode)) {
    error_number = EISDIR;
  }
  if (error_number != 0)
    throw system_failure("cannot read " + input_name(path), error_number, path, FileAccess::read);

  InputFile file{.path = path,
                 .device = status.st_dev,
                 .inode = status.st_ino,
                 .modified = status.st_mtim,
                 .status_changed = status.st_ctim};
  if (S_ISREG(status.st_mode)) file.size_bytes = status.st_size;
  const bool heeds_signature = refuses_binary_input(options) && options.codec == nullptr;
  // A file without a size may be one of the kernel's that yields each byte only once.
  file.codec = heeds_signature && file.size_bytes > 0U
                   ? choose_input_codec(path, read_head(path), options)
                   : named_codec(path, options);
  file.awaits_signature = heeds_signature && !file.size_bytes && !S_ISCHR(status.st_mode);
  return file;
}

}  // namespace

bool refuses_binary_input(const RecordOptions& options) {
  return options.codec_by_extension && options.record_bytes == 0 &&
         (options.codec == nullptr || options.codec->id != 0);
}

const Codec* choose_input_codec(std::string_view path, std::string_view head,
                                const RecordOptions& options) {
  if (const Codec* const codec = codec_by_signature(head, options.terminator)) {
    return &choose_codec(*codec, codec_for_file(path));
  }
  const BinaryFormat* format = find_container(head, options.terminator);
  if (format == nullptr) format = find_unreadable_compression(head, options.terminator);
  if (format != nullptr) throw binary_input_error(input_name(path), *format, "--input-codec none");
  return named_codec(path, options);
}

bool is_parquet_file(const std::string& path) {
  struct stat status {};
  const bool has_head = find_status(path, status) && S_ISREG(status.st_mode) &&
                        status.st_size > 0 &&
                        (path == "-" || faccessat(AT_FDCWD, path.c_str(), R_OK, AT_EACCESS) == 0);
  const BinaryFormat* const format = has_head ? find_container(read_head(path)) : nullptr;
  return format != nullptr && format->magic == "PAR1";
}

File open_unshrunk(const InputFile& input) {
  File file = input.open();
  const struct stat status = file.status();
  if (input.is_same_file(status) && static_cast<std::uint64_t>(status.st_size) < input.size_bytes) {
    throw shrank_error(file, status.st_size);
  }
  return file;
}

std::vector<InputFile> survey(std::span<const std::string> paths, const RecordOptions& options,
                              std::size_t side) {
  const InputView* const view = options.views[side].get();
  const RecordOptions as_stored;
  std::vector<InputFile> files;
  files.reserve(paths.size());
  bool has_standard_input = false;
  for (const std::string& path : paths) {
    // Its first reader takes it to its end, after which only a terminal has more.
    if (path == "-" && std::exchange(has_standard_input, true) && isatty(STDIN_FILENO) == 0) {
      continue;
    }
    files.push_back(survey_one(path, view != nullptr && view->is_binary ? as_stored : options));
    files.back().view = view;
  }
  return files;
}

std::vector<InputFile> survey_sides(std::span<const std::string> paths,
                                    const RecordOptions& options) {
  if (!options.result.join) return survey(paths, options);
  if (std::ranges::count(paths, "-") > 1 && isatty(STDIN_FILENO) == 0)
    throw Error(ErrorCode::invalid_argument, "a join needs two different inputs");
  std::vector<InputFile> files = survey(paths.first(options.left_inputs), options, 1);
  const std::vector<InputFile> right = survey(paths.subspan(options.left_inputs), options, 0);
  files.insert(files.begin(), right.begin(), right.end());
  return files;
}

std::vector<std::span<const InputFile>> split_sides(std::span<const InputFile> files,
                                                    const RecordOptions& options) {
  if (!options.result.join) return {files};
  return {files.first(files.size() - options.left_inputs), files.last(options.left_inputs)};
}

void peek_at_first_pipe(std::span<InputFile> files, const RecordOptions& options,
                        const WaitObserver& observer) {
  if (files.empty() || files[0].size_bytes) return;
  InputFile& file = files[0];
  if (!file.awaits_signature && !may_have_long_window(file.codec)) return;
  file.peeked = std::make_shared<PeekedSource>(
      std::make_unique<StreamSource>(std::string(file.path), observer), kHeadBytes);
  if (file.awaits_signature)
    file.codec = choose_input_codec(file.path, file.peeked->head(), options);
  file.awaits_signature = false;
}

std::optional<OutputCodec> codec_in_place(const std::string& output,
                                          std::span<const std::string> inputs,
                                          const RecordOptions& options) {
  struct stat target {};
  if (stat(output.c_str(), &target) != 0 || !S_ISREG(target.st_mode) || target.st_size == 0) {
    return std::nullopt;
  }
  const auto input = std::ranges::find_if(inputs, [&](const std::string& path) {
    struct stat status {};
    return find_status(path, status) && same_file(status, target);
  });
  const Codec* const codec = input == inputs.end() ? nullptr : survey_one(*input, options).codec;
  if (codec == nullptr) return std::nullopt;
  const Codec* const by_signature = codec_by_signature(read_head(*input));
  if (by_signature == nullptr) return OutputCodec{codec, {.framing = Framing::hadoop}};
  return OutputCodec{by_signature, {.framing = Framing::native}};
}

}  // namespace spillway
