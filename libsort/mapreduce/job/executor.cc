#include "libsort/mapreduce/job/executor.h"

#include <unistd.h>

#include <csignal>
#include <thread>

#include "libsort/base/errors.h"
#include "libsort/base/system_calls.h"
#include "libsort/base/text.h"
#include "libsort/io/child_process.h"
#include "libsort/mapreduce/job/channel.h"
#include "libsort/mapreduce/task/conf/parameters.h"

namespace spillway::mapreduce {
namespace {

using std::chrono::milliseconds;

class LocalExecutor final : public Executor {
 public:
  std::vector<NodeCommand> acquire_nodes() override { return {{"localhost"}}; }
  [[nodiscard]] bool is_remote() const override { return false; }
};

// One of Slurm's commands, whose messages go to our standard error.
class SlurmCommand {
 public:
  explicit SlurmCommand(const std::vector<std::string>& words)
      : name_(words[0]), ends_(Channel::make_pair("the pipe to " + name_)) {
    const File theirs = std::move(ends_.second);
    child_.emplace(
        Launch{.words = words,
               .descriptors = {{STDIN_FILENO, theirs.fd()}, {STDOUT_FILENO, theirs.fd()}},
               .leads_session = true});
  }
  SlurmCommand(const SlurmCommand&) = delete;
  SlurmCommand& operator=(const SlurmCommand&) = delete;

  // salloc must get to tell Slurm that it is done, or that it waits no longer.
  ~SlurmCommand() {
    ends_.first.hang_up();
    if (!has_spoken_) clean_up(kill(child_->id(), SIGTERM));
    child_->await(milliseconds(10'000));
  }

  // Nothing at the end of its output, or if the job is cancelled. Throws if it failed.
  std::optional<std::string> read_line(const JobOptions& options) {
    for (Channel& channel = ends_.first; !is_cancelled(options);) {
      if (const std::optional<Message> message = channel.receive()) {
        has_spoken_ = true;
        return message->line();
      }
      if (channel.has_ended()) {
        const int status = child_->await(milliseconds(10'000)).value_or(0);
        if (status == 0) break;
        throw Error(ErrorCode::io, "Slurm's " + name_ + " ended with " + describe_exit(status));
      }
      std::vector<pollfd> events;
      channel.watch(events);
      await_events(events, milliseconds(100));
    }
    return std::nullopt;
  }

 private:
  const std::string name_;
  std::pair<Channel, File> ends_;
  std::optional<ChildProcess> child_;
  bool has_spoken_ = false;
};

// An agent shares out all the processors that the job has on its node. srun takes these variables
// as options that would narrow the step to those of one task; which of them depends on its version.
std::vector<std::string> whole_node_step(const std::string& job, const std::string& node) {
  std::vector<std::string> words = {"env"};
  for (const char* const name :
       {"SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK", "SLURM_TRES_PER_TASK", "SLURM_EXACT"}) {
    words.insert(words.end(), {"-u", name});
  }
  words.insert(words.end(), {"srun", "--jobid=" + job, "--nodelist=" + node, "--nodes=1",
                             "--ntasks=1", "--overlap", "--cpu-bind=none", "--mpi=none",
                             "--export=ALL", "--quiet", "--job-name=spillway-agent"});
  return words;
}

class SlurmExecutor final : public Executor {
 public:
  SlurmExecutor(const JobConf& conf, std::size_t most_nodes, const JobOptions& options)
      : options_(options),
        nodes_(conf.is_set("spillway.slurm.nodes")
                   ? std::to_string(conf.get_int("spillway.slurm.nodes"))
                   : "1-" + std::to_string(std::clamp<std::size_t>(most_nodes, 3, 16))),
        allocation_options_(get_words(conf, "spillway.slurm.options")) {}

  std::vector<NodeCommand> acquire_nodes() override {
    const Environment environment = inherited_environment();
    std::optional<std::string> job;
    std::optional<std::string> node_list;
    if (environment.contains("SLURM_JOB_ID") && environment.contains("SLURM_JOB_NODELIST")) {
      job = environment.at("SLURM_JOB_ID");
      node_list = environment.at("SLURM_JOB_NODELIST");
    } else {
      allocate();
      job = allocation_->read_line(options_);
      node_list = allocation_->read_line(options_);
    }
    std::vector<NodeCommand> commands;
    if (!job || !node_list) return commands;
    SlurmCommand expansion({"scontrol", "show", "hostnames", *node_list});
    // One step for each node, because a step that spans a dead node dies with it.
    while (const std::optional<std::string> node = expansion.read_line(options_)) {
      commands.push_back({*node, whole_node_step(*job, *node)});
    }
    return commands;
  }

  [[nodiscard]] bool is_remote() const override { return true; }

 private:
  // The allocation lasts until its command's input ends, so it cannot outlive this process.
  void allocate() {
    std::vector<std::string> words = {"salloc", "--no-kill", "--job-name=spillway",
                                      "--nodes=" + nodes_};
    const auto chooses_cores = [](std::string_view word) {
      constexpr std::array kOptions = {
          "-c", "-n", "-s", "--cpus-per", "--ntasks", "--mincpus", "--oversubscribe"};
      return std::any_of(kOptions.begin(), kOptions.end(),
                         [&](const char* it) { return word.starts_with(it); });
    };
    if (std::none_of(allocation_options_.begin(), allocation_options_.end(), chooses_cores)) {
      words.emplace_back("--exclusive");
    }
    words.insert(words.end(), allocation_options_.begin(), allocation_options_.end());
    words.insert(words.end(),
                 {"/bin/sh", "-c",
                  R"(printf '%s\n' "$SLURM_JOB_ID" "$SLURM_JOB_NODELIST"; read -r _; exit 0)"});
    allocation_.emplace(words);
  }

  const JobOptions& options_;
  const std::string nodes_;
  const std::vector<std::string> allocation_options_;
  std::optional<SlurmCommand> allocation_;
};

}  // namespace

std::unique_ptr<Executor> make_executor(const JobConf& conf, std::uint64_t input_bytes,
                                        const JobOptions& options) {
  if (get_choice(conf, "spillway.job.executor") == 0) return std::make_unique<LocalExecutor>();
  return std::make_unique<SlurmExecutor>(conf, input_bytes / (4 * kGiB), options);
}

}  // namespace spillway::mapreduce
