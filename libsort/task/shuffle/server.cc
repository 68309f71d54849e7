#include <fcntl.h>
#include <spillway/task.h>

#include "libsort/base/at_exit.h"
#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/io/codec_files.h"
#include "libsort/task/shuffle/http_server.h"
#include "libsort/task/shuffle/protocol.h"

namespace spillway::mapreduce {
namespace {

constexpr std::size_t kMostMapsInRequest = 100;  // Hadoop asks for 20.
constexpr std::size_t kPieceBytes = 256 * kKiB;
constexpr int kComeBackMilliseconds = 100;

struct Refusal {
  int status = 0;
  std::string reason;
};

// Follows no link, so it never leaves `directory`. Nothing unless it is of that type.
std::optional<File> open_within(const File& directory, const std::string& name, mode_t type) {
  const int fd =
      openat(directory.fd(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0 && (errno == ENOENT || errno == ELOOP)) return std::nullopt;
  if (fd < 0) throw system_failure("cannot open " + in_quotes(name), errno);
  File file(fd, in_quotes(name));
  if ((file.status().st_mode & S_IFMT) != type) return std::nullopt;
  return file;
}

// One map's share of a reply.
struct Part {
  std::string header;
  FileRandomSource data;
  IFileSegment segment;

  [[nodiscard]] std::uint64_t size() const { return header.size() + segment.stored_bytes; }
};

Part open_part(const File& root, const std::string& map, std::uint64_t reduce) {
  const std::optional<File> own_directory = open_within(root, map, S_IFDIR);
  const File& directory = own_directory ? *own_directory : root;
  for (const std::string& name : {own_directory ? "file.out" : map, map + ".out"}) {
    std::optional<File> data = open_within(directory, name, S_IFREG);
    std::optional<File> index = open_within(directory, name + ".index", S_IFREG);
    if (!data || !index) continue;
    Part part{.data = FileRandomSource(std::move(*data))};
    const auto [segment, partitions] =
        find_ifile_segment(FileRandomSource(std::move(*index)), part.data, reduce);
    if (!segment) {
      throw Refusal{400,
                    "the partitions of " + map + " are 0 to " + std::to_string(partitions - 1)};
    }
    part.segment = *segment;
    part.header = ShuffleHeader{map, part.segment, static_cast<std::int64_t>(reduce)}.encode();
    return part;
  }
  throw Refusal{500, "there is no map output " + map + " with an index"};
}

// A reply's body. While it exists, it counts as one transfer.
class Body {
 public:
  explicit Body(std::atomic<std::int64_t>& transfers) : transfers_(transfers), rank_(++transfers) {}
  Body(const Body&) = delete;
  Body& operator=(const Body&) = delete;
  ~Body() { --transfers_; }

  // How many transfers there were with this one.
  [[nodiscard]] std::int64_t rank() const { return rank_; }

  bool send_piece(std::uint64_t offset, httplib::DataSink& sink) {
    for (const Part& part : parts) {
      if (offset >= part.size()) {
        offset -= part.size();
        continue;
      }
      const std::size_t size = std::min<std::uint64_t>(part.size() - offset, kPieceBytes);
      piece_.assign(part.header, std::min<std::uint64_t>(offset, part.header.size()));
      const std::size_t ready = piece_.size();
      piece_.resize(size);
      part.data.read_at(part.segment.offset + offset + ready - part.header.size(),
                        std::span(piece_).subspan(ready));
      return sink.write(piece_.data(), size);
    }
    return false;
  }

  std::vector<Part> parts;

 private:
  std::atomic<std::int64_t>& transfers_;
  const std::int64_t rank_;
  std::string piece_;
};

File open_directory(const std::string& path) {
  const int fd = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd < 0) throw system_failure("cannot serve " + in_quotes(path), errno);
  return {fd, in_quotes(path)};
}

}  // namespace

class ShuffleServer::State {
 public:
  State(const JobConf& conf, ShuffleServerOptions options)
      : options_(std::move(options)),
        most_transfers_(conf.get_int("mapreduce.shuffle.max.connections")),
        directory_(open_directory(options_.directory)),
        http_(options_.host, options_.port,
              std::chrono::milliseconds(conf.get_int("mapreduce.reduce.shuffle.read.timeout")),
              [this](const auto& request, auto& response) { handle(request, response); }) {}

  [[nodiscard]] int port() const { return http_.port(); }

 private:
  void handle(const httplib::Request& request, httplib::Response& response) {
    response.set_header("name", kShuffleName);
    response.set_header("version", kShuffleVersion);
    try {
      try {
        authenticate(request, response);
        answer(request, response);
      } catch (const Error& error) {
        throw Refusal{500, error.what()};
      }
    } catch (const Refusal& refusal) {
      response.status = refusal.status;
      response.set_content(refusal.reason + "\n", "text/plain");
      if (refusal.status == 429) return;
      const std::lock_guard lock(log_mutex_);
      if (options_.log)
        options_.log("refused " + in_quotes(request.target) + ": " + refusal.reason);
    }
  }

  void authenticate(const httplib::Request& request, httplib::Response& response) const {
    if (request.method != "GET") throw Refusal{405, "only GET is served"};
    const std::string signature = request.get_header_value("UrlHash");
    if (!is_signed(options_.secret, std::to_string(port()) + request.target, signature)) {
      throw Refusal{401, "the request is not signed with this server's secret"};
    }
    response.set_header("ReplyHash", sign(options_.secret, signature));
    if (request.get_header_value("name") != kShuffleName ||
        request.get_header_value("version") != kShuffleVersion) {
      throw Refusal{400, "incompatible shuffle request version"};
    }
  }

  void answer(const httplib::Request& request, httplib::Response& response) {
    const std::string number = request.get_param_value("reduce");
    std::string_view digits = number;
    const std::optional<std::uint64_t> reduce = take_count(digits);
    const std::string list = request.get_param_value("map");
    const std::vector<std::string_view> maps = split(list, ',');
    if (request.path != kShufflePath || !request.has_param("job") || !reduce || !digits.empty() ||
        maps.size() > kMostMapsInRequest || !std::all_of(maps.begin(), maps.end(), is_plain_name)) {
      throw Refusal{400, "ask for /mapOutput?job=JOB&reduce=NUMBER&map=ID,ID..."};
    }
    const auto body = std::make_shared<Body>(transfers_);
    if (most_transfers_ > 0 && body->rank() > most_transfers_) {
      response.set_header("Retry-After", std::to_string(kComeBackMilliseconds));
      throw Refusal{429, "too many transfers"};
    }
    std::uint64_t size = 0;
    for (const std::string_view map : maps) {
      size += body->parts.emplace_back(open_part(directory_, std::string(map), *reduce)).size();
    }
    response.status = 200;
    response.set_content_provider(
        size, "application/octet-stream",
        [body](std::size_t offset, std::size_t /*length*/, httplib::DataSink& sink) {
          return body->send_piece(offset, sink);
        });
  }

  const ShuffleServerOptions options_;
  const std::int64_t most_transfers_;
  const File directory_;
  std::atomic<std::int64_t> transfers_ = 0;
  std::mutex log_mutex_;
  HttpServer http_;  // Declared last, so its threads end first.
};

ShuffleServer::ShuffleServer(const JobConf& conf, ShuffleServerOptions options) {
  if (options.secret.empty()) {
    throw Error(ErrorCode::invalid_argument, "a shuffle server needs a secret");
  }
  // cpp-httplib has the whole process ignore SIGPIPE, which is not a library's to decide.
  struct sigaction before {};
  sigaction(SIGPIPE, nullptr, &before);
  const AtExit restore([&] { sigaction(SIGPIPE, &before, nullptr); });
  state_ = std::make_unique<State>(conf, std::move(options));
}

ShuffleServer::~ShuffleServer() = default;

int ShuffleServer::port() const { return state_->port(); }

}  // namespace spillway::mapreduce
