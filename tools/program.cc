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

}  // namespace

// Large blocks must leave the process when they are freed, for the next phase's budget to hold. But
// Parquet's batches and pages come and go all the time, and fresh memory for each takes a quarter
// of the sort.
void prepare_heap(bool sorts_parquet) {
  mallopt(M_MMAP_THRESHOLD, sorts_parquet ? 2 << 20 : 128 << 10);
  if (sorts_parquet) mallopt(M_TRIM_THRESHOLD, 4 << 20);
  // Each arena reserves 64 MiB, and would keep its own peak beyond the budget.
  if (sorts_parquet || address_space_limit_bytes()) mallopt(M_ARENA_MAX, 1);
}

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

Error without_part(const MissingPart& missing) {
  return missing.with_suffix(
      ", and this Spillway comes without its Parquet part; use the conda package, or a build with "
      "-DSPILLWAY_PARQUET=ON, as packaging.md in the manual describes");
}

void hand_over(const MissingPart& missing, const Command& command, const Invocation& invocation,
               std::string more) {
  std::string program = "spillway";
  std::string name(command.name);
  std::vector<char*> argv = {program.data(), name.data()};
  argv.insert(argv.end(), invocation.words.begin(), invocation.words.end());
  if (!more.empty())
    argv.insert(argv.end() - (std::string_view(argv.back()) == "--" ? 1 : 0), more.data());
  argv.push_back(nullptr);
  const bool is_parquet = missing.part == MissingPart::Part::parquet;
  const Error error = run_neighbour(is_parquet ? "spillway-parquet" : "spillway-full", argv.data());
  throw is_parquet && error.error_number() == ENOENT ? without_part(missing) : error;
}

int run_program(std::span<const CommandEntry> entries, std::span<char* const> argv,
                const Parts& parts) {
  prepare_signals();
  occupy_standard_error();
  prepare_heap(false);
  enable_optional_codecs();
  return dispatch(entries, argv, parts);
}

}  // namespace spillway::cli
