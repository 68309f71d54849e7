// Attempts write in OUT/_temporary/JOB/ATTEMPT, and a commit renames that to its task's name. Files
// reach OUT only when the whole job has succeeded, as in version 1 of Hadoop's algorithm.

#include <spillway/job.h>
#include <unistd.h>

#include "libsort/base/errors.h"
#include "libsort/io/child_process.h"
#include "libsort/io/directories.h"
#include "libsort/io/file_sink.h"
#include "libsort/job/job_keys.h"
#include "libsort/job/names.h"

namespace spillway::mapreduce {
namespace {

namespace fs = std::filesystem;

// Runs when its input ends, which happens only if the driver dies. The wait is for the agents to
// end their tasks. It touches nothing of another job that has taken the same name since.
constexpr const char* kJanitor = R"(read -r _; sleep 1; [ -d "$1/_temporary/$2" ] && rm -rf "$1")";

void rename_or_throw(const fs::path& from, const fs::path& to) {
  if (rename(from.c_str(), to.c_str()) == 0) return;
  throw system_failure("cannot move " + in_quotes(from.string()) + " to " + in_quotes(to.string()),
                       errno);
}

// Directories that several tasks made are joined.
void move_contents(const fs::path& from, const fs::path& to) {
  for (const std::string& name : list_directory(from)) {
    const fs::path source = from / name;
    const fs::path target = to / name;
    const fs::file_status there = fs::symlink_status(target);
    if (!fs::exists(there)) {
      rename_or_throw(source, target);
    } else if (fs::is_directory(there) && fs::is_directory(fs::symlink_status(source))) {
      move_contents(source, target);
    } else {
      throw Error(ErrorCode::user_code,
                  "two tasks wrote " + in_quotes(target.string()) +
                      "; put mapreduce.task.partition in the names of side files");
    }
  }
}

class FileCommitter final : public OutputCommitter {
 public:
  void setup_job(const JobConf& conf) override {
    if (!conf.is_set(kOutputKey)) throw conf.bad_value(kOutputKey, "name it with --output");
    const std::string job = conf.get(kJobIdKey).value_or("job");
    output_ = local_path(*conf.get(kOutputKey));
    pending_ = output_ / "_temporary" / job;
    make_directories(output_.parent_path());
    if (mkdir(output_.c_str(), 0777) != 0) {
      if (errno != EEXIST)
        throw system_failure("cannot make " + in_quotes(output_.string()), errno);
      throw Error(ErrorCode::invalid_argument, "the output directory " +
                                                   in_quotes(output_.string()) +
                                                   " already exists; remove it, or name another");
    }
    try {
      make_directories(pending_);
      start_janitor(job);
    } catch (...) {
      abort_job();
      throw;
    }
  }

  std::string setup_task(const std::string& attempt) override {
    make_directories(pending_ / attempt);
    return pending_ / attempt;
  }

  void commit_task(const std::string& attempt) override {
    if (rmdir((pending_ / attempt).c_str()) == 0) return;  // Most maps write nothing here.
    rename_or_throw(pending_ / attempt, committed_.emplace_back(pending_ / task_of(attempt)));
  }

  void abort_task(const std::string& attempt) override { remove_tree(pending_ / attempt); }

  void commit_job() override {
    for (const fs::path& task : committed_) move_contents(task, output_);
    remove_tree(output_ / "_temporary");
    FileSink(plain_queue(), output_ / "_SUCCESS").commit();
    janitor_.reset();
  }

  void abort_job() override {
    remove_tree(output_);
    janitor_.reset();
  }

 private:
  void start_janitor(const std::string& job) {
    Pipe pipe = make_pipe("the pipe to the janitor");
    const File nowhere = copied_aside(File::open_input("/dev/null"));
    janitor_.emplace(Launch{.words = {"/bin/sh", "-c", kJanitor, "spillway-janitor", output_, job},
                            .descriptors = {{STDIN_FILENO, pipe.reading.fd()},
                                            {STDOUT_FILENO, nowhere.fd()},
                                            {STDERR_FILENO, nowhere.fd()}},
                            .leads_session = true});
    lifeline_ = std::move(pipe.writing);
  }

  fs::path output_;
  fs::path pending_;
  std::vector<fs::path> committed_;
  File lifeline_;
  std::optional<ChildProcess> janitor_;  // Declared last, so it is gone before its input ends.
};

}  // namespace

std::unique_ptr<OutputCommitter> make_file_committer() { return std::make_unique<FileCommitter>(); }

}  // namespace spillway::mapreduce
