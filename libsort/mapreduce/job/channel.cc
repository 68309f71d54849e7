#include "libsort/mapreduce/job/channel.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "libsort/base/errors.h"
#include "libsort/base/system_calls.h"
#include "libsort/io/child_process.h"

namespace spillway::mapreduce {

Channel::Channel(File input, File output)
    : input_(std::move(input)),
      output_(std::move(output)),
      is_socket_(S_ISSOCK(output_.status().st_mode)) {
  make_nonblocking(input_);
  make_nonblocking(output_);
}

std::pair<Channel, File> Channel::make_pair(const std::string& name) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw system_failure("cannot make " + name, errno);
  }
  const File ours(ends[0], name);
  const File theirs(ends[1], name);
  File kept = copied_aside(ours);
  File borrowed = File::borrow(kept.fd(), name);
  return {Channel(std::move(kept), std::move(borrowed)), copied_aside(theirs)};
}

void Channel::send(const Message& message) {
  outgoing_.append(message.line()).append("\n");
  flush();
}

void Channel::flush() {
  while (has_unsent()) {
    const std::string_view rest = std::string_view(outgoing_).substr(sent_);
    const ssize_t count = is_socket_ ? ::send(output_.fd(), rest.data(), rest.size(), MSG_NOSIGNAL)
                                     : write(output_.fd(), rest.data(), rest.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    sent_ += count < 0 ? rest.size() : count;
  }
  outgoing_.clear();
  sent_ = 0;
}

std::optional<Message> Channel::receive() {
  flush();
  std::size_t end = 0;
  while ((end = incoming_.find('\n', searched_)) == std::string::npos) {
    incoming_.erase(0, std::exchange(taken_, 0));
    searched_ = incoming_.size();
    std::array<char, 16384> piece;
    const ssize_t count = has_ended_ ? 0 : read(input_.fd(), piece.data(), piece.size());
    if (count <= 0) {
      has_ended_ = count == 0 || (errno != EAGAIN && errno != EINTR);
      return std::nullopt;
    }
    incoming_.append(piece.data(), count);
  }
  const std::size_t begin = std::exchange(taken_, searched_ = end + 1);
  return Message::from_line(incoming_.substr(begin, end - begin));
}

void Channel::hang_up() {
  sent_ = outgoing_.size();
  clean_up(shutdown(output_.fd(), SHUT_WR));
}

void Channel::watch(std::vector<pollfd>& events) const {
  if (has_ended_) return;
  events.push_back({input_.fd(), POLLIN});
  if (has_unsent()) events.push_back({output_.fd(), POLLOUT});
}

void await_events(std::vector<pollfd>& events, std::chrono::milliseconds most) {
  // Callers try every channel afterwards, so a wait that fails only ends early.
  hint(poll(events.data(), events.size(), static_cast<int>(most.count())));
}

}  // namespace spillway::mapreduce
