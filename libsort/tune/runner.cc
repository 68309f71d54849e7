#include "libsort/tune/runner.h"

#define XXH_INLINE_ALL
#include <fcntl.h>
#include <spillway/task.h>
#include <unistd.h>
#include <xxhash.h>

#include <csignal>

#include "libsort/base/at_exit.h"
#include "libsort/base/errors.h"
#include "libsort/base/system_calls.h"
#include "libsort/base/text.h"
#include "libsort/io/child_process.h"
#include "libsort/io/directories.h"
#include "libsort/keys/locale.h"
#include "libsort/mapreduce/job/input_files.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "libsort/mapreduce/task/user_code.h"
#include "libsort/query/checks/check_files.h"
#include "libsort/tune/run_record.h"

namespace spillway::tune {
namespace {

using std::chrono::milliseconds;

File create(const std::string& path) {
  const int fd = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (fd < 0) throw write_failure(path, errno);
  return copied_aside(File(fd, path));
}

std::string end_of(const std::string& path) {
  const File file = File::open_input(path);
  std::string tail(std::min<std::size_t>(file.status().st_size, 16 * kKiB), '\0');
  read_fully(plain_queue(), file, tail, file.status().st_size - tail.size());
  return tail;
}

// The line in which the program says why it failed, and the last that user code wrote.
std::string reason_in(const std::string& errors) {
  std::string reason;
  std::string_view last_words;
  for (const std::string_view line : split(errors, '\n')) {
    if (line.starts_with("spillway ")) {
      reason = line.substr(line.find(": ") + 2);
    } else if (!line.empty() && !line.starts_with("Its logs are") && !line.starts_with("Try ")) {
      last_words = trim(line);
    }
  }
  return reason.empty() || last_words.empty() ? reason
                                              : reason + ", after " + in_quotes(last_words);
}

// A point whose value was overruled would pass for a measurement of that value.
void check_took_effect(const std::vector<Choice>& keys, const std::string& errors) {
  for (const std::string_view line : split(errors, '\n')) {
    for (const auto& [key, value] : keys) {
      const bool names_it = line.find(key) != line.npos ||
                            line.find(mapreduce::find_parameter(key)->name) != line.npos;
      if (names_it && line.find(" final") != line.npos) {
        throw Error(ErrorCode::invalid_argument, key + " is final in a configuration file");
      }
    }
  }
}

void read_through(const std::string& path, const std::function<void(std::string_view)>& take) {
  const File file = File::open_input(path);
  const Pages buffer(kMiB);
  while (const std::size_t size =
             read_fully(plain_queue(), file, {buffer.data(), kMiB}, kStreamOffset)) {
    take({buffer.data(), size});
  }
}

// Whatever their order.
std::string digest_of_lines(const std::vector<std::string>& paths) {
  const RecordOptions lines{.ordering = {.locale = std::make_shared<Locale>("C")}};
  const RecordChecksum checksum = check_files(paths, lines, {}, Check::checksum_only).checksum;
  return std::to_string(checksum.records()) + ":" + checksum.hex();
}

}  // namespace

WorkDirectory::WorkDirectory(const std::string& parent) {
  std::string path = std::filesystem::absolute(parent) / "spillway-tune-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) {
    throw path_failure("cannot make a directory in", parent, errno);
  }
  path_ = path;
}

void WorkDirectory::remove() const { remove_tree(path_); }

void run_program(const RunnerOptions& options, const WorkDirectory& directory,
                 std::vector<std::string> words, std::string_view output) {
  const File nothing = copied_aside(File::open_input("/dev/null"));
  const File out = create(directory / output);
  const File errors = create(directory / "stderr");
  words.insert(words.begin(), options.program);
  const ChildProcess child(
      {.words = std::move(words),
       .descriptors = {
           {STDIN_FILENO, nothing.fd()}, {STDOUT_FILENO, out.fd()}, {STDERR_FILENO, errors.fd()}}});
  std::optional<int> status;
  while (!(status = child.await(milliseconds(20)))) {
    if (options.interrupt == nullptr || !*options.interrupt) continue;
    clean_up(kill(child.id(), SIGTERM));
    child.await(milliseconds(10'000));
    throw Interrupted();
  }
  if (status == 0) return;
  const std::string reason = reason_in(end_of(directory / "stderr"));
  throw Error(ErrorCode::io, reason.empty() ? "it ended with " + describe_exit(*status) : reason);
}

Runner::Runner(const Workload& workload, const WorkDirectory& directory, RunnerOptions options,
               std::vector<std::string> combiners)
    : workload_(workload),
      directory_(directory),
      options_(std::move(options)),
      combiners_(std::move(combiners)) {}

std::string Runner::run(const Point& point) {
  // Removed at once, its pages are never written back during a later run.
  const AtExit tidy([&] {
    for (const char* const suffix : {"", ".index", ".logs", ".text"}) remove_tree(output_ + suffix);
  });
  static_cast<void>(workload_.at(point));
  unless_interrupted(options_.interrupt, [this] { prepare_cache(); });
  run_program(options_, directory_, command(point));
  check_took_effect(keys_of(workload_.kind, point), end_of(directory_ / "stderr"));
  std::string stats = read_small_file(directory_ / "stats", kGiB);
  digest_ = unless_interrupted(options_.interrupt,
                               [this, point, stats] { return checked_digest(point, stats); });
  return stats;
}

std::string Runner::checked_digest(const Point& point, const std::string& stats) const {
  std::string digest = workload_.kind == Kind::sort  ? digest_of_sort()
                       : workload_.kind == Kind::map ? digest_of_map(point, stats)
                                                     : digest_of_job();
  if (!digest_ && workload_.kind == Kind::sort) check_against_input();
  if (digest != digest_.value_or(digest)) {
    throw Error(ErrorCode::corrupt, "its output differs from that of the first run");
  }
  return digest;
}

void Runner::prepare_cache() const {
  std::vector<std::string> paths = workload_.inputs;
  if (workload_.kind == Kind::job) {
    paths.clear();
    for (const mapreduce::Split& file : mapreduce::list_input_files(workload_.conf).files)
      paths.push_back(file.path);
  }
  for (const std::string& path : paths) {
    const File file = File::open_input(path);
    // Dirty pages cannot be evicted, and writing them would disturb a run.
    hint(fdatasync(file.fd()));
    if (options_.is_cold) {
      hint(posix_fadvise(file.fd(), 0, 0, POSIX_FADV_DONTNEED));
    } else {
      read_through(path, [](std::string_view /*bytes*/) {});
    }
  }
}

std::vector<std::string> Runner::command(const Point& point) const {
  const Kind kind = workload_.kind;
  std::vector<std::string> words = {std::string(workload_.command())};
  const auto add = [&](const std::vector<std::string>& more) {
    words.insert(words.end(), more.begin(), more.end());
  };
  add(options_.words);
  // Of two -S, a sort takes the greater.
  const auto is_memory = [](const Choice& choice) { return choice.first == kMemory; };
  if (options_.memory && std::none_of(point.begin(), point.end(), is_memory))
    add({"-S", *options_.memory});
  add(options_of(kind, point));
  if (options_.records_timeline) add({"-D", "spillway.timeline=true"});
  add({"--stats", directory_ / "stats", "--output", output_});
  if (kind == Kind::job) add({"--quiet"});
  if (kind == Kind::sort) add({"--"});
  for (const std::string& input : workload_.inputs) {
    kind == Kind::sort ? add({input}) : add({"--input", input});
  }
  return words;
}

std::string Runner::digest_of_sort() const {
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  const std::string text = output_ + ".text";
  // Where a compressed stream is cut into pieces depends on the threads.
  const Codec* const codec =
      workload_.sort.output_codec.compresses() ? workload_.sort.output_codec.codec : nullptr;
  if (codec != nullptr) {
    run_program(options_, directory_,
                {"cat", "--format", "text", "--codec", std::string(codec->name), output_},
                "result.text");
    std::filesystem::rename(text, output_);
  }
  read_through(output_, [&](std::string_view bytes) {
    XXH3_64bits_update(&state, bytes.data(), bytes.size());
  });
  return std::to_string(XXH3_64bits_digest(&state));
}

void Runner::check_against_input() const {
  const SortRequest& request = workload_.sort;
  if (!request.records.is_in_key_order() || request.records.result.join || request.underline_keys)
    return;
  RecordOptions written = request.records;
  written.codec = nullptr;
  const CheckResult result = check_files({output_}, written, {}, Check::everything);
  const bool keeps_all = written.keeps_all();
  if (result.first_disorder ||
      (keeps_all &&
       result.checksum !=
           check_files(request.inputs, request.records, {}, Check::checksum_only).checksum)) {
    throw Error(ErrorCode::corrupt, request.merge_only
                                        ? "its output is out of order; is every input sorted?"
                                        : "its output is not its input in order");
  }
}

// How far records have been combined depends on the spills, so they are reduced by the combiner. A
// reduce also checks their order.
std::string Runner::digest_of_map(const Point& point, const std::string& stats) const {
  mapreduce::JobConf conf = workload_.at(point).conf;
  const auto partitions = static_cast<std::uint32_t>(conf.get_int("mapreduce.job.reduces"));
  if (partitions == 0) return digest_of_lines({output_});
  const RunRecord record = parse_run(stats);
  for (const auto& [key, value] : std::vector<Choice>{
           {std::string(mapreduce::kReducerKey),
            combiners_.empty() ? "builtin:identity" : combiners_[0]},
           {std::string(mapreduce::kCombinerKey), ""},
           {"mapreduce.map.output.key.class", record.settings.at("mapreduce.map.output.key.class")},
           {"mapreduce.map.output.value.class",
            record.settings.at("mapreduce.map.output.value.class")},
           {"mapreduce.job.outputformat.class", "text"},
           {"mapreduce.output.fileoutputformat.compress", "false"}}) {
    conf.define(key, {.value = value, .layer = mapreduce::Layer::command_line, .is_literal = true});
  }
  conf.set("mapreduce.reduce.input.buffer.percent", "1");
  make_directories(output_ + ".text");
  std::vector<std::string> parts;
  for (std::uint32_t partition = 0; partition < partitions; ++partition) {
    parts.push_back(output_ + ".text/" + std::to_string(partition));
    mapreduce::ReduceTask(conf).run(partition, {output_}, parts.back());
  }
  return digest_of_lines(parts);
}

// The number of parts is a setting too, so they count as one.
std::string Runner::digest_of_job() const {
  std::vector<std::string> words = {"cat"};
  for (const auto& entry : std::filesystem::directory_iterator(output_)) {
    if (entry.path().filename().string().starts_with("part-")) words.push_back(entry.path());
  }
  if (words.size() == 1) return "";
  run_program(options_, directory_, words, "result.text");
  return digest_of_lines({output_ + ".text"});
}

}  // namespace spillway::tune
