#include <fcntl.h>
#include <spillway/task.h>

#include <atomic>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/engine/spill/exported_run.h"
#include "libsort/io/codec_files.h"
#include "libsort/mapreduce/shuffle/http_server.h"
#include "libsort/mapreduce/shuffle/protocol.h"
#include "libsort/mapreduce/task/emulated_local_disks.h"

namespace spillway::mapreduce {
namespace {

constexpr std::size_t kMostMapsInRequest = 100;  // Hadoop asks for 20.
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
  if (fd < 0) throw path_failure("cannot open", name, errno);
  File file(fd, in_quotes(name));
  if ((file.status().st_mode & S_IFMT) != type) return std::nullopt;
  return file;
}

// Some of a reply: a header, and the bytes of a file that follow it.
struct Part {
  std::string header;
  std::shared_ptr<const FileRandomSource> data;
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
    Part part{.data = std::make_shared<FileRandomSource>(std::move(*data))};
    const auto [segment, partitions] =
        find_ifile_segment(FileRandomSource(std::move(*index)), *part.data, reduce);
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

void open_range(const File& root, const std::string& map, std::uint64_t reduce,
                const KeyRange& range, std::vector<Part>& parts) {
  const std::optional<File> directory = open_within(root, map, S_IFDIR);
  const auto open = [&](const std::string& name) {
    std::optional<File> file = directory ? open_within(*directory, name, S_IFREG) : std::nullopt;
    if (!file) throw Refusal{500, "there is no exported run " + map};
    return std::move(*file);
  };
  const std::size_t first = parts.size();
  parts.emplace_back();
  std::map<std::size_t, std::shared_ptr<const FileRandomSource>> files;
  std::uint64_t size = 0;
  for (const Stretch& stretch : find_stretches(open, range)) {
    std::shared_ptr<const FileRandomSource>& file = files[stretch.file];
    if (!file) file = std::make_shared<FileRandomSource>(open(exported_file_name(stretch.file)));
    parts.push_back({stretch.encode(),
                     file,
                     {.offset = stretch.segment.offset, .stored_bytes = stretch.stored_bytes()}});
    size += parts.back().size();
  }
  parts[first].header =
      ShuffleHeader{
          map, {.plain_bytes = size, .stored_bytes = size}, static_cast<std::int64_t>(reduce)}
          .encode();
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

  std::size_t read(std::uint64_t offset, std::span<char> room) const {
    for (const Part& part : parts) {
      if (offset >= part.size()) {
        offset -= part.size();
        continue;
      }
      room = room.first(std::min<std::uint64_t>(part.size() - offset, room.size()));
      const std::size_t ready = part.header.copy(
          room.data(), room.size(), std::min<std::uint64_t>(offset, part.header.size()));
      if (ready < room.size()) {
        part.data->read_at(part.segment.offset + offset + ready - part.header.size(),
                           room.subspan(ready));
      }
      return room.size();
    }
    return 0;
  }

  std::vector<Part> parts;

 private:
  std::atomic<std::int64_t>& transfers_;
  const std::int64_t rank_;
};

File open_directory(const std::string& path) {
  const int fd = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd < 0) throw path_failure("cannot serve", path, errno);
  return {fd, in_quotes(path)};
}

}  // namespace

class ShuffleServer::State {
 public:
  State(const JobConf& conf, ShuffleServerOptions options)
      : options_(std::move(options)),
        most_transfers_(conf.get_int("mapreduce.shuffle.max.connections")),
        directory_(open_directory(options_.directory)),
        emulated_disks_(conf),
        http_(options_.host, options_.port,
              std::chrono::milliseconds(conf.get_int("mapreduce.reduce.shuffle.read.timeout")),
              [this](const HttpRequest& request) { return handle(request); }) {}

  [[nodiscard]] int port() const { return http_.port(); }

 private:
  HttpReply handle(const HttpRequest& request) {
    HttpReply reply{.headers = {{"name", kShuffleName}, {"version", kShuffleVersion}}};
    try {
      try {
        authenticate(request, reply);
        answer(request, reply);
      } catch (const Error& error) {
        throw Refusal{500, error.what()};
      }
    } catch (const Refusal& refusal) {
      reply.status = refusal.status;
      reply.headers["Content-Type"] = "text/plain";
      reply.body = refusal.reason + "\n";
      const std::lock_guard lock(log_mutex_);
      if (options_.log && refusal.status != 429) {
        options_.log("refused " + in_quotes(request.target) + ": " + refusal.reason);
      }
    }
    return reply;
  }

  void authenticate(const HttpRequest& request, HttpReply& reply) const {
    if (request.method != "GET") throw Refusal{405, "only GET is served"};
    const std::string signature(request.header("UrlHash"));
    if (!is_signed(options_.secret, std::to_string(port()).append(request.target), signature)) {
      throw Refusal{401, "the request is not signed with this server's secret"};
    }
    reply.headers["ReplyHash"] = sign(options_.secret, signature);
    if (request.header("name") != kShuffleName || request.header("version") != kShuffleVersion) {
      throw Refusal{400, "incompatible shuffle request version"};
    }
  }

  void answer(const HttpRequest& request, HttpReply& reply) {
    std::string_view digits = request.parameter("reduce").value_or("");
    const std::optional<std::uint64_t> reduce = take_count(digits);
    const std::vector<std::string_view> maps = split(request.parameter("map").value_or(""), ',');
    const std::optional<std::string_view> keys = request.parameter("keys");
    const std::optional<KeyRange> range = keys ? KeyRange::parse(*keys) : std::nullopt;
    if (request.path != kShufflePath || (keys && !range) || !request.parameter("job") || !reduce ||
        !digits.empty() || maps.size() > kMostMapsInRequest ||
        !std::all_of(maps.begin(), maps.end(), is_plain_name)) {
      throw Refusal{400, "ask for /mapOutput?job=JOB&reduce=NUMBER&map=ID,ID..."};
    }
    const auto body = std::make_shared<Body>(transfers_);
    if (most_transfers_ > 0 && body->rank() > most_transfers_) {
      reply.headers["Retry-After"] = std::to_string(kComeBackMilliseconds);
      throw Refusal{429, "too many transfers"};
    }
    for (const std::string_view map : maps) {
      range ? open_range(directory_, std::string(map), *reduce, *range, body->parts)
            : body->parts.push_back(open_part(directory_, std::string(map), *reduce));
    }
    for (const Part& part : body->parts) reply.streamed_bytes += part.size();
    emulated_disks_.await(options_.directory, false, reply.streamed_bytes);
    reply.headers["Content-Type"] = "application/octet-stream";
    reply.stream = std::bind_front(&Body::read, body);
  }

  const ShuffleServerOptions options_;
  const std::int64_t most_transfers_;
  const File directory_;
  EmulatedLocalDisks emulated_disks_;
  std::atomic<std::int64_t> transfers_ = 0;
  std::mutex log_mutex_;
  HttpServer http_;  // Declared last, so its threads end first.
};

ShuffleServer::ShuffleServer(const JobConf& conf, ShuffleServerOptions options) {
  if (options.secret.empty()) {
    throw Error(ErrorCode::invalid_argument, "a shuffle server needs a secret");
  }
  state_ = std::make_unique<State>(conf, std::move(options));
}

ShuffleServer::~ShuffleServer() = default;

int ShuffleServer::port() const { return state_->port(); }

}  // namespace spillway::mapreduce
