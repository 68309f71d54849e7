// A shell command that is fed on its standard input while its output is read, by one thread.
//
// This end keeps the reading side of the input pipe open too. So a write can never raise SIGPIPE,
// and input that the command left unread can be counted after it has gone, however little it was.
#pragma once

#include <chrono>
#include <functional>

#include "libsort/base/pages.h"
#include "libsort/io/child_process.h"

namespace spillway::mapreduce {

using LineHandler = std::function<void(std::string_view line)>;

struct CommandOptions {
  std::string command;
  std::string name;  // For messages: "the mapper 'cat'".
  Environment environment;
  std::chrono::milliseconds timeout{};  // For doing nothing at all. 0 is for ever.
  bool must_exit_with_zero = true;
  bool must_read_all = true;
  LineHandler on_error_line;
};

// Every failure is an Error (user_code). Destroying it kills what is left of the command.
class PipedCommand {
 public:
  explicit PipedCommand(CommandOptions options);

  // Both pass on the lines that the command writes meanwhile. Slack follows each.
  void write(std::string_view bytes, const LineHandler& on_line);
  void finish(const LineHandler& on_line);

 private:
  // Cuts what arrives from a pipe into lines, at LF, CRLF or CR.
  struct Lines {
    File pipe;
    std::size_t most_bytes = 0;  // A longer line is cut.
    Pages buffer;
    std::size_t held_bytes = 0;
    bool follows_return = false;

    [[nodiscard]] bool is_open() const { return pipe.fd() >= 0; }
    // Returns false if nothing was there.
    bool read(const LineHandler& on_line);
  };

  void exchange(std::string_view& unsent, const LineHandler& on_line);
  bool read_output(const LineHandler& on_line);
  void check_exit(int status);
  [[nodiscard]] Error failure(const std::string& cause) const;

  const CommandOptions options_;
  Pipe input_;
  Lines output_;
  Lines errors_;
  bool has_dropped_input_ = false;
  std::optional<int> status_;
  std::chrono::steady_clock::time_point last_sign_;
  std::optional<ChildProcess> child_;
};

}  // namespace spillway::mapreduce
