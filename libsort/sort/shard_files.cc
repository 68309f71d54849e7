#include "libsort/sort/shard_files.h"

#include <unistd.h>

#include "libsort/base/bytes.h"
#include "libsort/base/errors.h"
#include "libsort/base/machine.h"
#include "libsort/base/text.h"
#include "libsort/io/signals_held.h"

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

std::string shard_name(std::string_view pattern, std::uint64_t number) {
  constexpr std::uint64_t kMostDigits = 20;
  std::string name;
  int numbers = 0;
  for (std::string_view rest = pattern; !rest.empty();) {
    if (!rest.starts_with('%') || rest.starts_with("%%")) {
      name += rest[0];
      rest.remove_prefix(rest[0] == '%' ? 2 : 1);
      continue;
    }
    rest.remove_prefix(1);
    const std::uint64_t width = rest.starts_with('0') ? take_count(rest).value_or(0) : 0;
    numbers += consume(rest, "d") && width <= kMostDigits ? 1 : 2;
    const std::string digits = std::to_string(number);
    name.append(minus(std::min(width, kMostDigits), digits.size()), '0') += digits;
  }
  if (numbers == 1) return name;
  throw Error(
      ErrorCode::invalid_argument,
      "the name of the shards, " + in_quotes(pattern) +
          ", needs one %d or %03d for their number, as in -o part-%03d.csv; %% is a percent sign");
}

ShardFiles::ShardFiles(std::string pattern, const Sharding& sharding, OptionsOf options_of)
    : pattern_(std::move(pattern)), sharding_(sharding), options_of_(std::move(options_of)) {
  const std::uint64_t count = sharding.count.value_or(1);
  check_open_files(count);
  while (files_.size() < count) add_draft();
}

void ShardFiles::add_draft() {
  check_open_files(files_.size() + 1);
  files_.emplace_back(options_of_(shard_name(pattern_, files_.size())));
}

OutputFile& ShardFiles::next() {
  if (sizes_.size() == files_.size()) add_draft();
  return files_[sizes_.size()];
}

// All that can fail for want of space is done for every file before the first is renamed.
std::optional<std::string> ShardFiles::commit() {
  for (const OutputFile& file : files_) file.flush();
  const SignalsHeld held;
  for (OutputFile& file : files_) file.prepare();
  for (std::size_t number = 0; number < files_.size(); ++number)
    files_[number].commit(sizes_[number]);
  const std::string next_name = shard_name(pattern_, files_.size());
  return access(next_name.c_str(), F_OK) == 0 ? std::optional(next_name) : std::nullopt;
}

}  // namespace spillway
