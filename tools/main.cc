#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "libsort/io/named_drafts.h"
#include "tools/cli/dispatch.h"
#include "tools/commands.h"

namespace {

void clean_up_and_die(int signal) {
  spillway::remove_listed_drafts();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void prepare_signals() {
  for (const int signal : {SIGALRM, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXCPU}) {
    struct sigaction inherited {};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) std::signal(signal, clean_up_and_die);
  }
  std::signal(SIGCHLD, SIG_DFL);  // If it is ignored, a child's exit status is lost.
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error with a message.
}

// If it is closed, one of our files would take its number, and get its messages.
void occupy_standard_error() {
  if (fcntl(STDERR_FILENO, F_GETFD) >= 0) return;
  const int null = open("/dev/null", O_WRONLY);
  if (null != STDERR_FILENO && dup2(null, STDERR_FILENO) >= 0) close(null);
}

}  // namespace

int main(int argc, char** argv) {
  prepare_signals();
  occupy_standard_error();
  return spillway::cli::dispatch(spillway::cli::commands(), {argv, argv + argc});
}
