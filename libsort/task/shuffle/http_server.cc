#include "libsort/task/shuffle/http_server.h"

#include <poll.h>

#include "libsort/base/errors.h"
#include "libsort/base/machine.h"
#include "libsort/task/shuffle/protocol.h"

namespace spillway::mapreduce {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kRequestTime{20};
constexpr std::size_t kMostRequestBytes = 32 * kKiB;
constexpr std::size_t kMostConnections = 1000;

class BoundedStream final : public httplib::Stream {
 public:
  BoundedStream(int socket, std::chrono::milliseconds write_timeout)
      : socket_(socket), write_timeout_(write_timeout) {}

  [[nodiscard]] bool is_readable() const override { return awaits(POLLIN, deadline_); }
  [[nodiscard]] bool is_writable() const override {
    return awaits(POLLOUT, Clock::now() + write_timeout_);
  }

  ssize_t read(char* into, std::size_t size) override {
    if (unread_.empty()) {
      if (received_bytes_ >= kMostRequestBytes || !is_readable()) return -1;
      const ssize_t count = recv(socket_, buffer_.data(), buffer_.size(), MSG_DONTWAIT);
      if (count <= 0) return count;
      received_bytes_ += count;
      unread_ = {buffer_.data(), static_cast<std::size_t>(count)};
    }
    const std::size_t count = unread_.copy(into, size);
    unread_.remove_prefix(count);
    return static_cast<ssize_t>(count);
  }

  ssize_t write(const char* bytes, std::size_t size) override {
    for (std::string_view rest(bytes, size); !rest.empty();) {
      const ssize_t count = send(socket_, rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      if (count < 0 && (errno != EAGAIN || !is_writable())) return -1;
      rest.remove_prefix(std::max<ssize_t>(count, 0));
    }
    return static_cast<ssize_t>(size);
  }

  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  [[nodiscard]] socket_t socket() const override { return socket_; }

 private:
  [[nodiscard]] bool awaits(short event, Clock::time_point deadline) const {
    for (pollfd watched{socket_, event};;) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
      const int ready = poll(&watched, 1, static_cast<int>(std::max<long>(left.count(), 0)));
      if (ready >= 0 || errno != EINTR) return ready > 0;
    }
  }

  const int socket_;
  const std::chrono::milliseconds write_timeout_;
  const Clock::time_point deadline_ = Clock::now() + kRequestTime;
  std::array<char, 4096> buffer_;
  std::string_view unread_;
  std::size_t received_bytes_ = 0;
};

// process_and_close_socket() starts the connection's thread itself.
struct NoQueue final : httplib::TaskQueue {
  void enqueue(std::function<void()> task) override { task(); }
  void shutdown() override {}
};

// The library's default would share the port with any other process of the user.
void reuse_address_only(socket_t socket) {
  const int yes = 1;
  setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
}

}  // namespace

void block_sigpipe_in_this_thread() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

HttpServer::HttpServer(const std::string& host, int port, std::chrono::milliseconds write_timeout,
                       const Handler& handle)
    : write_timeout_(write_timeout),
      most_connections_(std::clamp<std::size_t>(open_file_limit() / 4, 1, kMostConnections)) {
  new_task_queue = [] { return new NoQueue; };
  set_socket_options(reuse_address_only);
  set_tcp_nodelay(true);
  set_pre_routing_handler([handle](const httplib::Request& request, httplib::Response& response) {
    const_cast<httplib::Request&>(request).ranges.clear();  // Replies are only sent whole.
    handle(request, response);
    return HandlerResponse::Handled;
  });
  errno = 0;
  port_ = port == 0 ? bind_to_any_port(host) : bind_to_port(host, port) ? port : -1;
  if (port_ < 0) {
    throw system_failure("cannot listen on " + in_quotes(print_address(host, port)),
                         errno == EADDRINUSE || errno == EACCES ? errno : EADDRNOTAVAIL);
  }
  ::listen(svr_sock_, SOMAXCONN);  // The library is built with a backlog of five.
  listener_ = std::thread([this] { listen_after_bind(); });
  while (!is_running()) std::this_thread::yield();  // Until then, stop() would do nothing.
}

HttpServer::~HttpServer() {
  stop();
  listener_.join();
  std::unique_lock lock(mutex_);
  for (const Connection& connection : connections_) ::shutdown(connection.socket, SHUT_RDWR);
  closed_one_.wait(lock, [&] { return connections_.empty(); });
}

bool HttpServer::process_and_close_socket(socket_t socket) {
  const std::lock_guard lock(mutex_);
  if (connections_.size() >= most_connections_) {
    const auto idle = std::find_if(connections_.begin(), connections_.end(),
                                   std::mem_fn(&Connection::may_be_dropped));
    if (idle == connections_.end()) return close(socket) == 0;
    ::shutdown(idle->socket, SHUT_RDWR);
    idle->may_be_dropped = false;
  }
  const auto connection = connections_.insert(connections_.end(), {socket});
  try {
    std::thread([this, connection] { serve(connection); }).detach();
  } catch (const std::system_error&) {  // Out of threads. The client will try again.
    close(socket);
    connections_.erase(connection);
  }
  return true;
}

void HttpServer::serve(std::list<Connection>::iterator connection) {
  try {
    BoundedStream stream(connection->socket, write_timeout_);
    bool has_closed = false;
    process_request(stream, true, has_closed, [&](httplib::Request& /*request*/) {
      const std::lock_guard lock(mutex_);
      connection->may_be_dropped = false;
    });
  } catch (const std::exception&) {
    // The client sees the connection end early, and the others go on.
  }
  const std::lock_guard lock(mutex_);
  close(connection->socket);
  connections_.erase(connection);
  closed_one_.notify_all();
}

}  // namespace spillway::mapreduce
