// The shuffle over real sockets on the loopback interface: against our server, and against one that
// misbehaves.
#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <spillway/task.h>
#include <sys/resource.h>

#include <random>
#include <thread>

#include "libsort/io/file.h"
#include "libsort/mapreduce/shuffle/http_server.h"
#include "libsort/mapreduce/shuffle/protocol.h"
#include "tests/support/shell.h"

namespace spillway::mapreduce {
namespace {

using std::chrono::milliseconds;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

const std::string kSecret = "open sesame";

std::int64_t task_counter(const TaskStats& stats, const std::string& name) {
  return stats.counters.at("org.apache.hadoop.mapreduce.TaskCounter").at(name);
}

std::string signed_request(int port, const std::string& target,
                           const std::string& secret = kSecret) {
  return "GET " + target + " HTTP/1.1\r\nname: mapreduce\r\nversion: 1.0.0\r\nUrlHash: " +
         sign(secret, std::to_string(port) + target) + "\r\n\r\n";
}

File send_to(int port, const std::string& bytes) {
  File client(socket(AF_INET, SOCK_STREAM, 0), "a client");
  const sockaddr_in address{
      AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
  EXPECT_EQ(connect(client.fd(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  send(client.fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  return client;
}

std::string reply_to(const File& client) {
  std::string reply;
  std::array<char, 65536> piece;
  for (ssize_t count = 0; (count = recv(client.fd(), piece.data(), piece.size(), 0)) > 0;) {
    reply.append(piece.data(), count);
  }
  return reply;
}

class Shuffle : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::create_directory(scratch.path("maps"));
    conf.set_int("mapreduce.reduce.shuffle.fetch.retry.interval-ms", 1);
  }

  // Returns its lines, which are sorted.
  std::string make_map(const std::string& name, int lines, std::size_t value_bytes = 10) const {
    std::string text;
    for (int line = 0; line < lines; ++line) {
      text.append(std::to_string(1'000'000 + line))
          .append("\t")
          .append(value_bytes, 'v')
          .append("\n");
    }
    MapTask(JobConf()).run({scratch.write("in", text)}, scratch.path("maps/" + name));
    return text;
  }

  TaskStats reduce(int port, const std::string& maps) const {
    return ReduceTask(conf, kSecret)
        .run(0, {"http://127.0.0.1:" + std::to_string(port) + "/" + maps}, scratch.path("out"));
  }

  // Serves the map m, after `spoil` has had its way with the reply.
  std::unique_ptr<HttpServer> serve_badly(const std::function<void(HttpReply&)>& spoil) const {
    const std::string segment = scratch.read("maps/m");
    return std::make_unique<HttpServer>(
        "127.0.0.1", 0, milliseconds(10'000), [=](const HttpRequest& request) {
          HttpReply reply{
              .headers = {{"ReplyHash", sign(kSecret, std::string(request.header("UrlHash")))}},
              .body =
                  ShuffleHeader{"m", {0, segment.size() - 4, segment.size()}}.encode() + segment};
          spoil(reply);
          return reply;
        });
  }

  const test::Scratch scratch;
  JobConf conf;
  const ShuffleServerOptions options{scratch.path("maps"), kSecret};
};

TEST(ShuffleUrl, AHostCannotBreakOutOfItsHeader) {
  EXPECT_EQ(ShuffleUrl::parse("http://[fe80::1%eth0]:80/m").host, "fe80::1%eth0");
  for (const char* const url : {"http://[\n::1]:3/m", "http://a\r\nX: y:80/m", "http://a b/m"}) {
    EXPECT_THAT([&] { ShuffleUrl::parse(url); },
                ThrowsMessage<Error>(HasSubstr("invalid address")));
  }
}

TEST_F(Shuffle, TheServerRefusesWhatIsUnsignedOrOutsideItsDirectory) {
  make_map("m", 1);
  make_map("../outside", 1);
  scratch.run(
      "cd maps; ln -s ../outside link; ln -s ../outside.index link.index; mkdir ../d; ln -s ../d d;"
      "cp m ../d/file.out; cp m.index ../d/file.out.index; mkfifo pipe pipe.index");
  const ShuffleServer server(conf, options);
  const int port = server.port();
  const auto status = [&](const std::string& request) {
    return reply_to(send_to(port, request)).substr(9, 3);
  };
  const std::string query = "/mapOutput?job=j&reduce=0&map=";
  EXPECT_EQ(status(signed_request(port, query + "m,m")), "200");
  EXPECT_EQ(status("GET " + query + "m HTTP/1.1\r\nRange: bytes=900-,5-2000\r\n\r\n"), "401");
  EXPECT_EQ(status(signed_request(port, query + "m", "guess")), "401");
  EXPECT_EQ(status(signed_request(port + 1, query + "m")), "401");
  EXPECT_EQ(status("POST " + query + "m HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n"), "405");
  for (const char* const map : {"../outside", "..%2Foutside", "%2Fetc", "..", "m%00", ""}) {
    EXPECT_EQ(status(signed_request(port, query + map)), "400") << map;
  }
  for (const char* const map : {"link", "d", "pipe", "m,gone"}) {
    EXPECT_EQ(status(signed_request(port, query + map)), "500") << map;
  }
  EXPECT_EQ(status(signed_request(port, "/mapOutput?job=j&reduce=1&map=m")), "400");
}

TEST_F(Shuffle, TheServerOutlastsSlowAndVanishingClients) {
  const std::string lines = make_map("m", 200, 100'000);
  std::vector<File> clients;  // They outlive the server, whose end must not wait for them.
  const ShuffleServer server(conf, options);
  const std::string request = signed_request(server.port(), "/mapOutput?job=j&reduce=0&map=m");
  for (int n = 0; n < 20; ++n) {
    clients.push_back(send_to(server.port(), request.substr(0, n)));
    clients.push_back(send_to(server.port(), request));
    send_to(server.port(), request);
  }
  EXPECT_THAT(reply_to(send_to(server.port(), std::string(100'000, 'G'))),
              testing::Not(HasSubstr("200")));
  reduce(server.port(), "m");
  EXPECT_TRUE(scratch.read("out") == lines);
}

TEST_F(Shuffle, SilentClientsMakeWayWhenThereAreTooMany) {
  make_map("m", 10);
  rlimit files{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &files), 0);
  const rlimit few{160, files.rlim_max};  // The server then keeps 40 connections.
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &few), 0);
  const ShuffleServer server(conf, options);
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &files), 0);
  std::vector<File> silent(100);
  for (File& client : silent) client = send_to(server.port(), "GET /");
  const std::string request = signed_request(server.port(), "/mapOutput?job=j&reduce=0&map=m");
  // A burst may be turned away, so it tries again as a reduce does, but not until they time out.
  std::string reply;
  for (int tries = 0; tries < 100 && reply.empty(); ++tries) {
    std::this_thread::sleep_for(milliseconds(50));
    reply = reply_to(send_to(server.port(), request));
  }
  EXPECT_THAT(reply, StartsWith("HTTP/1.1 200"));
}

TEST_F(Shuffle, AFullServerAsksForALaterVisitAndDropsWhoStandsStill) {
  make_map("m", 200, 100'000);
  JobConf strict;
  strict.set_int("mapreduce.shuffle.max.connections", 1);
  strict.set_int("mapreduce.reduce.shuffle.read.timeout", 3000);
  const ShuffleServer server(strict, options);
  const std::string request = signed_request(server.port(), "/mapOutput?job=j&reduce=0&map=m");
  const File idle = send_to(server.port(), request);
  char first = 0;
  ASSERT_EQ(recv(idle.fd(), &first, 1, 0), 1);
  EXPECT_THAT(reply_to(send_to(server.port(), request)),
              AllOf(StartsWith("HTTP/1.1 429"), HasSubstr("Retry-After")));
  EXPECT_EQ(task_counter(reduce(server.port(), "m"), "FAILED_SHUFFLE"), 0);
}

TEST_F(Shuffle, EveryKindOfBadReplyIsTriedAgainInMemoryAndOnDisk) {
  const std::string lines = make_map("m", 20'000);
  const std::vector<std::function<void(HttpReply&)>> faults = {
      [](auto& reply) { reply.body[reply.body.size() / 2] ^= 1; },
      [](auto& reply) { reply.body.back() ^= 1; },
      [](auto& reply) { reply.body.resize(reply.body.size() / 2); },
      [](auto& reply) { reply.body += "more"; },
      [](auto& reply) { reply.body[1] = 'n'; },
      [](auto& reply) { reply.body.assign(50, '\x88'); },
      [](auto& reply) { reply.status = 500; },
      [](auto& reply) {
        reply.streamed_bytes = reply.body.size();
        reply.stream = [](auto, auto) -> std::size_t { throw std::bad_alloc(); };
      }};
  conf.set_int("mapreduce.reduce.shuffle.maxfetchfailures", std::ssize(faults) + 1);
  for (const double share : {0.25, 0.0}) {
    conf.set_double("mapreduce.reduce.shuffle.memory.limit.percent", share);
    std::atomic<std::size_t> requests = 0;
    const auto server = serve_badly([&](HttpReply& reply) {
      if (const std::size_t n = requests++; n < faults.size()) faults[n](reply);
    });
    const TaskStats stats = reduce(server->port(), "m");
    EXPECT_TRUE(scratch.read("out") == lines);
    EXPECT_EQ(task_counter(stats, "FAILED_SHUFFLE"), faults.size());
    EXPECT_EQ(stats.counters.at("Shuffle Errors").at("WRONG_MAP"), 1);
    EXPECT_EQ(stats.counters.at("Shuffle Errors").at("WRONG_LENGTH"), 2);
  }
}

// Relays the real server's replies, but stalls in the middle of the first and resets the second.
TEST_F(Shuffle, AConnectionThatStallsOrIsResetInMidSegmentIsTriedAgain) {
  const std::string lines = make_map("m", 20'000);
  const File listener(socket(AF_INET, SOCK_STREAM, 0), "a listener");
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  ASSERT_EQ(bind(listener.fd(), reinterpret_cast<sockaddr*>(&address), size), 0);
  ASSERT_EQ(getsockname(listener.fd(), reinterpret_cast<sockaddr*>(&address), &size), 0);
  ASSERT_EQ(listen(listener.fd(), 4), 0);
  const auto server = serve_badly([](HttpReply&) {});
  const std::jthread relay([&] {
    for (int visit = 0; visit < 3; ++visit) {
      const File client(accept(listener.fd(), nullptr, nullptr), "a client");
      std::string request(4096, '\0');
      request.resize(std::max<ssize_t>(recv(client.fd(), request.data(), request.size(), 0), 0));
      const std::string reply = reply_to(send_to(server->port(), request));
      send(client.fd(), reply.data(), visit < 2 ? reply.size() / 2 : reply.size(), MSG_NOSIGNAL);
      const linger at_once{1, 0};
      if (visit == 1) setsockopt(client.fd(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
      if (visit != 1) reply_to(client);
    }
  });
  conf.set_int("mapreduce.reduce.shuffle.read.timeout", 1500);
  EXPECT_EQ(task_counter(reduce(ntohs(address.sin_port), "m"), "FAILED_SHUFFLE"), 2);
  EXPECT_TRUE(scratch.read("out") == lines);
}

TEST_F(Shuffle, WaitsDoubleUpToTheirLimitAndThenTheMapIsNamed) {
  make_map("m", 1);
  int port = 0;
  {
    const auto impostor = serve_badly([](HttpReply& reply) { reply.headers.clear(); });
    port = impostor->port();
    EXPECT_THAT([&] { reduce(port, "m"); }, ThrowsMessage<Error>(HasSubstr("not signed")));
  }
  const auto silent = serve_badly([](auto&) { std::this_thread::sleep_for(milliseconds(600)); });
  conf.set_int("mapreduce.reduce.shuffle.read.timeout", 20);
  conf.set_int("mapreduce.reduce.shuffle.retry-delay.max.ms", 5);
  std::string waits;
  ReduceTask task(conf, kSecret, {.log = [&](std::string_view line) {
                    waits += line.substr(line.rfind(" in ") + 3);
                  }});
  const std::string url = "http://127.0.0.1:" + std::to_string(silent->port()) + "/m";
  EXPECT_THAT(
      [&] { task.run(0, {url}, scratch.path("out")); },
      ThrowsMessage<Error>(AllOf(HasSubstr("map=m' in 6 tries"), HasSubstr("read.timeout"))));
  EXPECT_EQ(waits, " 1 ms 2 ms 4 ms 5 ms 5 ms");
  EXPECT_FALSE(std::filesystem::exists(scratch.path("out")));
}

TEST_F(Shuffle, AConnectionThatIsNotTakenTimesOut) {
  // A full backlog makes the kernel ignore further attempts.
  const File listener(socket(AF_INET, SOCK_STREAM, 0), "a listener");
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  ASSERT_EQ(bind(listener.fd(), reinterpret_cast<sockaddr*>(&address), size), 0);
  ASSERT_EQ(listen(listener.fd(), 0), 0);
  getsockname(listener.fd(), reinterpret_cast<sockaddr*>(&address), &size);
  const File first = send_to(ntohs(address.sin_port), "");
  conf.set_int("mapreduce.reduce.shuffle.connect.timeout", 50);
  EXPECT_THAT([&] { reduce(ntohs(address.sin_port), "m"); },
              ThrowsMessage<Error>(HasSubstr("no server takes the connection")));
}

TEST_F(Shuffle, AsManyOutputsAreFetchedAtOnceAsThereAreCopiers) {
  make_map("m", 1);
  for (const std::size_t copiers : {1, 4}) {
    std::atomic<std::size_t> arrived = 0;
    const auto server = serve_badly([&](auto&) {
      for (++arrived; arrived < copiers;) std::this_thread::yield();
    });
    conf.set_int("mapred.reduce.parallel.copies", static_cast<std::int64_t>(copiers));
    EXPECT_EQ(reduce(server->port(), "m,m,m,m,m,m").shuffle->peak_copies, copiers);
  }
}

TEST_F(Shuffle, NoSettingDeadlocksOrLosesARecord) {
  std::vector<std::string> maps;
  std::int64_t records = 0;
  for (int n = 0; n < 12; ++n) {
    const int lines = n * n * n * 2;
    make_map(std::to_string(n), lines, n % 2 == 0 ? 0 : 60);
    maps.push_back(scratch.path("maps/" + std::to_string(n)));
    records += lines;
  }
  ReduceTask(conf).run(0, maps, scratch.path("expected"));
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    std::mt19937 random(seed);
    const auto pick = [&](const char* key, std::vector<const char*> values) {
      conf.set(key, values[random() % values.size()]);
    };
    for (const char* const key :
         {"mapred.job.shuffle.input.buffer.percent", "mapred.job.shuffle.merge.percent",
          "mapred.job.reduce.input.buffer.percent",
          "mapreduce.reduce.shuffle.memory.limit.percent"}) {
      pick(key, {"0", "0.1", "0.6", "1", "1"});
    }
    pick("mapreduce.reduce.memory.totalbytes", {"1", "50000", "250000", "600000", "100000000"});
    pick("mapred.inmem.merge.threshold", {"0", "0", "1", "3"});
    pick("mapred.reduce.parallel.copies", {"1", "3", "50"});
    pick("io.sort.factor", {"2", "3", "auto"});
    pick("spillway.task.threads", {"1", "4"});
    pick("mapred.compress.map.output", {"true", "false"});
    pick("mapred.combiner.class", {"", "builtin:identity"});
    std::shuffle(maps.begin(), maps.end(), random);
    const TaskStats stats = ReduceTask(conf).run(0, maps, scratch.path("out"));
    ASSERT_EQ(task_counter(stats, "REDUCE_OUTPUT_RECORDS"), records);
    ASSERT_LE(stats.shuffle->peak_memory_bytes, stats.shuffle->memory_limit_bytes);
    ASSERT_EQ(scratch.run("cut -f1 out | sort -c && sort out | cmp - <(sort expected)").status, 0);
  }
}

}  // namespace
}  // namespace spillway::mapreduce
