// What people type or save: tables, keys and configuration. The first line of an input is options.
#include <spillway/job_conf.h>
#include <sys/mman.h>
#include <unistd.h>
#include <nlohmann/json.hpp>
#include <set>

#include "libsort/base/text.h"
#include "libsort/keys/locale.h"
#include "libsort/mapreduce/task/key_fields.h"
#include "libsort/parsers/parsers.h"
#include "libsort/query/sort_request.h"
#include "tests/fuzz/target.h"

namespace spillway::fuzz {
namespace {

std::vector<std::string_view> take_words(std::string_view& input) {
  const std::string_view line = input.substr(0, input.find('\n'));
  input.remove_prefix(std::min(line.size() + 1, input.size()));
  return split(line.substr(0, 60), ' ');
}

SortRequest request_for(std::string_view input) {
  static const auto locale = std::make_shared<Locale>("C");
  SortRequest request{.inputs = {as_file(input)}};
  request.records.ordering.locale = locale;
  request.settings = {.memory_bytes = 32 * kMiB, .threads = 1, .io = IoBackend::sync};
  return request;
}

// The lines of a text, in any order, without those that are blank.
std::multiset<std::string> lines_of(std::string_view text) {
  std::multiset<std::string> lines;

  for (const std::string_view line : split(text, '\n')) {
    if (!trim(line).empty()) lines.emplace(trim(line));
  }
  return lines;
}

// Sorts into a file in memory, and returns what that holds.
std::string output_of(SortRequest request) {
  static const File output(memfd_create("output", MFD_CLOEXEC), "the output");
  request.output.path = "/proc/self/fd/" + std::to_string(output.fd());
  check(ftruncate(output.fd(), 0) == 0 && lseek(output.fd(), 0, SEEK_SET) == 0,
        "the output cannot be emptied");
  sort_request(request);
  std::string bytes(output.status().st_size, '\0');
  read_fully(plain_queue(), output, bytes, 0);
  return bytes;
}

const Target csv("csv", [](std::string_view input) {
  const std::vector<std::string_view> columns = take_words(input);
  SortRequest request = request_for(input);
  request.records.csv = true;
  for (const std::string_view column : columns) {
    if (!column.empty()) request.records.table.columns.push_back(parse_column(column));
  }
  // Whatever a row is, only its place may change, and a line end may be added.
  const auto census = [](std::string_view text) {
    std::array<std::size_t, 256> counts{};
    for (const char byte : text)
      counts[static_cast<unsigned char>(byte)] += byte == '\r' || byte == '\n' ? 0 : 1;
    return counts;
  };
  const std::string output = output_of(request);
  check(census(output) == census(input), "bytes are lost or added");
  const bool has_plain_lines = input.find_first_of("\r\x1a\xef") == input.npos;
  check(!has_plain_lines || lines_of(output) == lines_of(input), "a line is lost or changed");
});

const Target keys("keys", [](std::string_view input) {
  const std::vector<std::string_view> words = take_words(input);
  SortRequest request = request_for(input);
  LineOrdering& ordering = request.records.ordering;
  for (std::string_view word : words) {
    if (consume(word, "-t")) {
      ordering.separator = take_byte(word);
    } else if (word.starts_with('+')) {
      if (const auto key = parse_obsolete_key(word, words.back())) ordering.keys.push_back(*key);
    } else if (!word.starts_with('-')) {
      ordering.keys.push_back(parse_key(word));
    }
  }
  std::size_t bytes = 0;
  sort_request(request, [&](std::string_view record) { bytes += record.size() + 1; });
  check(bytes == input.size() + (input.empty() || input.ends_with('\n') ? 0 : 1), "a line is lost");
});

// nlohmann-json stops at a NUL, and passes over a byte order mark.
const Target json("json", [](std::string_view input) {
  static const std::unique_ptr<JsonReader> reader = make_json_reader({{"a.b[2]"}, {"c", true}});
  std::string with_slack(input.substr(0, JsonReader::kMostDepth));
  with_slack.append(kSlackBytes, '}');
  const std::string_view line(with_slack.data(), with_slack.size() - kSlackBytes);
  const bool is_read = succeeds([&] { return reader->read(line); });
  const bool is_plain = line.find('\0') == line.npos && !line.starts_with('\xef');
  if (is_plain && nlohmann::json::accept(line)) check(is_read, "valid JSON is refused");
});

const Target presets("presets", [](std::string_view input) {
  const auto preset =
      static_cast<Preset>(static_cast<unsigned char>(take_byte(input)) % kPresetNames.size());
  SortRequest request = request_for(input);
  request.records.preset = preset;
  // Lines of the header may change, and ### is dropped.
  const auto records_of = [](std::string_view text) {
    std::multiset<std::string> lines = lines_of(text);
    std::erase_if(lines, [](const std::string& line) { return line[0] == '#' || line[0] == '@'; });
    return lines;
  };
  const std::string output = output_of(request);
  const bool has_plain_lines = input.find_first_of("\r\x1a\xef") == input.npos;
  check(!has_plain_lines || records_of(output) == records_of(input), "a record is lost or changed");
});

const Target configuration("configuration", [](std::string_view input) {
  // An inclusion would have the fuzzer open whatever path it makes up.
  if (input.find("include") != std::string_view::npos ||
      input.find('\0') != std::string_view::npos) {
    return;
  }
  mapreduce::JobConf conf;
  conf.load(as_file(input));
  for (const char* const key : {"a", "io.sort.mb", "mapreduce.job.reduces"}) {
    succeeds([&] { return conf.get_list(key); });
    succeeds([&] { return conf.get_int(key); });
    succeeds([&] { return conf.get_double(key); });
    succeeds([&] { return mapreduce::parse_key_fields(conf, key); });
    succeeds([&] { Settings().set(conf.get("a").value_or(""), conf.get(key).value_or("")); });
  }
});

}  // namespace
}  // namespace spillway::fuzz
