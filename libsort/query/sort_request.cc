#include "libsort/query/sort_request.h"

#include "libsort/base/errors.h"
#include "libsort/io/temp_directories.h"
#include "libsort/query/file_sort.h"
#include "libsort/query/resume/facts.h"
#include "libsort/query/resume/journal.h"
#include "libsort/query/sinks/data_set_files.h"
#include "libsort/query/sinks/shard_files.h"

namespace spillway {
namespace {

// Tells how a file was when the survey saw it, if it is a regular input.
class InputStamps {
 public:
  explicit InputStamps(const std::vector<InputFile>& files) {
    for (const InputFile& file : files) {
      if (file.size_bytes) files_.push_back(&file);
    }
    std::ranges::sort(files_, {}, identity);
  }

  std::optional<FileStamp> operator()(const struct stat& status) const {
    const auto found =
        std::ranges::lower_bound(files_, std::pair(status.st_dev, status.st_ino), {}, identity);
    if (found == files_.end() || !(*found)->is_same_file(status)) return std::nullopt;
    return FileStamp::of(static_cast<std::int64_t>(*(*found)->size_bytes), (*found)->modified);
  }

 private:
  static std::pair<dev_t, ino_t> identity(const InputFile* file) {
    return {file->device, file->inode};
  }

  std::vector<const InputFile*> files_;
};

OutputOptions output_options(const SortRequest& request, const std::optional<std::string>& path,
                             const InputStamps& stamps, Journal* journal) {
  OutputOptions options = request.output;
  options.path = path;
  struct stat target {};
  if (path && stat(path->c_str(), &target) == 0) options.replaced_input = stamps(target);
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
    peek_at_first_pipe(files.last(request.records.left_inputs), request.records, request.on_wait);
}

// The later request's counters are of the output, and the earlier one's of all else.
void add_later_sort(Stats& stats, const Stats& later) {
  append_spills_and_merges(stats, later);
  stats.phases.insert(stats.phases.end(), later.phases.begin(), later.phases.end());
  stats.peak_temp_bytes =
      std::max(stats.peak_temp_bytes, later.peak_temp_bytes + later.counters.at("BYTES_READ"));
  for (const char* const name : {"REDUCE_OUTPUT_RECORDS", "BYTES_WRITTEN"})
    stats.counters[name] = later.counters.at(name);
  for (const char* const name :
       {"LIMITED_RECORDS", "SPILLED_RECORDS", "FILE_BYTES_READ", "FILE_BYTES_WRITTEN"})
    stats.counters[name] += later.counters.at(name);
}

// `journal` has the runs of the first request only.
Stats sort_into(OutputFiles& output, const SortRequest& request, std::vector<InputFile>& files,
                Journal* journal) {
  peek_at_pipes(request, files);
  Plan plan = plan_sort(request, files, journal);
  if (!request.next) {
    bool overwrites_input = false;
    if (!request.sharding.is_set()) {
      const File& file = output.next("").file();
      // The merge frees spills as it goes, but many threads are at work on most of a small one at
      // once.
      if (!request.output_codec.compresses() && shares_space(file, plan.store.directories))
        plan.store.reserved_space_bytes = plan.store.expected_bytes;
      // A draft never is an input, but a descriptor that the shell opened may be.
      overwrites_input = InputStamps(files)(file.status()).has_value();
    }
    FileSort sort(request, files, std::move(plan), journal);
    sort.take_input(overwrites_input);
    return sort.write(output);
  }

  const File result = create_temp_file(request.temp_directory());
  SortRequest next = *request.next;
  next.inputs = {path_of_open(result)};
  Stats stats;
  {
    FileSort sort(request, files, std::move(plan), journal);
    sort.check_columns_of(next.records);
    sort.take_input(false);
    SingleFile file({.path = next.inputs[0]});
    stats = sort.write(file);
    next.records.views[0] = sort.view_of_result();
  }
  std::vector<InputFile> next_files = survey(next);
  add_later_sort(stats, sort_into(output, next, next_files, nullptr));
  return stats;
}

}  // namespace

std::vector<InputFile> survey(const SortRequest& request) {
  return survey_sides(request.inputs, request.records);
}

std::unique_ptr<OutputFiles> open_output_files(const SortRequest& request,
                                               const std::vector<InputFile>& files,
                                               Journal* journal) {
  const SortRequest& last = request.last();
  const auto options_of = [&last, stamps = std::make_shared<InputStamps>(files),
                           journal](const std::optional<std::string>& path) {
    return output_options(last, path, *stamps, journal);
  };
  if (last.sharding.data_set_suffix)
    return std::make_unique<DataSetFiles>(*last.output.path, last.sharding, options_of);
  if (last.sharding.is_set())
    return std::make_unique<ShardFiles>(last.output.path.value_or(""), last.sharding, options_of);
  return std::make_unique<SingleFile>(options_of(last.output.path));
}

Stats sort_request(const SortRequest& request) {
  if (request.resume_directory) {
    for (const std::string& path : request.inputs) ResumeDirectory::refuse_reserved_name(path);
    if (const auto& path = request.last().output.path) ResumeDirectory::refuse_reserved_name(*path);
  }
  std::vector<InputFile> files = survey(request);
  // The wait for a pipe's first bytes comes before the engine exists.
  std::optional<StageMeter> meter;
  if (request.settings.records_timeline) meter.emplace();
  const auto sort = [&](Journal* journal) {
    Stats stats = sort_into(*open_output_files(request, files, journal), request, files, journal);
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
