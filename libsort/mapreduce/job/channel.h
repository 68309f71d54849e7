// Messages to and from another process. Nothing blocks, so two ends can never wait for each other.
#pragma once

#include <poll.h>

#include <chrono>
#include <vector>

#include "libsort/io/file.h"
#include "libsort/mapreduce/job/message.h"

namespace spillway::mapreduce {

// Use it from one thread at a time.
class Channel {
 public:
  // Over pipes, a write after the other end has gone raises SIGPIPE. Over a socket it does not.
  Channel(File input, File output);

  // A connected pair of sockets: our end, and the file for a child.
  static std::pair<Channel, File> make_pair(const std::string& name);

  // What the other end no longer takes is dropped.
  void send(const Message& message);
  // Sends what it can, and returns the next whole message that has arrived.
  std::optional<Message> receive();
  // True once receive() has returned all that the other end sent before it went.
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  [[nodiscard]] bool has_unsent() const { return sent_ < outgoing_.size(); }

  // The other end then sees the end of its input.
  void hang_up();

  // Adds what receive() would act on.
  void watch(std::vector<pollfd>& events) const;

 private:
  void flush();

  File input_;
  File output_;
  bool is_socket_;
  bool has_ended_ = false;
  std::string incoming_;
  std::size_t taken_ = 0;     // Of incoming_.
  std::size_t searched_ = 0;  // For a line's end.
  std::string outgoing_;
  std::size_t sent_ = 0;
};

// Returns early at a signal too.
void await_events(std::vector<pollfd>& events, std::chrono::milliseconds most);

}  // namespace spillway::mapreduce
