#include "libsort/query/resume/journal.h"

#include <unistd.h>

#include <set>

#include "libsort/base/errors.h"
#include "libsort/engine/spill/index_cursor.h"
#include "libsort/io/codec_files.h"
#include "libsort/io/directories.h"
#include "libsort/io/output_file.h"
#include "libsort/query/resume/facts.h"

namespace spillway {
namespace {

// Where a run stops within a chunk, nobody knows which of its records are still missing.
void go_back_to_an_end(std::vector<SavedRun>& runs) {
  while (!runs.empty() && !runs.back().end) runs.pop_back();
}

// Drops the first run that is damaged and all after it, and returns the cause.
std::optional<std::string> drop_damaged(std::vector<SavedRun>& runs, SpillStore& store,
                                        Workspace& workspace) {
  for (auto run = runs.begin(); run != runs.end(); ++run) {
    try {
      for (SavedSegment& saved : run->segments) verify_segment(store, saved.segment, workspace);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::corrupt) throw;
      runs.erase(run, runs.end());
      const std::string_view message = error.what();
      return std::string(message.substr(0, message.rfind(';')));
    }
  }
  return std::nullopt;
}

// Frees all that a merge had replaced, and all that was still being written.
void keep_only(const std::vector<SavedRun>& runs, const std::vector<SpillFile*>& files) {
  std::vector<std::map<std::uint64_t, std::uint64_t>> used(files.size());
  for (const SavedRun& run : runs) {
    for (const auto& [number, segment] : run.segments) {
      used[number][segment.offset] = segment.end_offset;
    }
  }
  for (std::size_t number = 0; number < files.size(); ++number) {
    files[number]->keep_only(used[number]);
  }
}

std::string advice_after(const BegunCommit& commit) {
  const std::string target = in_quotes(commit.target);
  if (access(commit.draft.c_str(), F_OK) != 0) {
    return "it was cut short as it ended, and " + target + " should hold its result; check that";
  }
  return "it was cut short while it replaced " + target +
         ", which may be half written; its whole result is in " + shell_word(commit.draft) +
         ", so copy that over " + target;
}

}  // namespace

Journal::Journal(std::string directory, Facts facts)
    : directory_(std::move(directory)), facts_(std::move(facts)) {
  try {
    if (std::optional<File> manifest = directory_.open_manifest()) {
      load(std::move(*manifest));
    } else {
      found_.head.made_directory = directory_.was_made();
    }
  } catch (const Error& error) {
    if (directory_.was_made()) directory_.remove(true);
    if (error.code() != ErrorCode::corrupt) throw;
    throw error.with_suffix(std::string("; remove it to start over"));
  } catch (...) {
    if (directory_.was_made()) directory_.remove(true);
    throw;
  }
  has_runs_ = !found_.runs.empty();
}

Journal::~Journal() {
  settle();
  if (!has_runs_) directory_.remove(found_.head.made_directory);
}

// Runs that were made by other rules may be in another order, or lack records that those rules
// dropped. The inputs are the same, so such a sort starts over.
void Journal::load(File manifest) {
  constexpr const char* kOtherOptions = "it had other options";
  const std::string rules = facts_.at(0).name == kRulesFact ? facts_.at(0).value : "";
  std::string saved_rules;
  std::optional<std::string> difference;  // The first one.
  std::size_t matched = rules.empty() ? 0 : 1;
  FileByteSource source(plain_queue(), std::move(manifest));
  found_ = read_manifest(source, [&](const Fact& saved) {
    if (saved.name == kRulesFact) saved_rules = saved.value;
    if (saved.name == kRulesFact || difference) return;
    const Fact was = respell(saved);
    const Fact is = matched < facts_.count ? facts_.at(matched) : Fact();
    if (was.name != is.name) {
      difference = kOtherOptions;
    } else if (was.value != is.value) {
      difference = was.name + " was " + was.value + " and is now " + is.value;
    }
    ++matched;
  });
  if (difference || matched != facts_.count) throw refusal(difference.value_or(kOtherOptions));
  if (saved_rules != rules) found_.runs.clear();
}

Error Journal::refusal(const std::string& difference) const {
  const std::string directory = in_quotes(directory_.path());
  const std::string cause =
      found_.commit ? advice_after(*found_.commit) +
                          ", and then remove the files named spillway-* in " + directory
                    : difference + "; repeat its command on the same files, or remove " +
                          directory_.manifest_name() + " to start over";
  return {ErrorCode::invalid_argument, "cannot resume the sort in " + directory + ": " + cause};
}

std::optional<std::size_t> Journal::block_bytes() const {
  return found_.runs.empty() ? std::nullopt : std::optional(found_.head.block_bytes);
}

Journal::Restored Journal::restore(SpillStore& store, Workspace& workspace) {
  store_ = &store;
  store.keep_files([this](std::size_t number) {
    File file = directory_.open_run_file(number);
    file.expect_sync();
    return file;
  });
  std::vector<SavedRun>& runs = found_.runs;
  std::vector<SpillFile*> files;
  for (SavedRun& run : runs) {
    for (auto& [number, segment] : run.segments) {
      while (files.size() <= number) files.push_back(&store.reopen_next());
      segment.file = files[number];
    }
  }
  go_back_to_an_end(runs);
  Restored restored{.damage = drop_damaged(runs, store, workspace)};
  go_back_to_an_end(runs);

  // Freeing comes first, since the disk may be full. The old manifest is no danger meanwhile: the
  // runs that it still lists would be found damaged.
  keep_only(runs, files);
  if (const auto commit = std::exchange(found_.commit, {})) remove_stale_draft(commit->draft);
  directory_.remove_run_files(files.size());
  found_.head.block_bytes = store.block_bytes();
  manifest_ = directory_.replace_manifest(
      [&](ByteSink& sink) { manifest_bytes_ = write_manifest(found_, facts_, sink); });
  has_runs_ = !runs.empty();

  for (SavedRun& run : std::exchange(runs, {})) {
    std::vector<Segment>& segments = restored.runs.emplace_back();
    for (const SavedSegment& saved : run.segments) segments.push_back(saved.segment);
    restored.end = run.end.value_or(InputPosition());
    runs_.add(std::move(run), {});
  }
  return restored;
}

void Journal::add(std::span<const Segment> segments, const std::optional<InputPosition>& end,
                  std::vector<std::uint64_t> merged) {
  SavedRun run{.end = end};
  for (const Segment& segment : segments) run.segments.push_back({segment.file->number(), segment});
  if (saving_.valid()) saving_.get();
  // If no thread is to be had, the next wait does the work. The task is then copied, not moved.
  const std::function<void()> task = [this, run = std::move(run), merged = std::move(merged)] {
    save(run, merged);
  };
  saving_ = std::async(std::launch::async | std::launch::deferred, task);
}

void Journal::save(const SavedRun& run, const std::vector<std::uint64_t>& merged) {
  store_->flush();
  std::set<const SpillFile*> files;
  for (const SavedSegment& saved : run.segments) files.insert(saved.segment.file);
  for (const SpillFile* file : files) file->file().sync();
  directory_.sync();

  append(encode_manifest_entry(run, merged, manifest_bytes_));
  has_runs_ = true;

  for (const SavedRun& replaced : runs_.add(run, merged)) {
    for (const auto& [number, segment] : replaced.segments) {
      segment.file->discard(segment.offset, segment.end_offset - segment.offset);
    }
  }
}

void Journal::append(const std::string& entry) {
  write_fully(plain_queue(), manifest_, entry, manifest_bytes_);
  manifest_bytes_ += entry.size();
  manifest_.sync();
}

void Journal::begin_commit() {
  settle();
  signals_held_.emplace();
}

void Journal::note_draft(const std::string& draft, const std::string& target) {
  append(encode_manifest_entry({real_path(draft), target}, manifest_bytes_));
}

void Journal::settle() noexcept {
  if (saving_.valid()) saving_.wait();
}

}  // namespace spillway
