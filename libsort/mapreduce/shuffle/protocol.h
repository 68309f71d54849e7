// Hadoop's shuffle protocol.
//
//   GET /mapOutput?job=JOB&reduce=R&map=ID,ID...      UrlHash: sign(port + path + query)
//   200                                               ReplyHash: sign(UrlHash)
//   for each map: Text id, vlong stored bytes, vlong plain bytes, vint reduce, the segment
//
// The map of a sort leaves an exported run, and its reduces add &keys=RANGE. The segment is then
// each Stretch of that range, followed by its bytes.
#pragma once

#include "libsort/formats/hadoop/ifile_index.h"
#include "libsort/formats/hadoop/java_bytes.h"

namespace spillway::mapreduce {

constexpr const char* kShufflePath = "/mapOutput";
// Both sides send the headers `name` and `version` with these values.
constexpr const char* kShuffleName = "mapreduce";
constexpr const char* kShuffleVersion = "1.0.0";

// base64(HMAC-SHA1(secret, message)).
std::string sign(std::string_view secret, std::string_view message);
// Takes the same time wherever they differ.
bool is_signed(std::string_view secret, std::string_view message, std::string_view signature);

// 32 bytes from the system's generator.
std::string make_secret();
// A file's bytes. If they are text, the end of its line is no part of the secret.
std::string read_secret(const std::string& path);

// Letters, digits and ._- with no dot first: safe in a URL, and as one step of a path.
bool is_plain_name(std::string_view name);

struct ShuffleHeader {
  std::string map;
  IFileSegment segment;  // Its offset is not sent.
  std::int64_t reduce = 0;

  [[nodiscard]] std::string encode() const;
  // Throws Error (corrupt).
  static ShuffleHeader read(ByteCursor& input);
};

struct ShuffleUrl {
  std::string host;
  int port = 0;
  std::string job;
  std::vector<std::string> maps;
  std::optional<std::uint64_t> reduce;
  std::optional<std::string> keys;

  static bool is_url(std::string_view location) { return location.find("://") != location.npos; }
  // Also takes http://HOST:PORT/ID. Throws Error (invalid_argument).
  static ShuffleUrl parse(std::string_view text);

  // The path and the query.
  [[nodiscard]] std::string target() const;
  [[nodiscard]] std::string text() const;
};

// Splits HOST:PORT, where HOST may be [an IPv6 address]. Either part may be missing.
// Throws Error (invalid_argument).
void parse_address(std::string_view text, std::string& host, int& port);
std::string print_address(const std::string& host, int port);

}  // namespace spillway::mapreduce
