#include "libsort/io/named_drafts.h"

#include <linux/limits.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <mutex>

namespace spillway {
namespace {

struct Draft {
  std::array<char, PATH_MAX> path;
  std::atomic<bool> listed;  // Set once the path is whole.
};

constinit std::array<Draft, 8> drafts{};
constinit std::mutex writers;

}  // namespace

void list_draft(const std::string& path) {
  const std::lock_guard lock(writers);
  for (Draft& draft : drafts) {
    if (draft.listed) continue;
    draft.path[path.copy(draft.path.data(), draft.path.size() - 1)] = '\0';
    draft.listed = true;
    return;
  }
}

void unlist_draft(const std::string& path) {
  const std::lock_guard lock(writers);
  for (Draft& draft : drafts) {
    if (draft.listed && path == draft.path.data()) draft.listed = false;
  }
}

void remove_listed_drafts() noexcept {
  for (const Draft& draft : drafts) {
    if (draft.listed) unlink(draft.path.data());
  }
}

}  // namespace spillway
