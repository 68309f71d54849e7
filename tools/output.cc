#include "tools/output.h"

#include <linux/limits.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

namespace spillway::cli {
namespace {

// A signal handler can reach only globals, and may not allocate.
struct Draft {
  std::array<char, PATH_MAX> path;
  std::atomic<bool> exists;
};
std::array<Draft, 4> drafts;

void remove_drafts_and_die(int signal) {
  for (const Draft& draft : drafts) {
    if (draft.exists) unlink(draft.path.data());
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void remove_on_signal(const std::string& path, bool exists) {
  for (Draft& draft : drafts) {
    if (!exists && draft.exists && path == draft.path.data()) draft.exists = false;
    if (exists && !draft.exists) {
      draft.path[path.copy(draft.path.data(), draft.path.size() - 1)] = '\0';
      draft.exists = true;
      break;
    }
  }
  if (!exists) return;
  for (const int signal : {SIGALRM, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ}) {
    if (std::signal(signal, remove_drafts_and_die) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

}  // namespace spillway::cli
