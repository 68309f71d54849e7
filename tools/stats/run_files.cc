#include "tools/stats/run_files.h"

#include "libsort/base/text.h"
#include "libsort/tune/report/run_page.h"
#include "libsort/tune/report/trace.h"
#include "libsort/tune/wording.h"
#include "tools/cli/console.h"

namespace spillway::cli {

bool RunPaths::take(const Argument& argument) {
  std::optional<std::string>* const path = argument.is("stats")    ? &stats
                                           : argument.is("trace")  ? &trace
                                           : argument.is("report") ? &report
                                                                   : nullptr;
  if (path != nullptr) *path = argument.value;
  return path != nullptr;
}

namespace {

std::vector<std::string> shown_words(const Invocation& invocation) {
  std::vector<std::string> words;
  for (const std::string_view part : split(invocation.program, ' ')) words.emplace_back(part);
  bool is_variable = false;
  for (std::string word : invocation.words) {
    const std::size_t start =
        word.starts_with("--") ? std::min(word.find('='), word.size() - 1) + 1 : 0;
    const std::size_t equals = word.find('=', start);
    std::string key = word.substr(0, equals);
    std::ranges::transform(key, key.begin(), ascii_lower);
    const auto has = [&](const char* part) { return key.find(part) != key.npos; };
    if (equals != word.npos && (is_variable || has("env") || has("secret") || has("password") ||
                                has("token") || has("access.key")))
      word.replace(equals + 1, word.npos, "...");
    is_variable = word == "--env" || word == "-cmdenv";
    words.push_back(std::move(word));
  }
  return words;
}

}  // namespace

std::string command_line(const Invocation& invocation) {
  return tune::as_command_line(shown_words(invocation));
}

RunSubject subject_of(const Invocation& invocation, std::span<const std::string> inputs) {
  constexpr std::size_t kMostListed = 1000;
  RunSubject subject{shown_words(invocation), inputs.size()};
  for (const std::string& path : inputs.first(std::min(inputs.size(), kMostListed))) {
    struct stat status {};
    const bool has_size =
        path != "-" && stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
    subject.inputs.emplace_back(
        path, has_size ? std::optional<std::uint64_t>(status.st_size) : std::nullopt);
  }
  return subject;
}

RunFiles::RunFiles(const RunPaths& paths, const Invocation& invocation,
                   std::span<const std::string> inputs, const IsTaken& is_output)
    : invocation_(invocation) {
  if (!paths.any()) return;
  std::vector<std::string> taken = paths.others;
  taken.insert(taken.end(), inputs.begin(), inputs.end());
  subject_ = subject_of(invocation, inputs);
  const auto open = [&](std::optional<StatsFile>& file, const char* option,
                        const std::optional<std::string>& path) {
    if (!path) return;
    file.emplace(option, *path, [&](const std::string& name) {
      return is_one_of(name, taken) || (is_output && is_output(name));
    });
    if (*path != "-") taken.push_back(*path);
  };
  open(stats_, "--stats", paths.stats);
  open(trace_, "--trace", paths.trace);
  open(report_, "--report", paths.report);
}

void RunFiles::write(const std::string& stats_json) {
  const auto save = [&](StatsFile& file, const std::string& text) {
    try {
      file.write(text);
    } catch (const Error& error) {
      report(invocation_.program, std::string("warning: the result is whole, but ") + error.what());
    }
  };
  if (stats_) save(*stats_, stats_json);
  if (!trace_ && !report_) return;
  const tune::RunRecord record = tune::parse_run(stats_json);
  if (trace_) save(*trace_, tune::trace_json(record));
  if (report_) {
    save(*report_, tune::run_page(invocation_.program, command_line(invocation_), record));
  }
}

}  // namespace spillway::cli
