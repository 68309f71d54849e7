// An HTTP server, on libmicrohttpd, in which no client can starve the others.
//
// Each connection has a thread and carries one request of bounded size. When there are too many
// connections, the oldest one that has not finished its request is dropped.
#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

struct MHD_Connection;
struct MHD_Daemon;

namespace spillway::mapreduce {

struct HttpRequest {
  std::string_view method;
  std::string_view target;  // As it was sent, with the query.
  std::string_view path;
  MHD_Connection* connection = nullptr;

  // Empty if there is none.
  [[nodiscard]] std::string_view header(std::string_view name) const;
  [[nodiscard]] std::optional<std::string_view> parameter(std::string_view name) const;
};

struct HttpReply {
  int status = 200;
  std::map<std::string, std::string> headers;
  std::string body;
  // If set, the body is `streamed_bytes` from here instead. It fills the front of `room` with the
  // bytes at `offset`, and returns their number. If it throws, the connection is cut.
  std::function<std::size_t(std::uint64_t offset, std::span<char> room)> stream;
  std::uint64_t streamed_bytes = 0;
};

// Serves from construction to destruction, which cuts off every transfer.
class HttpServer {
 public:
  using Handler = std::function<HttpReply(const HttpRequest&)>;

  // `handle` is called on many threads at once. No request's body is read.
  HttpServer(const std::string& host, int port, std::chrono::milliseconds write_timeout,
             Handler handle);

  [[nodiscard]] int port() const { return port_; }

 private:
  struct Connection {
    int socket = -1;
    bool may_be_dropped = true;
    std::string target;
  };
  struct Callbacks;

  Connection& admit(int socket);

  const Handler handle_;
  const std::chrono::seconds write_timeout_;
  const unsigned most_connections_;
  int port_ = 0;

  std::mutex mutex_;
  std::list<Connection> connections_;   // Oldest first.
  std::shared_ptr<MHD_Daemon> daemon_;  // Declared last, so its threads end first.
};

}  // namespace spillway::mapreduce
