#include "libsort/query/sinks/shard_files.h"

#include <unistd.h>

#include "libsort/base/bytes.h"
#include "libsort/base/errors.h"
#include "libsort/base/machine.h"
#include "libsort/base/system_calls.h"

namespace spillway {
namespace {

// A draft without a name lives only while it is open.
void check_open_files(std::uint64_t shards) {
  constexpr std::size_t kForTheSort = 16;
  if (shards <= minus(open_file_limit(), kForTheSort)) return;
  throw Error(ErrorCode::limit, "each shard stays open until the last is complete, and " +
                                    std::to_string(shards) +
                                    " are too many for that; make fewer, or raise ulimit -n");
}

}  // namespace

// If it cannot be made, the first draft says why.
ShardFiles::NewDirectory::NewDirectory(const std::string& path) {
  if (mkdir(path.c_str(), 0777) == 0) made_ = path;
}

ShardFiles::NewDirectory::~NewDirectory() {
  if (!made_.empty()) clean_up(rmdir(made_.c_str()));
}

ShardFiles::ShardFiles(std::string_view pattern, Sharding sharding, OptionsOf options_of)
    : names_(pattern),
      directory_(names_.directory()),
      sharding_(std::move(sharding)),
      options_of_(std::move(options_of)) {
  const std::uint64_t count = sharding_.count.value_or(1);
  check_open_files(count);
  for (const std::uint64_t number : names_.existing()) {
    if (const auto stamp = options_of_(names_.name(number)).replaced_input)
      inputs_.emplace(number, *stamp);
  }
  while (files_.size() < count) add_draft();
  if (sharding_.count) expect_at_most(count);
}

void ShardFiles::expect_at_most(std::uint64_t files) const {
  check_open_files(files);
  std::ignore = removable_stale_shards(files);
}

std::optional<FileStamp> ShardFiles::input_stamp(std::uint64_t number) const {
  const auto found = inputs_.find(number);
  return found == inputs_.end() ? std::nullopt : std::optional(found->second);
}

void ShardFiles::add_draft() {
  check_open_files(files_.size() + 1);
  OutputOptions options = options_of_(names_.name(files_.size()));
  options.replaced_input = input_stamp(files_.size());  // Another file may have its name by now.
  files_.add(std::move(options));
}

OutputFile& ShardFiles::next(const std::string& /*partition*/) {
  if (sizes_.size() == files_.size()) add_draft();
  return files_[sizes_.size()];
}

std::vector<std::uint64_t> ShardFiles::removable_stale_shards(std::uint64_t count) const {
  std::vector<std::uint64_t> stale = names_.existing();
  // After a gap, an input such as sales-2024.csv is no shard, and only happens to fit the pattern.
  std::uint64_t end_of_set = count;
  for (const std::uint64_t number : stale) end_of_set += number == end_of_set ? 1 : 0;
  std::erase_if(stale, [&](std::uint64_t number) { return number < count; });
  for (const std::uint64_t number : stale) {
    if (sharding_.overwrite || (inputs_.contains(number) && number < end_of_set)) continue;
    throw Error(ErrorCode::invalid_argument,
                in_quotes(names_.name(number)) +
                    " would pass for a shard of this result, which ends at " +
                    in_quotes(names_.name(count - 1)) +
                    "; give --overwrite to remove all such files, or choose other names");
  }
  return stale;
}

void ShardFiles::commit() {
  for (const std::uint64_t number : removable_stale_shards(files_.size()))
    files_.remove(names_.name(number), input_stamp(number));
  files_.commit(sizes_);
}

}  // namespace spillway
