#include "libsort/sort/sort_files.h"

#include "libsort/base/errors.h"
#include "libsort/io/temp_directories.h"
#include "libsort/sort/file_sort.h"
#include "libsort/sort/resume/facts.h"
#include "libsort/sort/resume/journal.h"

namespace spillway {
namespace {

bool is_among(const struct stat& status, const std::vector<InputFile>& files) {
  return S_ISREG(status.st_mode) &&
         std::any_of(files.begin(), files.end(),
                     [&](const InputFile& file) { return file.is_same_file(status); });
}

Stats sort_into_output(const SortRequest& request, std::vector<InputFile>& files,
                       Journal* journal) {
  OutputOptions options = request.output;
  struct stat target {};
  const bool exists = options.path && stat(options.path->c_str(), &target) == 0;
  options.sync |= journal != nullptr || (exists && is_among(target, files));
  const std::vector<std::string>& directories = request.settings.temp_directories;
  options.temp_directory =
      directories.empty() ? request.resume_directory.value_or("") : directories[0];
  if (journal != nullptr && options.path) {
    options.before_publishing = [journal, path = *options.path](const std::string& draft) {
      journal->note_draft(draft, path);
    };
  }
  OutputFile output(std::move(options));

  peek_at_first_pipe(files, request.records, request.on_wait);
  Plan plan = plan_sort(request, files, journal);
  // The merge frees spills as it goes, but many threads are at work on most of a small one at once.
  if (!request.output_codec.compresses() && shares_space(output.file(), plan.store.directories)) {
    plan.store.reserved_space_bytes = plan.store.expected_bytes;
  }
  FileSort sort(request, files, std::move(plan), journal);
  // A draft never is an input, but a descriptor that the shell opened may be.
  sort.take_input(is_among(output.file().status(), files));
  return sort.write(output);
}

}  // namespace

Stats sort_files(const SortRequest& request) {
  if (request.resume_directory) {
    for (const std::string& path : request.inputs) ResumeDirectory::refuse_reserved_name(path);
    if (request.output.path) ResumeDirectory::refuse_reserved_name(*request.output.path);
  }
  std::vector<InputFile> files = survey(request.inputs, request.records);
  if (!request.resume_directory) return sort_into_output(request, files, nullptr);

  Journal journal(*request.resume_directory, facts_of(request, files));
  try {
    Stats stats = sort_into_output(request, files, &journal);
    journal.give_up_runs();
    return stats;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::bad_input) journal.give_up_runs();  // It has to change.
    if (!journal.has_runs()) throw;
    throw Error(error.code(), error.what() +
                                  ("; the runs in " + in_quotes(*request.resume_directory)) +
                                  " are kept: while the inputs stay as they are, the same command "
                                  "goes on from them, and writes the output from its start");
  }
}

void sort_files(const SortRequest& request, const std::function<void(std::string_view)>& consume) {
  std::vector<InputFile> files = survey(request.inputs, request.records);
  peek_at_first_pipe(files, request.records, request.on_wait);
  FileSort sort(request, files, plan_sort(request, files));
  sort.take_input(false);
  for (std::string_view record; sort.engine().next(record);) consume(record);
}

}  // namespace spillway
