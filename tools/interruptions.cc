#include "tools/interruptions.h"

#include <csignal>
#include <initializer_list>

namespace spillway::cli {
namespace {

std::atomic<bool> is_interrupted = false;
volatile std::sig_atomic_t interrupting_signal = 0;

}  // namespace

const std::atomic<bool>& catch_interruptions() {
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    const auto before = std::signal(signal, [](int caught) {
      interrupting_signal = caught;
      is_interrupted = true;
      std::signal(caught, SIG_DFL);
    });
    if (before == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  return is_interrupted;
}

void pass_on_interruption() {
  if (is_interrupted) std::raise(interrupting_signal);
}

}  // namespace spillway::cli
