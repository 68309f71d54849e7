#include "libsort/query/sort_request.h"

#include "libsort/base/errors.h"
#include "libsort/io/temp_directories.h"
#include "libsort/query/file_sort.h"
#include "libsort/query/resume/facts.h"
#include "libsort/query/resume/journal.h"

namespace spillway {
namespace {

// How the file with `status` was when the survey saw it, if it is a regular input.
std::optional<FileStamp> stamp_among(const struct stat& status,
                                     const std::vector<InputFile>& files) {
  const auto input = std::ranges::find_if(
      files, [&](const InputFile& file) { return file.size_bytes && file.is_same_file(status); });
  if (input == files.end()) return std::nullopt;
  return FileStamp::of(static_cast<std::int64_t>(*input->size_bytes), input->modified);
}

OutputOptions output_options(const SortRequest& request, const std::optional<std::string>& path,
                             const std::vector<InputFile>& files, Journal* journal) {
  OutputOptions options = request.output;
  options.path = path;
  struct stat target {};
  if (path && stat(path->c_str(), &target) == 0)
    options.replaced_input = stamp_among(target, files);
  options.sync |= journal != nullptr;
  const std::vector<std::string>& directories = request.settings.temp_directories;
  options.temp_directory =
      directories.empty() ? request.resume_directory.value_or("") : directories[0];
  if (journal != nullptr && path) {
    options.before_publishing = [journal, target_path = *path](const std::string& draft) {
      journal->note_draft(draft, target_path);
    };
  }
  return options;
}

// Each side of a join is looked at before either is read.
void peek_at_pipes(const SortRequest& request, std::span<InputFile> files) {
  peek_at_first_pipe(files, request.records, request.on_wait);
  if (request.records.result.join)
    peek_at_first_pipe(files.subspan(1), request.records, request.on_wait);
}

Stats sort_into_shards(const SortRequest& request, std::vector<InputFile>& files,
                       Journal* journal) {
  ShardFiles shards(
      request.output.path.value_or(""), request.sharding,
      [&](const std::string& path) { return output_options(request, path, files, journal); });
  peek_at_pipes(request, files);
  FileSort sort(request, files, plan_sort(request, files, journal), journal);
  sort.take_input(false);
  return sort.write(shards);
}

Stats sort_into_output(const SortRequest& request, std::vector<InputFile>& files,
                       Journal* journal) {
  if (request.sharding.is_set()) return sort_into_shards(request, files, journal);
  OutputFile output(output_options(request, request.output.path, files, journal));
  peek_at_pipes(request, files);
  Plan plan = plan_sort(request, files, journal);
  // The merge frees spills as it goes, but many threads are at work on most of a small one at once.
  if (!request.output_codec.compresses() && shares_space(output.file(), plan.store.directories)) {
    plan.store.reserved_space_bytes = plan.store.expected_bytes;
  }
  FileSort sort(request, files, std::move(plan), journal);
  // A draft never is an input, but a descriptor that the shell opened may be.
  sort.take_input(stamp_among(output.file().status(), files).has_value());
  return sort.write(output);
}

}  // namespace

std::vector<InputFile> survey(const SortRequest& request) {
  std::vector<InputFile> files = survey(request.inputs, request.records);
  if (!request.records.result.join) return files;
  if (files.size() != 2)
    throw Error(ErrorCode::invalid_argument, "a join needs two different inputs");
  std::swap(files[0], files[1]);
  return files;
}

Stats sort_request(const SortRequest& request) {
  if (request.resume_directory) {
    for (const std::string& path : request.inputs) ResumeDirectory::refuse_reserved_name(path);
    if (request.output.path) ResumeDirectory::refuse_reserved_name(*request.output.path);
  }
  std::vector<InputFile> files = survey(request);
  // The wait for a pipe's first bytes comes before the engine exists.
  std::optional<StageMeter> meter;
  if (request.settings.records_timeline) meter.emplace();
  const auto sort = [&](Journal* journal) {
    Stats stats = sort_into_output(request, files, journal);
    if (meter) stats.stages = meter->stages();
    return stats;
  };
  if (!request.resume_directory) return sort(nullptr);

  Journal journal(*request.resume_directory, facts_of(request, files));
  try {
    Stats stats = sort(&journal);
    journal.give_up_runs();
    return stats;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::bad_input) journal.give_up_runs();  // It has to change.
    if (!journal.has_runs()) throw;
    throw error.with_suffix(("; the runs in " + in_quotes(*request.resume_directory)) +
                            " are kept: while the inputs stay as they are, the same command "
                            "goes on from them, and writes the output from its start");
  }
}

void sort_request(const SortRequest& request,
                  const std::function<void(std::string_view)>& consume) {
  std::vector<InputFile> files = survey(request);
  peek_at_pipes(request, files);
  FileSort sort(request, files, plan_sort(request, files));
  sort.take_input(false);
  sort.print(consume);
}

}  // namespace spillway
