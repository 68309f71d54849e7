#include "libsort/io/named_drafts.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <mutex>

#include "libsort/base/bytes.h"
#include "libsort/base/system_calls.h"

namespace spillway {
namespace {

// Entries are used again but never freed, since a signal handler may be walking the list.
struct Draft {
  std::array<char, PATH_MAX> path{};
  std::atomic<bool> listed = false;  // Set once the path is whole.
  std::atomic<Draft*> next = nullptr;
};

// As rm -r, by system calls alone. Other threads may still be adding files.
void remove_draft_at(int parent, const char* name) noexcept {
  constexpr int kRounds = 4;
  if (unlinkat(parent, name, 0) == 0 || errno != EISDIR) return;
  for (int round = 0; round < kRounds && unlinkat(parent, name, AT_REMOVEDIR) != 0; ++round) {
    const int directory = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0) return;
    alignas(dirent64) std::array<char, 1024> entries;
    for (ssize_t size = 0; (size = getdents64(directory, entries.data(), entries.size())) > 0;) {
      for (const char* at = entries.data(); at < entries.data() + size;
           at += load<std::uint16_t>(at + offsetof(dirent64, d_reclen))) {
        const std::string_view entry = at + offsetof(dirent64, d_name);
        if (entry != "." && entry != "..") remove_draft_at(directory, entry.data());
      }
    }
    clean_up(close(directory));
  }
}

constinit Draft first_draft;
constinit std::mutex writers;

}  // namespace

void list_draft(const std::string& path) {
  const std::lock_guard lock(writers);
  Draft* draft = &first_draft;
  for (; draft->listed; draft = draft->next) {
    if (draft->next == nullptr) draft->next = new Draft;
  }
  draft->path[path.copy(draft->path.data(), draft->path.size() - 1)] = '\0';
  draft->listed = true;
}

void unlist_draft(const std::string& path) {
  const std::lock_guard lock(writers);
  for (Draft* draft = &first_draft; draft != nullptr; draft = draft->next) {
    if (draft->listed && path == draft->path.data()) draft->listed = false;
  }
}

void remove_listed_drafts() noexcept {
  for (const Draft* draft = &first_draft; draft != nullptr; draft = draft->next) {
    if (draft->listed) remove_draft_at(AT_FDCWD, draft->path.data());
  }
}

}  // namespace spillway
