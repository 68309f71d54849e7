#include "tools/job/streaming_words.h"

#include <algorithm>
#include <utility>

#include "libsort/base/errors.h"
#include "libsort/base/spelling.h"
#include "libsort/base/text.h"
#include "libsort/mapreduce/task/catalog.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "tools/cli/text.h"

namespace spillway::cli {
namespace {

constexpr std::pair<std::string_view, std::string_view> kRenamed[] = {
    {"-output", "--output"},
    {"-numReduceTasks", "--reducers"},
    {"-partitioner", "--partitioner"},
    {"-inputformat", "--input-format"},
    {"-outputformat", "--output-format"},
    {"-cmdenv", "--env"},
    {"-mapdebug", "--map-debug"},
    {"-reducedebug", "--reduce-debug"},
    {"-conf", "--conf"},
    {"-jobconf", "-D"},
    {"-file", "--file"},
    {"-cacheFile", "--file"},
    {"-cacheArchive", "--archive"},
};
constexpr std::pair<std::string_view, std::string_view> kLists[] = {{"-input", "--input"},
                                                                    {"-files", "--file"},
                                                                    {"-libjars", "--file"},
                                                                    {"-archives", "--archive"}};
constexpr std::string_view kCode[] = {"-mapper", "-combiner", "-reducer"};
// Each has one value that asks for what Spillway does anyway.
constexpr std::pair<std::string_view, std::string_view> kFixed[] = {
    {"-io", "text"}, {"-jt", "local"}, {"-fs", "file:///"}};

// Streaming uses no shell. Words end at spaces; quotes group them, and also end one.
std::vector<std::string> split_command(std::string_view command) {
  std::vector<std::string> words;
  for (std::size_t at = 0; (at = command.find_first_not_of(' ', at)) != command.npos;) {
    const bool is_quoted = command[at] == '\'' || command[at] == '"';
    const std::size_t end =
        std::min(is_quoted ? command.find(command[at], at + 1) : command.find_first_of(" '\"", at),
                 command.size());
    const std::size_t begin = at + (is_quoted ? 1 : 0);
    words.emplace_back(command.substr(begin, end - begin));
    at = end + (is_quoted ? 1 : 0);
  }
  return words;
}

// Quoted, the words mean nothing to the shell.
std::string as_shell_command(const std::string& command) {
  if (!mapreduce::is_command(command) || command == "aggregate") return command;
  std::vector<std::string> words = split_command(command);
  if (words.empty()) return "";
  std::string line = "exec";
  for (const std::string& word : words) line.append(" ").append(shell_word(word));
  return line;
}

std::vector<std::string> split_paths(const std::string& list) {
  mapreduce::JobConf holder;
  holder.set("list", list);
  return mapreduce::get_paths(holder, "list");
}

class Translator {
 public:
  Translator(const Command& command, std::span<char* const> words)
      : options_(all_options(command)), words_(words) {}

  std::vector<std::string> run() {
    while (!words_.empty()) {
      const std::string word = take("");
      if (!translate(word)) pass_on(word);
    }
    return result_;
  }

 private:
  std::string take(std::string_view option) {
    if (words_.empty()) throw UsageError(concat({"option '", option, "' requires an argument"}));
    return std::exchange(words_, words_.subspan(1)).front();
  }
  void add(std::string_view option, const std::string& value) {
    result_.insert(result_.end(), {std::string(option), value});
  }

  bool translate(const std::string& word) {
    if (word == "-output") add("-D", "spillway.output.old.names=true");
    if (word == "-lazyOutput") add("-D", "spillway.output.lazy=true");
    if (word == "-lazyOutput" || word == "-verbose") return true;
    for (const auto& [theirs, ours] : kRenamed) {
      if (word == theirs) return add(ours, take(word)), true;
    }
    for (const auto& [theirs, ours] : kLists) {
      if (word == theirs) return add_paths(ours, word), true;
    }
    for (const auto& [theirs, only] : kFixed) {
      if (word != theirs) continue;
      if (take(word) != only) throw UsageError(concat({word, " can only be ", only}));
      return true;
    }
    if (std::find(std::begin(kCode), std::end(kCode), word) == std::end(kCode)) return false;
    const std::string code = take(word);
    word == "-reducer" && code == "NONE" ? add("--reducers", "0")
                                         : add("-" + word, as_shell_command(code));
    return true;
  }

  // The shell may have expanded a pattern into several words.
  void add_paths(std::string_view option, const std::string& word) {
    do {
      for (const std::string& path : split_paths(take(word))) add(option, path);
    } while (!words_.empty() && words_.front()[0] != '-');
  }

  // With its value, which may look like an option.
  void pass_on(const std::string& word) {
    if (word.size() > 2 && word[0] == '-' && word[1] >= 'a' && word[1] <= 'z') refuse(word);
    result_.push_back(word);
    const auto takes_next = [&](const Option* option) {
      return !option->value.empty() &&
             (word == concat({"--", option->name}) || word == std::string{'-', option->letter});
    };
    if (!words_.empty() && std::any_of(options_.begin(), options_.end(), takes_next))
      result_.push_back(take(word));
  }

  [[noreturn]] static void refuse(const std::string& word) {
    std::vector<std::string_view> known(std::begin(kCode), std::end(kCode));
    for (const auto& [theirs, ours] : kRenamed) known.push_back(theirs);
    for (const auto& [theirs, ours] : kLists) known.push_back(theirs);
    throw UsageError("unsupported option " + in_quotes(word) + suggest(word, known));
  }

  const std::vector<const Option*> options_;
  std::span<char* const> words_;
  std::vector<std::string> result_;
};

}  // namespace

std::vector<std::string> translate_streaming_words(const Command& command,
                                                   std::span<char* const> words) {
  return Translator(command, words).run();
}

}  // namespace spillway::cli
