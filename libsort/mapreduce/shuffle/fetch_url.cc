// cpp-httplib pushes a reply's bytes, and decoders pull theirs. So each transfer has a thread that
// receives into one buffer while the reader empties another.

#include <httplib.h>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/mapreduce/shuffle/fetch.h"
#include "libsort/mapreduce/shuffle/protocol.h"

namespace spillway::mapreduce {
namespace {

using Outlook = FetchError::Outlook;
using std::chrono::milliseconds;

constexpr std::size_t kHandoverBytes = 128 * kKiB;
constexpr milliseconds kPatienceStep{100};
// A connection that is being made cannot be cancelled, so it is tried in steps.
constexpr milliseconds kConnectStep{3000};

// Newer versions of the library have renamed the switch.
void send_targets_as_signed(auto& client) {
  if constexpr (requires { client.set_path_encode(false); }) {
    client.set_path_encode(false);
  } else {
    client.set_url_encode(false);
  }
}

// The library writes to sockets in a way that can raise it.
void block_sigpipe_in_this_thread() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

class Download final : public ByteSource {
 public:
  Download(const FetchRequest& request, const ShuffleUrl& url)
      : request_(request), target_(url.target()), name_("the reply"), client_(url.host, url.port) {
    signature_ = sign(request.secret, std::to_string(url.port) + target_);
    send_targets_as_signed(client_);
    client_.set_decompress(false);
    client_.set_connection_timeout(std::min(request.connect_timeout, kConnectStep));
    client_.set_read_timeout(request.read_timeout);
    receiver_ = std::thread([this] { receive(); });
  }

  ~Download() override {
    std::unique_lock lock(mutex_);
    is_cancelled_ = true;
    changed_.notify_all();
    while (!has_ended_) {  // A stop that comes before the connection is lost on it.
      lock.unlock();
      client_.stop();
      lock.lock();
      changed_.wait_for(lock, milliseconds(10), [&] { return has_ended_; });
    }
    lock.unlock();
    receiver_.join();
  }

  std::size_t read(std::span<char> room) override {
    if (unread_.empty()) take_over();
    const std::size_t count = unread_.copy(room.data(), room.size());
    unread_.remove_prefix(count);
    return count;
  }
  [[nodiscard]] std::string_view name() const override { return name_; }

 private:
  void take_over() {
    std::unique_lock lock(mutex_);
    const auto is_ready = [&] { return has_ended_ || filling_.size() >= kHandoverBytes; };
    while (!changed_.wait_for(lock, kPatienceStep, is_ready) && filling_.empty()) {
      lock.unlock();
      if (request_.is_pointless()) throw FetchError("the transfer was given up", "IO_ERROR");
      lock.lock();
    }
    if (failure_) std::rethrow_exception(failure_);
    emptying_.clear();
    emptying_.swap(filling_);
    unread_ = emptying_;
    changed_.notify_all();
  }

  bool hand_over(std::string_view bytes) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_cancelled_ || filling_.size() < kHandoverBytes; });
    if (filling_.append(bytes).size() >= kHandoverBytes) changed_.notify_all();
    return !is_cancelled_;
  }

  void receive() {
    block_sigpipe_in_this_thread();
    std::exception_ptr failure;
    try {
      transfer();
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    failure_ = failure;
    has_ended_ = true;
    changed_.notify_all();
  }

  void transfer() {
    const httplib::Headers headers = {
        {"name", kShuffleName}, {"version", kShuffleVersion}, {"UrlHash", signature_}};
    httplib::Response reply;
    bool is_genuine = false;
    const auto on_reply = [&](const httplib::Response& response) {
      reply.status = response.status;
      reply.headers = response.headers;
      is_genuine = is_signed(request_.secret, signature_, response.get_header_value("ReplyHash"));
      return is_genuine || reply.status != 200;
    };
    const auto on_bytes = [&](const char* bytes, std::size_t size) {
      if (reply.status == 200) return hand_over({bytes, size});
      return reply.body.append(bytes, size).size() < kKiB;
    };
    const auto give_up_at = std::chrono::steady_clock::now() + request_.connect_timeout;
    httplib::Error error{};
    do {
      error = client_.Get(target_, headers, on_reply, on_bytes).error();
    } while (error == httplib::Error::ConnectionTimeout && hand_over("") &&
             std::chrono::steady_clock::now() < give_up_at);

    if (reply.status > 0 && reply.status != 200) throw refusal(reply);
    if (reply.status == 200 && !is_genuine) {
      throw FetchError("the reply is not signed with the secret", "IO_ERROR", Outlook::lasts);
    }
    if (error == httplib::Error::Connection || error == httplib::Error::ConnectionTimeout) {
      throw FetchError("no server takes the connection", "CONNECTION");
    }
    if (error != httplib::Error::Success) {
      throw FetchError(
          "the connection broke, or stood still for mapreduce.reduce.shuffle.read.timeout",
          "IO_ERROR");
    }
  }

  static FetchError refusal(const httplib::Response& reply) {
    const bool is_busy = reply.status == 429;
    FetchError error(
        "the server answered " + std::to_string(reply.status) + ", " + in_quotes(trim(reply.body)),
        "IO_ERROR",
        is_busy              ? Outlook::busy
        : reply.status < 500 ? Outlook::lasts
                             : Outlook::may_pass);
    const std::string text = reply.get_header_value("Retry-After");
    std::string_view digits = text;
    error.retry_after =
        milliseconds(std::clamp<std::uint64_t>(take_count(digits).value_or(1000), 1, 60'000));
    return error;
  }

  const FetchRequest& request_;
  const std::string target_;
  const std::string name_;
  std::string signature_;
  httplib::Client client_;
  std::string emptying_;
  std::string_view unread_;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable changed_;
  std::string filling_;
  bool is_cancelled_ = false;
  bool has_ended_ = false;
  std::exception_ptr failure_;
  std::thread receiver_;
};

class UrlFetch final : public Fetch {
 public:
  UrlFetch(const FetchRequest& request, const ShuffleUrl& url) : download_(request, url) {
    body_.reset(download_);
    const ShuffleHeader header = ShuffleHeader::read(body_);
    if (header.map != url.maps[0]) {
      throw FetchError("the server sent the output of " + in_quotes(header.map), "WRONG_MAP");
    }
    if (header.reduce != request.partition) {
      throw FetchError("the server sent partition " + std::to_string(header.reduce),
                       "WRONG_REDUCE");
    }
    segment_ = header.segment;
    left_bytes_ = segment_.stored_bytes;
  }

  [[nodiscard]] IFileSegment segment() const override { return segment_; }

  std::size_t read(std::span<char> room) override {
    const std::size_t count = body_.read(room);
    if (count > left_bytes_ || (count == 0 && left_bytes_ > 0)) {
      throw FetchError("the reply is not as long as its header says", "WRONG_LENGTH");
    }
    left_bytes_ -= count;
    return count;
  }
  [[nodiscard]] std::string_view name() const override { return download_.name(); }

 private:
  Download download_;
  ByteCursor body_;
  IFileSegment segment_;
  std::uint64_t left_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Fetch> fetch_url(const FetchRequest& request) {
  ShuffleUrl url = ShuffleUrl::parse(request.location);
  url.reduce = request.partition;
  url.keys = request.keys;
  return std::make_unique<UrlFetch>(request, url);
}

}  // namespace spillway::mapreduce
