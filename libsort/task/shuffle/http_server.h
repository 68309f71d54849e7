// cpp-httplib's server, with connections that no client can use to starve the others.
//
// The library's own pool has a few threads, which as many idle clients would hold. Here each
// connection has a thread and carries one request, whose size and time are bounded. When there
// are too many, the oldest that has not got through its request makes way.
#pragma once

#include <httplib.h>

#include <list>

namespace spillway::mapreduce {

// The library writes to sockets in a way that can raise it.
void block_sigpipe_in_this_thread();

// Serves from construction to destruction, which cuts off every transfer.
class HttpServer final : private httplib::Server {
 public:
  // `handle` is called on many threads at once. No request's body is read.
  HttpServer(const std::string& host, int port, std::chrono::milliseconds write_timeout,
             const Handler& handle);
  ~HttpServer() override;

  [[nodiscard]] int port() const { return port_; }

 private:
  struct Connection {
    int socket = -1;
    bool may_be_dropped = true;
  };

  bool process_and_close_socket(socket_t socket) override;
  void serve(std::list<Connection>::iterator connection);

  const std::chrono::milliseconds write_timeout_;
  const std::size_t most_connections_;
  int port_ = 0;

  std::mutex mutex_;
  std::condition_variable closed_one_;
  std::list<Connection> connections_;  // Oldest first.
  std::thread listener_;
};

}  // namespace spillway::mapreduce
