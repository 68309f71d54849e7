#include "libsort/mapreduce/shuffle/http_server.h"

#include <fcntl.h>
#include <microhttpd.h>
#include <netdb.h>

#include "libsort/base/errors.h"
#include "libsort/base/machine.h"
#include "libsort/base/system_calls.h"
#include "libsort/io/file.h"
#include "libsort/mapreduce/shuffle/protocol.h"

namespace spillway::mapreduce {
namespace {

constexpr unsigned kMostSilentSeconds = 20;
constexpr std::size_t kMostRequestBytes = 32 * kKiB;
constexpr std::size_t kMostConnections = 1000;
constexpr std::size_t kStreamedPieceBytes = 256 * kKiB;

File listen_on(const std::string& host, int port) {
  const std::string action = "cannot listen on " + in_quotes(print_address(host, port));
  const addrinfo hints{.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) {
    throw system_failure(action, EADDRNOTAVAIL);
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, freeaddrinfo);
  int failure = 0;
  for (; found != nullptr; found = found->ai_next) {
    File listener(socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), "a socket");
    const int yes = 1;
    const int no = 0;
    // Without IPV6_V6ONLY, :: takes IPv4 too.
    if (listener.fd() >= 0 &&
        setsockopt(listener.fd(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
        (found->ai_family != AF_INET6 ||
         setsockopt(listener.fd(), IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof no) == 0) &&
        bind(listener.fd(), found->ai_addr, found->ai_addrlen) == 0 &&
        listen(listener.fd(), SOMAXCONN) == 0) {
      return listener;
    }
    failure = errno;
  }
  throw system_failure(action, failure);
}

int port_of(const File& listener) {
  sockaddr_in6 address{};  // The port is in the same place in an IPv4 address.
  socklen_t size = sizeof address;
  check_call(getsockname(listener.fd(), reinterpret_cast<sockaddr*>(&address), &size),
             "cannot find a server's port");
  return ntohs(address.sin6_port);
}

std::optional<std::string_view> look_up(MHD_Connection* connection, MHD_ValueKind kind,
                                        std::string_view name) {
  const char* value = nullptr;
  std::size_t size = 0;
  if (MHD_lookup_connection_value_n(connection, kind, name.data(), name.size(), &value, &size) !=
      MHD_YES) {
    return std::nullopt;
  }
  return std::string_view(value, size);
}

ssize_t read_stream(void* reply, std::uint64_t offset, char* room, std::size_t size) try {
  return static_cast<ssize_t>(static_cast<HttpReply*>(reply)->stream(offset, {room, size}));
} catch (const std::exception&) {
  return MHD_CONTENT_READER_END_WITH_ERROR;
}

MHD_Result send_reply(MHD_Connection* connection, HttpReply made) {
  made.headers["Connection"] = "close";
  auto reply = std::make_unique<HttpReply>(std::move(made));
  const std::unique_ptr<MHD_Response, void (*)(MHD_Response*)> response(
      reply->stream ? MHD_create_response_from_callback(
                          reply->streamed_bytes, kStreamedPieceBytes, read_stream, reply.get(),
                          [](void* owned) { delete static_cast<HttpReply*>(owned); })
                    : MHD_create_response_from_buffer(reply->body.size(), reply->body.data(),
                                                      MHD_RESPMEM_MUST_COPY),
      MHD_destroy_response);
  if (!response) return MHD_NO;
  const HttpReply& kept = reply->stream ? *reply.release() : *reply;
  for (const auto& [name, value] : kept.headers) {
    MHD_add_response_header(response.get(), name.c_str(), value.c_str());
  }
  return MHD_queue_response(connection, kept.status, response.get());
}

}  // namespace

std::string_view HttpRequest::header(std::string_view name) const {
  return look_up(connection, MHD_HEADER_KIND, name).value_or("");
}

std::optional<std::string_view> HttpRequest::parameter(std::string_view name) const {
  return look_up(connection, MHD_GET_ARGUMENT_KIND, name);
}

// No exception may pass through the library. After one, the client sees its connection end early.
struct HttpServer::Callbacks {
  // The library closes a socket only after it has reported the end of its connection.
  static void on_connection(void* owner, MHD_Connection* connection, void** context,
                            MHD_ConnectionNotificationCode event) try {
    auto& server = *static_cast<HttpServer*>(owner);
    const std::lock_guard lock(server.mutex_);
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
      *context = &server.admit(
          MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    } else {
      server.connections_.remove_if([&](const Connection& open) { return &open == *context; });
    }
  } catch (const std::bad_alloc&) {
    *context = nullptr;
  }

  // Only here is the target still as the client signed it. The result is the request's context.
  static void* on_target(void* /*owner*/, const char* target, MHD_Connection* connection) try {
    auto* const open = static_cast<Connection*>(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context);
    if (open != nullptr && target != nullptr) open->target = target;
    return open;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }

  static MHD_Result on_request(void* owner, MHD_Connection* connection, const char* path,
                               const char* method, const char* /*version*/, const char* /*body*/,
                               std::size_t* /*body_bytes*/, void** context) try {
    auto& server = *static_cast<HttpServer*>(owner);
    auto* const open = static_cast<Connection*>(*context);
    if (open == nullptr) return MHD_NO;
    {
      const std::lock_guard lock(server.mutex_);
      open->may_be_dropped = false;
    }
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT,
                              static_cast<unsigned>(server.write_timeout_.count()));
    return send_reply(connection, server.handle_({method, open->target, path, connection}));
  } catch (const std::exception&) {
    return MHD_NO;
  }
};

HttpServer::HttpServer(const std::string& host, int port, std::chrono::milliseconds write_timeout,
                       Handler handle)
    : handle_(std::move(handle)),
      write_timeout_(std::chrono::ceil<std::chrono::seconds>(write_timeout)),
      most_connections_(static_cast<unsigned>(
          std::clamp<std::size_t>(open_file_limit() / 4, 1, kMostConnections))) {
  const File listener = listen_on(host, port);
  port_ = port_of(listener);
  // Dropped connections count until their threads have ended, so the library's limit is higher.
  const unsigned hard_limit = most_connections_ + most_connections_ / 4 + 1;
  // The library closes it.
  const int socket = check_call(fcntl(listener.fd(), F_DUPFD_CLOEXEC, 0), "cannot start a server");
  MHD_Daemon* const daemon =
      MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC,
                       0, nullptr, nullptr, Callbacks::on_request, this, MHD_OPTION_LISTEN_SOCKET,
                       socket, MHD_OPTION_CONNECTION_LIMIT, hard_limit,               //
                       MHD_OPTION_CONNECTION_MEMORY_LIMIT, kMostRequestBytes,         //
                       MHD_OPTION_CONNECTION_TIMEOUT, kMostSilentSeconds,             //
                       MHD_OPTION_NOTIFY_CONNECTION, Callbacks::on_connection, this,  //
                       MHD_OPTION_URI_LOG_CALLBACK, Callbacks::on_target, this, MHD_OPTION_END);
  if (daemon == nullptr) throw system_failure("cannot start a server", errno);
  daemon_.reset(daemon, MHD_stop_daemon);
}

HttpServer::Connection& HttpServer::admit(int socket) {
  if (connections_.size() >= most_connections_) {
    const auto idle = std::find_if(connections_.begin(), connections_.end(),
                                   std::mem_fn(&Connection::may_be_dropped));
    if (idle != connections_.end()) {
      clean_up(::shutdown(idle->socket, SHUT_RDWR));
      idle->may_be_dropped = false;
    }
  }
  return connections_.emplace_back(Connection{socket});
}

}  // namespace spillway::mapreduce
