#include "libsort/query/sinks/shard_names.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "libsort/base/bytes.h"
#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/io/directories.h"
#include "libsort/io/paths.h"

namespace spillway {
namespace {

constexpr std::size_t kMostShardDigits = 20;

// The text after a shard's number may begin with digits too, so each length is a candidate.
void add_leading_numbers(std::string_view text, std::vector<std::uint64_t>& numbers) {
  std::uint64_t number = 0;
  for (const char digit : text.substr(0, kMostShardDigits)) {
    if (!is_digit(digit)) return;
    numbers.push_back(number = 10 * number + (digit - '0'));
  }
}

// A link that leads nowhere counts, since the name would lead to what is written there.
bool is_file_or_link(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) == 0) return S_ISREG(status.st_mode) && follow_links(path);
  if (errno != ENOENT && errno != ENOTDIR) throw path_failure("cannot examine", path, errno);
  return lstat(path.c_str(), &status) == 0;
}

}  // namespace

// Names such as 100%done and my%20data only seem to have one.
bool ShardNames::is_pattern(std::string_view path) {
  for (std::size_t at = 0; (at = path.find('%', at) + 1) != 0;) {
    std::string_view rest = path.substr(at);
    if (rest.starts_with('0')) std::ignore = take_count(rest);
    if (consume(rest, "d") && (rest.empty() || !is_ascii_letter(rest[0]))) return true;
  }
  return false;
}

ShardNames::ShardNames(std::string_view pattern) {
  int numbers = 0;
  for (std::string_view rest = pattern; !rest.empty();) {
    if (!rest.starts_with('%') || rest.starts_with("%%")) {
      (numbers == 0 ? prefix_ : suffix_) += rest[0];
      rest.remove_prefix(rest[0] == '%' ? 2 : 1);
      continue;
    }
    rest.remove_prefix(1);
    least_digits_ = rest.starts_with('0') ? take_count(rest).value_or(0) : 0;
    numbers += consume(rest, "d") && least_digits_ <= kMostShardDigits ? 1 : 2;
  }
  if (numbers == 1) return;
  throw Error(
      ErrorCode::invalid_argument,
      "the name of the shards, " + in_quotes(pattern) +
          ", needs one %d or %03d for their number, as in -o part-%03d.csv; %% is a percent sign");
}

std::string ShardNames::name(std::uint64_t number) const {
  const std::string digits = std::to_string(number);
  return prefix_ + std::string(minus(least_digits_, digits.size()), '0') + digits + suffix_;
}

std::vector<std::uint64_t> ShardNames::existing() const {
  const std::string directory = directory_of(prefix_);
  // Making the first shard reports a missing directory in better words.
  if (access(directory.c_str(), F_OK) != 0 && errno == ENOENT) return {};
  const std::string_view start = std::string_view(prefix_).substr(prefix_.rfind('/') + 1);
  std::vector<std::uint64_t> numbers;
  for (std::string_view entry : list_directory(directory)) {
    if (consume(entry, start)) add_leading_numbers(entry, numbers);
  }
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  std::erase_if(numbers, [&](std::uint64_t number) { return !is_file_or_link(name(number)); });
  return numbers;
}

// A shard that does not exist yet is `path` only if its number is somewhere in that path.
bool ShardNames::covers(const std::string& path) const {
  std::vector<std::uint64_t> numbers = existing();
  const std::string spellings = path + "/" + target_name(path);
  for (std::size_t at = 0; at < spellings.size(); ++at)
    add_leading_numbers(std::string_view(spellings).substr(at), numbers);
  return std::ranges::any_of(
      numbers, [&](std::uint64_t number) { return lead_to_same_file(path, name(number)); });
}

}  // namespace spillway
