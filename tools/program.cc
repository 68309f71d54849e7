#include "tools/program.h"

#include <fcntl.h>
#include <malloc.h>
#include <spillway/lzo.h>
#include <unistd.h>

#include <csignal>

#include "libsort/base/machine.h"
#include "libsort/io/child_process.h"
#include "libsort/io/named_drafts.h"
#include "tools/cli/dispatch.h"

namespace spillway::cli {
namespace {

void clean_up_and_die(int signal) {
  remove_listed_drafts();
  kill_listed_children();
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

void prepare_heap() {
  // Large blocks must leave the process when they are freed, for the next phase's budget to hold.
  mallopt(M_MMAP_THRESHOLD, 128 * 1024);
  if (address_space_limit_bytes()) mallopt(M_ARENA_MAX, 1);  // Each reserves 64 MiB.
}

}  // namespace

void enable_optional_codecs() {
#ifdef SPILLWAY_LZO
  spillway_enable_lzo();
#endif
}

Error run_neighbour(const char* name, char** argv) {
  const std::string path = own_program().replace_filename(name);
  execvp(path.c_str(), argv);
  return path_failure("cannot run", path, errno);
}

int run_program(std::span<const CommandEntry> entries, std::span<char* const> argv,
                const Parsers* parsers) {
  prepare_signals();
  occupy_standard_error();
  prepare_heap();
  enable_optional_codecs();
  return dispatch(entries, argv, parsers);
}

}  // namespace spillway::cli
