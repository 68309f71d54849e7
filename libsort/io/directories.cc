#include "libsort/io/directories.h"

#include "libsort/base/errors.h"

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

}  // namespace

void make_directories(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error)
    throw system_failure("cannot make the directory " + in_quotes(path.string()), error.value());
}

void make_read_only(const fs::path& path) {
  walk(path, [](const fs::path& entry, bool /*is_directory*/) {
    fs::permissions(entry, fs::perms::owner_read | fs::perms::owner_exec);
  });
}

void remove_tree(const fs::path& path) noexcept {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) return;
  walk(path, [&](const fs::path& entry, bool is_directory) {
    if (is_directory) fs::permissions(entry, fs::perms::owner_all, fs::perm_options::add, error);
  });
  fs::remove_all(path, error);
}

}  // namespace spillway
