#include "libsort/io/directories.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <functional>

#include "libsort/base/errors.h"
#include "libsort/base/system_calls.h"
#include "libsort/io/file.h"

namespace spillway {
namespace {

namespace fs = std::filesystem;

// A directory is visited before it is listed.
template <typename Visit>
void walk(const fs::path& root, Visit visit) {
  std::error_code error;
  const auto visit_unless_link = [&](const fs::path& path) {
    const fs::file_status status = fs::symlink_status(path, error);
    if (!error && !fs::is_symlink(status)) visit(path, fs::is_directory(status));
  };
  visit_unless_link(root);
  if (fs::is_symlink(root, error)) return;
  for (fs::recursive_directory_iterator at(root, error); at != end(at); at.increment(error)) {
    visit_unless_link(at->path());
  }
}

void list_into(const std::string& directory, std::vector<struct stat>& above,
               DataSetListing& listing) {
  std::vector<std::string> names = list_directory(directory);
  std::ranges::sort(names);
  for (const std::string& name : names) {
    const std::string path = directory + name;
    struct stat status {};
    if (name[0] == '_' || name[0] == '.') {
      listing.hidden.push_back(path);
    } else if (stat(path.c_str(), &status) != 0) {
      throw read_failure(path, errno);
    } else if (!S_ISDIR(status.st_mode)) {
      listing.files.push_back(path);
    } else if (std::ranges::any_of(above, std::bind_front(same_file, status))) {
      throw read_failure(path, ELOOP);
    } else {
      above.push_back(status);
      list_into(path + '/', above, listing);
      above.pop_back();
    }
  }
}

}  // namespace

bool is_directory(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

DataSetListing list_data_set(const std::string& path) {
  DataSetListing listing;
  std::vector<struct stat> above;
  list_into(path.ends_with('/') ? path : path + '/', above, listing);
  return listing;
}

std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved{};
  return realpath(path.c_str(), resolved.data()) != nullptr ? resolved.data() : path;
}

void make_directories(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw path_failure("cannot make the directory", path.string(), error.value());
}

std::vector<std::string> list_directory(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(path.c_str()), closedir);
  std::vector<std::string> names;
  while (directory) {
    errno = 0;
    const dirent* const entry = readdir(directory.get());
    if (entry == nullptr && errno == 0) return names;
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  throw path_failure("cannot list", path, errno);
}

void sync_directory(const std::string& path) {
  const File directory = File::open(path, O_RDONLY | O_DIRECTORY);
  if (directory.fd() >= 0) return directory.sync();
  if (errno != EACCES && errno != EOPNOTSUPP)
    throw directory.failure("cannot sync " + directory.name(), errno);
}

void make_read_only(const fs::path& path) {
  walk(path, [](const fs::path& entry, bool /*is_directory*/) {
    fs::permissions(entry, fs::perms::owner_read | fs::perms::owner_exec);
  });
}

// It cleans up after failures, and so does without std::filesystem, which needs memory for each
// name.
void remove_tree(const fs::path& path) noexcept {
  constexpr int kDescriptors = 8;
  const auto remove_all = [&] {
    const auto remove_one = [](const char* entry, const struct stat*, int, FTW*) {
      clean_up(std::remove(entry));
      return 0;
    };
    clean_up(nftw(path.c_str(), remove_one, kDescriptors, FTW_DEPTH | FTW_PHYS));
  };
  const auto open_up = [](const char* entry, const struct stat*, int type, FTW*) {
    if (type == FTW_D || type == FTW_DNR) clean_up(chmod(entry, S_IRWXU));
    return 0;
  };
  remove_all();
  // A directory that could not be listed shows its own in the next round.
  constexpr int kRounds = 8;
  for (int round = 0; round < kRounds && nftw(path.c_str(), open_up, kDescriptors, FTW_PHYS) == 0;
       ++round) {
    remove_all();
  }
}

}  // namespace spillway
