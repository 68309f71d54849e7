#include "libsort/io/named_drafts.h"

#include <linux/limits.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <mutex>

#include "libsort/base/system_calls.h"

namespace spillway {
namespace {

// Entries are used again but never freed, since a signal handler may be walking the list.
struct Draft {
  std::array<char, PATH_MAX> path{};
  std::atomic<bool> listed = false;  // Set once the path is whole.
  std::atomic<Draft*> next = nullptr;
};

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
    if (draft->listed) clean_up(unlink(draft->path.data()));
  }
}

}  // namespace spillway
