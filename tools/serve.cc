// spillway serve: offers map outputs to reduce tasks until it is told to stop.
#include <csignal>

#include "libsort/mapreduce/shuffle/protocol.h"
#include "tools/cli/arguments.h"
#include "tools/cli/console.h"
#include "tools/commands.h"
#include "tools/conf_options.h"
#include "tools/task_options.h"

namespace spillway::cli {
namespace {

constexpr Option kServeOptions[] = {
    {.name = "secret-file",
     .value = "FILE",
     .help = "The secret with which requests must be signed: the file's bytes, less the line end "
             "if they are text."},
    {.name = "listen",
     .value = "HOST:PORT",
     .help = "127.0.0.1:13562 by default. Port 0 takes any that is free."},
};

int run_serve(const Command& command, const Invocation& invocation) {
  const TaskArguments arguments =
      take_task_arguments(parse_arguments(command, invocation), invocation);
  if (arguments.operands().size() != 1) throw UsageError("name one DIR");
  arguments.conf.check();
  mapreduce::ShuffleServerOptions options{
      .directory = arguments.operands()[0],
      .secret = mapreduce::read_secret(arguments.required("secret-file")),
      .port = static_cast<int>(arguments.conf.get_int("mapreduce.shuffle.port")),
      .log = [&](std::string_view line) { report(invocation.program, line); }};
  mapreduce::parse_address(arguments.value("listen").value_or(""), options.host, options.port);

  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  const mapreduce::ShuffleServer server(arguments.conf, options);
  print("listening on http://" + mapreduce::print_address(options.host, server.port()) + "\n");
  std::signal(SIGPIPE, SIG_IGN);  // It goes on when the reader of its log has gone.
  int signal = 0;
  sigwait(&stop_signals, &signal);
  return kExitSuccess;
}

}  // namespace

Command serve_command() {
  return {
      .name = "serve",
      .summary = "Serve map outputs by Hadoop's shuffle protocol",
      .operands = "DIR --secret-file FILE",
      .examples = {{"Serve this machine", "spillway serve maps --secret-file secret"},
                   {"Serve others",
                    "spillway serve maps --secret-file secret --listen 0.0.0.0:13562"}},
      .groups = {{"Server", kServeOptions}, {"Configuration", conf_options()}},
      .notes =
          "The output of the map ID is DIR/ID, DIR/ID.out or DIR/ID/file.out, with its index. "
          "Links are not followed. Requests and replies are signed, but nothing is "
          "encrypted.\n\n"
          "It prints its address once it listens, and ends with status 0 at SIGINT or SIGTERM.",
      .run = run_serve,
  };
}

}  // namespace spillway::cli
