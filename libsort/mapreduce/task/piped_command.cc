#include "libsort/mapreduce/task/piped_command.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "libsort/base/errors.h"
#include "libsort/base/system_calls.h"
#include "libsort/formats/hadoop/line_reader.h"

namespace spillway::mapreduce {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kReadBytes = 128 * kKiB;
// Whether the command has ended is asked this often, since its children may hold its pipes open.
constexpr int kMostPollMilliseconds = 50;

}  // namespace

PipedCommand::PipedCommand(CommandOptions options)
    : options_(std::move(options)), input_(make_pipe("the pipe to " + options_.name)) {
  Pipe output = make_pipe("the pipe from " + options_.name);
  Pipe errors = make_pipe("the standard error of " + options_.name);
  output_ = {std::move(output.reading), kMaxJavaLength};
  errors_ = {std::move(errors.reading), kReadBytes};
  for (const File* end : {&input_.writing, &output_.pipe, &errors_.pipe}) make_nonblocking(*end);
  input_.writing.widen_pipe();
  output_.pipe.widen_pipe();
  child_.emplace(Launch{.words = {"/bin/sh", "-c", options_.command},
                        .environment = options_.environment,
                        .descriptors = {{STDIN_FILENO, input_.reading.fd()},
                                        {STDOUT_FILENO, output.writing.fd()},
                                        {STDERR_FILENO, errors.writing.fd()}}});
}

bool PipedCommand::Lines::read(const LineHandler& on_line) {
  if (!is_open()) return false;
  buffer.grow_to(held_bytes + kReadBytes);
  const ssize_t count = ::read(pipe.fd(), buffer.data() + held_bytes, kReadBytes);
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return false;
  if (count < 0) throw pipe.read_failure(errno);

  const char* begin = buffer.data();
  const char* const end = begin + held_bytes + count;
  for (const char* at = begin + held_bytes; (at = find_line_end(at, end)) != end; begin = ++at) {
    if (!follows_return || at != begin || *at != '\n') on_line({begin, at});
    follows_return = *at == '\r';
  }
  held_bytes = end - begin;
  if (held_bytes > 0 && (count == 0 || held_bytes > most_bytes)) {
    on_line({begin, std::exchange(held_bytes, 0)});
  }
  if (begin != buffer.data()) std::memmove(buffer.data(), begin, held_bytes);
  if (count == 0) pipe = File();
  return true;
}

bool PipedCommand::read_output(const LineHandler& on_line) {
  if (output_.held_bytes + kReadBytes > output_.most_bytes) {
    throw failure("wrote a line of 2 GiB or more");
  }
  return output_.read(on_line);
}

// Waits until something has moved, or for a moment.
void PipedCommand::exchange(std::string_view& unsent, const LineHandler& on_line) {
  const auto silence = Clock::now() - last_sign_;
  std::array<pollfd, 3> pipes = {{{unsent.empty() ? -1 : input_.writing.fd(), POLLOUT},
                                  {output_.pipe.fd(), POLLIN},
                                  {errors_.pipe.fd(), POLLIN}}};
  const auto silent_ms = std::chrono::duration_cast<std::chrono::milliseconds>(silence).count();
  check_wait(poll(pipes.data(), pipes.size(),
                  std::clamp<int>(static_cast<int>(silent_ms), 1, kMostPollMilliseconds)),
             "cannot wait for a command");

  bool has_moved = false;
  if (pipes[0].revents != 0) {
    const ssize_t count = ::write(input_.writing.fd(), unsent.data(), unsent.size());
    if (count < 0 && errno != EAGAIN && errno != EINTR) {
      throw input_.writing.write_failure(errno);
    }
    unsent.remove_prefix(std::max<ssize_t>(count, 0));
    has_moved = count > 0;
  }
  if (pipes[1].revents != 0) has_moved |= read_output(on_line);
  if (pipes[2].revents != 0) has_moved |= errors_.read(options_.on_error_line);

  if (!status_ && (status_ = child_->status())) check_exit(*status_);
  if (has_moved) {
    last_sign_ = Clock::now();
  } else if (options_.timeout.count() > 0 && silence > options_.timeout) {
    throw failure((status_
                       ? "has ended, but a process that it started has held its output open for "
                       : "has neither read, written nor reported for ") +
                  std::to_string(options_.timeout.count()) + " ms (mapreduce.task.timeout)");
  }
}

void PipedCommand::write(std::string_view bytes, const LineHandler& on_line) {
  last_sign_ = Clock::now();
  while (!bytes.empty() && !status_) exchange(bytes, on_line);
  if (!bytes.empty()) has_dropped_input_ = true;
  if (has_dropped_input_ && options_.must_read_all) check_exit(*status_);
}

void PipedCommand::finish(const LineHandler& on_line) {
  input_.writing = File();
  last_sign_ = Clock::now();
  for (std::string_view nothing; !status_ || output_.is_open();) exchange(nothing, on_line);
  check_exit(*status_);
}

void PipedCommand::check_exit(int status) {
  // Its last words often say why. A pipe holds no more than this.
  for (int reads = 0; reads < 16 && errors_.read(options_.on_error_line);) ++reads;
  if (status != 0 && options_.must_exit_with_zero)
    throw failure("ended with " + describe_exit(status));
  int unread_bytes = 0;
  check_call(ioctl(input_.reading.fd(), FIONREAD, &unread_bytes),
             "cannot tell whether a command read its input");
  if (options_.must_read_all && (unread_bytes > 0 || has_dropped_input_)) {
    throw failure(
        "ended without reading all of its input; if it may, set "
        "spillway.stream.unread.input.is.failure=false");
  }
}

Error PipedCommand::failure(const std::string& cause) const {
  return {ErrorCode::user_code, options_.name + " " + cause};
}

}  // namespace spillway::mapreduce
