#include "libsort/mapreduce/shuffle/protocol.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <sys/random.h>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/io/io.h"

namespace spillway::mapreduce {
namespace {

constexpr std::size_t kMostNameBytes = 200;
constexpr std::size_t kMostSecretBytes = 4096;
constexpr int kUsualPort = 13562;

std::optional<std::uint64_t> whole_number(std::string_view text) {
  const std::optional<std::uint64_t> number = take_count(text);
  return text.empty() ? number : std::nullopt;
}

bool is_plain(char byte) {
  return is_ascii_letter(byte) || is_digit(byte) || byte == '.' || byte == '_' || byte == '-';
}

// The host goes into a header. IPv6 has colons, and a percent sign before its zone.
bool is_host_byte(char byte) { return is_plain(byte) || byte == ':' || byte == '%'; }

}  // namespace

std::string sign(std::string_view secret, std::string_view message) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned digest_bytes = 0;
  if (HMAC(EVP_sha1(), secret.data(), static_cast<int>(secret.size()),
           reinterpret_cast<const unsigned char*>(message.data()), message.size(), digest.data(),
           &digest_bytes) == nullptr) {
    throw Error(ErrorCode::io, "OpenSSL refuses HMAC-SHA1, which the shuffle's protocol needs");
  }
  std::array<unsigned char, 2 * EVP_MAX_MD_SIZE> text{};
  const int size = EVP_EncodeBlock(text.data(), digest.data(), static_cast<int>(digest_bytes));
  return {text.begin(), text.begin() + size};
}

bool is_signed(std::string_view secret, std::string_view message, std::string_view signature) {
  const std::string expected = sign(secret, message);
  return signature.size() == expected.size() &&
         CRYPTO_memcmp(signature.data(), expected.data(), expected.size()) == 0;
}

std::string make_secret() {
  std::string secret(32, '\0');
  if (getentropy(secret.data(), secret.size()) != 0) {
    throw system_failure("cannot make a secret", errno);
  }
  return secret;
}

std::string read_secret(const std::string& path) {
  std::string secret = read_small_file(path, kMostSecretBytes);
  const std::string_view line =
      std::string_view(secret).substr(0, secret.find_last_not_of("\r\n") + 1);
  if (std::all_of(line.begin(), line.end(), [](char byte) { return byte >= ' ' && byte <= '~'; })) {
    secret.resize(line.size());
  }
  if (!secret.empty()) return secret;
  throw Error(ErrorCode::invalid_argument, "the secret in " + in_quotes(path) +
                                               " is empty; make one with: openssl rand -hex 32");
}

bool is_plain_name(std::string_view name) {
  return !name.empty() && name.size() <= kMostNameBytes && name[0] != '.' &&
         std::all_of(name.begin(), name.end(), is_plain);
}

std::string ShuffleHeader::encode() const {
  std::string bytes;
  append_counted(bytes, map);
  append_vlong(bytes, static_cast<std::int64_t>(segment.stored_bytes));
  append_vlong(bytes, static_cast<std::int64_t>(segment.plain_bytes));
  append_vlong(bytes, reduce);
  return bytes;
}

ShuffleHeader ShuffleHeader::read(ByteCursor& input) {
  const auto take_size = [&](std::uint64_t most) {
    const auto size = static_cast<std::uint64_t>(take_vlong(input));
    if (size > most) throw damaged_data(input.name(), input.offset(), "that is no shuffle header");
    return size;
  };
  ShuffleHeader header{std::string(input.take(take_size(kMostNameBytes)))};
  header.segment.stored_bytes = take_size(INT64_MAX);
  header.segment.plain_bytes = take_size(INT64_MAX);
  header.reduce = take_vlong(input);
  return header;
}

void parse_address(std::string_view text, std::string& host, int& port) {
  std::size_t colon = text.rfind(':');
  if (text.ends_with(']')) colon = text.npos;
  std::string_view name = text.substr(0, colon);
  if (name.ends_with(']') && consume(name, "[")) name.remove_suffix(1);
  const std::optional<std::uint64_t> number =
      colon == text.npos ? port : whole_number(text.substr(colon + 1));
  if (!number || *number > UINT16_MAX || !std::all_of(name.begin(), name.end(), is_host_byte)) {
    throw Error(ErrorCode::invalid_argument, "invalid address " + in_quotes(text) +
                                                 "; write HOST:PORT, with a port up to 65535");
  }
  if (!name.empty()) host = name;
  port = static_cast<int>(*number);
}

std::string print_address(const std::string& host, int port) {
  return (host.find(':') == host.npos ? host : "[" + host + "]") + ":" + std::to_string(port);
}

ShuffleUrl ShuffleUrl::parse(std::string_view text) {
  const auto refuse = [&] {
    return Error(ErrorCode::invalid_argument,
                 "invalid URL " + in_quotes(text) +
                     "; write http://HOST:PORT/ID or http://HOST:PORT/mapOutput?job=JOB&map=ID, "
                     "with only letters, digits and ._- in the names");
  };
  std::string_view rest = text;
  if (!consume(rest, "http://") || rest.find('/') == rest.npos) throw refuse();
  ShuffleUrl url{.port = kUsualPort, .job = "job_0_0000"};
  parse_address(rest.substr(0, rest.find('/')), url.host, url.port);
  rest.remove_prefix(rest.find('/'));

  std::string_view maps = rest.substr(1);
  if (consume(rest, std::string(kShufflePath) + "?")) {
    maps = "";
    for (std::string_view part : split(rest, '&')) {
      if (consume(part, "job=")) {
        url.job = part;
      } else if (consume(part, "map=")) {
        maps = part;
      } else if (consume(part, "reduce=") && !(url.reduce = whole_number(part))) {
        throw refuse();
      }
    }
  }
  for (const std::string_view map : split(maps, ',')) url.maps.emplace_back(map);
  if (url.host.empty() || !is_plain_name(url.job) ||
      !std::all_of(url.maps.begin(), url.maps.end(), is_plain_name)) {
    throw refuse();
  }
  return url;
}

std::string ShuffleUrl::target() const {
  std::string query = std::string(kShufflePath) + "?job=" + job;
  if (reduce) query += "&reduce=" + std::to_string(*reduce);
  for (const std::string& map : maps) query.append(&map == &maps[0] ? "&map=" : ",").append(map);
  return keys ? query + "&keys=" + *keys : query;
}

std::string ShuffleUrl::text() const { return "http://" + print_address(host, port) + target(); }

}  // namespace spillway::mapreduce
