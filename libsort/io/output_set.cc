#include "libsort/io/output_set.h"

#include "libsort/base/errors.h"
#include "libsort/io/commit_log.h"
#include "libsort/io/paths.h"
#include "libsort/io/signals_held.h"
#include "libsort/io/stale_index.h"

namespace spillway {

void OutputSet::claim(const std::string& path) {
  const auto claim_in = [&](auto& claims, auto key) {
    const auto [place, is_new] = claims.try_emplace(std::move(key), path);
    if (is_new) return;
    throw Error(ErrorCode::invalid_argument,
                in_quotes(place->second) + " and " + in_quotes(path) +
                    " are the same file, through a link; remove one of them, or choose other "
                    "names for the output");
  };
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    claim_in(claimed_names_, target_name(path));
  } else if (S_ISREG(status.st_mode)) {
    claim_in(claimed_files_, std::pair(status.st_dev, status.st_ino));
  }
}

OutputFile& OutputSet::add(OutputOptions options) {
  OutputFile& file = files_.emplace_back(std::move(options));
  claim(*file.options().path);
  sync_ |= file.options().sync;
  return file;
}

void OutputSet::remove(const std::string& path, const std::optional<FileStamp>& replaced_input) {
  recover_commit(path);
  claim(path);
  removals_.push_back({path, replaced_input});
  sync_ |= replaced_input.has_value();
}

// Removals come last, so a program that knows nothing of the log never finds fewer records for it.
std::vector<CommitStep> OutputSet::plan_steps() {
  std::vector<CommitStep> steps;
  std::vector<std::string> obsolete;
  for (OutputFile& file : files_) {
    if (!file.is_draft()) continue;
    steps.push_back(file.plan_step());
    if (file.stale_index()) obsolete.push_back(*file.stale_index());
  }
  for (const Removal& removal : removals_) {
    obsolete.push_back(removal.path);
    if (const auto index = index_that_describes(removal.path)) obsolete.push_back(*index);
  }
  for (const std::string& path : obsolete)
    steps.push_back({.target = entry_name(path), .stamp = stamp_of(path)});
  return steps;
}

void OutputSet::verify_inputs() const {
  for (const OutputFile& file : files_) file.verify_input();
  for (const auto& [path, stamp] : removals_) {
    if (stamp) verify_replaced_input(path, *stamp);
  }
}

// All that can fail for want of space is done for every file before the first is renamed.
void OutputSet::commit(std::span<const std::uint64_t> sizes) {
  for (std::size_t number = 0; number < files_.size(); ++number) {
    // One file's input may have held the records that went to another.
    if (sync_) files_[number].require_sync();
    files_[number].complete(sizes[number]);
  }
  verify_inputs();
  std::vector<CommitStep> steps = plan_steps();
  if (steps.empty()) return;

  const SignalsHeld held;
  CommitLog log(std::move(steps), sync_);
  for (OutputFile& file : files_) file.prepare_step();
  verify_inputs();
  log.commit();
  for (OutputFile& file : files_) file.release_draft();
  log.finish();
}

}  // namespace spillway
