// Attempts write in OUT/_temporary/JOB/ATTEMPT, and a task's commit notes what its attempt left
// there. Files reach OUT only when the whole job has succeeded, as in version 1 of Hadoop's
// algorithm, and _SUCCESS follows only if every noted file has arrived.

#include <fcntl.h>
#include <spillway/job.h>
#include <unistd.h>

#include "libsort/base/errors.h"
#include "libsort/io/child_process.h"
#include "libsort/io/directories.h"
#include "libsort/mapreduce/job/job_keys.h"
#include "libsort/mapreduce/job/move_tree.h"

namespace spillway::mapreduce {
namespace {

namespace fs = std::filesystem;

// Runs when its input ends, which happens only if the driver dies. The wait is for the agents to
// end their tasks. It touches nothing of another job that has taken the same name since.
constexpr const char* kJanitor = R"(read -r _; sleep 1; [ -d "$1/_temporary/$2" ] && rm -rf "$1")";

struct CommittedFile {
  std::string name;  // Below the attempt's directory, and later below the output.
  off_t size = 0;
};

// Hidden files are no part of the result, and may come and go, as NFS's .nfsXXXX do.
void note_files(const fs::path& root, const fs::path& below, std::vector<CommittedFile>& files) {
  for (const std::string& name : list_directory(root / below)) {
    if (name.starts_with('.')) continue;
    const fs::path path = root / below / name;
    struct stat status {};
    if (lstat(path.c_str(), &status) != 0) {
      throw path_failure("cannot commit", path.string(), errno);
    }
    if (S_ISDIR(status.st_mode)) {
      note_files(root, below / name, files);
    } else {
      files.push_back({below / name, status.st_size});
    }
  }
}

class FileCommitter final : public OutputCommitter {
 public:
  void setup_job(const JobConf& conf) override {
    if (!conf.is_set(kOutputKey)) throw conf.bad_value(kOutputKey, "name it with --output");
    const std::string job = conf.get(kJobIdKey).value_or("job");
    output_ = local_path(*conf.get(kOutputKey));
    marks_success_ = conf.get_bool("mapreduce.fileoutputcommitter.marksuccessfuljobs");
    pending_ = output_ / "_temporary" / job;
    make_directories(output_.parent_path());
    if (mkdir(output_.c_str(), 0777) != 0) {
      if (errno != EEXIST) throw path_failure("cannot make", output_.string(), errno);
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
    note_files(committed_.emplace_back(pending_ / attempt), "", files_);
  }

  void abort_task(const std::string& attempt) override { remove_tree(pending_ / attempt); }

  void commit_job() override {
    for (const fs::path& task : committed_) move_contents(task, output_);
    for (const CommittedFile& file : files_) require_arrived(file);
    remove_tree(output_ / "_temporary");
    if (marks_success_) mark_success();
    janitor_.reset();
  }

  void abort_job() override {
    remove_tree(output_);
    janitor_.reset();
  }

 private:
  void require_arrived(const CommittedFile& file) const {
    const fs::path path = output_ / file.name;
    struct stat status {};
    if (lstat(path.c_str(), &status) == 0 && status.st_size == file.size) return;
    throw Error(ErrorCode::io,
                "cannot commit " + in_quotes(path.string()) +
                    ": it has vanished or changed since its task ended; see that "
                    "nothing else touches the output directory, and run the job again");
  }

  void mark_success() const {
    File mark = File::open(output_ / "_SUCCESS", O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (mark.fd() < 0) throw mark.write_failure(errno);
    mark.close();
  }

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
  bool marks_success_ = true;
  std::vector<fs::path> committed_;
  std::vector<CommittedFile> files_;
  File lifeline_;
  std::optional<ChildProcess> janitor_;  // Declared last, so it is gone before its input ends.
};

}  // namespace

std::unique_ptr<OutputCommitter> make_file_committer() { return std::make_unique<FileCommitter>(); }

}  // namespace spillway::mapreduce
